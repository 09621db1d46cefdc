use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use methyra::flags::OutputFlags;
use methyra::values::probability;
use methyra_eval::score;
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::{PROBABILITY, Reader};

/// Evaluate predictions
#[derive(Parser)]
#[command(name = "cv-eval", version, propagate_version = true)]
enum Arguments {
    Score(Score),
}

/// Score labelled predictions: a row of metrics for each modification and species, then their mean
#[derive(Args)]
#[command(after_help = "Example:\n  ensemble-predict test.tsv | cv-eval score -")]
struct Score {
    /// A table with `label` and `probability` columns; - for standard input
    predictions: PathBuf,

    /// The probability from which a row counts as called
    #[arg(long, value_name = "P", value_parser = probability, default_value_t = 0.5)]
    threshold: f64,

    #[command(flatten)]
    output: OutputFlags,
}

fn evaluate(Arguments::Score(arguments): Arguments) -> Result<()> {
    let mut output = arguments.output.open([&arguments.predictions], &[])?;
    let sets = score::read(Reader::table(Input::open(&arguments.predictions)?, &PROBABILITY)?)?;
    output.write(score::table(&sets, arguments.threshold))?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(evaluate)
}
