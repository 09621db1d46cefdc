//! The five families of MuLan-Methyl. Their weights have the names and shapes of Hugging Face's `transformers`.
//!
//! A batch holds sentences of one length, so nothing is ever padded or masked out.

mod bert;
mod heads;
mod xlnet;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Outputs;
use crate::Init;
use crate::ops::{Activation, Dim, Ops};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Bert,
    DistilBert,
    Albert,
    XlNet,
    Electra,
}

impl Family {
    pub const ALL: [Self; 5] = [Self::Bert, Self::DistilBert, Self::Albert, Self::XlNet, Self::Electra];

    pub fn name(self) -> &'static str {
        ["bert", "distilbert", "albert", "xlnet", "electra"][self as usize]
    }

    /// What the names of the encoder's weights start with.
    pub fn prefix(self) -> &'static str {
        if self == Self::XlNet { "transformer" } else { self.name() }
    }

    /// Whether its tokenizer is WordPiece, and not Unigram.
    pub fn has_word_pieces(self) -> bool {
        !matches!(self, Self::Albert | Self::XlNet)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Transformer {
    pub family: Family,
    pub vocabulary: usize,
    /// The most tokens in a sentence.
    pub positions: usize,
    /// The width of the embeddings, which ALBERT and ELECTRA project to `hidden`.
    pub embedding: usize,
    pub hidden: usize,
    pub layers: usize,
    pub heads: usize,
    pub feed_forward: usize,
    pub activation: Activation,
    /// Token types. All tokens are of the first, but XLNet's <cls>, which is set apart if there are any.
    pub segments: usize,
    pub epsilon: f32,
    pub dropout: f32,
    pub attention_dropout: f32,
}

/// `[batch, tokens, hidden]`, and the last layer's `[batch, heads, tokens, tokens]` attention. With only the
/// classifying token's row, `tokens` is 1 for the first and for the rows of the second.
pub type Encoded<Tensor> = (Tensor, Tensor);

impl Transformer {
    /// The published base size, or one that trains on two cores.
    pub fn new(family: Family, vocabulary: usize, is_tiny: bool) -> Self {
        let (hidden, heads, feed_forward, positions) = if is_tiny { (64, 4, 128, 256) } else { (768, 12, 3072, 512) };
        let dropout = if family == Family::Albert || is_tiny { 0.0 } else { 0.1 };
        Self {
            family,
            vocabulary,
            positions,
            embedding: if family == Family::Albert { if is_tiny { 32 } else { 128 } } else { hidden },
            hidden,
            layers: if is_tiny {
                2
            } else if family == Family::DistilBert {
                6
            } else {
                12
            },
            heads,
            feed_forward,
            activation: if family == Family::Albert { Activation::GeluTanh } else { Activation::Gelu },
            segments: if matches!(family, Family::DistilBert | Family::XlNet) { 0 } else { 2 },
            epsilon: 1e-12,
            dropout,
            attention_dropout: dropout,
        }
    }

    pub fn is_tiny(&self) -> bool {
        self.hidden < 256
    }

    pub(super) fn check(&self) -> Result<()> {
        let widths = [self.positions, self.embedding, self.hidden, self.heads, self.feed_forward, self.segments + 1];
        ensure!(widths.iter().all(|size| (1..=16_384).contains(size)), "each size of a transformer is 1 to 16,384");
        ensure!(
            (1..=64).contains(&self.layers) && (5..=1 << 20).contains(&self.vocabulary),
            "the layers or the vocabulary are impossible"
        );
        ensure!(
            self.hidden.is_multiple_of(self.heads) && self.hidden.is_multiple_of(2),
            "the heads do not divide the width"
        );
        ensure!(
            [self.dropout, self.attention_dropout].iter().all(|rate| (0.0..=0.99).contains(rate)),
            "the dropout is impossible"
        );
        Ok(())
    }

    /// A deviation of 0.02 at the published width, and more for a narrow network, which would hardly move from that.
    fn init(&self) -> Init {
        Init::Uniform(0.96 / (self.hidden as f32).sqrt())
    }

    fn dense<O: Ops>(
        &self,
        ops: &mut O,
        name: &str,
        x: &O::Tensor,
        inputs: usize,
        outputs: usize,
    ) -> Result<O::Tensor> {
        let weight = ops.weight(&format!("{name}.weight"), &[outputs, inputs], self.init())?;
        let bias = ops.weight(&format!("{name}.bias"), &[outputs], Init::Constant(0.0))?;
        ops.linear(x, &weight, &bias)
    }

    fn norm<O: Ops>(&self, ops: &mut O, name: &str, x: &O::Tensor, width: usize) -> Result<O::Tensor> {
        let [gain, bias] = ops.norm_weights(name, width)?;
        ops.layer_norm(x, &gain, &bias, self.epsilon)
    }

    /// `norm(x + dropout(update))`.
    fn updated<O: Ops>(
        &self,
        ops: &mut O,
        norm: &str,
        x: &O::Tensor,
        update: &O::Tensor,
        dropout: f32,
    ) -> Result<O::Tensor> {
        let update = ops.dropout(update, dropout)?;
        let sum = ops.add(x, &update)?;
        self.norm(ops, norm, &sum, self.hidden)
    }

    fn words<O: Ops>(&self, ops: &mut O) -> Result<O::Tensor> {
        let name = if self.family == Family::XlNet { "word_embedding" } else { "embeddings.word_embeddings" };
        ops.weight(&format!("{}.{name}.weight", self.family.prefix()), &[self.vocabulary, self.embedding], self.init())
    }

    /// `[batch, tokens, hidden]`: every token's last state.
    pub fn states<O: Ops>(&self, ops: &mut O, tokens: &O::Ids) -> Result<O::Tensor> {
        Ok(self.encode(ops, tokens, true)?.0)
    }

    fn encode<O: Ops>(&self, ops: &mut O, tokens: &O::Ids, whole: bool) -> Result<Encoded<O::Tensor>> {
        if self.family == Family::XlNet {
            self.xlnet(ops, tokens, whole)
        } else {
            self.bert(ops, self.family.prefix(), tokens, whole)
        }
    }

    /// The classifying token's `[batch, 1, hidden]` row.
    fn classifying_row<O: Ops>(&self, ops: &mut O, x: &O::Tensor) -> Result<O::Tensor> {
        if self.family == Family::XlNet { ops.last(x) } else { ops.narrow(x, 1, 0, 1) }
    }

    /// `[batch, hidden]`.
    pub fn summary<O: Ops>(&self, ops: &mut O, tokens: &O::Ids, whole: bool) -> Result<Encoded<O::Tensor>> {
        let (states, attention) = self.encode(ops, tokens, whole)?;
        let row = if whole { self.classifying_row(ops, &states)? } else { states };
        Ok((ops.reshape(&row, &[Dim::Same, Dim::Rest])?, attention))
    }

    pub(super) fn forward<O: Ops>(&self, ops: &mut O, tokens: &O::Ids, whole: bool) -> Result<Outputs<O::Tensor>> {
        let (summary, attention) = self.summary(ops, tokens, whole)?;
        Ok(Outputs { logit: self.logit(ops, &summary)?, summary, attention: Some(attention) })
    }
}
