//! The encoder of BERT, which DistilBERT, ALBERT and ELECTRA vary.
//!
//! DistilBERT has no token types. ALBERT has one layer's weights for all layers. It and ELECTRA may embed more
//! narrowly than they compute.

use anyhow::Result;

use super::{Encoded, Family, Transformer};
use crate::ops::{Dim, Ops};

impl Transformer {
    /// The names of a layer's query, key, value, output, norm, two feed-forward layers and last norm.
    fn layer_names(&self, prefix: &str, layer: usize) -> [String; 8] {
        let (stem, attention, rest) = match self.family {
            Family::DistilBert => (
                format!("transformer.layer.{layer}"),
                ["q_lin", "k_lin", "v_lin", "out_lin"],
                ["sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"],
            ),
            Family::Albert => (
                "encoder.albert_layer_groups.0.albert_layers.0".into(),
                ["query", "key", "value", "dense"],
                ["attention.LayerNorm", "ffn", "ffn_output", "full_layer_layer_norm"],
            ),
            _ => (
                format!("encoder.layer.{layer}"),
                ["self.query", "self.key", "self.value", "output.dense"],
                ["attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"],
            ),
        };
        std::array::from_fn(|index| match attention.get(index) {
            Some(name) => format!("{prefix}.{stem}.attention.{name}"),
            None => format!("{prefix}.{stem}.{}", rest[index - 4]),
        })
    }

    /// The embeddings keep the family's own names under any `prefix`, so ELECTRA's generator shares them.
    fn embeddings<O: Ops>(&self, ops: &mut O, prefix: &str, tokens: &O::Ids) -> Result<O::Tensor> {
        let (stem, words) = (format!("{}.embeddings", self.family.prefix()), self.words(ops)?);
        let table =
            ops.weight(&format!("{stem}.position_embeddings.weight"), &[self.positions, self.embedding], self.init())?;
        let (x, positions) = (ops.embed_tokens(&words, tokens)?, ops.positions(tokens)?);
        let mut places = ops.embed(&table, &positions)?;
        if self.segments > 0 {
            let types = ops.weight(
                &format!("{stem}.token_type_embeddings.weight"),
                &[self.segments, self.embedding],
                self.init(),
            )?;
            let first = ops.narrow(&types, 0, 0, 1)?;
            let first = ops.reshape(&first, &[Dim::Rest])?;
            places = ops.add_bias(&places, &first)?;
        }
        let x = ops.add_bias(&x, &places)?;
        let x = self.norm(ops, &format!("{stem}.LayerNorm"), &x, self.embedding)?;
        let x = ops.dropout(&x, self.dropout)?;
        let projection = match self.family {
            Family::Albert => "encoder.embedding_hidden_mapping_in",
            _ if self.embedding != self.hidden => "embeddings_project",
            _ => return Ok(x),
        };
        self.dense(ops, &format!("{prefix}.{projection}"), &x, self.embedding, self.hidden)
    }

    pub(super) fn bert<O: Ops>(
        &self,
        ops: &mut O,
        prefix: &str,
        tokens: &O::Ids,
        whole: bool,
    ) -> Result<Encoded<O::Tensor>> {
        let (mut x, width) = (self.embeddings(ops, prefix, tokens)?, self.hidden);
        let mut attention = x.clone();
        for layer in 0..self.layers {
            let [query, key, value, output, norm, wide, narrow, last_norm] = self.layer_names(prefix, layer);
            let (keys, values) = (self.dense(ops, &key, &x, width, width)?, self.dense(ops, &value, &x, width, width)?);
            if layer + 1 == self.layers && !whole {
                x = self.classifying_row(ops, &x)?;
            }
            let queries = self.dense(ops, &query, &x, width, width)?;
            let scores = ops.scores(&queries, &keys, self.heads, width)?;
            attention = ops.softmax(&scores)?;
            let kept = ops.dropout(&attention, self.attention_dropout)?;
            let mixed = ops.mix(&kept, &values, self.heads)?;
            let update = self.dense(ops, &output, &mixed, width, width)?;
            x = self.updated(
                ops,
                &norm,
                &x,
                &update,
                if self.family == Family::DistilBert { 0.0 } else { self.dropout },
            )?;

            let y = self.dense(ops, &wide, &x, width, self.feed_forward)?;
            let y = ops.activate(&y, self.activation)?;
            let update = self.dense(ops, &narrow, &y, self.feed_forward, width)?;
            x = self.updated(
                ops,
                &last_norm,
                &x,
                &update,
                if self.family == Family::Albert { 0.0 } else { self.dropout },
            )?;
        }
        Ok((x, attention))
    }
}
