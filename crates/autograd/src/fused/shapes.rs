//! Broadcasting and reshaping: candle's own operations, each with its way back.

use candle_core::{Result, Tensor};

use super::node::{Node, tensor};

/// A gradient, summed over the axes along which `input` was broadcast.
fn summed(gradient: Tensor, input: &Tensor) -> Result<Vec<f32>> {
    let added = gradient.rank() - input.rank();
    let is_spread = |&axis: &usize| gradient.dims()[axis] > 1 && (axis < added || input.dims()[axis - added] == 1);
    let axes: Vec<usize> = (0..gradient.rank()).filter(is_spread).collect();
    if axes.is_empty() { gradient } else { gradient.sum_keepdim(axes)? }.flatten_all()?.to_vec1()
}

/// `back` gives the gradient of input 0 or 1 from the other input and the output's gradient.
fn binary(a: &Tensor, b: &Tensor, y: Tensor, back: fn(usize, &Tensor, &Tensor) -> Result<Tensor>) -> Result<Node> {
    Ok(Node::new([a, b], y, move |inputs, y, gradient, needed| {
        let gradient = tensor(gradient, y.shape())?;
        let own = |side: usize| {
            needed[side].then(|| summed(back(side, inputs[1 - side], &gradient)?, inputs[side])).transpose()
        };
        Ok([own(0)?, own(1)?])
    }))
}

pub fn add(a: &Tensor, b: &Tensor) -> Result<Node> {
    if a.shape() != b.shape() {
        return binary(a, b, crate::plain::add(a, b)?, |_, _, gradient| Ok(gradient.clone()));
    }
    Ok(Node::new([a, b], (a + b)?, |_, _, gradient, _| Ok([Some(gradient.clone()), Some(gradient)])))
}

pub fn mul(a: &Tensor, b: &Tensor) -> Result<Node> {
    binary(a, b, crate::plain::mul(a, b)?, |_, other, gradient| gradient.broadcast_mul(other))
}

pub fn matmul(a: &Tensor, b: &Tensor) -> Result<Node> {
    use crate::plain::matmul;
    binary(
        a,
        b,
        matmul(a, b)?,
        |side, other, gradient| if side == 0 { matmul(gradient, &other.t()?) } else { matmul(&other.t()?, gradient) },
    )
}

pub fn reshape(x: &Tensor, shape: Vec<usize>) -> Result<Node> {
    Ok(Node::new([x], x.reshape(shape)?, |_, _, gradient, _| Ok([Some(gradient)])))
}

/// The output is contiguous, as every layer expects its inputs to be.
fn view(x: &Tensor, y: Tensor, back: impl FnOnce(Tensor) -> Result<Tensor> + 'static) -> Result<Node> {
    Ok(Node::new([x], y.contiguous()?, |[x], y, gradient, _| {
        Ok([Some(summed(back(tensor(gradient, y.shape())?)?, x)?)])
    }))
}

pub fn permute(x: &Tensor, axes: &[usize]) -> Result<Node> {
    let mut inverse = vec![0; axes.len()];
    axes.iter().enumerate().for_each(|(to, &from)| inverse[from] = to);
    view(x, x.permute(axes)?, |gradient| gradient.permute(inverse))
}

pub fn narrow(x: &Tensor, axis: usize, start: usize, length: usize) -> Result<Node> {
    let (y, after) = (x.narrow(axis, start, length)?, x.dim(axis)? - start - length);
    view(x, y, move |gradient| gradient.pad_with_zeros(axis, start, after))
}
