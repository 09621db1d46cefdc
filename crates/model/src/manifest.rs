//! Everything in a model file but its graph and weights.

use anyhow::{Result, ensure};
use methyra_seq::taxonomy::template::Template;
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
    /// It has learnt only to read sentences, and has no targets.
    Pretrained,
    Classifier,
}

/// The longest k-mer of a sentence.
pub const LONGEST_WORD: usize = 8;

/// How bases become tokens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Tokenizer {
    /// Within the graph.
    Kmers { k: usize },
    /// Before it: the k-mers and then the template's words go through `json`, a Hugging Face tokenizer.
    Words { k: usize, template: Template, json: serde_json::Value },
}

impl Tokenizer {
    pub fn k(&self) -> usize {
        let (Self::Kmers { k } | Self::Words { k, .. }) = self;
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

impl Source {
    pub fn of(role: &str, file: &methyra_seq::input::Rereadable) -> Result<Self> {
        Ok(Self { role: role.into(), name: file.file_name(), sha256: file.sha256()? })
    }
}

impl Training {
    pub fn new(seed: u64, threads: usize, recipe: &impl Serialize, inputs: Vec<Source>) -> Result<Self> {
        let recipe = serde_json::from_value(serde_json::to_value(recipe)?)?;
        Ok(Self { methyra_version: env!("CARGO_PKG_VERSION").into(), seed, threads, recipe, inputs })
    }
}

impl Manifest {
    pub fn network(&self) -> Network<'_> {
        Network { architecture: &self.architecture, window: self.window, condition_rows: self.conditions.len() + 1 }
    }

    pub fn species(&self) -> impl Iterator<Item = &str> + Clone {
        self.targets.iter().filter_map(|target| target.subject.species())
    }

    /// Everything that the engines take on trust.
    pub fn check(&self) -> Result<()> {
        ensure!(
            (window::SHORTEST..=window::LONGEST).contains(&self.window) && self.window % 2 == 1,
            "its window length is impossible"
        );
        self.architecture.check()?;
        let fits = match &self.tokenizer {
            Tokenizer::Words { k, .. } => {
                self.architecture.transformer().is_some() && (1..=LONGEST_WORD.min(self.window)).contains(k)
            }
            own => self.architecture.tokenizer().as_ref() == Some(own) && self.kind == Kind::Classifier,
        };
        ensure!(fits, "its tokenizer does not fit its architecture");
        ensure!(self.species().next().is_some() == (self.kind == Kind::Classifier), "its species do not fit its kind");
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
