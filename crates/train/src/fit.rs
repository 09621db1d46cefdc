//! The training loop.

use std::time::Instant;

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape, Tensor};
use methyra_eval::calibration::{log_loss, sigmoid};
use methyra_eval::metrics::Curve;
use methyra_model::manifest::Manifest;
use methyra_model::sentence::Encoder;
use methyra_model::{Array, Weights};
use methyra_seq::Random;
use methyra_seq::console::Progress;

use methyra_infer::native;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Recipe;
use crate::checkpoint::{Checkpoints, Keeper};

use crate::course::{Course, Epoch};
use crate::optimiser::Optimiser;
use crate::perturb::{Lesson, Syllabus};
use crate::sampler::Sampler;
use crate::step::{self, Gradient};
use crate::teach::Teachers;

/// Every so many epochs, up to so many confusing negatives join all later epochs.
const REVIEW_EVERY: usize = 6;
const MOST_CONFUSING: usize = 2000;

#[derive(Clone, Copy)]
pub struct Trainer<'a> {
    pub manifest: &'a Manifest,
    pub encoder: &'a Encoder,
    pub syllabus: &'a Syllabus<'a>,
    pub teachers: Option<&'a Teachers<'a>>,
    pub recipe: &'a Recipe,
    pub checkpoints: Option<&'a Checkpoints>,
}

impl Trainer<'_> {
    /// Runs the recipe's schedule up to `last_epoch`. With `validation` windows it keeps the best epoch, and may stop early.
    pub fn fit(
        &self,
        mut weights: Weights,
        validation: &[usize],
        last_epoch: usize,
        random: &mut Random,
    ) -> Result<(Weights, Course)> {
        let (recipe, mut sampler) = (self.recipe, Sampler::new(self.syllabus, self.recipe.max_per_epoch));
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
                course.reviews.push(self.confusing(&weights)?);
            }
            let mut examples = sampler.epoch(&course.reviews[..reviews].concat(), random);
            let mut taught = None;
            if let Some(teachers) = self.teachers {
                // A generator of its own, so that a resumed run need not ask for the epochs that it has done.
                let mut random = Random::from_rng(random);
                if course.steps < epoch * batches {
                    taught = Some(teachers.lesson(self.syllabus, &examples, &sampler, recipe, &mut random)?);
                }
                if course.steps == (epoch - 1) * batches {
                    course.int8_scales = self.int8_scales(&weights)?;
                }
                examples = (0..examples.len()).collect();
            }
            for (batch, step) in (0..batches).zip((epoch - 1) * batches..) {
                let batch = &examples[batch * examples.len() / batches..(batch + 1) * examples.len() / batches];
                let slices = step::slices(batch, recipe.micro_batch, random);
                progress.advance();
                if step >= course.steps {
                    let gradient = Gradient::of(slices, |slice, mut random| {
                        let lesson = taught
                            .as_ref()
                            .map_or_else(|| self.lesson(slice, &mut random), |whole| whole.select(slice));
                        self.gradient(&weights, &lesson, batch.len(), &course.int8_scales, random)
                    })?;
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
    fn forward<'w>(
        &self,
        bases: &[u8],
        targets: &[usize],
        mut tape: impl FnMut(&[usize]) -> Tape<'w>,
        mut visit: impl FnMut(&[usize], Tape, Tensor) -> Result<()>,
    ) -> Result<()> {
        for group in self.encoder.encode(bases.chunks_exact(self.syllabus.data.window).zip(targets.iter().copied())) {
            let conditions: Vec<_> =
                group.rows.iter().map(|&row| self.manifest.targets[targets[row]].conditions).collect();
            let mut tape = tape(&group.rows);
            let logit = self.manifest.network().forward(&mut tape, &Ids::encoded(group.ids, &conditions))?.logit;
            visit(&group.rows, tape, logit)?;
        }
        Ok(())
    }

    fn lesson(&self, examples: &[usize], random: &mut Random) -> Lesson {
        let mut lesson = Lesson::default();
        examples.iter().for_each(|&index| self.syllabus.show(index, self.recipe, &mut lesson, random));
        lesson
    }

    /// Empty unless the network is a scanner.
    fn int8_scales(&self, weights: &Weights) -> Result<Vec<Vec<f32>>> {
        let targets = self.manifest.targets.par_iter().filter(|_| self.manifest.architecture.scanner().is_some());
        targets.map(|target| native::scales(self.manifest.network(), weights, &target.conditions)).collect()
    }

    /// A slice's summed loss, and its share of the gradient of the mean over a batch of `size`.
    fn gradient(
        &self,
        weights: &Weights,
        lesson: &Lesson,
        size: usize,
        int8_scales: &[Vec<f32>],
        mut random: Random,
    ) -> Result<Gradient> {
        let tape = |rows: &[usize]| {
            let tape = Tape::new(weights, Mode::Train(Random::from_rng(&mut random)));
            let Some(hidden) = int8_scales.first().map(Vec::len) else { return tape };
            let (steps, reach) =
                (rows.iter().map(|&row| &int8_scales[lesson.targets[row]]), native::rounding(self.manifest.window));
            let mut errors = Vec::with_capacity(rows.len() * 2 * hidden);
            for steps in steps {
                errors.resize(errors.len() + hidden, 0.0);
                errors.extend(steps.iter().map(|step| step * random.random_range(-reach..reach)));
            }
            tape.with_rounding(Array::new(&[rows.len(), 2 * hidden], errors))
        };
        let mut sum = Gradient::default();
        self.forward(&lesson.bases, &lesson.targets, tape, |rows, tape, output| {
            let logits = Tape::values(&output)?;
            let labelled =
                logits.iter().zip(rows).map(|(&logit, &row)| (f64::from(logit), f64::from(lesson.labels[row])));
            let slopes = labelled.clone().map(|(logit, label)| ((sigmoid(logit) - label) / size as f64) as f32);
            sum.add(Gradient {
                loss: labelled.map(|(logit, label)| log_loss(logit, false) - label * logit).sum(),
                weights: tape.gradients(&output, slopes.collect())?,
            });
            Ok(())
        })?;
        Ok(sum)
    }

    fn logits(&self, weights: &Weights, examples: &[usize]) -> Result<Vec<f32>> {
        let of_slice = |slice: &[usize]| {
            let bases: Vec<u8> = slice.iter().flat_map(|&index| self.syllabus.data.bases(index)).copied().collect();
            let (targets, mut logits): (Vec<_>, _) = (
                slice
                    .iter()
                    .map(|&index| self.syllabus.choices[self.syllabus.data.examples[index].organism][0])
                    .collect(),
                vec![0.0; slice.len()],
            );
            self.forward(
                &bases,
                &targets,
                |_| Tape::new(weights, Mode::Predict),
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
    fn confusing(&self, weights: &Weights) -> Result<Vec<usize>> {
        let Syllabus { data, examples: training, relations, .. } = self.syllabus;
        let guided =
            training.iter().filter(|&&index| relations[index].motif.is_some() && data.examples[index].label).count();
        let is_plain = |&index: &usize| guided > 0 && relations[index].motif.is_none() && !data.examples[index].label;
        let negatives: Vec<usize> = training.iter().copied().filter(is_plain).collect();
        let mut scored: Vec<_> = self.logits(weights, &negatives)?.into_iter().zip(negatives).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().take(guided.min(MOST_CONFUSING)).map(|(_, index)| index).collect())
    }

    /// The loss, with each class weighing what it does in an epoch, the mean AUC, and the mean average precision.
    fn validate(&self, weights: &Weights, examples: &[usize], sampler: &Sampler) -> Result<[Option<f64>; 3]> {
        let logits = self.logits(weights, examples)?;
        let mut scores = vec![Vec::new(); self.syllabus.data.organisms.len()];
        for (&logit, &index) in logits.iter().zip(examples) {
            scores[self.syllabus.data.examples[index].organism]
                .push((f64::from(logit), self.syllabus.data.examples[index].label));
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
                self.syllabus.data.organisms[organism]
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
