//! The definitions of the layers that are made of other operations. An implementation may fuse them.

use anyhow::Result;

use crate::Array;
use crate::ops::{Activation, Dim, Ops};

/// `[batch, rows, heads × width]` as `[batch, rows, heads, width]`, with its axes in this order.
fn by_head<O: Ops + ?Sized>(ops: &mut O, x: &O::Tensor, heads: usize, axes: [usize; 4]) -> Result<O::Tensor> {
    let split = ops.reshape(x, &[Dim::Same, Dim::Same, Dim::Is(heads), Dim::Rest])?;
    ops.permute(&split, &axes)
}

pub fn scores<O: Ops + ?Sized>(
    ops: &mut O,
    queries: &O::Tensor,
    keys: &O::Tensor,
    heads: usize,
    width: usize,
) -> Result<O::Tensor> {
    let scale = ops.constant(Array::new(&[1], vec![((width / heads) as f32).sqrt().recip()]))?;
    let (queries, keys) = (by_head(ops, queries, heads, [0, 2, 1, 3])?, by_head(ops, keys, heads, [0, 2, 3, 1])?);
    let products = ops.matmul(&queries, &keys)?;
    ops.mul(&products, &scale)
}

pub fn mix<O: Ops + ?Sized>(ops: &mut O, weights: &O::Tensor, values: &O::Tensor, heads: usize) -> Result<O::Tensor> {
    let values = by_head(ops, values, heads, [0, 2, 1, 3])?;
    let mixed = ops.matmul(weights, &values)?;
    let mixed = ops.permute(&mixed, &[0, 2, 1, 3])?;
    ops.reshape(&mixed, &[Dim::Same, Dim::Same, Dim::Rest])
}

pub fn conditioned_relu<O: Ops + ?Sized>(
    ops: &mut O,
    x: &O::Tensor,
    film: &O::Tensor,
    channels: usize,
    dropout: f32,
) -> Result<O::Tensor> {
    let x = ops.reshape(x, &[Dim::Same, Dim::Rest, Dim::Is(channels)])?;
    let film = ops.reshape(film, &[Dim::Same, Dim::Is(2), Dim::Is(channels)])?;
    let (scale, shift) = (ops.narrow(&film, 1, 0, 1)?, ops.narrow(&film, 1, 1, 1)?);
    let one = ops.constant(Array::new(&[1], vec![1.0]))?;
    let scale = ops.add(&scale, &one)?;
    let x = ops.mul(&x, &scale)?;
    let x = ops.add(&x, &shift)?;
    let x = ops.activate(&x, Activation::Relu)?;
    let x = ops.dropout(&x, dropout)?;
    ops.reshape(&x, &[Dim::Same, Dim::Rest])
}
