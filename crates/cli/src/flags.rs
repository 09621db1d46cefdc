//! Flags that mean the same in every tool.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use methyra_calls::Filters;
use methyra_infer::native::Instructions;
use methyra_infer::{Device, EngineChoice, EngineKind, Ensemble, Query};
use methyra_model::Model;
use methyra_seq::labelled::Given;
use methyra_seq::output::{self, Output};
use methyra_seq::region::Region;
use methyra_seq::taxonomy::{Lineage, Taxonomy};
use methyra_seq::{Modification, console};
use serde::Serialize;

use crate::values::{count, non_negative, parsed, probability};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Where to write; a name that ends in .gz is compressed
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,

    /// Print only errors on standard error
    #[arg(short, long)]
    pub quiet: bool,
}

impl OutputFlags {
    /// Opens the main output, once it is clear that neither it nor one of `others` would replace an input.
    pub fn open<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        others: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Output> {
        console::set_quiet(self.quiet);
        let inputs: Vec<&Path> = inputs.into_iter().map(PathBuf::as_path).collect();
        let outputs: Vec<&Path> = others.into_iter().map(PathBuf::as_path).collect();
        output::check_distinct(&inputs, &[&outputs[..], &[&self.output]].concat())?;
        let mut output = Output::create(&self.output)?;
        if !outputs.is_empty() {
            output.outlast_reader();
        }
        Ok(output)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct SummaryFlag {
    /// Write a summary of the run as JSON
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}

impl SummaryFlag {
    /// Opens the file, runs `job`, and writes the summary that it returns. A bad path costs no work this way.
    pub fn around<T: Serialize>(&self, job: impl FnOnce() -> Result<T>) -> Result<Option<Output>> {
        let mut file = Output::optional(self.summary.as_deref())?;
        let summary = job()?;
        file.iter_mut().try_for_each(|file| file.write_json(&summary))?;
        Ok(file)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Computing")]
pub struct ThreadsFlag {
    /// Threads to work on [default: all that this process may use]
    #[arg(short, long, value_name = "N", value_parser = count::<1024>)]
    threads: Option<usize>,
}

impl ThreadsFlag {
    pub fn count(&self) -> usize {
        self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Computing")]
pub struct SeedFlag {
    /// The same seed and number of threads give the same result
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,
}

#[derive(Args)]
#[command(next_help_heading = "Organism")]
pub struct OrganismFlags {
    /// The organism, as in 'Homo sapiens' or H.sapiens; it overrides a table's column
    #[arg(long, value_name = "NAME")]
    pub species: Option<String>,

    /// 6mA, 4mC or 5hmC; in prediction it overrides a table's column, and otherwise it selects rows
    #[arg(long, value_name = "MOD", value_parser = parsed::<Modification>)]
    pub modification: Option<Modification>,
}

impl OrganismFlags {
    pub fn given(&self) -> Given<'_> {
        Given { species: self.species.as_deref(), modification: self.modification, window: None }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Organism")]
pub struct TaxonomyFlags {
    /// An organism's lineage in GTDB's style, as in 'd__Eukaryota;p__Chordata;c__Aves;s__Gallus gallus'
    #[arg(long, value_name = "RANKS", value_parser = parsed::<Lineage>)]
    lineage: Vec<Lineage>,

    /// Look names and taxon numbers up in this NCBI taxdump folder
    #[arg(long, value_name = "FOLDER")]
    taxdump: Option<PathBuf>,
}

impl TaxonomyFlags {
    pub fn taxonomy(&self) -> Result<Taxonomy> {
        Taxonomy::new(self.lineage.clone(), self.taxdump.clone())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct PlotFlag {
    /// Draw the result as SVG
    #[arg(long, value_name = "FILE")]
    pub plot: Option<PathBuf>,
}

#[derive(Args)]
pub struct RegionFlag {
    /// Only CONTIG or CONTIG:START-END (from 1, inclusive); may be repeated
    #[arg(long = "region", value_name = "REGION", value_parser = parsed::<Region>, help_heading = "Sites")]
    pub regions: Vec<Region>,
}

#[derive(Args)]
pub struct CircularFlag {
    /// Treat every contig as circular, so that sites near its ends have windows
    #[arg(long, help_heading = "Sites")]
    pub circular: bool,
}

/// Which calls are believed.
#[derive(Args)]
#[command(next_help_heading = "Filters on calls")]
pub struct FilterFlags {
    /// The fewest reads [default: 10 for bedMethyl]
    #[arg(long, value_name = "N", value_parser = non_negative, requires = "calls")]
    min_coverage: Option<f64>,

    /// The share of modified reads from which a site is positive [default: 0.7 for bedMethyl]
    #[arg(long, value_name = "SHARE", value_parser = probability, requires = "calls")]
    min_fraction: Option<f64>,

    /// The share of modified reads under which a site of a bedMethyl file is negative [default: 0.1]
    #[arg(long, value_name = "SHARE", value_parser = probability, requires = "calls")]
    max_negative_fraction: Option<f64>,

    /// The lowest score of a GFF3 or BED row [default: 50 for modified_base rows]
    #[arg(long, value_name = "X", value_parser = non_negative, requires = "calls")]
    min_score: Option<f64>,

    /// The lowest IPD ratio of a GFF3 row [default: 3.5 for modified_base rows]
    #[arg(long, value_name = "X", value_parser = non_negative, requires = "calls")]
    min_ipd_ratio: Option<f64>,
}

impl FilterFlags {
    pub fn filters(&self) -> Result<Filters> {
        let Self { min_coverage, min_fraction, max_negative_fraction, min_score, min_ipd_ratio } = *self;
        Filters { min_coverage, min_fraction, max_negative_fraction, min_score, min_ipd_ratio }.checked()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DeviceName {
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    Native,
    Onnx,
    Candle,
}

/// The models to predict with, and where to run them.
#[derive(Args)]
pub struct ModelFlags {
    /// A model file; several give the mean of their probabilities [default: the bundled model]
    #[arg(id = "models", long = "model", value_name = "MODEL", help_heading = "Model")]
    pub paths: Vec<PathBuf>,

    /// Where to predict; cuda needs the CUDA build of ONNX Runtime
    #[arg(long, value_enum, default_value = "cpu", help_heading = "Computing")]
    device: DeviceName,

    /// What runs the model [default: native for a scanner on a CPU, else onnx]
    #[arg(long, value_enum, hide_short_help = true, help_heading = "Computing")]
    engine: Option<EngineName>,

    /// Round a large network's products to 8 bits on ONNX Runtime: faster on a CPU, and a little less exact
    #[arg(long, conflicts_with = "engine", hide_short_help = true, help_heading = "Computing")]
    int8: bool,

    /// The native kernel's instruction set; all give the same output [default: the fastest]
    #[arg(long, value_name = "SET", value_parser = PossibleValuesParser::new(Instructions::NAMES))]
    #[arg(hide_short_help = true, help_heading = "Computing")]
    instructions: Option<String>,
}

impl ModelFlags {
    pub fn ensemble(&self) -> Result<Ensemble> {
        let device = match self.device {
            DeviceName::Cpu => Device::Cpu,
            DeviceName::Cuda => Device::Cuda,
        };
        let kind = self.engine.map(|name| match name {
            EngineName::Native => EngineKind::Native,
            EngineName::Onnx => EngineKind::Onnx,
            EngineName::Candle => EngineKind::Candle,
        });
        Ensemble::new(
            Model::open_all(&self.paths)?,
            &EngineChoice { device, kind, int8: self.int8, instructions: self.instructions.clone() },
        )
    }
}

/// The same, with what to ask of them.
#[derive(Args)]
pub struct PredictorFlags {
    #[command(flatten)]
    pub models: ModelFlags,

    #[command(flatten)]
    pub organism: OrganismFlags,

    #[command(flatten)]
    taxonomy: TaxonomyFlags,

    /// Predict even for an organism that the model cannot vouch for
    #[arg(long, help_heading = "Organism")]
    extrapolate: bool,
}

impl PredictorFlags {
    pub fn query(&self) -> Result<Query> {
        let (species, modification) = (self.organism.species.clone(), self.organism.modification);
        Ok(Query { species, modification, extrapolate: self.extrapolate, taxonomy: self.taxonomy.taxonomy()? })
    }
}
