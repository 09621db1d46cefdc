use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::training::{JobFlags, Origin};
use methyra::values::{count, rate, template};
use methyra_model::Model;
use methyra_model::architecture::Architecture;
use methyra_model::manifest::LONGEST_WORD;
use methyra_seq::error::usage;
use methyra_seq::taxonomy::template::Template;
use methyra_train::language::hugging_face;

#[global_allocator]
static ALLOCATOR: methyra::Allocator = methyra::Allocator;

/// Fine-tune a transformer on labelled windows
///
/// A fifth of the windows is held out, to stop training, to calibrate the probabilities and to set the thresholds.
/// With --epochs 0 the weights stay as they are, and are only calibrated.
#[derive(Parser)]
#[command(name = "lm-finetune", version, after_help = EXAMPLES)]
struct Arguments {
    /// A model from lm-pretrain or lm-finetune, or a Hugging Face folder
    #[arg(long, value_name = "MODEL")]
    from: PathBuf,

    /// The k of the sentences that a Hugging Face model reads [default: 6]
    #[arg(short, value_name = "K", value_parser = count::<LONGEST_WORD>)]
    k: Option<usize>,

    /// Their template: paper, compact or none [default: paper]
    #[arg(long, value_name = "NAME", value_parser = template)]
    template: Option<Template>,

    /// The share of values that dropout zeroes [default: as in --from]
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    dropout: Option<f64>,

    #[command(flatten)]
    job: JobFlags,
}

const EXAMPLES: &str = "Examples:
  lm-finetune windows.tsv --from bert.onnx --modification 6mA -o bert-6mA.onnx
  lm-finetune windows.tsv --from bert-6mA.onnx --modification 4mC -o bert-4mC.onnx";

fn fine_tune(arguments: Arguments) -> Result<()> {
    let Arguments { from, k, template, dropout, job } = &arguments;
    let parent = if from.is_dir() {
        hugging_face::import(from, *k, *template)?
    } else {
        methyra::only_with("a Hugging Face folder", [("-k", k.is_some()), ("--template", template.is_some())])?;
        Model::open(from)?
    };
    let network = parent.manifest.architecture.transformer();
    let mut network = network
        .ok_or_else(|| usage(format!("{} is no transformer", parent.name), "fine-tune it with cnn-train"))?
        .clone();
    network.dropout = dropout.map_or(network.dropout, |rate| rate as f32);
    job.run([from].into_iter(), Origin { parent: Some(&parent), ..Origin::default() }, || {
        Ok((Architecture::Transformer(network), None))
    })
}

fn main() -> ExitCode {
    methyra::run(fine_tune)
}
