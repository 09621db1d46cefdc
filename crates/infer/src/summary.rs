//! What a run of `ensemble-predict` did, and what its threshold means.

use methyra_model::target::{Rates, Rule};
use methyra_seq::window::Skipped;
use methyra_seq::{Modification, Probability, console};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Predictor;

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    pub schema_version: u32,
    pub methyra_version: &'static str,
    pub input: String,
    pub mode: Mode,
    /// Windows that got a probability.
    pub scored: u64,
    /// Sites written by a scan, or rows of a table with a call of 1.
    pub reported: u64,
    pub skipped: Skipped,
    /// One for each modification and species.
    pub targets: Vec<TargetSummary>,
    pub seconds: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Scan,
    Table,
}

#[derive(Serialize, JsonSchema)]
pub struct TargetSummary {
    pub modification: Modification,
    pub species: String,
    pub members: Vec<Member>,
    pub scored: u64,
    pub reported: u64,
    /// The threshold that was applied. With `--top`, the lowest probability reported.
    pub threshold: f64,
    /// The rates of the model's own threshold, averaged over the members. Missing if another was applied.
    pub held_out: Option<Rates>,
    /// The reported sites that false positives alone would explain: the windows scored, times the
    /// false-positive rate or the background rate, whichever is higher.
    pub expected_false_positives: Option<u64>,
    /// The share of modified sites that the probabilities assume.
    pub assumed_prevalence: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Member {
    pub model: String,
    pub engine: String,
    /// `species`, the rank fallen back on, or `any`.
    pub rank: &'static str,
    pub taxon: String,
    pub threshold_rule: Rule,
}

impl TargetSummary {
    pub fn new(predictor: &Predictor, threshold: Probability, scored: u64, reported: u64) -> Self {
        let is_stored = threshold == predictor.stored_threshold();
        let member = |&(engine, target): &(&crate::Engine, usize)| {
            let target = &engine.model.manifest.targets[target];
            Member {
                model: engine.model.name.clone(),
                engine: engine.name(),
                rank: target.subject.rank_name(),
                taxon: target.subject.name().into(),
                threshold_rule: target.threshold.rule,
            }
        };
        let noise = predictor.mean(|target| {
            target.threshold.held_out.false_positive_rate.max(target.threshold.background_rate.unwrap_or(0.0))
        });
        Self {
            modification: predictor.modification,
            species: predictor.species.clone(),
            members: predictor.members.iter().map(member).collect(),
            scored,
            reported,
            threshold: threshold.value(),
            held_out: is_stored.then(|| Rates {
                sensitivity: predictor.mean(|target| target.threshold.held_out.sensitivity),
                false_positive_rate: predictor.mean(|target| target.threshold.held_out.false_positive_rate),
            }),
            expected_false_positives: is_stored.then_some(((noise * scored as f64).round() as u64).min(reported)),
            assumed_prevalence: predictor.mean(|target| target.calibration.prevalence),
        }
    }
}

impl Summary {
    pub fn new(input: String, mode: Mode, targets: Vec<TargetSummary>, skipped: Skipped) -> Self {
        Self {
            schema_version: 1,
            methyra_version: env!("CARGO_PKG_VERSION"),
            input,
            mode,
            scored: targets.iter().map(|target| target.scored).sum(),
            reported: targets.iter().map(|target| target.reported).sum(),
            skipped,
            targets,
            seconds: 0.0,
        }
    }

    pub fn report(&self) {
        let (scored, reported) = (self.scored, self.reported);
        let percent = 100.0 * reported as f64 / scored.max(1) as f64;
        if self.mode == Mode::Table {
            console::note(format!("{scored} window(s) scored, {reported} called ({percent:.2}%)"));
            return self.skipped.report("got NA");
        }
        for target in &self.targets {
            let (modification, species, threshold) = (target.modification, &target.species, target.threshold);
            console::note(format!(
                "{modification} in {species}: {scored} site(s) scored, {reported} reported ({percent:.2}%) at probability {threshold:.6} or more"
            ));
            if let (Some(rates), Some(noise)) = (target.held_out, target.expected_false_positives) {
                console::note(format!(
                    "that threshold passed {:.1}% of held-out positives and {:.2}% of negatives; false positives alone would explain about {noise} of these sites",
                    100.0 * rates.sensitivity,
                    100.0 * rates.false_positive_rate,
                ));
            }
        }
        self.skipped.report("not scored");
    }
}
