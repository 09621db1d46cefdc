//! Everything in a model file but its graph and weights.

use anyhow::{Result, ensure};
use methyra_seq::window;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::architecture::{Architecture, Network};
use crate::target::Target;

pub const FORMAT_VERSION: u32 = 1;

/// The JSON under the key `methyra` in a model's ONNX metadata.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub format_version: u32,
    pub kind: Kind,
    pub architecture: Architecture,
    pub tokenizer: Tokenizer,
    /// The length of a window, in bases.
    pub window: usize,
    /// What rows 1, 2, … of the condition table stand for.
    pub conditions: Vec<String>,
    /// The graph's `target` input is an index into this list.
    pub targets: Vec<Target>,
    pub training: Training,
    /// Of the initializers' bytes, in order of name.
    pub weights_sha256: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Classifier,
}

/// How the graph turns bases into tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Tokenizer {
    Kmers { k: usize },
}

impl Tokenizer {
    pub fn k(&self) -> usize {
        let Self::Kmers { k } = self;
        *k
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Training {
    pub methyra_version: String,
    pub seed: u64,
    pub threads: usize,
    /// The options that shaped the run, by name.
    pub recipe: serde_json::Map<String, serde_json::Value>,
    pub inputs: Vec<Source>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// `windows`, `background`, or the flag that named it.
    pub role: String,
    pub name: String,
    /// Of the file, or of a model's weights.
    pub sha256: String,
}

impl Manifest {
    pub fn network(&self) -> Network<'_> {
        Network { architecture: &self.architecture, window: self.window, condition_rows: self.conditions.len() + 1 }
    }

    pub fn species(&self) -> impl Iterator<Item = &str> + Clone {
        self.targets.iter().filter_map(|target| target.subject.species())
    }

    /// Everything that the engines take on trust.
    pub(crate) fn check(&self) -> Result<()> {
        ensure!(
            (window::SHORTEST..=window::LONGEST).contains(&self.window) && self.window % 2 == 1,
            "its window length is impossible"
        );
        self.architecture.check()?;
        ensure!(self.tokenizer == self.architecture.tokenizer(), "its tokenizer does not fit its architecture");
        ensure!(self.species().next().is_some(), "it lists no species");
        let is_share = |value: f64| (0.0..=1.0).contains(&value);
        for target in &self.targets {
            let (calibration, scales) = (target.calibration, &target.int8_scales);
            let is_sound = target.conditions.iter().all(|&row| row as usize <= self.conditions.len())
                && (calibration.slope + calibration.intercept).is_finite()
                && is_share(calibration.prevalence)
                && (0.0..=1.000001).contains(&target.threshold.probability)
                && scales.len() == self.architecture.scanner().map_or(0, |scanner| scanner.hidden)
                && scales.iter().all(|scale| scale.is_normal() && *scale > 0.0);
            ensure!(is_sound, "its entry for {} is impossible", target.subject);
        }
        Ok(())
    }
}
