//! The tensor operations that architectures are written in.
//!
//! candle implements them to train, and [`crate::onnx::Builder`] to export. An architecture never sees
//! the batch size or the sequence length, so one graph serves any of either. Channels are the last axis.
//!
//! An implementation may override a provided method with a fused form.

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Array, Init, composed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    Relu,
    Elu,
    /// The exact form, `x Φ(x)`.
    Gelu,
    /// Its approximation by tanh.
    GeluTanh,
    Tanh,
    Sigmoid,
}

/// One axis of a new shape.
#[derive(Clone, Copy, Debug)]
pub enum Dim {
    /// As the input has it on this axis: how the batch and the length stay symbolic.
    Same,
    Is(usize),
    /// Whatever the other axes leave.
    Rest,
}

/// The positions that a convolution reads.
#[derive(Clone, Copy, Debug)]
pub struct Taps {
    pub length: usize,
    pub kernel: usize,
    pub dilation: usize,
    /// Whether zeros keep the length. An odd one goes to the end, as in Keras and PyTorch.
    pub padded: bool,
}

impl Taps {
    pub fn reach(self) -> usize {
        (self.kernel - 1) * self.dilation
    }

    /// The zeros in front of the sequence.
    pub fn before(self) -> usize {
        if self.padded { self.reach() / 2 } else { 0 }
    }

    pub fn outputs(self) -> usize {
        if self.padded { self.length } else { self.length - self.reach() }
    }

    /// For each output and each of its taps, the input position, or `None` for padding.
    pub fn sources(self) -> Vec<Option<usize>> {
        let before = self.before();
        let source = |index: usize| (index / self.kernel + index % self.kernel * self.dilation).checked_sub(before);
        (0..self.outputs() * self.kernel).map(|index| source(index).filter(|&at| at < self.length)).collect()
    }
}

pub trait Ops {
    type Tensor: Clone;
    /// A tensor of indices.
    type Ids: Clone;

    /// A trainable weight. Asking twice for one name shares it.
    fn weight(&mut self, name: &str, shape: &[usize], init: Init) -> Result<Self::Tensor>;

    /// A weight that is given, and that training leaves as it is.
    fn fixed(&mut self, name: &str, shape: &[usize]) -> Result<Self::Tensor>;

    fn constant(&mut self, array: Array) -> Result<Self::Tensor>;

    /// `[batch, length]` bases to the numbers of their overlapping k-mers.
    fn kmers(&mut self, bases: &Self::Ids, k: usize) -> Result<Self::Ids>;

    /// `0..length`, for `[batch, length]` ids.
    fn positions(&mut self, ids: &Self::Ids) -> Result<Self::Ids>;

    /// Rows of a `[rows, width]` table: `[..]` ids give `[.., width]`.
    fn embed(&mut self, table: &Self::Tensor, ids: &Self::Ids) -> Result<Self::Tensor>;

    /// The sum of the rows that the last axis of `ids` names: `[.., n]` ids give `[.., width]`.
    fn embed_sum(&mut self, table: &Self::Tensor, ids: &Self::Ids) -> Result<Self::Tensor>;

    /// The vectors of a sequence's `[batch, length]` tokens: the input, as saliency sees it.
    fn embed_tokens(&mut self, table: &Self::Tensor, ids: &Self::Ids) -> Result<Self::Tensor> {
        self.embed(table, ids)
    }

    /// A convolution over tokens, with a table and a bias. Row `token × kernel + tap` is what a token adds at a tap.
    /// The token `padding` stands outside the sequence.
    fn embed_taps(
        &mut self,
        weights: [&Self::Tensor; 2],
        ids: &Self::Ids,
        taps: Taps,
        padding: usize,
    ) -> Result<Self::Tensor>;

    /// `[batch, length, channels]` to `[batch, outputs, kernel × channels]`, on which a convolution is a linear layer.
    fn unfold(&mut self, x: &Self::Tensor, taps: Taps) -> Result<Self::Tensor>;

    /// Over the positions of `[batch, length, channels]`, without padding.
    fn max_pool(&mut self, x: &Self::Tensor, length: usize, size: usize, stride: usize) -> Result<Self::Tensor>;

    /// Over the positions and each group of channels of `[batch, length, channels]`, with a gain and a bias.
    fn group_norm(
        &mut self,
        x: &Self::Tensor,
        weights: [&Self::Tensor; 2],
        shape: [usize; 2],
        groups: usize,
        epsilon: f32,
    ) -> Result<Self::Tensor>;

    /// `x Wᵀ + b`, for `x` of `[.., in]` and `W` of `[out, in]`.
    fn linear(&mut self, x: &Self::Tensor, weight: &Self::Tensor, bias: &Self::Tensor) -> Result<Self::Tensor>;

    /// The product over the last two axes. The others broadcast.
    fn matmul(&mut self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;

    /// Broadcasts, as NumPy does.
    fn add(&mut self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;

    /// Broadcasts, as NumPy does.
    fn mul(&mut self, a: &Self::Tensor, b: &Self::Tensor) -> Result<Self::Tensor>;

    fn activate(&mut self, x: &Self::Tensor, activation: Activation) -> Result<Self::Tensor>;

    /// Over the last axis.
    fn softmax(&mut self, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// Over the last axis.
    fn layer_norm(
        &mut self,
        x: &Self::Tensor,
        gain: &Self::Tensor,
        bias: &Self::Tensor,
        epsilon: f32,
    ) -> Result<Self::Tensor>;

    /// In training, zeroes this share of the values and scales up the rest. Otherwise the identity.
    fn dropout(&mut self, x: &Self::Tensor, rate: f32) -> Result<Self::Tensor>;

    fn reshape(&mut self, x: &Self::Tensor, shape: &[Dim]) -> Result<Self::Tensor>;

    fn permute(&mut self, x: &Self::Tensor, axes: &[usize]) -> Result<Self::Tensor>;

    fn narrow(&mut self, x: &Self::Tensor, axis: usize, start: usize, length: usize) -> Result<Self::Tensor>;

    /// `most - length..most + length`, for `[batch, length]` ids: rows of a table of the distances from `most` down.
    fn distances(&mut self, ids: &Self::Ids, most: usize) -> Result<Self::Ids>;

    /// From `[batch, heads, rows, 2 × length]` scores by distance, for a sentence's last rows, to scores by key.
    fn by_key(&mut self, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// `[batch, length, width]` to `[batch, 1, width]`.
    fn last(&mut self, x: &Self::Tensor) -> Result<Self::Tensor>;

    /// A constant that costs enough to be worth keeping. `name` and `shape` stand for its values.
    fn cached(&mut self, _name: &str, _shape: &[usize], make: &dyn Fn() -> Array) -> Result<Self::Tensor> {
        self.constant(make())
    }

    /// Each head's scaled products of `[batch, rows, width]` queries and keys: `[batch, heads, rows, keys]`. The keys
    /// may have a batch of one.
    fn scores(
        &mut self,
        queries: &Self::Tensor,
        keys: &Self::Tensor,
        heads: usize,
        width: usize,
    ) -> Result<Self::Tensor> {
        composed::scores(self, queries, keys, heads, width)
    }

    /// Each head's sum of `[batch, keys, width]` values by `[batch, heads, rows, keys]` weights: `[batch, rows, width]`.
    fn mix(&mut self, weights: &Self::Tensor, values: &Self::Tensor, heads: usize) -> Result<Self::Tensor> {
        composed::mix(self, weights, values, heads)
    }

    /// The scanner's `[batch, scale ‖ shift]` for its hidden layer. Training may add to it the error of int8 tables.
    fn rounded(&mut self, film: &Self::Tensor) -> Result<Self::Tensor> {
        Ok(film.clone())
    }

    /// Adds a tensor that has the shape of the last axes of `x`.
    fn add_bias(&mut self, x: &Self::Tensor, bias: &Self::Tensor) -> Result<Self::Tensor> {
        self.add(x, bias)
    }

    /// A norm's gain and bias, `NAME.weight` and `NAME.bias`.
    fn norm_weights(&mut self, name: &str, width: usize) -> Result<[Self::Tensor; 2]> {
        let gain = self.weight(&format!("{name}.weight"), &[width], Init::Constant(1.0))?;
        Ok([gain, self.weight(&format!("{name}.bias"), &[width], Init::Constant(0.0))?])
    }

    /// A fully connected layer with the weights `NAME.weight` and `NAME.bias`.
    fn dense(&mut self, name: &str, x: &Self::Tensor, inputs: usize, outputs: usize) -> Result<Self::Tensor> {
        let init = Init::Uniform((inputs as f32).sqrt().recip());
        let weight = self.weight(&format!("{name}.weight"), &[outputs, inputs], init)?;
        let bias = self.weight(&format!("{name}.bias"), &[outputs], init)?;
        self.linear(x, &weight, &bias)
    }

    /// `dropout(relu(x (1 + scale) + shift))`, as `[batch, positions × channels]`.
    /// `x` is `[batch, positions, channels]` or `[batch, channels]`, and `film` is `[batch, scale ‖ shift]`.
    fn conditioned_relu(
        &mut self,
        x: &Self::Tensor,
        film: &Self::Tensor,
        channels: usize,
        dropout: f32,
    ) -> Result<Self::Tensor> {
        composed::conditioned_relu(self, x, film, channels, dropout)
    }
}
