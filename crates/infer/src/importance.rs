//! How much each k-mer of a window weighs in an ensemble's prediction.

use std::collections::BTreeMap;

use anyhow::Result;
use methyra_model::architecture::Wanted;
use methyra_model::sentence::Layout;
use methyra_seq::error::usage;
use methyra_seq::taxonomy::Rank;
use methyra_seq::window::Batch;

use crate::{Engine, Predictor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Gradient × input of the calibrated log odds.
    Gradient,
    /// From [CLS], summed over the last layer's heads. By default only members with WordPiece tokens count, if there
    /// are any, as in MuLan-Methyl.
    Attention { all_members: bool },
}

/// One window's values, with a place for each of its bases. Each member has an equal share in them.
#[derive(Clone, Default)]
pub struct Importance {
    /// For each k among the members: the k-mer that starts at each base.
    pub kmers: BTreeMap<usize, Vec<f64>>,
    /// The attention from each base's k-mers to the name of each rank.
    pub ranks: BTreeMap<Rank, Vec<f64>>,
}

impl Importance {
    /// A k-mer's value is shared equally among its bases.
    pub fn by_position(&self) -> Vec<f64> {
        let mut bases = vec![0.0; self.kmers.values().map(Vec::len).max().unwrap_or(0)];
        for (&k, values) in &self.kmers {
            values
                .iter()
                .enumerate()
                .for_each(|(start, value)| bases[start..].iter_mut().take(k).for_each(|sum| *sum += value / k as f64));
        }
        bases
    }
}

impl Predictor<'_> {
    fn members_for(&self, method: Method) -> Result<Vec<(&Engine, usize)>> {
        let Method::Attention { all_members } = method else { return Ok(self.members.clone()) };
        let with = |fits: fn(bool) -> bool| -> Vec<_> {
            let is_one = |engine: &Engine| {
                engine.model.manifest.architecture.transformer().is_some_and(|own| fits(own.family.has_word_pieces()))
            };
            self.members.iter().copied().filter(|(engine, _)| is_one(engine)).collect()
        };
        let mut choices =
            [with(|has_word_pieces| has_word_pieces), with(|_| true)].into_iter().skip(all_members.into());
        choices
            .find(|members| !members.is_empty())
            .ok_or_else(|| usage("only a transformer has attention", "give a --model from lm-finetune"))
    }

    pub fn importance(&self, batch: &Batch, method: Method) -> Result<Vec<Importance>> {
        let (members, window, mut all) =
            (self.members_for(method)?, self.window(), vec![Importance::default(); batch.len()]);
        for &(engine, target) in &members {
            let (manifest, share) = (&engine.model.manifest, 1.0 / members.len() as f64);
            let (k, first) = (manifest.tokenizer.k(), (window - manifest.window) / 2);
            let add = |own: &mut Importance, layout: &Layout, value: &dyn Fn(usize) -> f64| {
                let sums = &mut own.kmers.entry(k).or_insert_with(|| vec![0.0; window])[first..];
                sums.iter_mut()
                    .zip(&layout.kmers)
                    .for_each(|(sum, tokens)| *sum += share * tokens.clone().map(value).sum::<f64>());
            };
            if method == Method::Gradient {
                let slope = manifest.targets[target].calibration.slope;
                engine.saliency(batch, target, |index, values| {
                    add(&mut all[index], &engine.layout(batch, index, target), &|token| (slope * values[token]).into());
                })?;
                continue;
            }
            engine.outputs(batch, target, Wanted::Attention, |index, heads| {
                let layout = engine.layout(batch, index, target);
                let weight = |from: usize, to: usize| {
                    f64::from(heads[from * layout.tokens + to..].iter().step_by(layout.tokens.pow(2)).sum::<f32>())
                };
                add(&mut all[index], &layout, &|token| weight(layout.classifying, token));
                for &(to, rank) in &layout.ranks {
                    let sums = &mut all[index].ranks.entry(rank).or_insert_with(|| vec![0.0; window])[first..];
                    for (start, tokens) in layout.kmers.iter().enumerate() {
                        let mean =
                            tokens.clone().map(|from| weight(from, to)).sum::<f64>() / tokens.len().max(1) as f64;
                        sums[start..start + k].iter_mut().for_each(|sum| *sum += share * mean / k as f64);
                    }
                }
            })?;
        }
        Ok(all)
    }

    /// For each window, whether the k-mer with the most attention covers the site.
    pub fn peaks_at_middle(&self, batch: &Batch) -> Result<Vec<bool>> {
        let middle = self.window() / 2;
        let peaks = |own: Importance| {
            let values = own.kmers.iter().flat_map(|(&k, values)| {
                values.iter().enumerate().map(move |(start, value)| (value, start..start + k))
            });
            values.max_by(|a, b| a.0.total_cmp(b.0)).is_some_and(|(_, bases)| bases.contains(&middle))
        };
        Ok(self.importance(batch, Method::Attention { all_members: false })?.into_iter().map(peaks).collect())
    }
}
