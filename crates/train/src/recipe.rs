//! The settings of a training run, and how their defaults follow from the data.

use methyra_seq::labelled::Labelled;
use schemars::JsonSchema;
use serde::Serialize;

/// The settings that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    pub epochs: Option<usize>,
    pub patience: Option<usize>,
    pub batch_size: Option<usize>,
    pub learning_rate: Option<f64>,
    pub weight_decay: Option<f64>,
    pub redraw: Option<f64>,
    pub validation: Option<f64>,
    pub max_per_epoch: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Recipe {
    pub epochs: usize,
    /// Epochs without a better validation loss, after which training stops.
    pub patience: usize,
    pub batch_size: usize,
    /// The peak, between a linear warm-up and a linear decay.
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// The share of the bases outside the middle 15 that are drawn anew in each batch.
    pub redraw: f64,
    /// The share of the windows that is held out.
    pub validation: f64,
    /// The most windows that one organism puts into an epoch.
    pub max_per_epoch: usize,
}

impl Recipe {
    pub fn new(tuning: &Tuning, data: &Labelled) -> Self {
        // Rare positives are repeated, and a long epoch would only repeat them more.
        let useful =
            |[negatives, positives]: &[Vec<usize>; 2]| (negatives.len() + positives.len()).min(128 * positives.len());
        let largest = data.by_class(0..data.len()).iter().map(useful).max();
        Self {
            epochs: tuning.epochs.unwrap_or(30),
            patience: tuning
                .patience
                .unwrap_or(if data.organisms.iter().any(|organism| organism.prevalence.is_some()) { 30 } else { 12 }),
            // Smaller batches give a small table enough steps.
            batch_size: tuning.batch_size.unwrap_or((data.len() / 64).next_power_of_two().clamp(32, 256)),
            learning_rate: tuning.learning_rate.unwrap_or(0.004),
            weight_decay: tuning.weight_decay.unwrap_or(0.25),
            redraw: tuning.redraw.unwrap_or(0.07),
            validation: tuning.validation.unwrap_or(0.1),
            max_per_epoch: tuning.max_per_epoch.unwrap_or((largest.unwrap_or(0) / 4).max(30_000)),
        }
    }

    /// The learning rate at `step` of `steps`.
    pub fn rate(&self, step: usize, steps: usize) -> f32 {
        const WARM_UP: f64 = 0.1;
        let done = (step as f64 + 0.5) / steps as f64;
        (self.learning_rate * (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP))) as f32
    }
}
