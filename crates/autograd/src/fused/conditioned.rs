use candle_core::{Result, Tensor, bail};

use super::Mask;
use super::node::{Node, Values, attach, by_lanes, vectorised};

/// `dropout(relu(x (1 + scale) + shift))`, with a window's scale and shift applied at each of its positions.
pub fn conditioned_relu(x: &Tensor, film: &Tensor, channels: usize, mask: Option<Mask>) -> Result<Node> {
    let batch = x.dim(0)?;
    let width = x.elem_count() / batch;
    if film.dims() != [batch, 2 * channels] || !width.is_multiple_of(channels) {
        bail!("{channels} channels do not fit the input {:?} and the conditioning {:?}", x.dims(), film.dims())
    }
    let mut y = by_lanes!(channels, forward(&Values::of(x)?, &Values::of(film)?, width, channels));
    let kept = mask.map_or(1.0, |mask| {
        mask.apply(&mut y);
        mask.scale
    });
    attach([x, film], y, (batch, width), move |[x, film], y, gradient| {
        let values = [&*Values::of(x)?, &*Values::of(y)?];
        Ok(by_lanes!(channels, backward(values, gradient, &Values::of(film)?, width, channels, kept)))
    })
}

fn forward<const L: usize>(x: &[f32], film: &[f32], width: usize, channels: usize) -> Vec<f32> {
    let (mut y, width, groups) = (vec![0.0; x.len()], width / L, channels / L);
    let windows = x.as_chunks::<L>().0.chunks_exact(width).zip(y.as_chunks_mut::<L>().0.chunks_exact_mut(width));
    vectorised!(for ((x, y), film) in windows.zip(film.as_chunks::<L>().0.chunks_exact(2 * groups)) {
        for group in 0..groups {
            let (scale, shift, mut at) = (film[group], film[groups + group], group);
            while at < width {
                let x = x[at];
                y[at] =
                    std::array::from_fn(|i| x[i] * (1.0 + scale[i]) + shift[i]).map(|y| if y > 0.0 { y } else { 0.0 });
                at += groups;
            }
        }
    });
    y
}

fn backward<const L: usize>(
    values: [&[f32]; 2],
    mut dx: Vec<f32>,
    film: &[f32],
    width: usize,
    channels: usize,
    kept: f32,
) -> [Vec<f32>; 2] {
    let (mut dfilm, width, groups) = (vec![0.0; film.len()], width / L, channels / L);
    let [x, y] = values.map(|values| values.as_chunks::<L>().0.chunks_exact(width));
    let windows = x.zip(y).zip(dx.as_chunks_mut::<L>().0.chunks_exact_mut(width));
    let films =
        film.as_chunks::<L>().0.chunks_exact(2 * groups).zip(dfilm.as_chunks_mut::<L>().0.chunks_exact_mut(2 * groups));
    vectorised!(for (((x, y), dx), (film, dfilm)) in windows.zip(films) {
        for group in 0..groups {
            let (scale, mut dscale, mut dshift, mut at) = (film[group], [0.0; L], [0.0; L], group);
            while at < width {
                let (x, y, mut slope) = (x[at], y[at], dx[at]);
                for i in 0..L {
                    // A value that ReLU or dropout zeroed has no gradient, so the output stands in for the mask.
                    slope[i] *= if y[i] > 0.0 { kept } else { 0.0 };
                    dshift[i] += slope[i];
                    dscale[i] += slope[i] * x[i];
                    slope[i] *= 1.0 + scale[i];
                }
                dx[at] = slope;
                at += groups;
            }
            (dfilm[group], dfilm[groups + group]) = (dscale, dshift);
        }
    });
    [dx, dfilm]
}
