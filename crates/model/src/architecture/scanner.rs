//! The network that scans genomes.
//!
//! ```text
//! each 4-mer, one-hot → 64 → channels      the same at every position
//! all positions       → hidden → 32 → 1
//! ```
//!
//! The condition gives the `channels`, `hidden` and 32-wide layers a scale and a shift before their ReLU.
//!
//! The 4-mers are what make it fast. For one target, all that a position adds to the `hidden` layer is a
//! function of its 4-mer, and all that two neighbours add is a function of their 5-mer. The native kernel
//! tabulates those functions, so `channels` costs nothing in a scan, and the tables fit a processor's cache.

use anyhow::{Result, ensure};
use methyra_seq::base;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outputs, conditioned, film};
use crate::Array;
use crate::ops::{Activation, Dim, Ops};

pub const K: usize = 4;
pub const KMERS: usize = 1 << (2 * K);
pub const KMER_WIDTH: usize = 64;
/// The hidden layer is a whole number of these: one cache line of int8.
pub const BLOCK: usize = 64;
pub const TOP_WIDTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scanner {
    /// Features of each 4-mer.
    pub channels: usize,
    /// Units of the layer that sees the whole window. A multiple of 64.
    pub hidden: usize,
    /// Of the features. The hidden layer has a third of it.
    pub dropout: f32,
}

impl Default for Scanner {
    fn default() -> Self {
        Self { channels: 32, hidden: BLOCK, dropout: 0.3 }
    }
}

/// `[KMERS, 4 K]`: the bases of every 4-mer, one-hot.
pub fn one_hot_kmers() -> Array {
    let one_hot = |code: u8| (0..4).map(move |column| f32::from(column == code));
    Array::new(&[KMERS, 4 * K], (0..KMERS).flat_map(|kmer| base::kmer_bases(kmer, K).flat_map(one_hot)).collect())
}

impl Scanner {
    pub(super) fn check(&self) -> Result<()> {
        ensure!((1..=256).contains(&self.channels), "a scanner has 1 to 256 channels");
        ensure!(
            (1..=1024).contains(&self.hidden) && self.hidden.is_multiple_of(BLOCK),
            "a scanner's hidden width is a multiple of 64, up to 1024"
        );
        Ok(())
    }

    pub(super) fn forward<O: Ops>(
        &self,
        ops: &mut O,
        bases: &O::Ids,
        condition: &O::Tensor,
        window: usize,
    ) -> Result<Outputs<O::Tensor>> {
        // There are fewer 4-mers than a batch has positions, so each is computed once and looked up.
        let table = ops.constant(one_hot_kmers())?;
        let table = ops.dense("kmer", &table, 4 * K, KMER_WIDTH)?;
        let table = ops.activate(&table, Activation::Relu)?;
        let table = ops.dense("features", &table, KMER_WIDTH, self.channels)?;
        let kmers = ops.kmers(bases, K)?;
        let x = ops.embed_tokens(&table, &kmers)?;
        let x = conditioned(ops, "features", &x, condition, self.channels, self.dropout)?;
        let x = ops.dense("hidden", &x, (window - K + 1) * self.channels, self.hidden)?;
        let film = film(ops, "hidden", condition, self.hidden).and_then(|film| ops.rounded(&film))?;
        let x = ops.conditioned_relu(&x, &film, self.hidden, self.dropout / 3.0)?;
        let x = ops.dense("top", &x, self.hidden, TOP_WIDTH)?;
        let summary = conditioned(ops, "top", &x, condition, TOP_WIDTH, 0.0)?;
        let logit = ops.dense("logit", &summary, TOP_WIDTH, 1)?;
        Ok(Outputs { logit: ops.reshape(&logit, &[Dim::Same])?, summary, attention: None })
    }
}
