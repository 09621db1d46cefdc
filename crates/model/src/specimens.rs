//! A small network for each layer and architecture, so that one list drives the tests of every implementation.

use anyhow::Result;
use methyra_seq::Random;

use crate::architecture::fourmcnlp::{FourMcNlp, VECTORS};
use crate::architecture::residual::Residual;
use crate::architecture::scanner::Scanner;
use crate::architecture::transformer::{Family, Transformer};
use crate::architecture::{Architecture, Inputs, Network};
use crate::onnx::Builder;
use crate::ops::{Activation, Ops, Taps};
use crate::{Init, Weights};

const WIDTH: usize = 8;
const WINDOW: usize = 21;

#[derive(Clone, Debug)]
pub enum Specimen {
    Embedding,
    EmbeddingSum,
    Dense,
    DenseOnTransposed,
    Activation(Activation),
    Softmax,
    LayerNorm,
    Dropout,
    Product,
    Bias,
    Convolution(Taps),
    TokenConvolution(Taps),
    /// The size and the stride.
    MaxPool(usize, usize),
    /// The groups.
    GroupNorm(usize),
    /// With this many channels, since the fused form depends on what divides them.
    ConditionedRelu(usize),

    Attention,
    Whole(Architecture),
}

impl Specimen {
    pub fn all() -> Vec<Self> {
        let mut all = vec![Self::Embedding, Self::EmbeddingSum, Self::Dense, Self::DenseOnTransposed, Self::Softmax];
        all.extend([Self::LayerNorm, Self::Dropout, Self::Product, Self::Attention]);
        all.extend(
            [
                Activation::Relu,
                Activation::Elu,
                Activation::Gelu,
                Activation::GeluTanh,
                Activation::Tanh,
                Activation::Sigmoid,
            ]
            .map(Self::Activation),
        );
        all.extend([3, 8, 32].map(Self::ConditionedRelu));
        let taps = [(4, 1, true), (3, 2, true), (5, 1, false)].map(|(kernel, dilation, padded)| Taps {
            length: WINDOW - 1,
            kernel,
            dilation,
            padded,
        });
        all.extend(taps.map(Self::Convolution).into_iter().chain(taps.map(Self::TokenConvolution)));
        all.extend([Self::Bias, Self::MaxPool(4, 2), Self::MaxPool(2, 4), Self::GroupNorm(1), Self::GroupNorm(4)]);
        let paper = Architecture::FourMcNlp(FourMcNlp { k: 2, dimensions: WIDTH, ..FourMcNlp::default() });
        all.extend(
            [Architecture::Scanner(Scanner::default()), Architecture::Residual(Residual::default()), paper]
                .map(Self::Whole),
        );
        let transformer = |family| Transformer { segments: 2, ..Transformer::new(family, 5, true) };
        all.extend(Family::ALL.map(|family| Self::Whole(Architecture::Transformer(transformer(family)))));
        all
    }

    /// Sequence lengths that one graph must serve.
    pub fn lengths(&self) -> &'static [usize] {
        match self {
            Self::Whole(Architecture::Transformer(_)) => &[19, 7],
            Self::Whole(_)
            | Self::Convolution(_)
            | Self::TokenConvolution(_)
            | Self::MaxPool(..)
            | Self::GroupNorm(_) => &[WINDOW],
            _ => &[7, 12],
        }
    }

    pub fn weights(&self, random: &mut Random) -> Result<Weights> {
        let given = Weights([(VECTORS.into(), Init::Uniform(1.0).draw(&[17, WIDTH], random))].into());
        let mut graph = Builder::initialising(&given, random);
        let ids = graph.input_ids("ids", &[]);
        self.forward(&mut graph, &ids, &ids)?;
        Ok(graph.into_weights())
    }

    /// `bases` is `[batch, length]` and `conditions` is `[batch, 6]`, both with values below 4.
    pub fn forward<O: Ops>(&self, ops: &mut O, bases: &O::Ids, conditions: &O::Ids) -> Result<O::Tensor> {
        let weight = |ops: &mut O, name: &str, shape: &[usize]| ops.weight(name, shape, Init::Uniform(1.0));
        let tokens = ops.kmers(bases, 2)?;
        let embed = |ops: &mut O, width: usize| {
            weight(ops, "tokens", &[16, width]).and_then(|table| ops.embed(&table, &tokens))
        };
        let width = match self {
            Self::Whole(architecture) => {
                let inputs = Inputs { bases: bases.clone(), conditions: conditions.clone() };
                return Ok(Network { architecture, window: WINDOW, condition_rows: 4 }.forward(ops, &inputs)?.logit);
            }
            Self::EmbeddingSum => {
                return weight(ops, "table", &[4, 32]).and_then(|table| ops.embed_sum(&table, conditions));
            }
            Self::TokenConvolution(taps) => {
                let table = weight(ops, "table", &[17 * taps.kernel, WIDTH])?;
                let bias = weight(ops, "bias", &[WIDTH])?;
                return ops.embed_taps([&table, &bias], &tokens, *taps, 16);
            }
            Self::ConditionedRelu(channels) => *channels,
            _ => WIDTH,
        };
        let x = embed(ops, width)?;
        match self {
            Self::Dense => ops.dense("dense", &x, WIDTH, 5),
            Self::DenseOnTransposed => {
                let x = ops.narrow(&x, 1, 1, 4)?;
                let x = ops.permute(&x, &[0, 2, 1])?;
                ops.dense("dense", &x, 4, 5)
            }
            Self::Activation(activation) => ops.activate(&x, *activation),
            Self::Softmax => ops.softmax(&x),
            Self::LayerNorm => {
                let (gain, bias) = (weight(ops, "gain", &[WIDTH])?, weight(ops, "bias", &[WIDTH])?);
                ops.layer_norm(&x, &gain, &bias, 1e-5)
            }
            Self::GroupNorm(groups) => {
                let (gain, bias) = (weight(ops, "gain", &[WIDTH])?, weight(ops, "bias", &[WIDTH])?);
                ops.group_norm(&x, [&gain, &bias], [WINDOW - 1, WIDTH], *groups, 1e-3)
            }
            Self::Convolution(taps) => {
                ops.unfold(&x, *taps).and_then(|x| ops.dense("dense", &x, taps.kernel * WIDTH, 5))
            }
            Self::MaxPool(size, stride) => ops.max_pool(&x, WINDOW - 1, *size, *stride),
            Self::Bias => weight(ops, "bias", &[WIDTH]).and_then(|bias| ops.add_bias(&x, &bias)),
            Self::Dropout => ops.dropout(&x, 0.3),
            Self::Product => weight(ops, "factor", &[WIDTH]).and_then(|factor| ops.mul(&x, &factor)),
            Self::ConditionedRelu(channels) => {
                let film =
                    weight(ops, "film", &[4, 2 * channels]).and_then(|table| ops.embed_sum(&table, conditions))?;
                ops.conditioned_relu(&x, &film, *channels, 0.3)
            }
            Self::Attention => {
                let (queries, keys) = (ops.dense("query", &x, WIDTH, WIDTH)?, ops.dense("key", &x, WIDTH, WIDTH)?);
                let scores = ops.scores(&queries, &keys, 2, WIDTH)?;
                ops.softmax(&scores).and_then(|weights| ops.mix(&weights, &x, 2))
            }
            _ => Ok(x),
        }
    }
}
