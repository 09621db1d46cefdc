//! The layers in candle's own operations, which run on any device. They keep to those whose gradients are right.

use candle_core::{D, Result, Tensor};
use methyra_model::ops::{Activation, Taps};

use crate::Ids;
use crate::fused::{Mask, Norm};

fn select(x: &Tensor, axis: usize, indices: impl Iterator<Item = usize>) -> Result<Tensor> {
    x.contiguous()?.index_select(&Tensor::from_iter(indices.map(|index| index as u32), x.device())?, axis)
}

pub fn embed_sum(table: &Tensor, ids: &Ids) -> Result<Tensor> {
    let rows = select(table, 0, ids.values.iter().map(|&id| id as usize))?;
    rows.reshape([&ids.shape[..], &[table.dim(1)?]].concat())?.sum(D::Minus2)
}

pub fn linear(x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
    let ((outputs, inputs), mut shape) = (weight.dims2()?, x.dims().to_vec());
    shape[x.rank() - 1] = outputs;
    x.contiguous()?.reshape(((), inputs))?.matmul(&weight.t()?.contiguous()?)?.broadcast_add(bias)?.reshape(shape)
}

pub use add as add_bias;

pub fn activate(x: &Tensor, activation: Activation) -> Result<Tensor> {
    match activation {
        Activation::Relu => x.relu(),
        Activation::Elu => x.elu(1.0),
        Activation::Gelu => x.gelu_erf(),
        Activation::GeluTanh => x.gelu(),
        Activation::Tanh => x.tanh(),
        Activation::Sigmoid => (x * 0.5)?.tanh()?.affine(0.5, 0.5),
    }
}

pub fn softmax(x: &Tensor) -> Result<Tensor> {
    let powers = x.broadcast_sub(&x.detach().max_keepdim(D::Minus1)?)?.exp()?;
    powers.broadcast_div(&powers.sum_keepdim(D::Minus1)?)
}

pub fn normalise(x: &Tensor, gain: &Tensor, bias: &Tensor, norm: Norm) -> Result<Tensor> {
    let groups = x.reshape(((), norm.positions, norm.groups, gain.dims1()? / norm.groups))?;
    let centred = groups.broadcast_sub(&groups.mean_keepdim((1, 3))?)?;
    let deviation = (centred.sqr()?.mean_keepdim((1, 3))? + f64::from(norm.epsilon))?.sqrt()?;
    centred.broadcast_div(&deviation)?.reshape(x.shape())?.broadcast_mul(gain)?.broadcast_add(bias)
}

/// The mask is drawn on the host, so a seed gives the same one on every device.
pub fn dropout(x: &Tensor, mask: Mask) -> Result<Tensor> {
    let mut factors = vec![1.0; x.elem_count()];
    mask.apply(&mut factors);
    x * Tensor::from_vec(factors, x.shape(), x.device())?
}

pub fn unfold(x: &Tensor, taps: Taps) -> Result<Tensor> {
    let sources = taps.sources().into_iter().map(|source| source.unwrap_or(taps.length));
    select(&x.pad_with_zeros(1, 0, 1)?, 1, sources)?.reshape((x.dim(0)?, taps.outputs(), ()))
}

pub fn max_pool(x: &Tensor, size: usize, stride: usize) -> Result<Tensor> {
    let outputs = (x.dim(1)? - size) / stride + 1;
    let at = |tap: usize| select(x, 1, (0..outputs).map(|output| output * stride + tap));
    (1..size).try_fold(at(0)?, |most, tap| most.maximum(&at(tap)?))
}

pub fn by_key(x: &Tensor) -> Result<Tensor> {
    let (batch, heads, rows, wide) = x.dims4()?;
    x.flatten_from(2)?.narrow(2, rows, rows * (wide - 1))?.reshape((batch, heads, rows, wide - 1))?.narrow(
        3,
        0,
        wide / 2,
    )
}

pub fn add(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.broadcast_add(b)
}

pub fn mul(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    a.broadcast_mul(b)
}

pub fn matmul(a: &Tensor, b: &Tensor) -> Result<Tensor> {
    // candle multiplies some strided inputs wrongly.
    a.contiguous()?.broadcast_matmul(&b.contiguous()?)
}

pub fn reshape(x: &Tensor, shape: Vec<usize>) -> Result<Tensor> {
    x.reshape(shape)
}

pub fn permute(x: &Tensor, axes: &[usize]) -> Result<Tensor> {
    x.permute(axes)
}

pub fn narrow(x: &Tensor, axis: usize, start: usize, length: usize) -> Result<Tensor> {
    x.narrow(axis, start, length)
}
