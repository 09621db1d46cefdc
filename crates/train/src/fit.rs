//! The training loop.

use std::time::Instant;

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape, Tensor};
use methyra_eval::calibration::{log_loss, sigmoid};
use methyra_eval::metrics::Curve;
use methyra_model::Weights;
use methyra_model::manifest::Manifest;
use methyra_model::sentence::Encoder;
use methyra_seq::Random;
use methyra_seq::console::Progress;

use methyra_seq::labelled::Labelled;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Recipe;
use crate::checkpoint::{Checkpoints, Keeper};
use crate::guide::Relation;
use crate::optimiser::Optimiser;
use crate::sampler::Sampler;
use crate::step::{self, Gradient};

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

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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

/// How far a run has come.
#[derive(Default, Serialize, Deserialize)]
pub struct Course {
    pub history: Vec<Epoch>,
    /// The epoch that the kept weights are from.
    pub kept_epoch: usize,
    least_error: Option<f64>,
    steps: usize,
    /// The summed loss of the epoch so far.
    loss: f64,
    /// The confusing negatives of each review.
    reviews: Vec<Vec<usize>>,
}

impl Epoch {
    fn line(&self, epochs: usize) -> Option<String> {
        let named = [("AUC", self.validation_auc), ("average precision", self.validation_aupr)];
        let areas: String =
            named.iter().filter_map(|(name, figure)| Some(format!(", {name} {:.4}", (*figure)?))).collect();
        let Self { epoch, training_loss, seconds, .. } = self;
        Some(format!(
            "epoch {epoch}/{epochs}: loss {training_loss:.4}; validation loss {:.4}{areas}; {seconds:.0} s",
            self.validation_loss?
        ))
    }
}

impl Course {
    /// Whether this epoch's weights are to be kept.
    fn record(&mut self, epoch: Epoch) -> bool {
        // Among rare sites, the few false calls would rule the loss, and favour a network that is sure of nothing.
        let (error, margin) =
            epoch.validation_aupr.map_or((epoch.validation_loss, 0.0), |aupr| (Some(-aupr), PRECISION_NOISE));
        let is_kept = error.zip(self.least_error).is_none_or(|(error, least)| error < least + margin);
        if is_kept {
            (self.kept_epoch, self.least_error) =
                (epoch.epoch, error.into_iter().chain(self.least_error).reduce(f64::min));
        }
        self.history.push(epoch);
        is_kept
    }
}

#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    pub manifest: &'a Manifest,
    pub encoder: &'a Encoder,
    pub data: &'a Labelled,
    /// For each organism: its own target, then those of its fallbacks.
    pub targets: &'a [Vec<usize>],
    pub relations: &'a [Relation],
    pub recipe: &'a Recipe,
    pub checkpoints: Option<&'a Checkpoints>,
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
    ) -> Result<(Weights, Course)> {
        let (recipe, mut sampler) =
            (self.recipe, Sampler::new(self.data, training, self.relations, self.recipe.max_per_epoch));
        let (batches, mut keeper) =
            (sampler.epoch_size().div_ceil(recipe.batch_size), Keeper::new(self.checkpoints, self.manifest)?);
        let (progress, started) = (Progress::new(batches * last_epoch), Instant::now());
        let (mut optimiser, mut course, mut kept) = (Optimiser::new(recipe), Course::default(), weights.clone());
        if let Some((saved, [own, best, means, squares])) = keeper.load()? {
            (course, weights, kept, optimiser.moments) = (saved, own, best, [means, squares]);
        }
        for epoch in 1..=last_epoch {
            let reviews = epoch.min(last_epoch - 1) / REVIEW_EVERY;
            if course.reviews.len() < reviews {
                course.reviews.push(self.confusing(&weights, training)?);
            }
            let examples = sampler.epoch(&course.reviews[..reviews].concat(), random);
            for (batch, step) in (0..batches).zip((epoch - 1) * batches..) {
                let batch = &examples[batch * examples.len() / batches..(batch + 1) * examples.len() / batches];
                let slices = step::slices(batch, recipe.micro_batch, random);
                progress.advance();
                if step >= course.steps {
                    let gradient =
                        Gradient::of(slices, |slice, random| self.gradient(&weights, slice, batch.len(), random))?;
                    (course.loss, course.steps) = (course.loss + gradient.loss, step + 1);
                    optimiser.step(&mut weights, gradient, step, recipe.epochs * batches, |name| {
                        self.manifest.architecture.penalty(name)
                    })?;
                    keeper.save_if_due(&course, &[&weights, &kept, &optimiser.moments[0], &optimiser.moments[1]])?;
                }
            }
            if epoch <= course.history.len() {
                continue;
            }
            let [validation_loss, validation_auc, validation_aupr] = self.validate(&weights, validation, &sampler)?;
            let (training_loss, seconds) =
                (std::mem::take(&mut course.loss) / examples.len() as f64, started.elapsed().as_secs_f64());
            let figures = Epoch { epoch, training_loss, validation_loss, validation_auc, validation_aupr, seconds };
            figures.line(last_epoch).inspect(|line| progress.line(line));
            if course.record(figures) {
                kept = weights.clone();
            }
            if epoch - course.kept_epoch >= recipe.patience {
                progress.line(format!("stopping early: no better epoch since epoch {}", course.kept_epoch));
                break;
            }
        }
        Ok((kept, course))
    }

    /// Runs the network on windows of any encoded lengths, and gives `visit` each group with its logits.
    fn forward(
        &self,
        weights: &Weights,
        bases: &[u8],
        targets: &[usize],
        mut mode: impl FnMut() -> Mode,
        mut visit: impl FnMut(&[usize], Tape, Tensor) -> Result<()>,
    ) -> Result<()> {
        for group in self.encoder.encode(bases.chunks_exact(self.data.window).zip(targets.iter().copied())) {
            let conditions: Vec<_> =
                group.rows.iter().map(|&row| self.manifest.targets[targets[row]].conditions).collect();
            let mut tape = Tape::new(weights, mode());
            let logit = self.manifest.network().forward(&mut tape, &Ids::encoded(group.ids, &conditions))?.logit;
            visit(&group.rows, tape, logit)?;
        }
        Ok(())
    }

    /// A slice's summed loss, and its share of the gradient of the mean over a batch of `size`.
    fn gradient(&self, weights: &Weights, slice: &[usize], size: usize, mut random: Random) -> Result<Gradient> {
        let ((bases, targets), mut sum) = (self.perturbed(slice, &mut random), Gradient::default());
        // The first group takes the generator as it is, and each further one draws from it.
        let mode = || {
            let next = Random::from_rng(&mut random.clone());
            Mode::Train(std::mem::replace(&mut random, next))
        };
        self.forward(weights, &bases, &targets, mode, |rows, tape, output| {
            let logits = Tape::values(&output)?;
            let labelled =
                logits.iter().zip(rows).map(|(&logit, &row)| (f64::from(logit), self.data.examples[slice[row]].label));
            let slopes =
                labelled.clone().map(|(logit, label)| ((sigmoid(logit) - f64::from(label)) / size as f64) as f32);
            sum.add(Gradient {
                loss: labelled.map(|(logit, label)| log_loss(logit, label)).sum(),
                weights: tape.gradients(&output, slopes.collect())?,
            });
            Ok(())
        })?;
        Ok(sum)
    }

    /// The windows with some outer bases redrawn, and their targets with some cut back to a fallback.
    fn perturbed(&self, examples: &[usize], random: &mut Random) -> (Vec<u8>, Vec<usize>) {
        let window = self.data.window;
        let chances =
            [1.0, AROUND_MOTIFS].map(|times| ((times * self.recipe.redraw).min(1.0) * f64::from(1 << 30)) as u32);
        let (mut bases, mut targets) =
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
            let choices = &self.targets[self.data.examples[index].organism];
            targets.push(
                choices[if random.random_bool(FALLBACK_SHARE) { random.random_range(1..choices.len()) } else { 0 }],
            );
        }
        (bases, targets)
    }

    fn logits(&self, weights: &Weights, examples: &[usize]) -> Result<Vec<f32>> {
        let of_slice = |slice: &[usize]| {
            let bases: Vec<u8> = slice.iter().flat_map(|&index| self.data.bases(index)).copied().collect();
            let (targets, mut logits): (Vec<_>, _) = (
                slice.iter().map(|&index| self.targets[self.data.examples[index].organism][0]).collect(),
                vec![0.0; slice.len()],
            );
            self.forward(
                weights,
                &bases,
                &targets,
                || Mode::Predict,
                |rows, _, output| {
                    rows.iter().zip(Tape::values(&output)?).for_each(|(&row, logit)| logits[row] = logit);
                    Ok(())
                },
            )?;
            Ok(logits)
        };
        Ok(examples.par_chunks(self.recipe.micro_batch).map(of_slice).collect::<Result<Vec<_>>>()?.concat())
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
