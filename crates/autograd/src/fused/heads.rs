//! Products of each head's matrices, which are too small for a general product to pay for its set-up.

use super::node::vectorised;

const LANES: usize = 16;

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
pub struct Stack {
    /// The steps to the next window and the next head.
    apart: [usize; 2],
    first: View,
}

impl Stack {
    /// Of `[batch, rows, heads × width]`. A batch of one serves every window.
    pub fn states(shape: (usize, usize, usize), heads: usize) -> Self {
        let (batch, rows, hidden) = shape;
        Self {
            apart: [if batch == 1 { 0 } else { rows * hidden }, hidden / heads],
            first: View { start: 0, steps: [hidden, 1] },
        }
    }

    /// Of `[batch, heads, rows, columns]`.
    pub fn weights(heads: usize, rows: usize, columns: usize) -> Self {
        Self { apart: [heads * rows * columns, rows * columns], first: View { start: 0, steps: [columns, 1] } }
    }

    pub fn transposed(self) -> Self {
        Self { first: self.first.transposed(), ..self }
    }

    fn at(self, window: usize, head: usize) -> View {
        View { start: window * self.apart[0] + head * self.apart[1], ..self.first }
    }
}

/// `scale × a b` for each of `counts` windows and heads, summed into `out.0` values. `a` is `[m, k]` and `b` `[k, n]`.
pub fn products(
    a: (&[f32], Stack),
    b: (&[f32], Stack),
    out: (usize, Stack),
    counts: [usize; 2],
    sizes: [usize; 3],
    scale: f32,
) -> Vec<f32> {
    if sizes[0] >= 8 {
        in_tiles::<8>(a, b, out, counts, sizes, scale)
    } else {
        in_tiles::<1>(a, b, out, counts, sizes, scale)
    }
}

fn in_tiles<const ROWS: usize>(
    a: (&[f32], Stack),
    b: (&[f32], Stack),
    out: (usize, Stack),
    counts: [usize; 2],
    [m, k, n]: [usize; 3],
    scale: f32,
) -> Vec<f32> {
    let mut values = vec![0.0; out.0];
    let (sums, mut packed) = (&mut values[..], vec![[0.0; LANES]; n.div_ceil(LANES) * k]);
    vectorised!(for (window, head) in (0..counts[0] * counts[1]).map(|index| (index / counts[1], index % counts[1])) {
        let (from, to) = (a.1.at(window, head), out.1.at(window, head));
        pack(b.0, b.1.at(window, head), [k, n], &mut packed);
        for first in (0..m).step_by(ROWS) {
            // The last tile overlaps the one before it, so that every tile is whole.
            let top = first.min(m - ROWS);
            for (block, right) in packed.chunks_exact(k).enumerate() {
                let tile = tile::<ROWS>(&a.0[from.start + top * from.steps[0]..], from.steps, right);
                // A lane past the end of a row holds zero, and changes nothing in the next row.
                for (row, lanes) in (top..).zip(tile).skip(first - top) {
                    let sums = &mut sums[to.start + row * to.steps[0] + block * LANES..];
                    match sums.first_chunk_mut::<LANES>() {
                        Some(sums) => *sums = std::array::from_fn(|lane| sums[lane] + scale * lanes[lane]),
                        None => sums.iter_mut().zip(lanes).for_each(|(sum, lane)| *sum += scale * lane),
                    }
                }
            }
        }
    });
    values
}

/// Copies a `[k, n]` matrix into blocks of `LANES` columns. Lanes past its last column are left as they are.
#[inline(always)]
fn pack(values: &[f32], matrix: View, [k, n]: [usize; 2], packed: &mut [[f32; LANES]]) {
    for (block, rows) in packed.chunks_exact_mut(k).enumerate() {
        let (first, width) = (matrix.start + block * LANES * matrix.steps[1], LANES.min(n - block * LANES));
        match matrix.steps {
            [step, 1] if width == LANES => {
                (0..k).for_each(|row| rows[row].copy_from_slice(&values[first + row * step..][..LANES]))
            }
            [1, step] => {
                for lane in 0..width {
                    rows.iter_mut().zip(&values[first + lane * step..]).for_each(|(lanes, value)| lanes[lane] = *value);
                }
            }
            [step, _] => {
                (0..k).for_each(|row| rows[row][..width].copy_from_slice(&values[first + row * step..][..width]))
            }
        }
    }
}

/// The product of `ROWS` rows of `left`, of which one of the steps is 1, with a block.
#[inline(always)]
fn tile<const ROWS: usize>(left: &[f32], steps: [usize; 2], right: &[[f32; LANES]]) -> [[f32; LANES]; ROWS] {
    #[inline(always)]
    fn add(sums: &mut [f32; LANES], factor: f32, right: [f32; LANES]) {
        *sums = std::array::from_fn(|lane| factor.mul_add(right[lane], sums[lane]));
    }
    let mut sums = [[0.0; LANES]; ROWS];
    if steps[1] != 1 {
        for (inner, &right) in right.iter().enumerate() {
            let column = &left[inner * steps[1]..][..ROWS];
            for row in 0..ROWS {
                add(&mut sums[row], column[row], right);
            }
        }
        return sums;
    }
    let rows: [&[f32]; ROWS] = std::array::from_fn(|row| &left[row * steps[0]..][..right.len()]);
    for (inner, &right) in right.iter().enumerate() {
        for row in 0..ROWS {
            add(&mut sums[row], rows[row][inner], right);
        }
    }
    sums
}
