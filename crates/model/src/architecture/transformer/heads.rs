//! What each family puts on its encoder: to classify, and to pretrain.

use anyhow::Result;
use methyra_seq::Random;

use super::{Family, Transformer};
use crate::onnx::Builder;
use crate::ops::{Activation, Dim, Ops};
use crate::{Array, Init, Weights};

impl Transformer {
    /// The log odds of the second of two labels.
    pub(super) fn logit<O: Ops>(&self, ops: &mut O, summary: &O::Tensor) -> Result<O::Tensor> {
        let (pooler, activation, classifier) = match self.family {
            Family::Bert => ("bert.pooler.dense", Activation::Tanh, "classifier"),
            Family::DistilBert => ("pre_classifier", Activation::Relu, "classifier"),
            Family::Albert => ("albert.pooler", Activation::Tanh, "classifier"),
            Family::XlNet => ("sequence_summary.summary", Activation::Tanh, "logits_proj"),
            Family::Electra => ("classifier.dense", Activation::Gelu, "classifier.out_proj"),
        };
        let x = self.dense(ops, pooler, summary, self.hidden, self.hidden)?;
        let x = ops.activate(&x, activation)?;
        let x = ops.dropout(&x, self.dropout)?;
        let (both, contrast) =
            (self.dense(ops, classifier, &x, self.hidden, 2)?, ops.constant(Array::new(&[2, 1], vec![-1.0, 1.0]))?);
        let logit = ops.matmul(&both, &contrast)?;
        ops.reshape(&logit, &[Dim::Same])
    }

    /// ELECTRA's generator: a third as wide at the published size, and half as wide at the small one.
    pub fn generator(&self) -> Self {
        let part = if self.heads.is_multiple_of(3) { 3 } else { 2 };
        Self {
            hidden: self.hidden / part,
            heads: self.heads / part,
            feed_forward: self.feed_forward / part,
            ..self.clone()
        }
    }

    /// The states from which masked tokens are predicted: for ELECTRA, the generator's.
    pub fn masked_states<O: Ops>(&self, ops: &mut O, tokens: &O::Ids) -> Result<O::Tensor> {
        if self.family == Family::Electra {
            Ok(self.generator().bert(ops, "generator.electra", tokens, true)?.0)
        } else {
            self.states(ops, tokens)
        }
    }

    /// `[rows, vocabulary]` logits, from the embeddings' own table.
    pub fn token_logits<O: Ops>(&self, ops: &mut O, states: &O::Tensor) -> Result<O::Tensor> {
        let (transform, bias) = match self.family {
            Family::Bert => (
                Some(["cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm"]),
                "cls.predictions.bias",
            ),
            Family::DistilBert => (Some(["vocab_transform", "vocab_layer_norm"]), "vocab_projector.bias"),
            Family::Albert => (Some(["predictions.dense", "predictions.LayerNorm"]), "predictions.bias"),
            Family::XlNet => (None, "lm_loss.bias"),
            Family::Electra => (
                Some(["generator.generator_predictions.dense", "generator.generator_predictions.LayerNorm"]),
                "generator.generator_lm_head.bias",
            ),
        };
        let (mut x, width) =
            (states.clone(), if self.family == Family::Electra { self.generator().hidden } else { self.hidden });
        if let Some([dense, norm]) = transform {
            x = self.dense(ops, dense, &x, width, self.embedding)?;
            x = ops.activate(&x, self.activation)?;
            x = self.norm(ops, norm, &x, self.embedding)?;
        }
        let (words, bias) = (self.words(ops)?, ops.weight(bias, &[self.vocabulary], Init::Constant(0.0))?);
        ops.linear(&x, &words, &bias)
    }

    /// ELECTRA's `[batch, tokens, 1]` log odds that each token was replaced.
    pub fn replaced_logits<O: Ops>(&self, ops: &mut O, tokens: &O::Ids) -> Result<O::Tensor> {
        let x = self.states(ops, tokens)?;
        let x = self.dense(ops, "discriminator_predictions.dense", &x, self.hidden, self.hidden)?;
        let x = ops.activate(&x, self.activation)?;
        self.dense(ops, "discriminator_predictions.dense_prediction", &x, self.hidden, 1)
    }

    /// Fresh weights for XLNet's segments and its query stream.
    pub fn unused_weights(&self, random: &mut Random) -> Result<Weights> {
        let none = Weights::default();
        let mut graph = Builder::initialising(&none, random);
        let tokens = graph.input_ids("tokens", &[]);
        self.states(&mut graph, &tokens)?;
        self.query_states(&mut graph, &tokens, [&tokens; 2])?;
        Ok(graph.into_weights())
    }

    /// Fresh weights for all that pretraining uses.
    pub fn pretraining_weights(&self, random: &mut Random) -> Result<Weights> {
        let none = Weights::default();
        let mut graph = Builder::initialising(&none, random);
        let tokens = graph.input_ids("tokens", &[]);
        let states = match self.family {
            Family::XlNet => self.query_states(&mut graph, &tokens, [&tokens; 2])?,
            _ => self.masked_states(&mut graph, &tokens)?,
        };
        self.token_logits(&mut graph, &states)?;
        if self.family == Family::Electra {
            self.replaced_logits(&mut graph, &tokens)?;
        }
        Ok(graph.into_weights())
    }
}
