use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Parser, ValueEnum};
use methyra::training::TrainerFlags;
use methyra::values::{count, rate};
use methyra_model::architecture::transformer::Family;
use methyra_train::language::Pretraining;

#[global_allocator]
static ALLOCATOR: methyra::Allocator = methyra::Allocator;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Size {
    /// Two layers of width 64, which train on two cores
    Tiny,
    /// The published base size
    Paper,
}

fn family() -> impl TypedValueParser<Value = Family> {
    let named = |name: String| Family::ALL.into_iter().find(|family| family.name() == name).ok_or("no such family");
    PossibleValuesParser::new(Family::ALL.map(Family::name)).try_map(named)
}

/// Train a tokenizer and pretrain a transformer on a corpus from kmerize
///
/// The model remembers the corpus's k and template. lm-finetune makes a classifier of it.
#[derive(Parser)]
#[command(name = "lm-pretrain", version, after_help = EXAMPLE)]
struct Arguments {
    /// Text with a sentence a line, plain or gzipped; - for standard input
    corpus: PathBuf,

    /// The family, with its own tokenizer and pretraining task
    #[arg(long, value_parser = family())]
    architecture: Family,

    /// The size of the network
    #[arg(long, value_enum, default_value = "tiny")]
    size: Size,

    /// The most tokens in the vocabulary [default: 25000 at the paper's size, else room for the k-mers and 2000 more]
    #[arg(long, value_name = "N", value_parser = count::<500_000>)]
    vocabulary: Option<usize>,

    /// The share of values that dropout zeroes [default: 0.1, or 0 for ALBERT and at the small size]
    #[arg(long, value_name = "SHARE", value_parser = rate, hide_short_help = true)]
    dropout: Option<f64>,

    #[command(flatten)]
    trainer: TrainerFlags,
}

const EXAMPLE: &str = "Example:
  kmerize windows.tsv -k 3 --taxonomy --template compact | lm-pretrain - --architecture bert -o bert.onnx";

fn pretrain(arguments: Arguments) -> Result<()> {
    let Arguments { corpus, architecture: family, size, vocabulary, dropout, trainer } = &arguments;
    trainer.run([corpus].into_iter(), |checkpoints| {
        let (is_tiny, dropout, tuning) = (*size == Size::Tiny, dropout.map(|rate| rate as f32), trainer.tuning());
        let (seed, threads) = (trainer.seed.seed, trainer.threads.count());
        Pretraining {
            corpus,
            family: *family,
            is_tiny,
            vocabulary: *vocabulary,
            dropout,
            tuning,
            checkpoints,
            seed,
            threads,
        }
        .run()
    })
}

fn main() -> ExitCode {
    methyra::run(pretrain)
}
