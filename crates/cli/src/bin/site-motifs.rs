use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::{OutputFlags, PlotFlag, PredictorFlags, SeedFlag, ThreadsFlag};
use methyra::values::probability;
use methyra_explain::motifs::{self, Caller, Sites};
use methyra_infer::scan::Extent;
use methyra_seq::error::fault;
use methyra_seq::input::Input;
use methyra_seq::labelled::Labelled;
use methyra_seq::output::Output;
use methyra_seq::table::{LABEL, Reader};
use methyra_seq::{Probability, console};

/// Find the motifs around modified bases, in labelled windows or in a model's calls
///
/// A table's own labels are used unless --model is given. Otherwise the model calls the sites: of the table, of a
/// genome, or of random sequence if there is no input. Two-part motifs are found too.
#[derive(Parser)]
#[command(name = "site-motifs", version, after_help = EXAMPLES)]
struct Arguments {
    /// A window table, or a genome for the model to scan; - for standard input
    #[arg(required_unless_present_any = ["models", "species"])]
    input: Option<PathBuf>,

    /// The FASTA records are ready-cut windows, each with its site in the middle
    #[arg(long)]
    windows: bool,

    /// Report motifs in which at least this share of the sites is modified
    #[arg(long, value_name = "SHARE", value_parser = probability, default_value_t = 0.1)]
    min_modified: f64,

    #[command(flatten)]
    predictor: PredictorFlags,

    /// Call sites from this probability, in place of the model's threshold
    #[arg(long, value_name = "P", value_parser = probability, help_heading = "Model")]
    threshold: Option<f64>,

    #[command(flatten)]
    output: OutputFlags,

    /// Write the motifs in MEME's format
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    meme: Option<PathBuf>,

    #[command(flatten)]
    plot: PlotFlag,

    #[command(flatten)]
    threads: ThreadsFlag,

    #[command(flatten)]
    seed: SeedFlag,
}

const EXAMPLES: &str = "Examples:
  site-motifs windows.tsv.gz --meme motifs.meme --plot logos.svg
  site-motifs --model own.onnx";

impl Arguments {
    fn called(&self, sites: impl FnOnce(Caller) -> Result<Vec<Sites>>) -> Result<Vec<Sites>> {
        console::note("the motifs are those of the model's calls");
        let (ensemble, query) = (&self.predictor.models.ensemble()?, &self.predictor.query()?);
        let threshold = self.threshold.map(Probability::at_least);
        sites(Caller { ensemble, query, threshold, seed: self.seed.seed, threads: self.threads.count() })
    }

    fn sites(&self) -> Result<Vec<Sites>> {
        let Some(path) = &self.input else { return self.called(|caller| caller.generated()) };
        let mut input = Input::open(path)?;
        if !self.windows && input.holds_records()? && !Reader::has_labelled_records(&mut input)? {
            return self.called(|caller| caller.scan(input, Extent::default()));
        }
        let reader = Reader::windows(input)?;
        if !self.predictor.models.paths.is_empty() || reader.header.find(&LABEL)?.is_none() {
            return self.called(|caller| caller.table(reader));
        }
        methyra::only_with("--model", [("--threshold", self.threshold.is_some())])?;
        let data = Labelled::read([Ok(reader)], self.predictor.organism.given())?;
        Ok(Sites::from_labels(&data, 0..data.len(), self.seed.seed))
    }
}

fn search(arguments: Arguments) -> Result<()> {
    let (meme, plot) = (&arguments.meme, &arguments.plot.plot);
    let mut output = arguments
        .output
        .open(arguments.input.iter().chain(&arguments.predictor.models.paths), meme.iter().chain(plot))?;
    let (mut meme, mut plot) = (Output::optional(meme.as_deref())?, Output::optional(plot.as_deref())?);
    let sites = arguments.sites()?;
    if sites.iter().all(|sites| sites.seen == [0, 0]) {
        return Err(fault(
            "the input holds no window that can be scored",
            "give windows with the modified base in the middle",
        ));
    }
    let find = |sites| motifs::find(sites, arguments.min_modified, arguments.threads.count());
    let found = sites.into_iter().map(find).collect::<Result<Vec<_>>>()?;
    output.write(motifs::table(&found))?;
    meme.iter_mut().try_for_each(|file| file.write(motifs::meme(&found)?))?;
    plot.iter_mut().try_for_each(|file| file.write(motifs::logos(&found)?))?;
    Output::finish([output].into_iter().chain(meme).chain(plot))
}

fn main() -> ExitCode {
    methyra::run(search)
}
