use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use methyra_model::Model;
use methyra_train::language::hugging_face;

/// Write a transformer as a Hugging Face folder
///
/// The folder holds the network and its tokenizer. The calibration and the thresholds stay behind.
#[derive(Parser)]
#[command(name = "lm-export", version, after_help = "Example:\n  lm-export bert-6mA.onnx -o bert-6mA")]
struct Arguments {
    /// A model from lm-pretrain or lm-finetune
    model: PathBuf,

    /// The folder to write
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
}

fn main() -> ExitCode {
    methyra::run(|arguments: Arguments| hugging_face::export(&Model::open(&arguments.model)?, &arguments.output))
}
