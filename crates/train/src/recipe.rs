//! The settings of a training run, and how their defaults follow from the data.

use methyra_model::architecture::Architecture;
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
    pub momentum: Option<f64>,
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
    /// For AdamW the peak, between a linear warm-up and a linear decay. For SGD it is constant.
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// If there is one, the optimiser is SGD, and otherwise AdamW.
    pub momentum: Option<f64>,
    /// The share of the bases outside the middle 15 that are drawn anew in each batch.
    pub redraw: f64,
    /// The share of the windows that is held out.
    pub validation: f64,
    /// The most windows that one organism puts into an epoch.
    pub max_per_epoch: usize,
}

impl Recipe {
    pub fn new(tuning: &Tuning, data: &Labelled, architecture: &Architecture, is_fine_tuning: bool) -> Self {
        let usual = Self::usual(data, architecture, is_fine_tuning);
        Self {
            epochs: tuning.epochs.unwrap_or(usual.epochs),
            patience: tuning.patience.unwrap_or(usual.patience),
            batch_size: tuning.batch_size.unwrap_or(usual.batch_size),
            learning_rate: tuning.learning_rate.unwrap_or(usual.learning_rate),
            weight_decay: tuning.weight_decay.unwrap_or(usual.weight_decay),
            momentum: tuning.momentum.or(usual.momentum),
            redraw: tuning.redraw.unwrap_or(usual.redraw),
            validation: tuning.validation.unwrap_or(usual.validation),
            max_per_epoch: tuning.max_per_epoch.unwrap_or(usual.max_per_epoch),
        }
    }

    fn usual(data: &Labelled, architecture: &Architecture, is_fine_tuning: bool) -> Self {
        // Rare positives are repeated, and a long epoch would only repeat them more.
        let useful =
            |[negatives, positives]: &[Vec<usize>; 2]| (negatives.len() + positives.len()).min(128 * positives.len());
        let largest = data.by_class(0..data.len()).iter().map(useful).max().unwrap_or(0);
        let is_own_calls = data.organisms.iter().any(|organism| organism.prevalence.is_some());
        let ours = Self {
            epochs: 30,
            patience: if is_own_calls { 30 } else { 12 },
            // Smaller batches give a small table enough steps.
            batch_size: (data.len() / 64).next_power_of_two().clamp(32, 256),
            learning_rate: 0.004,
            weight_decay: 0.25,
            momentum: None,
            redraw: 0.07,
            validation: 0.1,
            max_per_epoch: (largest / 4).max(30_000),
        };
        match architecture {
            Architecture::Scanner(_) => ours,
            Architecture::Residual(_) if is_fine_tuning => Self { epochs: 12, learning_rate: 0.002, ..ours },
            Architecture::Residual(_) => Self { epochs: 24, ..ours },
            Architecture::FourMcNlp(_) => Self {
                epochs: 100,
                patience: 20,
                batch_size: 32,
                weight_decay: 0.0,
                momentum: Some(0.95),
                redraw: 0.0,
                ..ours
            },
        }
    }

    /// The learning rate at `step` of `steps`.
    pub fn rate(&self, step: usize, steps: usize) -> f32 {
        const WARM_UP: f64 = 0.1;
        if self.momentum.is_some() {
            return self.learning_rate as f32;
        }
        let done = (step as f64 + 0.5) / steps as f64;
        (self.learning_rate * (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP))) as f32
    }
}
