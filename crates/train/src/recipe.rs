//! The settings of a training run, and how their defaults follow from the data.

use methyra_model::architecture::Architecture;
use methyra_model::architecture::transformer::Transformer;
use methyra_model::manifest::Kind;
use methyra_seq::labelled::Labelled;
use schemars::JsonSchema;
use serde::Serialize;

/// The settings that the user gave.
#[derive(Clone, Debug, Default)]
pub struct Tuning {
    /// Whether there are teachers.
    pub is_taught: bool,
    pub epochs: Option<usize>,
    pub patience: Option<usize>,
    pub batch_size: Option<usize>,
    pub learning_rate: Option<f64>,
    pub weight_decay: Option<f64>,
    pub momentum: Option<f64>,
    pub redraw: Option<f64>,
    pub recombine: Option<f64>,
    pub split_seed: Option<u64>,
    pub micro_batch: Option<usize>,
    pub warm_up: Option<usize>,
    pub clip: Option<f64>,
    pub validation: Option<f64>,
    pub max_per_epoch: Option<usize>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Recipe {
    pub epochs: usize,
    /// Epochs without a better validation loss, after which training stops.
    pub patience: usize,
    pub batch_size: usize,
    /// The most windows whose gradient is taken at once. A batch's parts are accumulated.
    pub micro_batch: usize,
    /// In steps. By default, a tenth of them.
    pub warm_up: Option<usize>,
    /// The gradient is scaled down to this length.
    pub clip: Option<f64>,
    /// For AdamW the peak, between a linear warm-up and a linear decay. For SGD it is constant.
    pub learning_rate: f64,
    pub weight_decay: f64,
    /// If there is one, the optimiser is SGD, and otherwise AdamW.
    pub momentum: Option<f64>,
    /// The share of the bases outside the middle 15 that are drawn anew in each batch.
    pub redraw: f64,
    /// The share of the flanks whose outer part is replaced by that of another window of the class, in each batch.
    pub recombine: f64,
    /// The share of the windows that is held out.
    pub validation: f64,
    /// It chooses them.
    pub split_seed: u64,
    /// The most windows that one organism puts into an epoch.
    pub max_per_epoch: usize,
}

impl Recipe {
    /// `parent` is the kind of the model that training starts from.
    pub fn new(tuning: &Tuning, data: &Labelled, architecture: &Architecture, parent: Option<Kind>) -> Self {
        let usual = Self::usual(data, architecture, parent);
        // A student never sees a window twice, so it has nothing to learn by heart.
        Self::tuned(
            tuning,
            if tuning.is_taught { Self { weight_decay: 0.02, patience: usize::MAX >> 12, ..usual } } else { usual },
        )
    }

    pub fn for_pretraining(tuning: &Tuning, architecture: &Architecture) -> Self {
        let fine_tuning = Self::usual(&Labelled::default(), architecture, None);
        let usual = Self {
            epochs: 8,
            batch_size: 64,
            warm_up: Some(100),
            weight_decay: 0.01,
            redraw: 0.0,
            validation: 0.0,
            ..fine_tuning
        };
        let is_tiny = architecture.transformer().is_some_and(Transformer::is_tiny);
        Self::tuned(
            tuning,
            if is_tiny {
                Self { epochs: 1, learning_rate: 0.003, ..usual }
            } else {
                Self { learning_rate: 5e-4, ..usual }
            },
        )
    }

    fn tuned(tuning: &Tuning, usual: Self) -> Self {
        Self {
            micro_batch: tuning.micro_batch.unwrap_or(usual.micro_batch),
            warm_up: tuning.warm_up.or(usual.warm_up),
            clip: tuning.clip.or(usual.clip).filter(|longest| *longest > 0.0),
            epochs: tuning.epochs.unwrap_or(usual.epochs),
            patience: tuning.patience.unwrap_or(usual.patience),
            batch_size: tuning.batch_size.unwrap_or(usual.batch_size),
            learning_rate: tuning.learning_rate.unwrap_or(usual.learning_rate),
            weight_decay: tuning.weight_decay.unwrap_or(usual.weight_decay),
            momentum: tuning.momentum.or(usual.momentum),
            redraw: tuning.redraw.unwrap_or(usual.redraw),
            recombine: tuning.recombine.unwrap_or(usual.recombine),
            split_seed: tuning.split_seed.unwrap_or(usual.split_seed),
            validation: tuning.validation.unwrap_or(usual.validation),
            max_per_epoch: tuning.max_per_epoch.unwrap_or(usual.max_per_epoch),
        }
    }

    fn usual(data: &Labelled, architecture: &Architecture, parent: Option<Kind>) -> Self {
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
            micro_batch: crate::step::usual_slice(architecture),
            warm_up: None,
            clip: None,
            redraw: 0.07,
            recombine: 0.0,
            split_seed: 1,
            validation: 0.1,
            max_per_epoch: (largest / 4).max(30_000),
        };
        match architecture {
            Architecture::Scanner(_) => ours,
            Architecture::Transformer(network) => {
                let tiny = Self {
                    epochs: 10,
                    patience: 6,
                    batch_size: ours.batch_size.min(128),
                    learning_rate: 0.004,
                    weight_decay: 0.07,
                    redraw: 0.05,
                    clip: Some(1.0),
                    validation: 0.2,
                    ..ours
                };
                match parent {
                    _ if !network.is_tiny() => Self {
                        epochs: 32,
                        patience: 3,
                        batch_size: 64,
                        learning_rate: 1e-5,
                        warm_up: Some(100),
                        weight_decay: 0.01,
                        redraw: 0.0,
                        max_per_epoch: usize::MAX >> 12,
                        ..tiny
                    },
                    Some(Kind::Classifier) => Self { epochs: 3, learning_rate: 0.0002, ..tiny },
                    _ => tiny,
                }
            }
            Architecture::Residual(_) if parent.is_some() => {
                Self { epochs: 12, learning_rate: 0.001, batch_size: ours.batch_size.min(128), ..ours }
            }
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
        if self.momentum.is_some() {
            return self.learning_rate as f32;
        }
        let warm = self.warm_up.map_or(0.1, |warm| (warm as f64 / steps as f64).min(0.5));
        let done = (step as f64 + 0.5) / steps as f64;
        (self.learning_rate * (done / warm).min((1.0 - done) / (1.0 - warm))) as f32
    }
}
