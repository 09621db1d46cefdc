//! Fits each target's calibration and threshold to the output of the engine that will serve it.

use anyhow::Result;
use methyra_eval::calibration::{best_f1, passing_at_most, platt};
use methyra_eval::metrics::Curve;
use methyra_infer::{Engine, EngineChoice, EngineKind, native};
use methyra_model::target::{Calibration, HeldOut, LeftOut, Rates, Rule, Target, Threshold};
use methyra_seq::Probability;
use methyra_seq::labelled::Labelled;
use methyra_seq::window::Batch;
use rayon::prelude::*;

use crate::left_out::Trial;
use crate::sampler::Sampler;
use methyra_model::manifest::Manifest;
use methyra_model::{Model, Weights};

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
    /// For each target, how its species fared when they were left out. Empty if none was.
    pub trials: &'a [Vec<Trial>],
}

/// The probabilities of some negatives, and of some positives.
#[derive(Clone, Default)]
pub struct Classes {
    negatives: Vec<Probability>,
    positives: Vec<Probability>,
}

impl Classes {
    fn new(logits: impl Iterator<Item = (f64, bool)>, calibration: Calibration) -> Self {
        let mut classes = Self::default();
        for (logit, label) in logits {
            if label { &mut classes.positives } else { &mut classes.negatives }
                .push(probability(calibration, logit as f32));
        }
        classes
    }

    fn labelled(&self) -> impl Iterator<Item = (f64, bool)> {
        [(&self.negatives, false), (&self.positives, true)]
            .into_iter()
            .flat_map(|(class, label)| class.iter().map(move |p| (p.value(), label)))
    }
}

/// A target's calibration, and the held-out probabilities that it gives.
struct Scored {
    calibration: Calibration,
    classes: Classes,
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

    /// The probabilities that a target gives all the windows of an organism that is not among its members.
    pub fn unseen(&self, organism: usize, target: usize) -> Result<Classes> {
        let own = (0..self.data.len()).filter(|&index| self.data.examples[index].organism == organism);
        Ok(Classes::new(self.logits(self.engine, own, target)?, self.score(target)?.calibration))
    }

    fn logits(
        &self,
        engine: &Engine,
        examples: impl Iterator<Item = usize> + Clone,
        target: usize,
    ) -> Result<impl Iterator<Item = (f64, bool)>> {
        let logits = engine.logits(&examples.clone().map(|index| self.data.bases(index)).collect(), target)?;
        Ok(logits.into_iter().zip(examples).map(|(logit, index)| (f64::from(logit), self.data.examples[index].label)))
    }

    fn score(&self, target: usize) -> Result<Scored> {
        let members = &self.members[target];
        let mut logits = Vec::new();
        for (engine, examples) in self.held_out {
            let own = examples.iter().copied().filter(|&index| members.contains(&self.data.examples[index].organism));
            logits.extend(self.logits(engine, own, target)?);
            engine.forget(target);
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
        let (slope, intercept) = platt(&logits, self.sampler.positive_share(members), prevalence);
        let calibration = Calibration {
            slope: slope as f32,
            intercept: intercept as f32,
            prevalence,
            prevalence_is_true: stated.is_some(),
        };
        Ok(Scored { calibration, classes: Classes::new(logits.into_iter(), calibration) })
    }

    fn trials(&self, target: usize) -> &[Trial] {
        self.trials.get(target).map_or(&[], Vec::as_slice)
    }

    fn finish(&self, target: usize, all: &[Scored]) -> Result<Target> {
        let (Scored { calibration, classes }, trials, targets) =
            (&all[target], self.trials(target), &self.engine.model.manifest.targets);
        let curve = Curve::new(classes.labelled()).at_prevalence(calibration.prevalence);
        let (least, rule, background_rate) = match calibration.prevalence_is_true {
            true => (best_f1(&curve), Rule::BestF1, None),
            false => self.one_percent(target, all)?,
        };
        // A fallback serves unseen species, so their rates are the ones to expect.
        let unseen = Curve::new(trials.iter().flat_map(|trial| trial.classes.labelled()));
        let counts = if trials.is_empty() { &curve } else { &unseen }.at(least.value());
        let left_out = |trial: &Trial| {
            Some(LeftOut {
                species: self.data.organisms[trial.organism].species.clone(),
                rank: targets[trial.through].subject.rank_name().into(),
                auc: Curve::new(trial.classes.labelled()).auc()?,
            })
        };
        let held_out = Rates { sensitivity: counts.sensitivity(), false_positive_rate: counts.false_positive_rate() };
        Ok(Target {
            calibration: *calibration,
            threshold: Threshold { probability: least.value(), rule, held_out, background_rate },
            held_out: HeldOut {
                positives: classes.positives.len(),
                negatives: classes.negatives.len(),
                auc: curve.auc(),
                aupr: curve.average_precision(),
            },
            left_out: trials.iter().filter_map(left_out).collect(),
            ..targets[target].clone()
        })
    }

    /// The lowest threshold that passes at most 1% of the negatives, of each left-out species', and of each member's
    /// background.
    fn one_percent(&self, target: usize, all: &[Scored]) -> Result<(Probability, Rule, Option<f64>)> {
        let limit = |negatives: &[Probability]| passing_at_most((negatives.len() as f64 * ALLOWED) as usize, negatives);
        let own = &all[target];
        let (mut least, mut rule) = (limit(&own.classes.negatives), Rule::OnePercent);
        if own.classes.negatives.len() < ENOUGH_NEGATIVES {
            let pool = self.pool(target, all);
            if pool.len() > own.classes.negatives.len() {
                (least, rule) = (least.max(limit(&pool)), Rule::OnePercentPooled);
            }
        }
        for trial in self.trials(target) {
            least = least.max(limit(&trial.classes.negatives));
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
        self.engine.forget(target);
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
            targets
                .iter()
                .zip(all)
                .filter(fits)
                .flat_map(|(_, scored)| scored.classes.negatives.iter().copied())
                .collect()
        };
        Some(pooled(false)).filter(|pool| pool.len() >= ENOUGH_NEGATIVES).unwrap_or_else(|| pooled(true))
    }
}

/// The engine that will serve these weights, with its targets still to be calibrated.
pub fn engine(manifest: &Manifest, weights: Weights) -> Result<Engine> {
    let mut own = Manifest { weights_sha256: weights.sha256(), ..manifest.clone() };
    if manifest.architecture.scanner().is_some() {
        for target in &mut own.targets {
            target.int8_scales = native::scales(manifest.network(), &weights, &target.conditions)?;
        }
    }
    // The two floating-point engines agree, and candle is the one that is sure to be there.
    let kind = manifest.architecture.scanner().is_none().then_some(EngineKind::Candle);
    Engine::new(
        Model { name: "the new model".into(), manifest: own, weights },
        &EngineChoice { kind, ..EngineChoice::default() },
    )
}
