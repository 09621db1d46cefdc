//! XLNet: attention by relative position, with its classifying token last, and the two streams of its pretraining.

use anyhow::Result;

use super::{Encoded, Transformer};
use crate::Array;
use crate::ops::{Dim, Ops};

/// What a layer's queries look at.
struct Memory<Tensor> {
    name: String,
    keys: Tensor,
    values: Tensor,
    /// `[1, 2 × tokens, hidden]`: a key for each distance.
    distances: Tensor,
}

impl Transformer {
    /// `[1, 2 × tokens, hidden]`: the sinusoids of the distances from `tokens` down to `1 - tokens`.
    fn sinusoids<O: Ops>(&self, ops: &mut O, tokens: &O::Ids) -> Result<O::Tensor> {
        let (half, most) = (self.hidden / 2, self.positions);
        let value = |index: usize| {
            let (distance, column) = (most as f64 - (index / self.hidden) as f64, index % self.hidden);
            let angle = distance / libm::pow(10_000.0, (column % half) as f64 / half as f64);
            if column < half { libm::sin(angle) as f32 } else { libm::cos(angle) as f32 }
        };
        let table = ops.cached("sinusoids", &[2 * most, self.hidden], &|| {
            Array::new(&[2 * most, self.hidden], (0..2 * most * self.hidden).map(value).collect())
        })?;
        let rows = ops.distances(tokens, most)?;
        let rows = ops.embed(&table, &rows)?;
        let rows = ops.dropout(&rows, self.dropout)?;
        ops.reshape(&rows, &[Dim::Is(1), Dim::Rest, Dim::Is(self.hidden)])
    }

    /// XLNet's projections have no bias, and all but `o` keep their outputs last.
    fn project<O: Ops>(&self, ops: &mut O, layer: &str, part: &str, x: &O::Tensor) -> Result<O::Tensor> {
        let weight = ops.weight(
            &format!("{layer}.rel_attn.{part}"),
            &[self.hidden, self.heads, self.hidden / self.heads],
            self.init(),
        )?;
        let weight = ops.reshape(&weight, &[Dim::Same, Dim::Rest])?;
        let weight = if part == "o" { weight } else { ops.permute(&weight, &[1, 0])? };
        let zeros = ops.constant(Array::new(&[self.hidden], vec![0.0; self.hidden]))?;
        ops.linear(x, &weight, &zeros)
    }

    fn memory<O: Ops>(
        &self,
        ops: &mut O,
        layer: usize,
        x: &O::Tensor,
        sinusoids: &O::Tensor,
    ) -> Result<Memory<O::Tensor>> {
        let name = format!("transformer.layer.{layer}");
        let (keys, values) = (self.project(ops, &name, "k", x)?, self.project(ops, &name, "v", x)?);
        Ok(Memory { keys, values, distances: self.project(ops, &name, "r", sinusoids)?, name })
    }

    /// One layer for the rows `x`, which are the sentence's last. `extra` adds to their scores.
    fn attend<O: Ops>(
        &self,
        ops: &mut O,
        memory: &Memory<O::Tensor>,
        x: &O::Tensor,
        extra: impl FnOnce(&mut O, &O::Tensor) -> Result<Option<O::Tensor>>,
    ) -> Result<Encoded<O::Tensor>> {
        let (name, width) = (&memory.name, self.hidden);
        let queries = self.project(ops, name, "q", x)?;
        let (for_content, for_distance) =
            (self.biased(ops, name, "r_w_bias", &queries)?, self.biased(ops, name, "r_r_bias", &queries)?);
        let by_content = ops.scores(&for_content, &memory.keys, self.heads, width)?;
        let by_distance = ops.scores(&for_distance, &memory.distances, self.heads, width)?;
        let by_distance = ops.by_key(&by_distance)?;
        let mut scores = ops.add(&by_content, &by_distance)?;
        if let Some(extra) = extra(ops, &queries)? {
            scores = ops.add(&scores, &extra)?;
        }
        let attention = ops.softmax(&scores)?;
        let kept = ops.dropout(&attention, self.attention_dropout)?;
        let mixed = ops.mix(&kept, &memory.values, self.heads)?;
        let update = self.project(ops, name, "o", &mixed)?;
        let x = self.updated(ops, &format!("{name}.rel_attn.layer_norm"), x, &update, self.dropout)?;

        let y = self.dense(ops, &format!("{name}.ff.layer_1"), &x, width, self.feed_forward)?;
        let y = ops.activate(&y, self.activation)?;
        let y = ops.dropout(&y, self.attention_dropout)?;
        let update = self.dense(ops, &format!("{name}.ff.layer_2"), &y, self.feed_forward, width)?;
        Ok((self.updated(ops, &format!("{name}.ff.layer_norm"), &x, &update, self.dropout)?, attention))
    }

    fn biased<O: Ops>(&self, ops: &mut O, layer: &str, bias: &str, queries: &O::Tensor) -> Result<O::Tensor> {
        let bias =
            ops.weight(&format!("{layer}.rel_attn.{bias}"), &[self.heads, self.hidden / self.heads], self.init())?;
        let bias = ops.reshape(&bias, &[Dim::Rest])?;
        ops.add_bias(queries, &bias)
    }

    /// The scores for being in the same segment or not. Softmax ignores what a whole row shares, so they come down to a
    /// key for <cls> alone, which its own query sees with the opposite sign. `marks` are 1 at <cls>: for the keys, and
    /// for the queries.
    fn by_segment<O: Ops>(
        &self,
        ops: &mut O,
        layer: &str,
        queries: &O::Tensor,
        marks: [&O::Tensor; 2],
    ) -> Result<O::Tensor> {
        let both = ops.weight(
            &format!("{layer}.rel_attn.seg_embed"),
            &[2, self.heads, self.hidden / self.heads],
            self.init(),
        )?;
        let (both, contrast) =
            (ops.reshape(&both, &[Dim::Same, Dim::Rest])?, ops.constant(Array::new(&[1, 2], vec![-1.0, 1.0]))?);
        let difference = ops.matmul(&contrast, &both)?;
        let keys = ops.mul(marks[0], &difference)?;
        let (slope, one) = (ops.constant(Array::new(&[1, 1], vec![-2.0]))?, ops.constant(Array::new(&[1], vec![1.0]))?);
        let (signs, queries) = (ops.linear(marks[1], &slope, &one)?, self.biased(ops, layer, "r_s_bias", queries)?);
        let queries = ops.mul(&queries, &signs)?;
        ops.scores(&queries, &keys, self.heads, self.hidden)
    }

    fn content<O: Ops>(&self, ops: &mut O, tokens: &O::Ids) -> Result<O::Tensor> {
        let words = self.words(ops)?;
        let x = ops.embed_tokens(&words, tokens)?;
        ops.dropout(&x, self.dropout)
    }

    pub(super) fn xlnet<O: Ops>(&self, ops: &mut O, tokens: &O::Ids, whole: bool) -> Result<Encoded<O::Tensor>> {
        let (mut x, sinusoids) = (self.content(ops, tokens)?, self.sinusoids(ops, tokens)?);
        let (mut attention, mut marks) = (x.clone(), None);
        if self.segments > 0 {
            // The first half of the distances has a row for each token, and its last is the distance 1.
            let table = Array::new(
                &[2 * self.positions, 1],
                (0..2 * self.positions).map(|row| f32::from(row == self.positions - 1)).collect(),
            );
            let (table, rows) = (ops.constant(table)?, ops.distances(tokens, self.positions)?);
            let rows = ops.embed(&table, &rows)?;
            let halves = ops.reshape(&rows, &[Dim::Is(2), Dim::Rest, Dim::Is(1)])?;
            marks = Some(ops.narrow(&halves, 0, 0, 1)?);
        }
        for layer in 0..self.layers {
            let (memory, mut own) = (self.memory(ops, layer, &x, &sinusoids)?, marks.clone());
            if layer + 1 == self.layers && !whole {
                (x, own) = (ops.last(&x)?, own.map(|marks| ops.last(&marks)).transpose()?);
            }
            let by_segment = |ops: &mut O, queries: &O::Tensor| {
                marks
                    .as_ref()
                    .zip(own.as_ref())
                    .map(|marks| self.by_segment(ops, &memory.name, queries, marks.into()))
                    .transpose()
            };
            (x, attention) = self.attend(ops, &memory, &x, by_segment)?;
        }
        Ok((ops.dropout(&x, self.dropout)?, attention))
    }

    /// The query stream: each position's last state, from its place and the tokens that it may see, and never from its
    /// own. `hidden` holds `[batch, 1, tokens, tokens]` scores that rule keys out, for the content and the query stream.
    pub fn query_states<O: Ops>(&self, ops: &mut O, tokens: &O::Ids, hidden: [&O::Tensor; 2]) -> Result<O::Tensor> {
        let (mut content, sinusoids) = (self.content(ops, tokens)?, self.sinusoids(ops, tokens)?);
        let (mask, zero) = (
            ops.weight("transformer.mask_emb", &[1, 1, self.hidden], self.init())?,
            ops.constant(Array::new(&[1], vec![0.0]))?,
        );
        let (mask, blank) = (ops.reshape(&mask, &[Dim::Rest])?, ops.mul(&content, &zero)?);
        let queries = ops.add_bias(&blank, &mask)?;
        let mut queries = ops.dropout(&queries, self.dropout)?;
        for layer in 0..self.layers {
            let memory = self.memory(ops, layer, &content, &sinusoids)?;
            queries = self.attend(ops, &memory, &queries, |_, _| Ok(Some(hidden[1].clone())))?.0;
            if layer + 1 < self.layers {
                content = self.attend(ops, &memory, &content, |_, _| Ok(Some(hidden[0].clone())))?.0;
            }
        }
        ops.dropout(&queries, self.dropout)
    }
}
