use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::network::NetworkFlags;
use methyra::training::JobFlags;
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

    #[command(flatten)]
    job: JobFlags,

    #[command(flatten)]
    network: NetworkFlags,
}

const EXAMPLES: &str = "Examples:
  cnn-train windows.tsv.gz -o own.onnx
  cnn-train windows.tsv.gz --architecture 4mcnlp --embeddings vectors.txt -o 4mcnlp.onnx";

fn train(arguments: Arguments) -> Result<()> {
    let others = arguments.from.iter().chain(&arguments.network.embeddings);
    let parent = arguments.from.as_deref().map(Model::open).transpose()?;
    arguments.job.run(others, parent.as_ref(), || arguments.network.architecture(parent.as_ref()))
}

fn main() -> ExitCode {
    methyra::run(train)
}
