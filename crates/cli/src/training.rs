//! The flags of the tools that train a network.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use methyra_model::architecture::Architecture;
use methyra_model::manifest::{Kind, Source};
use methyra_model::{Model, Weights};
use methyra_seq::labelled::Given;
use methyra_seq::output::Output;
use methyra_train::{Checkpoints, Genome, Job, Tuning};
use serde::Serialize;

use crate::flags::{DeviceName, OrganismFlags, OutputFlags, SeedFlag, SummaryFlag, TaxonomyFlags, ThreadsFlag};
use crate::values::{BILLION, count, non_negative, proper_fraction, rate};

/// An architecture, with the weights that are given for it and the file that they came from.
pub type Design = (Architecture, Option<(Weights, Source)>);

/// The models that a run builds on, and whether it tests its fallback ranks.
#[derive(Default)]
pub struct Origin<'a> {
    pub parent: Option<&'a Model>,
    pub teachers: &'a [Model],
    pub leave_species_out: bool,
}

#[derive(Args)]
pub struct JobFlags {
    /// Window tables with `sequence` and `label` columns; - for standard input
    #[arg(required = true)]
    windows: Vec<PathBuf>,

    /// The organism's genome, of which at most 1% may pass the threshold; SPECIES=GENOME says whose it is
    #[arg(long, value_name = "GENOME")]
    background: Vec<Genome>,

    #[command(flatten)]
    organism: OrganismFlags,

    #[command(flatten)]
    taxonomy: TaxonomyFlags,

    #[command(flatten)]
    trainer: TrainerFlags,

    #[command(flatten)]
    tuning: TuningFlags,
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = TUNING)]
struct TuningFlags {
    /// The share of the windows to hold out
    #[arg(long, value_name = "SHARE", value_parser = proper_fraction, hide_short_help = true)]
    validation: Option<f64>,

    /// The seed that chooses them; models with the same tables, share and split seed hold the same windows out
    #[arg(long, value_name = "N", hide_short_help = true)]
    split_seed: Option<u64>,
    /// Stop after this many epochs without a better validation figure
    #[arg(long, value_name = "N", value_parser = count::<100_000>, hide_short_help = true)]
    patience: Option<usize>,

    /// The share of the bases outside the middle 15 to draw anew in each batch
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    redraw: Option<f64>,

    /// The share of the flanks whose outer part is taken from another window of the class, in each batch
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    recombine: Option<f64>,
    /// The most windows of one organism in an epoch
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, hide_short_help = true)]
    max_per_epoch: Option<usize>,

    /// The most background sites of an organism that a threshold is held to; fewer make it stricter
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, hide_short_help = true)]
    background_sites: Option<usize>,
}

const TUNING: &str = "Tuning (the defaults depend on the network; --summary and the model give those used)";

/// What every trainer has.
#[derive(Args)]
pub struct TrainerFlags {
    /// The most passes over the input [default: by network]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=100_000), help_heading = None::<&str>)]
    epochs: Option<u32>,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    summary: SummaryFlag,

    /// Where to keep the state from which the same command resumes after a kill [default: OUTPUT.checkpoint]
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    checkpoint: Option<PathBuf>,

    /// The time between checkpoints
    #[arg(long, value_name = "N", default_value_t = 60, hide_short_help = true, help_heading = "Output")]
    checkpoint_seconds: u64,

    #[command(flatten)]
    pub threads: ThreadsFlag,

    #[command(flatten)]
    pub seed: SeedFlag,

    /// Where to train; cuda needs the build with that feature
    #[arg(long, value_enum, default_value = "cpu", help_heading = "Computing")]
    device: DeviceName,

    /// Windows or sentences in a step
    #[arg(long, value_name = "N", value_parser = count::<65_536>, hide_short_help = true, help_heading = TUNING)]
    batch_size: Option<usize>,

    /// The most of them that go through the network at once; their gradients are accumulated
    #[arg(long, value_name = "N", value_parser = count::<65_536>, hide_short_help = true, help_heading = TUNING)]
    micro_batch: Option<usize>,

    /// AdamW's peak learning rate, or SGD's constant one
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true, help_heading = TUNING)]
    learning_rate: Option<f64>,

    /// The steps in which AdamW's rate rises to its peak
    #[arg(long, value_name = "N", hide_short_help = true, help_heading = TUNING)]
    warm_up: Option<usize>,

    /// How much every weight shrinks, for each unit of the learning rate
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true, help_heading = TUNING)]
    weight_decay: Option<f64>,

    /// Use SGD with this momentum in place of AdamW
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true, help_heading = TUNING)]
    momentum: Option<f64>,

    /// Scale a longer gradient down to this length; 0 never does
    #[arg(long, value_name = "X", value_parser = non_negative, hide_short_help = true, help_heading = TUNING)]
    clip: Option<f64>,
}

impl TrainerFlags {
    pub fn tuning(&self) -> Tuning {
        let Self { batch_size, micro_batch, learning_rate, warm_up, weight_decay, momentum, clip, .. } = *self;
        let (epochs, micro_batch) = (
            self.epochs.map(|epochs| epochs as usize),
            micro_batch.or((self.device == DeviceName::Cuda).then_some(256)),
        );
        Tuning {
            epochs,
            batch_size,
            micro_batch,
            learning_rate,
            warm_up,
            weight_decay,
            momentum,
            clip,
            ..Tuning::default()
        }
    }

    /// Opens the outputs, and writes the model and the summary that `train` returns.
    pub fn run<'a, Report: Serialize>(
        &'a self,
        inputs: impl Iterator<Item = &'a PathBuf>,
        train: impl FnOnce(Option<&Checkpoints>) -> Result<(Model, Report)>,
    ) -> Result<()> {
        let mut output = self.output.open(inputs, self.summary.summary.iter().chain(&self.checkpoint))?;
        output.expect_binary("a model", "-o model.onnx")?;
        if self.device == DeviceName::Cuda {
            methyra_train::use_cuda()?;
        }
        let path =
            self.checkpoint.clone().or(output.is_file().then(|| self.output.output.with_added_extension("checkpoint")));
        let checkpoints = path.map(|path| Checkpoints { path, interval: Duration::from_secs(self.checkpoint_seconds) });
        let summary = self.summary.around(|| {
            let (model, report) = train(checkpoints.as_ref())?;
            output.write(model.encode()?).map(|()| report)
        })?;
        Output::finish([output].into_iter().chain(summary))?;
        checkpoints.inspect(Checkpoints::discard);
        Ok(())
    }
}

impl JobFlags {
    /// Trains and writes the model. `others` are the tool's own input files.
    pub fn run<'a>(
        &'a self,
        others: impl Iterator<Item = &'a PathBuf>,
        origin: Origin,
        design: impl FnOnce() -> Result<Design>,
    ) -> Result<()> {
        let Origin { parent, teachers, leave_species_out } = origin;
        let inputs = self.windows.iter().chain(self.background.iter().map(|genome| &genome.path)).chain(others);
        crate::only_with("--from", [("--epochs 0", self.trainer.epochs == Some(0) && parent.is_none())])?;
        self.trainer.run(inputs, |checkpoints| {
            let (
                TuningFlags { validation, split_seed, patience, redraw, recombine, max_per_epoch, background_sites },
                (architecture, given_weights),
            ) = (self.tuning, design()?);
            let window =
                parent.map(|parent| &parent.manifest).filter(|own| own.kind == Kind::Classifier).map(|own| own.window);
            let job = Job {
                tables: &self.windows,
                given: Given { window, ..self.organism.given() },
                taxonomy: self.taxonomy.taxonomy()?,
                architecture,
                parent,
                teachers,
                leave_species_out,
                given_weights,
                backgrounds: &self.background,
                background_sites,
                tuning: Tuning {
                    validation,
                    split_seed,
                    patience,
                    redraw,
                    recombine,
                    max_per_epoch,
                    ..self.trainer.tuning()
                },
                checkpoints,
                seed: self.trainer.seed.seed,
                threads: self.trainer.threads.count(),
            };
            job.run()
        })
    }
}
