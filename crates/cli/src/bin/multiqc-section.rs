use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::OutputFlags;
use methyra_eval::multiqc;
use methyra_seq::input::Input;
use methyra_seq::output::Output;

/// Turn a summary, or a table of metrics, into a section of a MultiQC report
///
/// MultiQC finds the output if its name ends in _mqc.json, and joins the sections of several samples.
#[derive(Parser)]
#[command(
    name = "multiqc-section",
    version,
    after_help = "Example:\n  multiqc-section run.json --sample yeast -o yeast_mqc.json"
)]
struct Arguments {
    /// The --summary of a trainer or of ensemble-predict (one for each shard), or the output of cv-eval score
    #[arg(required = true)]
    input: Vec<PathBuf>,

    /// What the report calls it
    #[arg(long, value_name = "NAME")]
    sample: String,

    #[command(flatten)]
    output: OutputFlags,
}

fn convert(arguments: Arguments) -> Result<()> {
    let mut output = arguments.output.open(&arguments.input, [])?;
    let inputs = arguments.input.iter().map(|path| Input::open(path));
    output.write_json(&multiqc::section(&arguments.sample, inputs)?)?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(convert)
}
