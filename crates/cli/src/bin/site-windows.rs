use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgGroup, Parser};
use methyra::flags::{CircularFlag, FilterFlags, OutputFlags, RegionFlag, SeedFlag, SummaryFlag};
use methyra::values::{BILLION, count, parsed, window_length};
use methyra_calls::{Labels, lists, windows};
use methyra_seq::genome::Genome;
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::{Modification, window};

/// Make a table of labelled windows, from a strain's own calls or from files of ready-cut windows
///
/// Calls are modkit's bedMethyl, ipdSummary's GFF3, or BED with a row for each modified base. Each is checked against
/// the genome. Doubtful sites are left out, and negatives are sampled; the true prevalence goes into the table, and
/// from there into the model.
#[derive(Parser)]
#[command(name = "site-windows", version, after_help = EXAMPLES)]
#[command(group = ArgGroup::new("source").required(true).multiple(true).args(["calls", "positive", "negative", "labelled"]))]
struct Arguments {
    /// The calls, plain or gzipped; - for standard input
    #[arg(long, value_name = "FILE", requires = "genome", conflicts_with_all = ["positive", "negative", "labelled"])]
    calls: Option<PathBuf>,

    /// The reference that the reads were aligned to
    #[arg(long, value_name = "FASTA", requires = "calls")]
    genome: Option<PathBuf>,

    /// Modified windows: FASTA, a window a line, or a table; may be repeated
    #[arg(long, value_name = "FILE")]
    positive: Vec<PathBuf>,

    /// Unmodified windows, likewise
    #[arg(long, value_name = "FILE")]
    negative: Vec<PathBuf>,

    /// Windows that carry their labels: a table, or FASTA with headers such as >P1|1; may be repeated
    #[arg(long, value_name = "FILE")]
    labelled: Vec<PathBuf>,

    /// 6mA, 4mC or 5hmC
    #[arg(long, value_name = "MOD", value_parser = parsed::<Modification>)]
    modification: Modification,

    /// The organism; any name will do
    #[arg(long, value_name = "NAME")]
    species: String,

    /// The bases in a window, an odd number [default: 41 for calls, else as they come]
    #[arg(long, value_name = "N", value_parser = window_length)]
    length: Option<usize>,

    /// The most negatives to draw from the calls [default: 500000, or twice the positives]
    #[arg(long, value_name = "N", value_parser = count::<BILLION>, requires = "calls", help_heading = "Sites")]
    negatives: Option<usize>,

    #[command(flatten)]
    regions: RegionFlag,

    #[command(flatten)]
    circular: CircularFlag,

    #[command(flatten)]
    filters: FilterFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    summary: SummaryFlag,

    #[command(flatten)]
    seed: SeedFlag,
}

const EXAMPLES: &str = "Examples:
  site-windows --genome ref.fa --calls pileup.bed --modification 6mA --species 'My strain' -o windows.tsv.gz
  site-windows --positive pos.fa --negative neg.fa --modification 4mC --species C.elegans -o windows.tsv";

fn cut(arguments: Arguments) -> Result<()> {
    let Arguments { modification, length, ref species, .. } = arguments;
    let lists = [(&arguments.positive, Some(true)), (&arguments.negative, Some(false)), (&arguments.labelled, None)];
    let inputs = lists.iter().flat_map(|(paths, _)| *paths).chain(&arguments.calls).chain(&arguments.genome);
    let mut output = arguments.output.open(inputs, &arguments.summary.summary)?;
    let (regions, circular) = (&arguments.regions.regions, arguments.circular.circular);
    let summary = arguments.summary.around(|| {
        let Some((calls, genome)) = arguments.calls.as_ref().zip(arguments.genome.as_ref()) else {
            methyra::only_with("--calls", [("--region", !regions.is_empty()), ("--circular", circular)])?;
            let files = lists.iter().flat_map(|&(paths, label)| paths.iter().map(move |path| (path.as_path(), label)));
            return lists::write(
                &files.collect::<Vec<_>>(),
                &lists::Options { modification, species, length },
                &mut output,
            );
        };
        let (filters, calls, genome) = (arguments.filters.filters()?, Input::open(calls)?, Genome::open(genome)?);
        let labels = Labels::read(calls, &genome, modification, filters, regions)?;
        let (length, negatives) = (length.unwrap_or(window::DEFAULT_LENGTH), arguments.negatives.map(|n| n as u64));
        windows::write(
            &labels,
            &windows::Options { species, length, circular, negatives, seed: arguments.seed.seed },
            &mut output,
        )
    })?;
    Output::finish([output].into_iter().chain(summary))
}

fn main() -> ExitCode {
    methyra::run(cut)
}
