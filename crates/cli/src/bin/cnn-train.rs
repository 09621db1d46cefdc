use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use methyra::flags::{OrganismFlags, OutputFlags, SeedFlag, SummaryFlag, TaxonomyFlags, ThreadsFlag};
use methyra::values::{BILLION, count, non_negative, proper_fraction, rate};
use methyra_model::Model;
use methyra_model::architecture::Architecture;
use methyra_model::architecture::scanner::Scanner;
use methyra_seq::error::usage;
use methyra_seq::labelled::Given;
use methyra_seq::output::Output;
use methyra_train::{Genome, Job, Tuning};

// Training frees and takes the same large buffers at every step, and the system's allocator would unmap them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy, ValueEnum)]
enum ArchitectureName {
    /// The small network that scans a genome in seconds
    Scanner,
}

/// Train a model on labelled windows
///
/// One network learns every modification and species in the tables. A part of the windows is held out, with related
/// windows kept together, to stop training, to calibrate the probabilities and to set the thresholds. The result is one
/// .onnx file.
#[derive(Parser)]
#[command(name = "cnn-train", version, after_help = "Example:\n  cnn-train windows.tsv.gz -o own.onnx")]
struct Arguments {
    /// Window tables with `sequence` and `label` columns; - for standard input
    #[arg(required = true)]
    windows: Vec<PathBuf>,

    /// The network to train [default: scanner, or that of --from]
    #[arg(long, value_enum)]
    architecture: Option<ArchitectureName>,

    /// Start from this model's weights, or from the bundled one with `bundled`; its organisms and thresholds are dropped
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,

    /// The organism's genome, of which at most 1% may pass the threshold; SPECIES=GENOME says whose it is
    #[arg(long, value_name = "GENOME")]
    background: Vec<Genome>,

    /// The most passes over the windows [default: 30]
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

#[derive(clap::Args)]
#[command(next_help_heading = "Tuning")]
struct TuningFlags {
    /// The share of the windows to hold out [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = proper_fraction, hide_short_help = true)]
    validation: Option<f64>,

    /// Stop after this many epochs without a better validation figure [default: 12, or 30 on a lab's own calls]
    #[arg(long, value_name = "N", value_parser = count::<100_000>, hide_short_help = true)]
    patience: Option<usize>,

    /// Windows in a step [default: 256, less for a small table]
    #[arg(long, value_name = "N", value_parser = count::<65_536>, hide_short_help = true)]
    batch_size: Option<usize>,

    /// The peak learning rate [default: 0.004]
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true)]
    learning_rate: Option<f64>,

    /// AdamW's weight decay [default: 0.25]
    #[arg(long, value_name = "RATE", value_parser = non_negative, hide_short_help = true)]
    weight_decay: Option<f64>,

    /// The share of the bases outside the middle 15 to draw anew in each batch [default: 0.07]
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    redraw: Option<f64>,

    /// The most windows of one organism in an epoch [default: 30000, or a quarter of the largest]
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, hide_short_help = true)]
    max_per_epoch: Option<usize>,

    /// The share of values that dropout zeroes [default: 0.3]
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    dropout: Option<f64>,

    /// The scanner's features for each 4-mer; more cost training time but no scanning time [default: 32]
    #[arg(long, value_name = "N", hide_short_help = true)]
    channels: Option<usize>,

    /// The width of the scanner's hidden layer, a multiple of 64; scanning time grows with it [default: 64]
    #[arg(long, value_name = "N", hide_short_help = true)]
    hidden: Option<usize>,
}

impl Arguments {
    fn architecture(&self, parent: Option<&Model>) -> Result<Architecture> {
        let flags = &self.tuning;
        let usual = parent.map(|parent| parent.manifest.architecture.clone());
        let architecture = match (self.architecture, usual.unwrap_or(Architecture::Scanner(Scanner::default()))) {
            (None | Some(ArchitectureName::Scanner), Architecture::Scanner(usual)) => Architecture::Scanner(Scanner {
                channels: flags.channels.unwrap_or(usual.channels),
                hidden: flags.hidden.unwrap_or(usual.hidden),
                dropout: flags.dropout.map_or(usual.dropout, |rate| rate as f32),
            }),
        };
        architecture.check().map_err(|cause| usage(cause, "see cnn-train --help"))?;
        Ok(architecture)
    }
}

fn train(arguments: Arguments) -> Result<()> {
    let inputs =
        arguments.windows.iter().chain(arguments.background.iter().map(|genome| &genome.path)).chain(&arguments.from);
    let mut output = arguments.output.open(inputs, &arguments.summary.summary)?;
    output.expect_binary("a model", "-o model.onnx")?;
    let TuningFlags { validation, patience, batch_size, learning_rate, weight_decay, redraw, max_per_epoch, .. } =
        arguments.tuning;
    let parent = arguments.from.as_deref().map(Model::open).transpose()?;
    let job = Job {
        tables: &arguments.windows,
        given: Given { window: parent.as_ref().map(|parent| parent.manifest.window), ..arguments.organism.given() },
        taxonomy: arguments.taxonomy.taxonomy()?,
        architecture: arguments.architecture(parent.as_ref())?,
        parent: parent.as_ref(),
        backgrounds: &arguments.background,
        tuning: Tuning {
            epochs: arguments.epochs,
            validation,
            patience,
            batch_size,
            learning_rate,
            weight_decay,
            redraw,
            max_per_epoch,
        },
        seed: arguments.seed.seed,
        threads: arguments.threads.count(),
    };
    let summary = arguments.summary.around(|| {
        let (model, report) = job.run()?;
        output.write(model.encode()?).map(|()| report)
    })?;
    Output::finish([output].into_iter().chain(summary))
}

fn main() -> ExitCode {
    methyra::run(train)
}
