//! The training loop. Each thread takes a slice of every batch, and the slices' gradients are added in order.

use std::time::Instant;

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape};
use methyra_eval::calibration::{log_loss, sigmoid};
use methyra_eval::metrics::Curve;
use methyra_model::Weights;
use methyra_model::architecture::Network;
use methyra_model::target::Conditions;
use methyra_seq::Random;
use methyra_seq::console::Progress;
use methyra_seq::error::fault;
use methyra_seq::labelled::Labelled;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Recipe;
use crate::guide::Relation;
use crate::optimiser::Optimiser;
use crate::sampler::Sampler;

/// Bases within this distance of the site are never redrawn.
const CORE: usize = 7;
/// Around a motif, bases are redrawn this many times as often.
const AROUND_MOTIFS: f64 = 5.0;
/// A later epoch is kept unless its average precision is this much worse, since few sites give a noisy figure.
const PRECISION_NOISE: f64 = 0.02;
/// Every so many epochs, up to so many confusing negatives join all later epochs.
const REVIEW_EVERY: usize = 6;
const MOST_CONFUSING: usize = 2000;
/// The share of windows that train a fallback rank in place of their species.
const FALLBACK_SHARE: f64 = 0.1;
/// The most windows that go through the network at once: more would leave the processor's cache.
fn largest_slice(network: Network) -> usize {
    if network.architecture.scanner().is_some() { 256 } else { 32 }
}
/// Below this, a slice costs more to hand to a thread than to compute.
const SMALLEST_SLICE: usize = 32;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Epoch {
    pub epoch: usize,
    pub training_loss: f64,
    pub validation_loss: Option<f64>,
    /// The mean over the organisms.
    pub validation_auc: Option<f64>,
    /// Their mean average precision at the true prevalence, where all have one. It then chooses the epoch.
    pub validation_aupr: Option<f64>,
    /// Since training began.
    pub seconds: f64,
}

pub struct Fitted {
    pub weights: Weights,
    pub history: Vec<Epoch>,
    /// The epoch that the weights are from.
    pub kept_epoch: usize,
}

pub struct Trainer<'a> {
    pub network: Network<'a>,
    pub data: &'a Labelled,
    /// For each organism: its own conditions, then those of its fallbacks.
    pub conditions: &'a [Vec<Conditions>],
    pub relations: &'a [Relation],
    pub recipe: &'a Recipe,
}

impl Trainer<'_> {
    /// Runs the recipe's schedule up to `last_epoch`. With `validation` windows it keeps the best epoch, and may stop early.
    pub fn fit(
        &self,
        mut weights: Weights,
        training: &[usize],
        validation: &[usize],
        last_epoch: usize,
        random: &mut Random,
    ) -> Result<Fitted> {
        let mut sampler = Sampler::new(self.data, training, self.relations, self.recipe.max_per_epoch);
        let batches = sampler.epoch_size().div_ceil(self.recipe.batch_size);
        let (progress, started) = (Progress::new(batches * last_epoch), Instant::now());
        let mut optimiser =
            Optimiser::new(self.recipe.weight_decay as f32, self.recipe.momentum.map(|momentum| momentum as f32));
        let (mut fitted, mut least_error) =
            (Fitted { weights: Weights::default(), history: Vec::new(), kept_epoch: 0 }, f64::INFINITY);
        let mut extra = Vec::new();
        for epoch in 1..=last_epoch {
            if epoch.is_multiple_of(REVIEW_EVERY) && epoch < last_epoch {
                extra.extend(self.confusing(&weights, training)?);
            }
            let (examples, mut loss) = (sampler.epoch(&extra, random), 0.0);
            for batch in 0..batches {
                let examples = &examples[batch * examples.len() / batches..(batch + 1) * examples.len() / batches];
                let (batch_loss, gradients) = self.gradients(&weights, examples, random)?;
                if !batch_loss.is_finite() {
                    return Err(fault(format!("training diverged in epoch {epoch}"), "give a lower --learning-rate"));
                }
                optimiser.step(
                    &mut weights,
                    &gradients,
                    self.recipe.rate((epoch - 1) * batches + batch, self.recipe.epochs * batches),
                    |name| self.network.architecture.penalty(name),
                );
                loss += batch_loss;
                progress.advance();
            }
            let [validation_loss, validation_auc, validation_aupr] = self.validate(&weights, validation, &sampler)?;
            let (training_loss, seconds) = (loss / examples.len() as f64, started.elapsed().as_secs_f64());
            fitted.history.push(Epoch {
                epoch,
                training_loss,
                validation_loss,
                validation_auc,
                validation_aupr,
                seconds,
            });
            // Among rare sites, the few false calls would rule the loss, and favour a network that is sure of nothing.
            let (error, margin) = validation_aupr.map_or((validation_loss, 0.0), |aupr| (Some(-aupr), PRECISION_NOISE));
            if error.is_none_or(|error| error < least_error + margin) {
                (fitted.weights, fitted.kept_epoch, least_error) =
                    (weights.clone(), epoch, least_error.min(error.unwrap_or(least_error)));
            }
            if let Some(loss) = validation_loss {
                let named = [("AUC", validation_auc), ("average precision", validation_aupr)];
                let auc: String =
                    named.iter().filter_map(|(name, figure)| Some(format!(", {name} {:.4}", (*figure)?))).collect();
                progress.line(format!("epoch {epoch}/{last_epoch}: loss {training_loss:.4}; validation loss {loss:.4}{auc}; {seconds:.0} s"));
            }
            if epoch - fitted.kept_epoch >= self.recipe.patience {
                progress.line(format!("stopping early: no better epoch since epoch {}", fitted.kept_epoch));
                break;
            }
        }
        Ok(fitted)
    }

    /// The summed loss of a batch, and the gradient of its mean.
    fn gradients(&self, weights: &Weights, batch: &[usize], random: &mut Random) -> Result<(f64, Weights)> {
        let count = (batch.len() / SMALLEST_SLICE)
            .clamp(1, rayon::current_num_threads())
            .max(batch.len().div_ceil(largest_slice(self.network)));
        let slices: Vec<_> =
            batch.chunks(batch.len().div_ceil(count)).map(|slice| (slice, Random::from_rng(random))).collect();
        let of_slice = |(slice, mut random): (&[usize], Random)| {
            let (bases, conditions) = self.perturbed(slice, &mut random);
            let mut tape = Tape::new(weights, Mode::Train(random));
            let output = self.network.forward(&mut tape, &Ids::inputs(&bases, &conditions))?.logit;
            let logits = Tape::values(&output)?;
            let labelled =
                logits.iter().zip(slice).map(|(&logit, &index)| (f64::from(logit), self.data.examples[index].label));
            let slopes = labelled
                .clone()
                .map(|(logit, label)| ((sigmoid(logit) - f64::from(label)) / batch.len() as f64) as f32);
            Ok((
                labelled.map(|(logit, label)| log_loss(logit, label)).sum(),
                tape.gradients(&output, slopes.collect())?,
            ))
        };
        let mut results = slices.into_par_iter().map(of_slice).collect::<Result<Vec<(f64, Weights)>>>()?.into_iter();
        let (mut loss, mut total) = results.next().unwrap_or_default();
        for (slice_loss, gradients) in results {
            loss += slice_loss;
            for (sum, part) in total.0.values_mut().zip(gradients.0.values()) {
                sum.values.iter_mut().zip(&part.values).for_each(|(sum, part)| *sum += part);
            }
        }
        Ok((loss, total))
    }

    /// The windows with some outer bases redrawn, and their conditions with some cut back to a fallback.
    fn perturbed(&self, examples: &[usize], random: &mut Random) -> (Vec<u8>, Vec<Conditions>) {
        let window = self.data.window;
        let chances =
            [1.0, AROUND_MOTIFS].map(|times| ((times * self.recipe.redraw).min(1.0) * f64::from(1 << 30)) as u32);
        let (mut bases, mut conditions) =
            (Vec::with_capacity(examples.len() * window), Vec::with_capacity(examples.len()));
        for &index in examples {
            let relation = self.relations[index];
            bases.extend(self.data.bases(index).iter().enumerate().map(|(position, &base)| {
                let draw: u32 = random.random();
                let offset = position as isize - (window / 2) as isize;
                let is_free =
                    if relation.motif.is_some() { !relation.fixes(offset) } else { offset.unsigned_abs() > CORE };
                if is_free && draw >> 2 < chances[usize::from(relation.motif.is_some())] {
                    draw as u8 & 3
                } else {
                    base
                }
            }));
            let choices = &self.conditions[self.data.examples[index].organism];
            conditions.push(
                choices[if random.random_bool(FALLBACK_SHARE) { random.random_range(1..choices.len()) } else { 0 }],
            );
        }
        (bases, conditions)
    }

    fn logits(&self, weights: &Weights, examples: &[usize]) -> Result<Vec<f32>> {
        let of_slice = |slice: &[usize]| {
            let bases: Vec<u8> = slice.iter().flat_map(|&index| self.data.bases(index)).copied().collect();
            let conditions: Vec<_> =
                slice.iter().map(|&index| self.conditions[self.data.examples[index].organism][0]).collect();
            Tape::values(
                &self.network.forward(&mut Tape::new(weights, Mode::Predict), &Ids::inputs(&bases, &conditions))?.logit,
            )
        };
        Ok(examples.par_chunks(largest_slice(self.network)).map(of_slice).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The negatives, far from any motif, that the network most mistakes for sites: mostly halves of two motifs.
    fn confusing(&self, weights: &Weights, training: &[usize]) -> Result<Vec<usize>> {
        let guided = training
            .iter()
            .filter(|&&index| self.relations[index].motif.is_some() && self.data.examples[index].label)
            .count();
        let is_plain =
            |&index: &usize| guided > 0 && self.relations[index].motif.is_none() && !self.data.examples[index].label;
        let negatives: Vec<usize> = training.iter().copied().filter(is_plain).collect();
        let mut scored: Vec<_> = self.logits(weights, &negatives)?.into_iter().zip(negatives).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().take(guided.min(MOST_CONFUSING)).map(|(_, index)| index).collect())
    }

    /// The loss, with each class weighing what it does in an epoch, the mean AUC, and the mean average precision.
    fn validate(&self, weights: &Weights, examples: &[usize], sampler: &Sampler) -> Result<[Option<f64>; 3]> {
        let logits = self.logits(weights, examples)?;
        let mut scores = vec![Vec::new(); self.data.organisms.len()];
        for (&logit, &index) in logits.iter().zip(examples) {
            scores[self.data.examples[index].organism].push((f64::from(logit), self.data.examples[index].label));
        }
        let (mut loss, mut weight, mut aucs, mut auprs) = (0.0, 0.0, Vec::new(), Vec::new());
        for (organism, scores) in scores.into_iter().enumerate() {
            for (label, per_epoch) in [false, true].into_iter().zip(sampler.per_epoch(organism)) {
                let losses: Vec<f64> =
                    scores.iter().filter(|score| score.1 == label).map(|score| log_loss(score.0, label)).collect();
                if let Some(mean) = mean(&losses) {
                    (loss, weight) = (loss + per_epoch as f64 * mean, weight + per_epoch as f64);
                }
            }
            let curve = Curve::new(scores);
            aucs.extend(curve.auc());
            auprs.extend(
                self.data.organisms[organism]
                    .prevalence
                    .and_then(|share| curve.at_prevalence(share).average_precision()),
            );
        }
        Ok([(weight > 0.0).then(|| loss / weight), mean(&aucs), mean(&auprs).filter(|_| auprs.len() == aucs.len())])
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}
