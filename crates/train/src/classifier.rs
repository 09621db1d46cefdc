//! A whole run of `cnn-train` or `lm-finetune`: read, split, fit, calibrate.

use std::path::PathBuf;

use anyhow::{Context, Result};
use methyra_eval::split;
use methyra_infer::{Engine, EngineChoice, EngineKind, native};
use methyra_model::architecture::Architecture;
use methyra_model::manifest::{FORMAT_VERSION, Kind, Manifest, Source, Training};
use methyra_model::sentence::Encoder;
use methyra_model::target::Target;
use methyra_model::{Model, Weights};
use methyra_seq::error::{fault, quote, usage};
use methyra_seq::input::Rereadable;
use methyra_seq::labelled::{Given, Labelled};
use methyra_seq::taxonomy::Taxonomy;
use methyra_seq::window::Skipped;
use methyra_seq::{Random, console, table};
use rand::SeedableRng;
use schemars::JsonSchema;
use serde::Serialize;

use crate::background::Backgrounds;
use crate::calibrate::{Calibrator, ENOUGH_NEGATIVES};
use crate::fit::{Epoch, Trainer};
use crate::plan::Plan;
use crate::sampler::Sampler;
use crate::{Checkpoints, Genome, Recipe, Tuning, guide};

/// The fewest windows of each class that an organism can be trained on.
const FEWEST: usize = 5;
/// Fewer held-out positives than this cannot place a threshold by F1.
const ENOUGH_POSITIVES: usize = 20;
/// The background sites of an organism, for a network that is slower than the scanner.
const SLOW_BACKGROUND: usize = 8192;
const CALIBRATION_FOLDS: usize = 5;

pub struct Job<'a> {
    pub tables: &'a [PathBuf],
    pub given: Given<'a>,
    pub taxonomy: Taxonomy,
    pub architecture: Architecture,
    /// The model to start from.
    pub parent: Option<&'a Model>,
    /// Weights that are given, such as word2vec's, and the file that they came from.
    pub given_weights: Option<(Weights, Source)>,
    pub backgrounds: &'a [Genome],
    pub background_sites: Option<usize>,
    pub tuning: Tuning,
    pub checkpoints: Option<&'a Checkpoints>,
    pub seed: u64,
    pub threads: usize,
}

/// The summary of a training run.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    pub methyra_version: &'static str,
    pub recipe: Recipe,
    pub training_windows: usize,
    pub validation_windows: usize,
    /// Windows that lie across the boundary between the two.
    pub dropped_windows: usize,
    pub skipped: Skipped,
    pub epochs: Vec<Epoch>,
    pub kept_epoch: usize,
    /// Whether the validation windows were too few, so that all windows were scored out of fold for calibration.
    pub out_of_fold: bool,
    pub targets: Vec<Target>,
}

impl Job<'_> {
    pub fn run(&self) -> Result<(Model, Report)> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build()?.install(|| self.train())
    }

    fn train(&self) -> Result<(Model, Report)> {
        let mut random = Random::seed_from_u64(self.seed);
        // A generator of its own, so that a background changes the thresholds and not the weights.
        let mut background_random = Random::from_rng(&mut random);
        let tables = self.tables.iter().map(|path| Rereadable::new(path)).collect::<Result<Vec<_>>>()?;
        let mut data = Labelled::read_all(tables.iter().map(|file| table::Reader::windows(file.open()?)), self.given)?;
        let recipe = |data: &Labelled| {
            Recipe::new(&self.tuning, data, &self.architecture, self.parent.map(|parent| parent.manifest.kind))
        };
        // The whole table is split first, so that a chain of runs on its modifications holds the same windows out.
        let share = recipe(&data).validation;
        let parts = split::assign(&data, &[1.0 - share, share], &mut random);
        let parts: Vec<_> = data.select(self.given.modification)?.into_iter().map(|index| parts[index]).collect();
        let (recipe, (backgrounds, inputs)) = (recipe(&data), self.read(&tables, &data, &mut background_random)?);
        let plan = Plan::new(&data, &self.taxonomy, self.parent)?;
        let manifest = self.manifest(&data, &plan, &recipe, inputs)?;

        let (mut validation, training) = split::hold_out(&parts, 1);
        let dropped = data.len() - training.len() - validation.len();
        console::note(format!(
            "training on {} windows of {} bases, validating on {}{}",
            training.len(),
            data.window,
            validation.len(),
            if dropped > 0 {
                format!("; {dropped} lie across a boundary between the two, and are dropped")
            } else {
                String::new()
            },
        ));
        let relations = &guide::relations(&data, &training)?;
        let (encoder, network) = (&Encoder::new(&manifest)?, manifest.network());
        let trainer = Trainer {
            manifest: &manifest,
            encoder,
            data: &data,
            targets: &plan.choices,
            relations,
            recipe: &recipe,
            checkpoints: self.checkpoints,
        };
        let initial = match self.parent {
            Some(parent) => network.inherited_weights(parent, &mut random)?,
            None => {
                let given = self.given_weights.as_ref().map(|(weights, _)| weights.clone()).unwrap_or_default();
                network
                    .initial_weights(&given, &mut random)
                    .map_err(|cause| usage(cause, "give smaller kernels and pools, or fewer layers"))?
            }
        };
        let (weights, fitted) = trainer.fit(initial.clone(), &training, &validation, recipe.epochs, &mut random)?;
        let engine = uncalibrated(&manifest, weights)?;

        let mut folds = Vec::new();
        if recipe.epochs == 0 {
            // Nothing was fitted, so every window can calibrate.
            validation = (0..data.len()).collect();
        }
        let out_of_fold = recipe.epochs > 0 && is_too_small(&data, &validation);
        if out_of_fold {
            console::note(format!(
                "too few windows were held out to set thresholds: scoring all of them in {CALIBRATION_FOLDS} folds"
            ));
            let parts = split::assign(&data, &[1.0; CALIBRATION_FOLDS], &mut random);
            for (held, rest) in (0..CALIBRATION_FOLDS).map(|fold| split::hold_out(&parts, fold)) {
                if held.is_empty() || rest.is_empty() {
                    let cause = "the windows overlap each other so much that none can be held out";
                    return Err(fault(cause, "give windows from more loci, or add chrom and start columns"));
                }
                let trainer = Trainer { relations: &guide::relations(&data, &rest)?, checkpoints: None, ..trainer };
                let weights = trainer.fit(initial.clone(), &rest, &[], fitted.kept_epoch, &mut random)?.0;
                folds.push((uncalibrated(&manifest, weights)?, held));
            }
        }
        let held_out = match out_of_fold {
            true => folds.iter().map(|(engine, held)| (engine, &held[..])).collect(),
            false => vec![(&engine, &validation[..])],
        };
        let classes = data.by_class(0..data.len());
        let background = |(organism, [negatives, _]): (_, &[Vec<usize>; 2])| {
            let mut sites = backgrounds.sites(organism, &data, negatives, &mut background_random);
            let most = match self.architecture {
                Architecture::Scanner(_) => usize::MAX,
                Architecture::Transformer(_) => SLOW_BACKGROUND / 4,
                _ => SLOW_BACKGROUND,
            };
            sites.middles.truncate(self.background_sites.unwrap_or(most));
            sites
        };
        let targets = Calibrator {
            engine: &engine,
            data: &data,
            members: &plan.members,
            sampler: &Sampler::new(&data, &training, relations, recipe.max_per_epoch),
            held_out: &held_out,
            backgrounds: &data.organisms.iter().zip(&classes).map(background).collect::<Vec<_>>(),
        }
        .targets()?;
        targets.iter().filter(|target| target.subject.species().is_some()).for_each(announce);

        let mut model = engine.model;
        model.manifest.targets = targets.clone();
        let report = Report {
            schema_version: 1,
            methyra_version: env!("CARGO_PKG_VERSION"),
            recipe,
            training_windows: training.len(),
            validation_windows: validation.len(),
            dropped_windows: dropped,
            skipped: data.skipped,
            epochs: fitted.history,
            kept_epoch: fitted.kept_epoch,
            out_of_fold,
            targets,
        };
        Ok((model, report))
    }

    /// Checks the windows, and reads the backgrounds and every input's checksum.
    fn read(&self, tables: &[Rereadable], data: &Labelled, random: &mut Random) -> Result<(Backgrounds, Vec<Source>)> {
        let source = |role: &str, file: &Rereadable| {
            anyhow::Ok(Source { role: role.into(), name: file.file_name(), sha256: file.sha256()? })
        };

        for (organism, [negatives, positives]) in data.organisms.iter().zip(data.by_class(0..data.len())) {
            if negatives.len().min(positives.len()) < FEWEST {
                let (modification, species) = (organism.modification, quote(&organism.species));
                let cause = format!(
                    "{modification} in {species} has {} positive and {} negative windows",
                    positives.len(),
                    negatives.len()
                );
                return Err(fault(
                    cause,
                    format!("give at least {FEWEST} of each; a useful model takes some hundreds"),
                ));
            }
        }
        let mut inputs = tables.iter().map(|file| source("windows", file)).collect::<Result<Vec<_>>>()?;
        inputs.extend(self.parent.map(|parent| Source {
            role: "from".into(),
            name: parent.file_name(),
            sha256: parent.manifest.weights_sha256.clone(),
        }));
        inputs.extend(self.given_weights.iter().map(|(_, source)| source.clone()));
        // What the parent saw, this model has seen too.
        let ancestral = self
            .parent
            .iter()
            .flat_map(|parent| &parent.manifest.training.inputs)
            .filter(|source| source.role.ends_with("windows"));
        inputs.extend(ancestral.map(|source| Source { role: "inherited windows".into(), ..source.clone() }));
        let mut backgrounds = Backgrounds::default();
        for genome in self.backgrounds {
            let file = Rereadable::new(&genome.path)?;
            backgrounds.add(genome, &file, data, random)?;
            inputs.push(source("background", &file)?);
        }
        Ok((backgrounds, inputs))
    }

    fn manifest(&self, data: &Labelled, plan: &Plan, recipe: &Recipe, inputs: Vec<Source>) -> Result<Manifest> {
        let tokenizer = self.architecture.tokenizer().or(self.parent.map(|parent| parent.manifest.tokenizer.clone()));
        Ok(Manifest {
            format_version: FORMAT_VERSION,
            kind: Kind::Classifier,
            architecture: self.architecture.clone(),
            tokenizer: tokenizer.context("a transformer needs a pretrained model")?,
            window: data.window,
            conditions: plan.vocabulary.clone(),
            targets: plan.targets.clone(),
            training: Training::new(self.seed, self.threads, recipe, inputs)?,
            weights_sha256: String::new(),
        })
    }
}

fn is_too_small(data: &Labelled, validation: &[usize]) -> bool {
    let classes = data.by_class(validation.iter().copied());
    let (known, unknown): (Vec<_>, Vec<_>) =
        data.organisms.iter().zip(&classes).partition(|(organism, _)| organism.prevalence.is_some());
    let pooled: usize = unknown.iter().map(|(_, [negatives, _])| negatives.len()).sum();
    known.iter().any(|(_, [_, positives])| positives.len() < ENOUGH_POSITIVES)
        || (!unknown.is_empty() && pooled < ENOUGH_NEGATIVES)
}

/// The engine that will serve these weights.
fn uncalibrated(manifest: &Manifest, weights: Weights) -> Result<Engine> {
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

fn announce(target: &Target) {
    let (threshold, rates) = (target.threshold.probability, target.threshold.held_out);
    let figures = target.held_out.auc.zip(target.held_out.aupr);
    console::note(format!(
        "{}: {}threshold {threshold:.4}, which passes {:.1}% of held-out positives and {:.2}% of negatives",
        target.subject,
        figures.map_or(String::new(), |(auc, aupr)| format!("AUC {auc:.4}, average precision {aupr:.4}; ")),
        100.0 * rates.sensitivity,
        100.0 * rates.false_positive_rate,
    ));
}
