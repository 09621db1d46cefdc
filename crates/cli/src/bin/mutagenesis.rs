use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::explaining::WindowFlags;
use methyra::flags::{CircularFlag, OutputFlags, PredictorFlags, SummaryFlag, ThreadsFlag};
use methyra::values::probability;
use methyra_explain::{mutagenesis, variants};
use methyra_seq::Probability;
use methyra_seq::genome::Genome;
use methyra_seq::input::Rereadable;
use methyra_seq::output::Output;

/// Show how changes of sequence change the predictions
///
/// For windows, every base is replaced by each of the other three. With --vcf, each allele is put into the genome on
/// its own, and the sites that it makes or destroys are listed, on both strands.
#[derive(Parser)]
#[command(name = "mutagenesis", version, after_help = EXAMPLES)]
struct Arguments {
    /// A window table, or a FASTA file of windows; - for standard input
    #[arg(required_unless_present = "vcf")]
    #[arg(conflicts_with_all = ["vcf", "genome", "circular", "summary", "contig_map", "threshold", "min_change", "all"])]
    windows: Option<PathBuf>,

    #[command(flatten)]
    table: WindowFlags,

    /// The variants, plain or gzipped; - for standard input
    #[arg(long, value_name = "FILE", requires = "genome", conflicts_with_all = ["each", "positives", "plot"])]
    #[arg(help_heading = "Variants")]
    vcf: Option<PathBuf>,

    /// The genome that they were called on
    #[arg(long, value_name = "FASTA", help_heading = "Variants")]
    genome: Option<PathBuf>,

    /// VCF_NAME=GENOME_NAME, or a file with such a pair of contig names on each line; may be repeated
    #[arg(long, value_name = "MAP", requires = "vcf", help_heading = "Variants")]
    contig_map: Vec<PathBuf>,

    /// Call sites from this probability, in place of the model's threshold
    #[arg(long, value_name = "P", value_parser = probability, requires = "vcf", help_heading = "Sites")]
    threshold: Option<f64>,

    /// The least change in probability that gains or loses a site [default: 0.2, or half the threshold if less]
    #[arg(long, value_name = "P", value_parser = probability, requires = "vcf", help_heading = "Sites")]
    min_change: Option<f64>,

    /// Report every site whose window an allele changes
    #[arg(long, requires = "vcf", help_heading = "Sites")]
    all: bool,

    #[command(flatten)]
    circular: CircularFlag,

    #[command(flatten)]
    predictor: PredictorFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    summary: SummaryFlag,

    #[command(flatten)]
    threads: ThreadsFlag,
}

const EXAMPLES: &str = "Examples:
  mutagenesis windows.tsv --model own.onnx --plot mutagenesis.svg
  mutagenesis --vcf variants.vcf.gz --genome ref.fa --model own.onnx -o effects.tsv";

fn mutate(arguments: Arguments) -> Result<()> {
    let Some((vcf, genome)) = arguments.vcf.as_ref().zip(arguments.genome.as_ref()) else {
        let Arguments { windows, predictor, output, threads, .. } = &arguments;
        return arguments.table.run(&windows.clone().unwrap_or_default(), predictor, output, threads, mutagenesis::run);
    };
    let inputs = [vcf, genome].into_iter().chain(&arguments.contig_map).chain(&arguments.predictor.models.paths);
    let mut output = arguments.output.open(inputs, &arguments.summary.summary)?;
    let summary = arguments.summary.around(|| {
        let ensemble = arguments.predictor.models.ensemble()?;
        let predictor = &ensemble.predictor(&arguments.predictor.query()?, None, None)?;
        ensemble.explain(predictor);
        let variants = Rereadable::new(vcf)?;
        let job = variants::Job {
            predictor,
            genome: &Genome::open(genome)?,
            contig_map: &arguments.contig_map,
            threshold: arguments.threshold.map(Probability::at_least),
            least_change: arguments.min_change,
            all: arguments.all,
            circular: arguments.circular.circular,
            threads: arguments.threads.count(),
        };
        job.run(&variants, &mut output)
    })?;
    Output::finish([output].into_iter().chain(summary))
}

fn main() -> ExitCode {
    methyra::run(mutate)
}
