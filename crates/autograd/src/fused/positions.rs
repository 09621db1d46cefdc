//! Layers that move values along the positions of `[batch, positions, channels]`.

use candle_core::{Result, Tensor};
use methyra_model::ops::Taps;

use super::node::{Node, Values, attach, by_lanes, plus, vectorised};

/// The input of a convolution as a matrix: each output position gets the channels of its taps, side by side.
pub fn unfold(x: &Tensor, taps: Taps) -> Result<Node> {
    let (batch, length, channels) = x.dims3()?;
    let sources = taps.sources();
    let y = by_lanes!(channels, spread(&Values::of(x)?, &sources, length, channels));
    attach([x], y, (batch, taps.outputs(), taps.kernel * channels), move |_, _, gradient| {
        Ok([by_lanes!(channels, collect(&gradient, &sources, length, channels))])
    })
}

fn spread<const L: usize>(x: &[f32], sources: &[Option<usize>], length: usize, channels: usize) -> Vec<f32> {
    let (groups, mut y) = (channels / L, Vec::with_capacity(x.len() / L / length * sources.len()));
    let rows = &mut y;
    vectorised!(for window in x.as_chunks::<L>().0.chunks_exact(length * groups) {
        for source in sources {
            match source {
                Some(source) => {
                    rows.extend(window[source * groups..][..groups].iter().map(|lanes| plus(*lanes, [0.0; L])))
                }
                None => rows.resize(rows.len() + groups, [0.0; L]),
            }
        }
    });
    y.into_flattened()
}

fn collect<const L: usize>(gradient: &[f32], sources: &[Option<usize>], length: usize, channels: usize) -> Vec<f32> {
    let (groups, mut sums) = (channels / L, vec![0.0; gradient.len() / sources.len() * length]);
    let windows = sums.as_chunks_mut::<L>().0.chunks_exact_mut(length * groups);
    vectorised!(for (sums, slopes) in windows.zip(gradient.as_chunks::<L>().0.chunks_exact(sources.len() * groups)) {
        for (source, slopes) in sources.iter().zip(slopes.chunks_exact(groups)) {
            let Some(source) = source else { continue };
            sums[source * groups..].iter_mut().zip(slopes).for_each(|(sum, slopes)| *sum = plus(*sum, *slopes));
        }
    });
    sums
}

pub fn max_pool(x: &Tensor, size: usize, stride: usize) -> Result<Node> {
    let (batch, length, channels) = x.dims3()?;
    let pool = Pool { length, outputs: (length - size) / stride + 1, channels, size, stride };
    let y = by_lanes!(channels, largest(&Values::of(x)?, pool));
    attach([x], y, (batch, pool.outputs, channels), move |[x], y, gradient| {
        Ok([by_lanes!(channels, to_largest(&Values::of(x)?, &Values::of(y)?, &gradient, pool))])
    })
}

#[derive(Clone, Copy)]
struct Pool {
    length: usize,
    outputs: usize,
    channels: usize,
    size: usize,
    stride: usize,
}

impl Pool {
    /// The index of each output's first input, in units of `lanes` channels.
    #[inline(always)]
    fn firsts(self, windows: usize, lanes: usize) -> impl Iterator<Item = usize> {
        let groups = self.channels / lanes;
        let starts = (0..windows)
            .flat_map(move |window| (0..self.outputs).map(move |at| window * self.length + at * self.stride));
        starts.flat_map(move |start| start * groups..(start + 1) * groups)
    }
}

fn largest<const L: usize>(x: &[f32], pool: Pool) -> Vec<f32> {
    let (windows, groups, x) = (x.len() / pool.length / pool.channels, pool.channels / L, x.as_chunks::<L>().0);
    let mut y = Vec::with_capacity(windows * pool.outputs * groups);
    let rows = &mut y;
    vectorised!(for first in pool.firsts(windows, L) {
        let mut most = x[first];
        for tap in 1..pool.size {
            let x = x[first + tap * groups];
            (0..L).for_each(|i| most[i] = if x[i] > most[i] { x[i] } else { most[i] });
        }
        rows.push(most);
    });
    y.into_flattened()
}

/// Of equal inputs, the first takes the gradient.
fn to_largest<const L: usize>(x: &[f32], y: &[f32], gradient: &[f32], pool: Pool) -> Vec<f32> {
    let (windows, groups, mut dx) = (x.len() / pool.length / pool.channels, pool.channels / L, vec![0.0; x.len()]);
    let (x, sums, outputs) =
        (x.as_chunks::<L>().0, dx.as_chunks_mut::<L>().0, y.as_chunks::<L>().0.iter().zip(gradient.as_chunks::<L>().0));
    vectorised!(for (first, (&most, &slopes)) in pool.firsts(windows, L).zip(outputs) {
        let mut left = slopes;
        for at in (0..pool.size).map(|tap| first + tap * groups) {
            let (x, mut sum) = (x[at], sums[at]);
            for i in 0..L {
                let taken = if x[i] == most[i] { left[i] } else { 0.0 };
                (sum[i], left[i]) = (sum[i] + taken, left[i] - taken);
            }
            sums[at] = sum;
        }
    });
    dx
}
