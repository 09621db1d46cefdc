use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, Parser};
use methyra::flags::{CircularFlag, OutputFlags, PredictorFlags, RegionFlag, SummaryFlag, ThreadsFlag};
use methyra::values::{BILLION, count, parsed, probability};
use methyra_infer::scan::{Extent, Tracks};
use methyra_infer::{Request, describe};
use methyra_model::Model;
use methyra_seq::output::Output;
use methyra_seq::region::Shard;
use methyra_seq::{Probability, console};

/// Predict modified sites in a genome, or in a table of windows
///
/// A FASTA file is scanned on both strands, and its sites are written as BED6 plus the probability. A table is
/// written back with `probability` and `call` added. Sites are called at a threshold that the model stores for the
/// organism, not at 0.5.
#[derive(Parser)]
#[command(name = "ensemble-predict", version, after_help = EXAMPLES)]
struct Arguments {
    /// A genome (FASTA or FASTQ) or a window table, plain or gzipped; - for standard input
    #[arg(required_unless_present = "describe")]
    input: Option<PathBuf>,

    /// The FASTA records are ready-cut windows, each with its site in the middle
    #[arg(long)]
    windows: bool,

    /// List the model's organisms, thresholds and held-out figures, and stop
    #[arg(long, conflicts_with_all = ["input", "summary"])]
    describe: bool,

    #[command(flatten)]
    predictor: PredictorFlags,

    /// Call sites from this probability, in place of the model's threshold
    #[arg(long, value_name = "P", value_parser = probability, group = "keep", help_heading = "Sites")]
    threshold: Option<f64>,

    /// Report the N most probable sites of the genome
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, group = "keep", conflicts_with = "shard")]
    #[arg(help_heading = "Sites")]
    top: Option<usize>,

    /// Report every site of the genome
    #[arg(long, group = "keep", help_heading = "Sites")]
    all: bool,

    /// Keep a site only if the transformers' attention peaks at its window's middle, as MuLan-Methyl's server does
    #[arg(long, conflicts_with = "all", help_heading = "Sites")]
    peaks: bool,

    #[command(flatten)]
    regions: RegionFlag,

    /// Do the I-th of N equal parts, from 1; the outputs, joined in order, are those of one run
    #[arg(long, value_name = "I/N", value_parser = parsed::<Shard>, help_heading = "Sites")]
    shard: Option<Shard>,

    #[command(flatten)]
    circular: CircularFlag,

    #[command(flatten)]
    output: OutputFlags,

    /// Also write the sites' probabilities as bedGraph, a file for each strand
    #[arg(long, num_args = 2, value_names = ["PLUS", "MINUS"], action = ArgAction::Set, conflicts_with = "describe")]
    #[arg(help_heading = "Output")]
    bedgraph: Vec<PathBuf>,

    /// Also write the sites' probabilities as bigWig, a file for each strand
    #[arg(long, num_args = 2, value_names = ["PLUS", "MINUS"], action = ArgAction::Set, conflicts_with = "describe")]
    #[arg(help_heading = "Output")]
    bigwig: Vec<PathBuf>,

    /// Add each model's own probability to a table: probability_1, probability_2, …
    #[arg(long, help_heading = "Output")]
    members: bool,

    /// Write each model's [CLS] vector, or last layer, for each window of a table
    #[arg(long, value_name = "FILE", conflicts_with = "describe", help_heading = "Output")]
    vectors: Option<PathBuf>,

    #[command(flatten)]
    summary: SummaryFlag,

    #[command(flatten)]
    threads: ThreadsFlag,

    /// Bases in one job of a scan; it changes no result
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, default_value_t = Extent::default().chunk_size)]
    #[arg(hide_short_help = true, help_heading = "Computing")]
    chunk_size: usize,
}

const EXAMPLES: &str = "Examples:
  ensemble-predict genome.fa.gz --species 'Saccharomyces cerevisiae' --modification 6mA -o sites.bed
  ensemble-predict windows.tsv --model own.onnx -o predictions.tsv";

fn predict(arguments: Arguments) -> Result<()> {
    let Arguments { input, windows, predictor, threshold, top, all, regions, shard, circular, chunk_size, .. } =
        arguments;
    let others =
        arguments.bedgraph.iter().chain(&arguments.bigwig).chain(&arguments.vectors).chain(&arguments.summary.summary);
    let mut output = arguments.output.open(input.iter().chain(&predictor.models.paths), others)?;
    let Some(input) = &input else {
        let models = Model::open_all(&predictor.models.paths)?;
        models.iter().for_each(|model| console::note(describe::line(model)));
        output.write(describe::table(&models))?;
        return Output::finish([output]);
    };
    let (threshold, threads) = (threshold.map(Probability::at_least), arguments.threads.count());
    let extent = Extent { regions: regions.regions, circular: circular.circular, chunk_size, ..Extent::default() };
    let (mut vectors, peaks, members) =
        (Output::optional(arguments.vectors.as_deref())?, arguments.peaks, arguments.members);
    let request = Request {
        input,
        windows,
        threshold,
        top,
        all,
        peaks,
        members,
        vectors: vectors.as_mut(),
        extent,
        shard,
        threads,
    };
    let mut tracks = Tracks::create(&arguments.bedgraph, &arguments.bigwig)?;
    let summary = arguments
        .summary
        .around(|| request.answer(&predictor.models.ensemble()?, &predictor.query()?, &mut output, &mut tracks))?;
    Output::finish([output].into_iter().chain(summary).chain(vectors).chain(tracks.finish(threads)?))
}

fn main() -> ExitCode {
    methyra::run(predict)
}
