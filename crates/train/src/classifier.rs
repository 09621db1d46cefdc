//! A whole run of `cnn-train` or `lm-finetune`: read, split, fit, calibrate.

use std::path::PathBuf;

use anyhow::{Context, Result};
use methyra_eval::split;

use methyra_model::architecture::Architecture;
use methyra_model::manifest::{FORMAT_VERSION, Kind, Manifest, Source, Training};
use methyra_model::sentence::Encoder;
use methyra_model::target::Target;
use methyra_model::{Model, Weights};
use methyra_seq::error::{fault, quote, usage};
use methyra_seq::input::Rereadable;
use methyra_seq::labelled::{Given, Labelled};
use methyra_seq::taxonomy::Taxonomy;
use methyra_seq::window::{Batch, Skipped};
use methyra_seq::{Random, console, table};
use rand::SeedableRng;
use schemars::JsonSchema;
use serde::Serialize;

use crate::background::Backgrounds;
use crate::calibrate::{self, Calibrator, ENOUGH_NEGATIVES};
use crate::course::Epoch;
use crate::fit::Trainer;
use crate::perturb::Syllabus;
use crate::plan::Plan;
use crate::sampler::Sampler;
use crate::teach::Teachers;
use crate::{Checkpoints, Genome, Recipe, Tuning};
use crate::{holdout, left_out};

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
    /// The models to distil.
    pub teachers: &'a [Model],
    /// Whether each species is left out in turn, to test the fallback ranks.
    pub leave_species_out: bool,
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
        let tables = self.tables.iter().map(|path| Rereadable::new(path)).collect::<Result<Vec<_>>>()?;
        let mut data = Labelled::read_all(tables.iter().map(|file| table::Reader::windows(file.open()?)), self.given)?;
        let mut inputs = self.sources(&tables)?;
        let tuning = Tuning {
            is_taught: !self.teachers.is_empty(),
            ..holdout::inherited(&self.tuning, &inputs, self.teachers.iter().chain(self.parent))
        };
        let recipe = |data: &Labelled| {
            Recipe::new(&tuning, data, &self.architecture, self.parent.map(|parent| parent.manifest.kind))
        };
        // The whole table is split first, so that a chain of runs on its modifications holds the same windows out.
        let Recipe { validation: share, split_seed, .. } = recipe(&data);
        let mut split_random = Random::seed_from_u64(split_seed);
        // A generator of its own, so that a background changes neither the split nor the first weights.
        let mut background_random = Random::from_rng(&mut split_random);
        let parts = split::assign(&data, &[1.0 - share, share], &mut split_random);
        let parts: Vec<_> = data.select(self.given.modification)?.into_iter().map(|index| parts[index]).collect();
        check_sizes(&data)?;
        let (recipe, backgrounds) = (recipe(&data), self.background_sites(&data, &mut inputs, &mut background_random)?);
        self.teachers.iter().try_for_each(|teacher| holdout::refuse_leak(teacher, &inputs, &recipe))?;
        let plan = Plan::new(&data, &self.taxonomy, self.parent)?;
        let manifest = self.manifest(&data, &plan, &recipe, inputs)?;
        let teachers =
            tuning.is_taught.then(|| Teachers::new(self.teachers, &plan, data.window, &backgrounds)).transpose()?;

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
        let syllabus = &Syllabus::new(&data, &training, &plan.choices)?;
        let (encoder, network) = (&Encoder::new(&manifest)?, manifest.network());
        let trainer = Trainer {
            manifest: &manifest,
            encoder,
            syllabus,
            teachers: teachers.as_ref(),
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
        let (weights, fitted) = trainer.fit(initial.clone(), &validation, recipe.epochs, &mut random)?;
        let engine = calibrate::engine(&manifest, weights)?;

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
                // The teachers have seen most of each fold.
                let trainer = Trainer {
                    syllabus: &Syllabus::new(&data, &rest, &plan.choices)?,
                    teachers: None,
                    checkpoints: None,
                    ..trainer
                };
                let weights = trainer.fit(initial.clone(), &[], fitted.kept_epoch, &mut random)?.0;
                folds.push((calibrate::engine(&manifest, weights)?, held));
            }
        }
        let held_out = match out_of_fold {
            true => folds.iter().map(|(engine, held)| (engine, &held[..])).collect(),
            false => vec![(&engine, &validation[..])],
        };
        let trials =
            self.leave_species_out.then(|| left_out::trials(&manifest, &plan, syllabus, &validation, &mut random));
        let targets = Calibrator {
            engine: &engine,
            data: &data,
            members: &plan.members,
            sampler: &Sampler::new(syllabus, recipe.max_per_epoch),
            held_out: &held_out,
            backgrounds: &backgrounds,
            trials: &trials.transpose()?.unwrap_or_default(),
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

    /// The checksums of the tables, the models and the given weights.
    fn sources(&self, tables: &[Rereadable]) -> Result<Vec<Source>> {
        let mut inputs = tables.iter().map(|file| Source::of("windows", file)).collect::<Result<Vec<_>>>()?;
        let models = self
            .parent
            .map(|parent| ("from", parent))
            .into_iter()
            .chain(self.teachers.iter().map(|own| ("teacher", own)));
        inputs.extend(models.clone().map(|(role, model)| Source {
            role: role.into(),
            name: model.file_name(),
            sha256: model.manifest.weights_sha256.clone(),
        }));
        inputs.extend(self.given_weights.iter().map(|(_, source)| source.clone()));
        // What those models saw, this one has seen too.
        for seen in
            models.flat_map(|(_, model)| &model.manifest.training.inputs).filter(|seen| seen.role.ends_with("windows"))
        {
            if inputs.iter().all(|known| known.sha256 != seen.sha256) {
                inputs.push(Source { role: "inherited windows".into(), ..seen.clone() });
            }
        }
        Ok(inputs)
    }

    /// Each organism's. The genomes' checksums are added to `inputs`.
    fn background_sites(&self, data: &Labelled, inputs: &mut Vec<Source>, random: &mut Random) -> Result<Vec<Batch>> {
        let mut backgrounds = Backgrounds::default();
        for genome in self.backgrounds {
            let file = Rereadable::new(&genome.path)?;
            backgrounds.add(genome, &file, data, random)?;
            inputs.push(Source::of("background", &file)?);
        }
        let most = self.background_sites.unwrap_or(match self.architecture {
            Architecture::Scanner(_) => usize::MAX,
            Architecture::Transformer(_) => SLOW_BACKGROUND / 4,
            _ => SLOW_BACKGROUND,
        });
        let sites = |(organism, [negatives, _]): (_, [Vec<usize>; 2])| {
            let mut sites = backgrounds.sites(organism, data, &negatives, random);
            sites.middles.truncate(most);
            sites.middles.shrink_to_fit();
            sites
        };
        Ok(data.organisms.iter().zip(data.by_class(0..data.len())).map(sites).collect())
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

fn check_sizes(data: &Labelled) -> Result<()> {
    for (organism, [negatives, positives]) in data.organisms.iter().zip(data.by_class(0..data.len())) {
        if negatives.len().min(positives.len()) < FEWEST {
            let (modification, species) = (organism.modification, quote(&organism.species));
            let cause = format!(
                "{modification} in {species} has {} positive and {} negative windows",
                positives.len(),
                negatives.len()
            );
            return Err(fault(cause, format!("give at least {FEWEST} of each; a useful model takes some hundreds")));
        }
    }
    Ok(())
}

fn is_too_small(data: &Labelled, validation: &[usize]) -> bool {
    let classes = data.by_class(validation.iter().copied());
    let (known, unknown): (Vec<_>, Vec<_>) =
        data.organisms.iter().zip(&classes).partition(|(organism, _)| organism.prevalence.is_some());
    let pooled: usize = unknown.iter().map(|(_, [negatives, _])| negatives.len()).sum();
    known.iter().any(|(_, [_, positives])| positives.len() < ENOUGH_POSITIVES)
        || (!unknown.is_empty() && pooled < ENOUGH_NEGATIVES)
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
