//! The network of 4mCNLP-Deep.
//!
//! ```text
//! fixed word2vec vectors of the k-mers
//! for each block: convolution → ELU → group norm → max-pool → dropout
//! all positions → dense → ELU → 1
//! ```
//!
//! As in the paper, it is not told the organism.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Outputs;
use crate::Init;
use crate::ops::{Activation, Dim, Ops, Taps};

/// `[4ᵏ + 1, dimensions]`. The last row is zero, and pads the sequence.
pub const VECTORS: &str = "vectors";
pub const LONGEST_KMER: usize = 8;
/// Of a vector, and of every layer.
pub const WIDEST: usize = 2048;
/// That of Keras's group norm.
const EPSILON: f32 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Block {
    pub filters: usize,
    pub kernel: usize,
    pub groups: usize,
    pub pool: usize,
    pub stride: usize,
    pub dropout: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FourMcNlp {
    pub k: usize,
    /// Of a k-mer's vector.
    pub dimensions: usize,
    pub blocks: Vec<Block>,
    /// Whether convolutions pad the sequence so as to keep its length.
    pub padded: bool,
    pub dense: usize,
    /// The loss gains this times the sum of the squares of the convolutions' weights and biases.
    pub convolution_l2: f32,
    pub dense_l2: f32,
}

impl Default for FourMcNlp {
    fn default() -> Self {
        let block = |(filters, kernel, groups, pool)| Block { filters, kernel, groups, pool, stride: 2, dropout: 0.25 };
        let blocks = [(32, 5, 4, 4), (32, 5, 4, 4), (16, 4, 2, 2)].map(block).into();
        Self { k: 3, dimensions: 100, blocks, padded: true, dense: 32, convolution_l2: 1e-4, dense_l2: 1e-3 }
    }
}

/// Keras's defaults: Glorot's uniform weights, and zero biases.
fn layer<O: Ops>(ops: &mut O, name: &str, shape: [usize; 2], fans: usize, outputs: usize) -> Result<[O::Tensor; 2]> {
    let weight = ops.weight(&format!("{name}.weight"), &shape, Init::Uniform((6.0 / fans as f32).sqrt()))?;
    Ok([weight, ops.weight(&format!("{name}.bias"), &[outputs], Init::Constant(0.0))?])
}

impl FourMcNlp {
    pub(super) fn check(&self) -> Result<()> {
        ensure!((1..=LONGEST_KMER).contains(&self.k), "k-mers have 1 to {LONGEST_KMER} bases");
        ensure!((1..=16).contains(&self.blocks.len()), "the network has 1 to 16 blocks");
        let sizes =
            self.blocks.iter().flat_map(|block| [block.filters, block.kernel, block.groups, block.pool, block.stride]);
        ensure!(
            sizes.chain([self.dimensions, self.dense]).all(|size| (1..=WIDEST).contains(&size)),
            "each size is 1 to {WIDEST}"
        );
        for Block { filters, groups, .. } in &self.blocks {
            ensure!(filters % groups == 0, "{filters} filters do not divide into {groups} groups");
        }
        Ok(())
    }

    pub(super) fn penalty(&self, weight: &str) -> f32 {
        match weight.split('.').next() {
            Some("convolution") => self.convolution_l2,
            Some("dense") => self.dense_l2,
            _ => 0.0,
        }
    }

    pub(super) fn forward<O: Ops>(&self, ops: &mut O, bases: &O::Ids, window: usize) -> Result<Outputs<O::Tensor>> {
        ensure!(window >= self.k, "a window of {window} bases holds no {}-mer", self.k);
        let (mut length, mut channels, words) = (window - self.k + 1, self.dimensions, 1 << (2 * self.k));
        let (mut x, kmers) = (ops.fixed(VECTORS, &[words + 1, channels])?, ops.kmers(bases, self.k)?);
        for (index, block) in self.blocks.iter().enumerate() {
            ensure!(self.padded || length >= block.kernel, "no position is left for convolution {}", index + 1);
            let taps = Taps { length, kernel: block.kernel, dilation: 1, padded: self.padded };
            let (name, fans) = (format!("convolution.{index}"), block.kernel * (channels + block.filters));
            x = if index == 0 {
                // The vectors are fixed and few, so each is multiplied once and the products are looked up.
                let outputs = block.kernel * block.filters;
                let [weight, bias] = layer(ops, &name, [outputs, channels], fans, block.filters)?;
                let weight = ops.permute(&weight, &[1, 0])?;
                let table = ops.matmul(&x, &weight)?;
                let table = ops.reshape(&table, &[Dim::Rest, Dim::Is(block.filters)])?;
                ops.embed_taps([&table, &bias], &kmers, taps, words)?
            } else {
                let [weight, bias] = layer(ops, &name, [block.filters, block.kernel * channels], fans, block.filters)?;
                let unfolded = ops.unfold(&x, taps)?;
                ops.linear(&unfolded, &weight, &bias)?
            };
            (length, channels) = (taps.outputs(), block.filters);
            x = ops.activate(&x, Activation::Elu)?;
            let [gain, bias] = ops.norm_weights(&format!("norm.{index}"), channels)?;
            x = ops.group_norm(&x, [&gain, &bias], [length, channels], block.groups, EPSILON)?;
            let pool = block.pool.min(length);
            x = ops.max_pool(&x, length, pool, block.stride)?;
            length = (length - pool) / block.stride + 1;
            x = ops.dropout(&x, block.dropout)?;
        }
        let x = ops.reshape(&x, &[Dim::Same, Dim::Rest])?;
        let [weight, bias] =
            layer(ops, "dense", [self.dense, length * channels], self.dense + length * channels, self.dense)?;
        let x = ops.linear(&x, &weight, &bias)?;
        let summary = ops.activate(&x, Activation::Elu)?;
        let [weight, bias] = layer(ops, "logit", [1, self.dense], self.dense + 1, 1)?;
        let logit = ops.linear(&summary, &weight, &bias)?;
        Ok(Outputs { logit: ops.reshape(&logit, &[Dim::Same])?, summary, attention: None })
    }
}
