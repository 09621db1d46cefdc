//! Group norm, and layer norm as its case of one position and one group.

use candle_core::{Result, Tensor, bail};

use super::node::{Node, Values, attach, by_lanes, plus, total, vectorised};

/// Each `positions × channels` values are normalised together, in groups of neighbouring channels.
#[derive(Clone, Copy)]
pub struct Norm {
    pub positions: usize,
    pub groups: usize,
    pub epsilon: f32,
}

pub fn normalise(x: &Tensor, gain: &Tensor, bias: &Tensor, norm: Norm) -> Result<Node> {
    let channels = gain.dims1()?;
    if x.dims().last() != Some(&channels) || channels % norm.groups != 0 {
        bail!("a norm of {channels} channels in {} groups got the input {:?}", norm.groups, x.dims())
    }
    // A vector's lanes must lie in one group.
    let width = channels / norm.groups;
    let (y, moments) = by_lanes!(width, forward(&Values::of(x)?, &Values::of(gain)?, &Values::of(bias)?, norm));
    attach([x, gain, bias], y, x.shape(), move |[x, gain, _], _, gradient| {
        Ok(by_lanes!(width, backward(&Values::of(x)?, gradient, &Values::of(gain)?, &moments, norm)))
    })
}

/// Runs `$body` for each vector of a group, with its index among the window's and among the channels'.
macro_rules! for_group {
    ($group:expr, $norm:expr, $row:expr, |$at:ident, $channel:ident| $body:expr) => {
        let width = $row / $norm.groups;
        for position in 0..$norm.positions {
            for $channel in $group * width..($group + 1) * width {
                let $at = position * $row + $channel;
                $body;
            }
        }
    };
}

/// Also returns each group's mean and the reciprocal of its deviation.
fn forward<const L: usize>(x: &[f32], gain: &[f32], bias: &[f32], norm: Norm) -> (Vec<f32>, Vec<[f32; 2]>) {
    let (row, share) = (gain.len() / L, norm.groups as f32 / (norm.positions * gain.len()) as f32);
    let (mut y, mut moments) = (vec![0.0; x.len()], Vec::with_capacity(x.len() / gain.len()));
    let (gain, bias, kept) = (gain.as_chunks::<L>().0, bias.as_chunks::<L>().0, &mut moments);
    let windows = x
        .as_chunks::<L>()
        .0
        .chunks_exact(norm.positions * row)
        .zip(y.as_chunks_mut::<L>().0.chunks_exact_mut(norm.positions * row));
    vectorised!(for (x, y) in windows {
        for group in 0..norm.groups {
            let (mut sums, mut squares) = ([0.0; L], [0.0; L]);
            for_group!(group, norm, row, |at, channel| sums = plus(sums, x[at]));
            let mean = total(sums) * share;
            for_group!(group, norm, row, |at, channel| squares = plus(squares, x[at].map(|x| (x - mean) * (x - mean))));
            let scale = (total(squares) * share + norm.epsilon).sqrt().recip();
            for_group!(group, norm, row, |at, channel| {
                let (x, gain, bias) = (x[at], gain[channel], bias[channel]);
                y[at] = std::array::from_fn(|i| (x[i] - mean) * scale * gain[i] + bias[i]);
            });
            kept.push([mean, scale]);
        }
    });
    (y, moments)
}

fn backward<const L: usize>(
    x: &[f32],
    gradient: Vec<f32>,
    gain: &[f32],
    moments: &[[f32; 2]],
    norm: Norm,
) -> [Vec<f32>; 3] {
    let (row, share) = (gain.len() / L, norm.groups as f32 / (norm.positions * gain.len()) as f32);
    let mut gradients = [gradient, vec![0.0; gain.len()], vec![0.0; gain.len()]];
    let [dx, dgain, dbias] = gradients.each_mut().map(|values| values.as_chunks_mut::<L>().0);
    let x = x.as_chunks::<L>().0.chunks_exact(norm.positions * row);
    let (gain, windows) = (gain.as_chunks::<L>().0, x.zip(dx.chunks_exact_mut(norm.positions * row)));
    vectorised!(for ((x, dx), moments) in windows.zip(moments.chunks_exact(norm.groups)) {
        for (group, &[mean, scale]) in moments.iter().enumerate() {
            let (mut slopes, mut products) = ([0.0; L], [0.0; L]);
            for_group!(group, norm, row, |at, channel| {
                let (x, gradient, gain) = (x[at], dx[at], gain[channel]);
                let weighted: [f32; L] = std::array::from_fn(|i| gradient[i] * (x[i] - mean) * scale);
                (dgain[channel], dbias[channel]) = (plus(dgain[channel], weighted), plus(dbias[channel], gradient));
                slopes = plus(slopes, std::array::from_fn(|i| gradient[i] * gain[i]));
                products = plus(products, std::array::from_fn(|i| weighted[i] * gain[i]));
            });
            let (slope, product) = (total(slopes) * share, total(products) * share * scale);
            for_group!(group, norm, row, |at, channel| {
                let (x, gradient, gain) = (x[at], dx[at], gain[channel]);
                dx[at] = std::array::from_fn(|i| scale * (gradient[i] * gain[i] - slope - (x[i] - mean) * product));
            });
        }
    });
    gradients
}
