use candle_core::backend::BackendStorage;
use candle_core::{CpuStorage, Layout, Result, Tensor, bail};

use super::node::{Node, Values, add_to, attach, tensor, vectorised};

/// A tensor's values read as a matrix.
#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a Values<'a>,
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a Values<'a>, columns: usize) -> Self {
        Self { values, shape: [values.len() / columns, columns], strides: [columns, 1] }
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], strides: [self.strides[1], self.strides[0]], ..self }
    }

    pub fn times(self, other: Self) -> Result<Vec<f32>> {
        if self.shape[1] != other.shape[0] {
            bail!("cannot multiply {:?} by {:?}", self.shape, other.shape)
        }
        let layout =
            |matrix: Self| Layout::new(matrix.shape[..].into(), matrix.strides.into(), matrix.values.range.start);
        let sizes = (1, self.shape[0], other.shape[1], self.shape[1]);
        match self.values.storage().matmul(other.values.storage(), sizes, &layout(self), &layout(other))? {
            CpuStorage::F32(values) => Ok(values),
            _ => bail!("a product of f32 matrices is not f32"),
        }
    }
}

pub fn column_sums(values: &[f32], columns: usize) -> Vec<f32> {
    let mut sums = vec![0.0; columns];
    let total = &mut sums[..];
    vectorised!(for row in values.chunks_exact(columns) {
        add_to(total, row);
    });
    sums
}

/// `x Wᵀ + b`.
pub fn linear(x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Node> {
    let (outputs, inputs) = weight.dims2()?;
    let mut shape = x.dims().to_vec();
    if shape.pop() != Some(inputs) || bias.dims() != [outputs] {
        bail!("a layer of {inputs} to {outputs} got the input {:?} and the bias {:?}", x.dims(), bias.dims())
    }
    shape.push(outputs);
    let mut y = Matrix::new(&Values::of(x)?, inputs).times(Matrix::new(&Values::of(weight)?, inputs).transposed())?;
    add_to_rows(&mut y, &bias.to_vec1::<f32>()?);
    Ok(Node::new([x, weight, bias], tensor(y, shape)?, move |[x, weight, _], y, gradient, needed| {
        let gradient = tensor(gradient, y.shape())?;
        let (x, weights, gradient) = (Values::of(x)?, Values::of(weight)?, Values::of(&gradient)?);
        let dy = Matrix::new(&gradient, outputs);
        Ok([
            needed[0].then(|| dy.times(Matrix::new(&weights, inputs))).transpose()?,
            needed[1].then(|| dy.transposed().times(Matrix::new(&x, inputs))).transpose()?,
            needed[2].then(|| column_sums(&gradient, outputs)),
        ])
    }))
}

/// `x + bias`, where `bias` has the shape of the last axes of `x`.
pub fn add_bias(x: &Tensor, bias: &Tensor) -> Result<Node> {
    let width = bias.elem_count();
    if !x.dims().ends_with(bias.dims()) {
        bail!("the bias {:?} does not fit the input {:?}", bias.dims(), x.dims())
    }
    let mut y = Values::of(x)?.to_vec();
    add_to_rows(&mut y, &Values::of(bias)?);
    attach([x, bias], y, x.shape(), move |_, _, gradient| {
        let sums = column_sums(&gradient, width);
        Ok([gradient, sums])
    })
}

fn add_to_rows(values: &mut [f32], bias: &[f32]) {
    vectorised!(for row in values.chunks_exact_mut(bias.len()) {
        add_to(row, bias);
    });
}
