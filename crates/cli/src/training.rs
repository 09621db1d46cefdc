//! The flags of the tools that train a classifier.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use methyra_model::architecture::Architecture;
use methyra_model::manifest::Source;
use methyra_model::{Model, Weights};
use methyra_seq::labelled::Given;
use methyra_seq::output::Output;
use methyra_train::{Genome, Job, Tuning};

use crate::flags::{OrganismFlags, OutputFlags, SeedFlag, SummaryFlag, TaxonomyFlags, ThreadsFlag};
use crate::values::{BILLION, count, non_negative, proper_fraction, rate};

/// An architecture, with the weights that are given for it and the file that they came from.
pub type Design = (Architecture, Option<(Weights, Source)>);

#[derive(Args)]
pub struct JobFlags {
    /// Window tables with `sequence` and `label` columns; - for standard input
    #[arg(required = true)]
    windows: Vec<PathBuf>,

    /// The organism's genome, of which at most 1% may pass the threshold; SPECIES=GENOME says whose it is
    #[arg(long, value_name = "GENOME")]
    background: Vec<Genome>,

    /// The most passes over the windows [default: by architecture]
    #[arg(long, value_name = "N", value_parser = count::<100_000>)]
    epochs: Option<usize>,

    #[command(flatten)]
    organism: OrganismFlags,

    #[command(flatten)]
    taxonomy: TaxonomyFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    summary: SummaryFlag,

    #[command(flatten)]
    threads: ThreadsFlag,

    #[command(flatten)]
    seed: SeedFlag,

    #[command(flatten)]
    tuning: TuningFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Tuning (the defaults depend on the architecture; --summary gives those used)")]
struct TuningFlags {
    /// The share of the windows to hold out
    #[arg(long, value_name = "SHARE", value_parser = proper_fraction, hide_short_help = true)]
    validation: Option<f64>,

    /// Stop after this many epochs without a better validation figure
    #[arg(long, value_name = "N", value_parser = count::<100_000>, hide_short_help = true)]
    patience: Option<usize>,

    /// Windows in a step
    #[arg(long, value_name = "N", value_parser = count::<65_536>, hide_short_help = true)]
    batch_size: Option<usize>,

    /// AdamW's peak learning rate, or SGD's constant one
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true)]
    learning_rate: Option<f64>,

    /// How much every weight shrinks, for each unit of the learning rate
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true)]
    weight_decay: Option<f64>,

    /// Use SGD with this momentum in place of AdamW
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    momentum: Option<f64>,

    /// The share of the bases outside the middle 15 to draw anew in each batch
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    redraw: Option<f64>,

    /// The most windows of one organism in an epoch
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, hide_short_help = true)]
    max_per_epoch: Option<usize>,
}

impl JobFlags {
    /// Trains and writes the model. `others` are the tool's own input files.
    pub fn run<'a>(
        &'a self,
        others: impl Iterator<Item = &'a PathBuf>,
        parent: Option<&Model>,
        design: impl FnOnce() -> Result<Design>,
    ) -> Result<()> {
        let inputs = self.windows.iter().chain(self.background.iter().map(|genome| &genome.path)).chain(others);
        let mut output = self.output.open(inputs, &self.summary.summary)?;
        output.expect_binary("a model", "-o model.onnx")?;
        let TuningFlags {
            validation,
            patience,
            batch_size,
            learning_rate,
            weight_decay,
            momentum,
            redraw,
            max_per_epoch,
        } = self.tuning;
        let ((architecture, given_weights), epochs) = (design()?, self.epochs);
        let job = Job {
            tables: &self.windows,
            given: Given { window: parent.map(|parent| parent.manifest.window), ..self.organism.given() },
            taxonomy: self.taxonomy.taxonomy()?,
            architecture,
            parent,
            given_weights,
            backgrounds: &self.background,
            tuning: Tuning {
                epochs,
                validation,
                patience,
                batch_size,
                learning_rate,
                weight_decay,
                momentum,
                redraw,
                max_per_epoch,
            },
            seed: self.seed.seed,
            threads: self.threads.count(),
        };
        let summary = self.summary.around(|| {
            let (model, report) = job.run()?;
            output.write(model.encode()?).map(|()| report)
        })?;
        Output::finish([output].into_iter().chain(summary))
    }
}
