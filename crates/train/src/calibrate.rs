//! Fits each target's calibration and threshold to the output of the engine that will serve it.

use anyhow::Result;
use methyra_eval::calibration::{best_f1, passing_at_most, platt};
use methyra_eval::metrics::Curve;
use methyra_infer::Engine;
use methyra_model::target::{Calibration, HeldOut, Rates, Rule, Target, Threshold};
use methyra_seq::Probability;
use methyra_seq::labelled::Labelled;
use methyra_seq::window::Batch;
use rayon::prelude::*;

use crate::sampler::Sampler;

const ALLOWED: f64 = 0.01;
/// Fewer negatives than this cannot show a rate of 1%.
pub const ENOUGH_NEGATIVES: usize = 300;

pub struct Calibrator<'a> {
    /// The model, with its targets still to be calibrated.
    pub engine: &'a Engine,
    pub data: &'a Labelled,
    /// The organisms that each target covers.
    pub members: &'a [Vec<usize>],
    pub sampler: &'a Sampler,
    /// Engines, each with windows that it was not trained on.
    pub held_out: &'a [(&'a Engine, &'a [usize])],
    /// Background sites for each organism.
    pub backgrounds: &'a [Batch],
}

/// A target's calibration, and the held-out probabilities that it gives.
struct Scored {
    calibration: Calibration,
    negatives: Vec<Probability>,
    positives: Vec<Probability>,
}

fn probability(calibration: Calibration, logit: f32) -> Probability {
    Probability::nearest(calibration.probability(logit).into())
}

impl Calibrator<'_> {
    pub fn targets(&self) -> Result<Vec<Target>> {
        let indices = || (0..self.members.len()).into_par_iter();
        let scored = indices().map(|target| self.score(target)).collect::<Result<Vec<_>>>()?;
        indices().map(|target| self.finish(target, &scored)).collect()
    }

    fn score(&self, target: usize) -> Result<Scored> {
        let members = &self.members[target];
        let mut logits = Vec::new();
        for (engine, examples) in self.held_out {
            let own = examples.iter().copied().filter(|&index| members.contains(&self.data.examples[index].organism));
            let batch: Batch = own.clone().map(|index| self.data.bases(index)).collect();
            logits.extend(
                engine
                    .logits(&batch, target)?
                    .into_iter()
                    .zip(own)
                    .map(|(logit, index)| (f64::from(logit), self.data.examples[index].label)),
            );
        }
        let stated: Option<Vec<f64>> =
            members.iter().map(|&organism| self.data.organisms[organism].prevalence).collect();
        let prevalence = match &stated {
            Some(stated) => stated.iter().sum::<f64>() / stated.len() as f64,
            None => {
                let own = self.data.examples.iter().filter(|example| members.contains(&example.organism));
                own.clone().filter(|example| example.label).count() as f64 / own.count() as f64
            }
        };
        let seen = |class: usize| {
            members.iter().map(|&organism| self.sampler.per_epoch(organism)[class]).sum::<usize>().max(1) as f64
        };
        let (slope, intercept) = platt(&logits, seen(1) / (seen(0) + seen(1)), prevalence);
        let calibration = Calibration {
            slope: slope as f32,
            intercept: intercept as f32,
            prevalence,
            prevalence_is_true: stated.is_some(),
        };
        let class = |wanted: bool| {
            logits
                .iter()
                .filter(|(_, label)| *label == wanted)
                .map(|(logit, _)| probability(calibration, *logit as f32))
                .collect()
        };
        Ok(Scored { calibration, negatives: class(false), positives: class(true) })
    }

    fn finish(&self, target: usize, all: &[Scored]) -> Result<Target> {
        let Scored { calibration, negatives, positives } = &all[target];
        let scores = [(negatives, false), (positives, true)]
            .into_iter()
            .flat_map(|(class, label)| class.iter().map(move |p| (p.value(), label)));
        let curve = Curve::new(scores).at_prevalence(calibration.prevalence);
        let (least, rule, background_rate) = match calibration.prevalence_is_true {
            true => (best_f1(&curve), Rule::BestF1, None),
            false => self.one_percent(target, all)?,
        };
        let counts = curve.at(least.value());
        let held_out = Rates { sensitivity: counts.sensitivity(), false_positive_rate: counts.false_positive_rate() };
        Ok(Target {
            calibration: *calibration,
            threshold: Threshold { probability: least.value(), rule, held_out, background_rate },
            held_out: HeldOut {
                positives: positives.len(),
                negatives: negatives.len(),
                auc: curve.auc(),
                aupr: curve.average_precision(),
            },
            ..self.engine.model.manifest.targets[target].clone()
        })
    }

    /// The lowest threshold that passes at most 1% of the negatives, and of each member's background.
    fn one_percent(&self, target: usize, all: &[Scored]) -> Result<(Probability, Rule, Option<f64>)> {
        let limit = |negatives: &[Probability]| passing_at_most((negatives.len() as f64 * ALLOWED) as usize, negatives);
        let own = &all[target];
        let (mut least, mut rule) = (limit(&own.negatives), Rule::OnePercent);
        if own.negatives.len() < ENOUGH_NEGATIVES {
            let pool = self.pool(target, all);
            if pool.len() > own.negatives.len() {
                (least, rule) = (least.max(limit(&pool)), Rule::OnePercentPooled);
            }
        }
        let mut backgrounds: Vec<Vec<Probability>> = Vec::new();
        for &organism in &self.members[target] {
            let logits = self.engine.logits(&self.backgrounds[organism], target)?;
            let sample: Vec<_> = logits.into_iter().map(|logit| probability(own.calibration, logit)).collect();
            // Three standard errors short of 1%, so that the limit holds for what the sample was drawn from.
            let expected = sample.len() as f64 * ALLOWED;
            least = least.max(passing_at_most((expected - 3.0 * expected.sqrt()) as usize, &sample));
            backgrounds.push(sample);
        }
        let rate = |sample: &Vec<Probability>| {
            sample.iter().filter(|&&p| p >= least).count() as f64 / sample.len().max(1) as f64
        };
        Ok((least, rule, backgrounds.iter().map(rate).reduce(f64::max)))
    }

    /// The held-out negatives of every species with the target's modification, or failing that with any.
    fn pool(&self, target: usize, all: &[Scored]) -> Vec<Probability> {
        let targets = &self.engine.model.manifest.targets;
        let pooled = |any: bool| -> Vec<Probability> {
            let fits = |(other, scored): &(&Target, &Scored)| {
                let is_alike = any || other.subject.modification == targets[target].subject.modification;
                is_alike && other.subject.species().is_some() && !scored.calibration.prevalence_is_true
            };
            targets.iter().zip(all).filter(fits).flat_map(|(_, scored)| scored.negatives.iter().copied()).collect()
        };
        Some(pooled(false)).filter(|pool| pool.len() >= ENOUGH_NEGATIVES).unwrap_or_else(|| pooled(true))
    }
}
