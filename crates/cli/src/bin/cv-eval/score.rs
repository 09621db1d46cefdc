use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use methyra::flags::{FilterFlags, OutputFlags, PlotFlag, RegionFlag, SeedFlag, ThreadsFlag};
use methyra::values::{count, parsed, probability, proper_fraction};
use methyra_eval::against_calls::Truth;
use methyra_eval::bootstrap::Bootstrap;
use methyra_eval::predictions::{self, Predictions};
use methyra_eval::score::Scoring;
use methyra_eval::{compare, plots};
use methyra_seq::Modification;
use methyra_seq::genome::Genome;
use methyra_seq::input::{self, Input};
use methyra_seq::output::Output;
use methyra_seq::table::{PROBABILITY, Reader};

/// Score labelled predictions, or a scan against calls: a row for each modification and species, then their mean
#[derive(Args)]
#[command(after_help = "Examples:
  ensemble-predict test.tsv | cv-eval score -
  cv-eval score sites.bed --calls pileup.bed --genome ref.fa --region plasmid")]
pub struct Score {
    /// A table with `label` and `probability` columns or, with --calls, the sites of a scan; - for standard input
    predictions: PathBuf,

    /// The probability from which a row counts as called [default: 0.5, or every site of a scan without --all]
    #[arg(long, value_name = "P", value_parser = probability)]
    threshold: Option<f64>,

    /// Add the precision that the calls would have if this share of all sites were modified
    #[arg(long, value_name = "SHARE", value_parser = proper_fraction)]
    prevalence: Option<f64>,

    /// Add 95% intervals, from this many draws of the sites
    #[arg(long, value_name = "N", value_parser = count::<100_000>, num_args = 0..=1, default_missing_value = "1000")]
    bootstrap: Option<usize>,

    /// Other predictions for the same table: write each metric's difference, with a paired interval
    #[arg(long, value_name = "PREDICTIONS", conflicts_with = "calls")]
    compare: Option<PathBuf>,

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

    #[command(flatten)]
    plot: PlotFlag,

    #[command(flatten)]
    threads: ThreadsFlag,

    #[command(flatten)]
    seed: SeedFlag,
}

impl Score {
    pub fn run(self) -> Result<()> {
        let inputs = [&self.predictions].into_iter().chain(&self.calls).chain(&self.genome).chain(&self.compare);
        let (mut output, mut plot) =
            (self.output.open(inputs, &self.plot.plot)?, Output::optional(self.plot.plot.as_deref())?);
        let (regions, scoring) =
            (&self.regions.regions, Scoring { threshold: self.threshold, prevalence: self.prevalence });
        methyra::only_with("--calls", [("--region", !regions.is_empty() && self.calls.is_none())])?;
        let bootstrap = |draws| Bootstrap { draws, seed: self.seed.seed, threads: self.threads.count() };
        let read = |path: &PathBuf| Reader::table(Input::open(path)?, &PROBABILITY);
        if let Some(other) = &self.compare {
            let both = compare::pair(Predictions::read(read(&self.predictions)?)?, Predictions::read(read(other)?)?)?;
            output.write(compare::table(&both, scoring, bootstrap(self.bootstrap.unwrap_or(1000)))?)?;
            let names = [&self.predictions, other].map(|path| input::name(path));
            let pairs = both[0]
                .iter()
                .zip(&both[1])
                .flat_map(|(first, second)| [(first, &names[0][..]), (second, &names[1][..])]);
            plot.iter_mut()
                .try_for_each(|plot| plot.write(plots::curves(&pairs.clone().collect::<Vec<_>>(), self.prevalence)?))?;
        } else {
            let sets = if let Some((calls, genome)) = self.calls.as_ref().zip(self.genome.as_ref()) {
                let (filters, calls, genome) = (self.filters.filters()?, Input::open(calls)?, &Genome::open(genome)?);
                let (modification, species) = (self.modification, self.species.clone());
                vec![
                    Truth { calls, genome, filters, regions, modification, species }
                        .score(Input::open(&self.predictions)?)?,
                ]
            } else {
                predictions::sets(read(&self.predictions)?)?
            };
            let named: Vec<_> = sets.iter().map(|set| (set, "")).collect();
            plot.iter_mut().try_for_each(|plot| plot.write(plots::curves(&named, self.prevalence)?))?;
            output.write(scoring.table(&sets, self.bootstrap.map(bootstrap))?)?;
        }
        Output::finish([output].into_iter().chain(plot))
    }
}
