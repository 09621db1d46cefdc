//! The parts of attention.

use candle_core::{Result, Tensor, bail};

use super::activation::exp;
use super::heads::{Stack, products};
use super::node::{Node, Values, attach, total, vectorised};

pub fn scores(queries: &Tensor, keys: &Tensor, heads: usize) -> Result<Node> {
    let ((batch, m, hidden), (shared, n, width)) = (queries.dims3()?, keys.dims3()?);
    if width != hidden || ![1, batch].contains(&shared) {
        bail!("the queries {:?} do not fit the keys {:?}", queries.dims(), keys.dims())
    }
    let (q, k, s) =
        (Stack::states(queries.dims3()?, heads), Stack::states(keys.dims3()?, heads), Stack::weights(heads, m, n));
    let (counts, d, scale) = ([batch, heads], hidden / heads, ((hidden / heads) as f32).sqrt().recip());
    let y = products(
        (&Values::of(queries)?, q),
        (&Values::of(keys)?, k.transposed()),
        (batch * heads * m * n, s),
        counts,
        [m, d, n],
        scale,
    );
    attach([queries, keys], y, (batch, heads, m, n), move |[queries, keys], _, gradient| {
        let (queries, keys) = (Values::of(queries)?, Values::of(keys)?);
        Ok([
            products((&gradient, s), (&keys, k), (queries.len(), q), counts, [m, n, d], scale),
            products((&gradient, s.transposed()), (&queries, q), (keys.len(), k), counts, [n, m, d], scale),
        ])
    })
}

pub fn mix(weights: &Tensor, values: &Tensor) -> Result<Node> {
    let ((batch, heads, m, n), hidden) = (weights.dims4()?, values.dim(2)?);
    let (w, v, o) =
        (Stack::weights(heads, m, n), Stack::states(values.dims3()?, heads), Stack::states((batch, m, hidden), heads));
    let (counts, d) = ([batch, heads], hidden / heads);
    let y = products(
        (&Values::of(weights)?, w),
        (&Values::of(values)?, v),
        (batch * m * hidden, o),
        counts,
        [m, n, d],
        1.0,
    );
    attach([weights, values], y, (batch, m, hidden), move |[weights, values], _, gradient| {
        let (weights, values) = (Values::of(weights)?, Values::of(values)?);
        Ok([
            products((&gradient, o), (&values, v.transposed()), (weights.len(), w), counts, [m, d, n], 1.0),
            products((&weights, w.transposed()), (&gradient, o), (values.len(), v), counts, [n, m, d], 1.0),
        ])
    })
}

/// Folds a row with eight lanes at a time.
#[inline(always)]
fn lanes(row: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> [f32; 8] {
    let ((whole, rest), mut lanes) = (row.as_chunks::<8>(), [start; 8]);
    whole.iter().for_each(|next| lanes = std::array::from_fn(|lane| join(lanes[lane], next[lane])));
    let tail = rest.iter().fold(start, |folded, &value| join(folded, value));
    std::array::from_fn(|lane| if lane == 0 { join(lanes[0], tail) } else { lanes[lane] })
}

pub fn softmax(x: &Tensor) -> Result<Node> {
    let width = x.dim(x.rank() - 1)?;
    let mut y = Values::of(x)?.to_vec();
    let (larger, blocks) = (|a: f32, b: f32| if b > a { b } else { a }, y.chunks_mut(64 * width));
    vectorised!(for block in blocks {
        for row in block.chunks_exact_mut(width) {
            let most = lanes(row, f32::MIN, larger).into_iter().fold(f32::MIN, larger);
            row.iter_mut().for_each(|value| *value -= most);
        }
        // A key that is ruled out gets a true zero, and not a number so small that products with it are slow.
        block.iter_mut().for_each(|value| *value = if *value < -40.0 { 0.0 } else { exp(*value) });
        for row in block.chunks_exact_mut(width) {
            let share = total(lanes(row, 0.0, |a, b| a + b)).recip();
            row.iter_mut().for_each(|value| *value *= share);
        }
    });
    attach([x], y, x.shape(), move |_, y, mut dx| {
        let y = &*Values::of(y)?;
        let blocks = dx.chunks_mut(64 * width).zip(y.chunks(64 * width));
        vectorised!(for (block, y) in blocks {
            block.iter_mut().zip(y).for_each(|(slope, y)| *slope *= y);
            for (row, y) in block.chunks_exact_mut(width).zip(y.chunks_exact(width)) {
                let sum = total(lanes(row, 0.0, |a, b| a + b));
                row.iter_mut().zip(y).for_each(|(slope, y)| *slope -= y * sum);
            }
        });
        Ok([dx])
    })
}

/// Scores by distance to scores by key: row `i` of `m` keeps its columns from `m - i` on.
pub fn by_key(x: &Tensor) -> Result<Node> {
    let (batch, heads, m, wide) = x.dims4()?;
    let (kept, mut y) = (move |row: usize| m - row % m..m - row % m + wide / 2, Vec::with_capacity(x.elem_count() / 2));
    Values::of(x)?.chunks_exact(wide).enumerate().for_each(|(row, values)| y.extend_from_slice(&values[kept(row)]));
    attach([x], y, (batch, heads, m, wide / 2), move |[x], _, gradient| {
        let mut dx = vec![0.0; x.elem_count()];
        let rows = dx.chunks_exact_mut(wide).zip(gradient.chunks_exact(wide / 2)).enumerate();
        rows.for_each(|(row, (dx, slopes))| dx[kept(row)].copy_from_slice(slopes));
        Ok([dx])
    })
}
