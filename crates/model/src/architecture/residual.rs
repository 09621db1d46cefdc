//! A deeper convolutional network, more accurate than the scanner and far slower.
//!
//! ```text
//! 3-mer and position embeddings
//! for each block: x + convolution(ReLU(norm(x))), of width 3 and dilation 1, 2, 4, …
//! 16 channels a position → 128 → 1
//! ```
//!
//! The condition gives every ReLU a scale and a shift. The norm is over a position's channels and not over the batch,
//! so a window's result never depends on its company, and a model has no running statistics to carry.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outputs, conditioned};
use crate::Init;
use crate::ops::{Dim, Ops, Taps};

pub const K: usize = 3;
const KEPT_CHANNELS: usize = 16;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    pub channels: usize,
    pub blocks: usize,
    /// Units of the layer that sees the whole window.
    pub hidden: usize,
    /// Of the layers after the blocks. Within the blocks it is half as much.
    pub dropout: f32,
}

impl Default for Residual {
    fn default() -> Self {
        Self { channels: 48, blocks: 3, hidden: 128, dropout: 0.25 }
    }
}

impl Residual {
    pub(super) fn check(&self) -> Result<()> {
        ensure!([self.channels, self.hidden].iter().all(|size| (1..=2048).contains(size)), "each width is 1 to 2048");
        ensure!((1..=16).contains(&self.blocks), "the network has 1 to 16 blocks");
        Ok(())
    }

    pub(super) fn forward<O: Ops>(
        &self,
        ops: &mut O,
        bases: &O::Ids,
        condition: &O::Tensor,
        window: usize,
    ) -> Result<Outputs<O::Tensor>> {
        let (length, channels) = (window - K + 1, self.channels);
        let (table, kmers) =
            (ops.weight("kmers.weight", &[1 << (2 * K), channels], Init::Uniform(0.5))?, ops.kmers(bases, K)?);
        let (x, positions) = (
            ops.embed_tokens(&table, &kmers)?,
            ops.weight("positions.weight", &[length, channels], Init::Uniform(0.5))?,
        );
        let mut x = ops.add_bias(&x, &positions)?;
        let activated = |ops: &mut O, name: &str, x: &O::Tensor| {
            let [gain, bias] = ops.norm_weights(&format!("{name}.norm"), channels)?;
            let x = ops.layer_norm(x, &gain, &bias, 1e-5)?;
            let x = conditioned(ops, name, &x, condition, channels, self.dropout / 2.0)?;
            ops.reshape(&x, &[Dim::Same, Dim::Is(length), Dim::Is(channels)])
        };
        for block in 0..self.blocks {
            let name = format!("block.{block}");
            let y = activated(ops, &name, &x)?;
            let y = ops.unfold(&y, Taps { length, kernel: 3, dilation: 1 << (block % 4), padded: true })?;
            let y = ops.dense(&name, &y, 3 * channels, channels)?;
            x = ops.add(&x, &y)?;
        }
        let x = activated(ops, "last", &x)?;
        let x = ops.dense("features", &x, channels, KEPT_CHANNELS)?;
        let x = conditioned(ops, "features", &x, condition, KEPT_CHANNELS, self.dropout)?;
        let x = ops.dense("hidden", &x, length * KEPT_CHANNELS, self.hidden)?;
        let summary = conditioned(ops, "hidden", &x, condition, self.hidden, self.dropout)?;
        let logit = ops.dense("logit", &summary, self.hidden, 1)?;
        Ok(Outputs { logit: ops.reshape(&logit, &[Dim::Same])?, summary, attention: None })
    }
}
