use candle_core::{Result, Tensor, bail};

use super::node::{Node, Values, attach, by_lanes, plus, vectorised};
use crate::Ids;

/// The sum of the table's rows over the last axis of `ids`.
pub fn embed_sum(table: &Tensor, ids: &Ids) -> Result<Node> {
    let (rows, width) = table.dims2()?;
    let mut shape = ids.shape.clone();
    let bag = shape.pop().unwrap_or(1);
    shape.push(width);
    let largest = ids.values.iter().fold(0, |largest, &id| id.max(largest));
    if largest as usize >= rows {
        bail!("a table of {rows} rows has no row {largest}")
    }
    let ids = ids.values.clone();
    let y = by_lanes!(width, gather(&Values::of(table)?, width, &ids, bag));
    attach([table], y, shape, move |_, _, gradient| Ok([by_lanes!(width, scatter(&gradient, width, &ids, bag, rows))]))
}

pub fn gather<const L: usize>(table: &[f32], width: usize, ids: &[u32], bag: usize) -> Vec<f32> {
    let (table, groups, mut y) = (table.as_chunks::<L>().0, width / L, vec![0.0; ids.len() / bag * width]);
    let rows = y.as_chunks_mut::<L>().0.chunks_exact_mut(groups).zip(ids.chunks_exact(bag));
    vectorised!(for (row, ids) in rows {
        for (group, stored) in row.iter_mut().enumerate() {
            let mut sum = table[ids[0] as usize * groups + group];
            for &id in &ids[1..] {
                sum = plus(sum, table[id as usize * groups + group]);
            }
            *stored = sum;
        }
    });
    y
}

pub fn scatter<const L: usize>(gradient: &[f32], width: usize, ids: &[u32], bag: usize, rows: usize) -> Vec<f32> {
    let (groups, mut sums) = (width / L, vec![0.0; rows * width]);
    let (table, rows) =
        (sums.as_chunks_mut::<L>().0, gradient.as_chunks::<L>().0.chunks_exact(groups).zip(ids.chunks_exact(bag)));
    vectorised!(for (row, ids) in rows {
        for &id in ids {
            for (sum, &slopes) in table[id as usize * groups..].iter_mut().zip(row) {
                *sum = plus(*sum, slopes);
            }
        }
    });
    sums
}
