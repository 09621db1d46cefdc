use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::network::NetworkFlags;
use methyra::training::{JobFlags, Origin};
use methyra_model::Model;

#[global_allocator]
static ALLOCATOR: methyra::Allocator = methyra::Allocator;

/// Train a model on labelled windows
///
/// One network learns every modification and species in the tables. A part of the windows is held out, with related
/// windows kept together, to stop training, to calibrate the probabilities and to set the thresholds. The result is one
/// .onnx file.
#[derive(Parser)]
#[command(name = "cnn-train", version, after_help = EXAMPLES)]
struct Arguments {
    /// Start from this model's weights, or from the bundled one with `bundled`; its organisms and thresholds are dropped
    #[arg(long, value_name = "MODEL")]
    from: Option<PathBuf>,

    /// Distil this model, or with several flags their mean, into the new one
    #[arg(long = "teacher", value_name = "MODEL")]
    teachers: Vec<PathBuf>,

    /// Also train a scanner without each species, to test the fallback ranks and set their thresholds
    #[arg(long)]
    leave_species_out: bool,

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    network: NetworkFlags,
}

const EXAMPLES: &str = "Examples:
  cnn-train windows.tsv.gz -o own.onnx
  cnn-train windows.tsv.gz --teacher residual.onnx --teacher bert.onnx -o distilled.onnx
  cnn-train windows.tsv.gz --architecture 4mcnlp --embeddings vectors.txt -o 4mcnlp.onnx";

fn train(arguments: Arguments) -> Result<()> {
    let others = arguments.from.iter().chain(&arguments.teachers).chain(&arguments.network.embeddings);
    let parent = arguments.from.as_deref().map(Model::open).transpose()?;
    let teachers = arguments.teachers.iter().map(|path| Model::open(path)).collect::<Result<Vec<_>>>()?;
    let origin =
        Origin { parent: parent.as_ref(), teachers: &teachers, leave_species_out: arguments.leave_species_out };
    arguments.job.run(others, origin, || arguments.network.architecture(parent.as_ref(), !teachers.is_empty()))
}

fn main() -> ExitCode {
    methyra::run(train)
}
