use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use methyra::explaining::WindowFlags;
use methyra::flags::{OutputFlags, PredictorFlags, ThreadsFlag};
use methyra_explain::saliency::{By, Saliency};
use methyra_infer::importance::Method;
use methyra_seq::error::usage;

#[cfg(feature = "train")]
#[global_allocator]
static ALLOCATOR: methyra::Allocator = methyra::Allocator;

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Gradient × input: how the log odds would move if a k-mer's vector were stretched
    Gradient,
    /// A transformer's attention from [CLS], summed over the last layer's heads
    Attention,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Level {
    /// Each k-mer at each position
    Token,
    /// Each base, with a k-mer's value shared among its bases
    Position,
    /// Each k-mer over all positions, the most salient first
    Kmer,
    /// The attention from each position to each taxonomic rank
    Rank,
}

/// Show how much each k-mer and position of the windows weighs in the predictions
#[derive(Parser)]
#[command(
    name = "saliency",
    version,
    after_help = "Example:\n  saliency windows.tsv --model own.onnx --positives --plot saliency.svg"
)]
struct Arguments {
    /// A window table, or a FASTA file of windows; - for standard input
    windows: PathBuf,

    /// What is measured
    #[arg(long, value_enum, default_value = "gradient")]
    method: MethodName,

    /// Take attention from ALBERT and XLNet too, and not only from the members with WordPiece tokens
    #[arg(long)]
    all_members: bool,

    /// What a row stands for
    #[arg(long, value_enum, default_value = "token")]
    by: Level,

    #[command(flatten)]
    table: WindowFlags,

    #[command(flatten)]
    predictor: PredictorFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    threads: ThreadsFlag,
}

fn explain(arguments: Arguments) -> Result<()> {
    let by = match arguments.by {
        Level::Token => By::Token,
        Level::Position => By::Position,
        Level::Kmer if arguments.table.each => {
            return Err(usage("--by kmer is an average over windows", "leave out --each"));
        }
        Level::Kmer => By::Kmer,
        Level::Rank => By::Rank,
    };
    let method = match arguments.method {
        MethodName::Attention => Method::Attention { all_members: arguments.all_members },
        MethodName::Gradient => {
            methyra::only_with(
                "--method attention",
                [("--by rank", by == By::Rank), ("--all-members", arguments.all_members)],
            )?;
            Method::Gradient
        }
    };
    let Arguments { windows, predictor, output, threads, .. } = &arguments;
    arguments.table.run(windows, predictor, output, threads, |table, output, plot| {
        Saliency { method, by }.run(table, output, plot)
    })
}

fn main() -> ExitCode {
    methyra::run(explain)
}
