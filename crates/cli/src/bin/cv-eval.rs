use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};
use methyra::flags::{FilterFlags, OutputFlags, RegionFlag};
use methyra::values::{parsed, probability};
use methyra_eval::against_calls::Truth;
use methyra_eval::score;
use methyra_seq::Modification;
use methyra_seq::genome::Genome;
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::{PROBABILITY, Reader};

/// Evaluate predictions
#[derive(Parser)]
#[command(name = "cv-eval", version, propagate_version = true)]
enum Arguments {
    Score(Score),
}

/// Score labelled predictions, or a scan against calls: a row for each modification and species, then their mean
#[derive(Args)]
#[command(after_help = "Examples:
  ensemble-predict test.tsv | cv-eval score -
  cv-eval score sites.bed --calls pileup.bed --genome ref.fa --region plasmid")]
struct Score {
    /// A table with `label` and `probability` columns or, with --calls, the sites of a scan; - for standard input
    predictions: PathBuf,

    /// The probability from which a row counts as called [default: 0.5, or every site of a scan without --all]
    #[arg(long, value_name = "P", value_parser = probability)]
    threshold: Option<f64>,

    /// The experimental calls to hold a scan to, as site-windows reads them
    #[arg(long, value_name = "FILE", requires = "genome", help_heading = "Sites")]
    calls: Option<PathBuf>,

    /// The genome that was scanned
    #[arg(long, value_name = "FASTA", requires = "calls", help_heading = "Sites")]
    genome: Option<PathBuf>,

    /// The modification to score [default: that of the scan]
    #[arg(long, value_name = "MOD", value_parser = parsed::<Modification>, requires = "calls", help_heading = "Sites")]
    modification: Option<Modification>,

    /// The name for the scan's row
    #[arg(long, value_name = "NAME", requires = "calls", help_heading = "Sites")]
    species: Option<String>,

    #[command(flatten)]
    regions: RegionFlag,

    #[command(flatten)]
    filters: FilterFlags,

    #[command(flatten)]
    output: OutputFlags,
}

fn evaluate(Arguments::Score(arguments): Arguments) -> Result<()> {
    let inputs = [&arguments.predictions].into_iter().chain(&arguments.calls).chain(&arguments.genome);
    let mut output = arguments.output.open(inputs, [])?;
    let (predictions, regions) = (Input::open(&arguments.predictions)?, &arguments.regions.regions);
    let sets = if let Some((calls, genome)) = arguments.calls.zip(arguments.genome) {
        let (filters, calls, genome) = (arguments.filters.filters()?, Input::open(&calls)?, &Genome::open(&genome)?);
        let (modification, species) = (arguments.modification, arguments.species);
        vec![Truth { calls, genome, filters, regions, modification, species }.score(predictions)?]
    } else {
        methyra::only_with("--calls", [("--region", !regions.is_empty())])?;
        score::read(Reader::table(predictions, &PROBABILITY)?)?
    };
    output.write(score::table(&sets, arguments.threshold))?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(evaluate)
}
