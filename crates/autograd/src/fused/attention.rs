//! The parts of attention. A head's matrices are too small for a general product to pay for its set-up.

use candle_core::{Result, Tensor, bail};

use super::activation::exp;
use super::node::{Values, attach, total, vectorised};

const LANES: usize = 16;
const ROWS: usize = 4;

/// A matrix within a slice: where it starts, and the steps to its next row and column.
#[derive(Clone, Copy)]
struct View {
    start: usize,
    steps: [usize; 2],
}

impl View {
    fn transposed(self) -> Self {
        Self { steps: [self.steps[1], self.steps[0]], ..self }
    }
}

/// The matrices of every window and head, within one tensor.
#[derive(Clone, Copy)]
struct Stack {
    /// The steps to the next window and the next head.
    apart: [usize; 2],
    first: View,
}

impl Stack {
    /// Of `[batch, rows, heads × width]`. A batch of one serves every window.
    fn states(shape: (usize, usize, usize), heads: usize) -> Self {
        let (batch, rows, hidden) = shape;
        Self {
            apart: [if batch == 1 { 0 } else { rows * hidden }, hidden / heads],
            first: View { start: 0, steps: [hidden, 1] },
        }
    }

    /// Of `[batch, heads, rows, columns]`.
    fn weights(heads: usize, rows: usize, columns: usize) -> Self {
        Self { apart: [heads * rows * columns, rows * columns], first: View { start: 0, steps: [columns, 1] } }
    }

    fn transposed(self) -> Self {
        Self { first: self.first.transposed(), ..self }
    }

    fn at(self, window: usize, head: usize) -> View {
        View { start: window * self.apart[0] + head * self.apart[1], ..self.first }
    }
}

/// `scale × a b` for each of `counts` windows and heads, summed into `size` values. The shapes are `[m, k]` and `[k, n]`.
fn products(
    a: (&[f32], Stack),
    b: (&[f32], Stack),
    out: (usize, Stack),
    counts: [usize; 2],
    [m, k, n]: [usize; 3],
    scale: f32,
) -> Vec<f32> {
    let (mut values, blocks) = (vec![0.0; out.0], n.div_ceil(LANES));
    let (sums, mut packed) = (&mut values[..], vec![[0.0; LANES]; blocks * k]);
    vectorised!(for (window, head) in (0..counts[0] * counts[1]).map(|index| (index / counts[1], index % counts[1])) {
        let (from, right, to) = (a.1.at(window, head), b.1.at(window, head), out.1.at(window, head));
        for (block, rows) in packed.chunks_exact_mut(k).enumerate() {
            let (first, width) = (right.start + block * LANES * right.steps[1], LANES.min(n - block * LANES));
            if right.steps[1] == 1 && width == LANES {
                (0..k).for_each(|row| rows[row].copy_from_slice(&b.0[first + row * right.steps[0]..][..LANES]));
                continue;
            }
            for lane in 0..width {
                let column = &b.0[first + lane * right.steps[1]..];
                rows.iter_mut().enumerate().for_each(|(row, lanes)| lanes[lane] = column[row * right.steps[0]]);
            }
        }
        for top in (0..m).step_by(ROWS) {
            let height = ROWS.min(m - top);
            let starts: [usize; ROWS] =
                std::array::from_fn(|row| from.start + (top + row.min(height - 1)) * from.steps[0]);
            for (block, rows) in packed.chunks_exact(k).enumerate() {
                let tile = if from.steps[1] == 1 {
                    let [w, x, y, z] = [
                        &a.0[starts[0]..][..k],
                        &a.0[starts[1]..][..k],
                        &a.0[starts[2]..][..k],
                        &a.0[starts[3]..][..k],
                    ];
                    tile(
                        &rows[..k],
                        #[inline(always)]
                        |inner| [w[inner], x[inner], y[inner], z[inner]],
                    )
                } else {
                    let at = |inner: usize, row: usize| a.0[starts[row] + inner * from.steps[1]];
                    tile(
                        rows,
                        #[inline(always)]
                        |inner| [at(inner, 0), at(inner, 1), at(inner, 2), at(inner, 3)],
                    )
                };
                for (row, lanes) in tile.iter().enumerate().take(height) {
                    let sums = &mut sums[to.start + (top + row) * to.steps[0] + block * LANES..];
                    match sums.first_chunk_mut::<LANES>().filter(|_| (block + 1) * LANES <= n) {
                        Some(sums) => *sums = std::array::from_fn(|lane| sums[lane] + scale * lanes[lane]),
                        None => sums
                            .iter_mut()
                            .zip(&lanes[..n - block * LANES])
                            .for_each(|(sum, lane)| *sum += scale * lane),
                    }
                }
            }
        }
    });
    values
}

#[inline(always)]
fn tile(right: &[[f32; LANES]], left: impl Fn(usize) -> [f32; ROWS]) -> [[f32; LANES]; ROWS] {
    let [mut a, mut b, mut c, mut d] = [[0.0; LANES]; ROWS];
    for (inner, right) in right.iter().enumerate() {
        let left = left(inner);
        for lane in 0..LANES {
            a[lane] += left[0] * right[lane];
            b[lane] += left[1] * right[lane];
            c[lane] += left[2] * right[lane];
            d[lane] += left[3] * right[lane];
        }
    }
    [a, b, c, d]
}

pub fn scores(queries: &Tensor, keys: &Tensor, heads: usize) -> Result<Tensor> {
    let (queries, keys) = (queries.contiguous()?, keys.contiguous()?);
    let ((batch, m, hidden), (shared, n, width)) = (queries.dims3()?, keys.dims3()?);
    if width != hidden || ![1, batch].contains(&shared) {
        bail!("the queries {:?} do not fit the keys {:?}", queries.dims(), keys.dims())
    }
    let (q, k, s) =
        (Stack::states(queries.dims3()?, heads), Stack::states(keys.dims3()?, heads), Stack::weights(heads, m, n));
    let (counts, d, scale) = ([batch, heads], hidden / heads, ((hidden / heads) as f32).sqrt().recip());
    let y = products(
        (&Values::of(&queries)?, q),
        (&Values::of(&keys)?, k.transposed()),
        (batch * heads * m * n, s),
        counts,
        [m, d, n],
        scale,
    );
    attach([&queries, &keys], y, (batch, heads, m, n), move |[queries, keys], _, gradient| {
        let (queries, keys, gradient) = (Values::of(queries)?, Values::of(keys)?, Values::of(gradient)?);
        Ok([
            Some(products((&gradient, s), (&keys, k), (queries.len(), q), counts, [m, n, d], scale)),
            Some(products((&gradient, s.transposed()), (&queries, q), (keys.len(), k), counts, [n, m, d], scale)),
        ])
    })
}

pub fn mix(weights: &Tensor, values: &Tensor) -> Result<Tensor> {
    let (weights, values) = (weights.contiguous()?, values.contiguous()?);
    let ((batch, heads, m, n), hidden) = (weights.dims4()?, values.dim(2)?);
    let (w, v, o) =
        (Stack::weights(heads, m, n), Stack::states(values.dims3()?, heads), Stack::states((batch, m, hidden), heads));
    let (counts, d) = ([batch, heads], hidden / heads);
    let y = products(
        (&Values::of(&weights)?, w),
        (&Values::of(&values)?, v),
        (batch * m * hidden, o),
        counts,
        [m, n, d],
        1.0,
    );
    attach([&weights, &values], y, (batch, m, hidden), move |[weights, values], _, gradient| {
        let (weights, values, gradient) = (Values::of(weights)?, Values::of(values)?, Values::of(gradient)?);
        Ok([
            Some(products((&gradient, o), (&values, v.transposed()), (weights.len(), w), counts, [m, d, n], 1.0)),
            Some(products((&weights, w.transposed()), (&gradient, o), (values.len(), v), counts, [n, m, d], 1.0)),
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

pub fn softmax(x: &Tensor) -> Result<Tensor> {
    let (x, width) = (x.contiguous()?, x.dim(x.rank() - 1)?);
    let mut y = Values::of(&x)?.to_vec();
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
    attach([&x], y, x.shape(), move |_, y, gradient| {
        let (y, mut dx) = (&*Values::of(y)?, Values::of(gradient)?.to_vec());
        let blocks = dx.chunks_mut(64 * width).zip(y.chunks(64 * width));
        vectorised!(for (block, y) in blocks {
            block.iter_mut().zip(y).for_each(|(slope, y)| *slope *= y);
            for (row, y) in block.chunks_exact_mut(width).zip(y.chunks_exact(width)) {
                let sum = total(lanes(row, 0.0, |a, b| a + b));
                row.iter_mut().zip(y).for_each(|(slope, y)| *slope -= y * sum);
            }
        });
        Ok([Some(dx)])
    })
}

/// Scores by distance to scores by key: row `i` of `m` keeps its columns from `m - i` on.
pub fn by_key(x: &Tensor) -> Result<Tensor> {
    let (x, (batch, heads, m, wide)) = (x.contiguous()?, x.dims4()?);
    let (kept, mut y) = (move |row: usize| m - row % m..m - row % m + wide / 2, Vec::with_capacity(x.elem_count() / 2));
    Values::of(&x)?.chunks_exact(wide).enumerate().for_each(|(row, values)| y.extend_from_slice(&values[kept(row)]));
    attach([&x], y, (batch, heads, m, wide / 2), move |[x], _, gradient| {
        let (mut dx, gradient) = (vec![0.0; x.elem_count()], Values::of(gradient)?);
        let rows = dx.chunks_exact_mut(wide).zip(gradient.chunks_exact(wide / 2)).enumerate();
        rows.for_each(|(row, (dx, slopes))| dx[kept(row)].copy_from_slice(slopes));
        Ok([Some(dx)])
    })
}
