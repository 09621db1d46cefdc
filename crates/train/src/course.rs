//! What a run has done so far, and which epoch it keeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A later epoch is kept unless its average precision is this much worse, since few sites give a noisy figure.
const PRECISION_NOISE: f64 = 0.02;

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
    pub steps: usize,
    /// The summed loss of the epoch so far.
    pub loss: f64,
    /// The confusing negatives of each review.
    pub reviews: Vec<Vec<usize>>,
    /// For a distilled scanner: each target's int8 steps, as they were when the epoch began.
    pub int8_scales: Vec<Vec<f32>>,
}

impl Epoch {
    pub fn line(&self, epochs: usize) -> Option<String> {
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
    pub fn record(&mut self, epoch: Epoch) -> bool {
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
