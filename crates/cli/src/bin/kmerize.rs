use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::{OrganismFlags, OutputFlags, TaxonomyFlags};
use methyra::values::{count, template};
use methyra_embed::sentences::{Organisms, Sentences};
use methyra_seq::output::Output;
use methyra_seq::taxonomy::template::Template;

/// Write DNA as sentences of overlapping k-mers, a sentence a line
///
/// A FASTA record is cut into consecutive sentences, and a row of a window table is one. A base other than A, C, G or
/// T ends a sentence.
#[derive(Parser)]
#[command(name = "kmerize", version, after_help = "Example:\n  kmerize genome.fa.gz -k 3 | w2v-train - -o vectors.txt")]
struct Arguments {
    /// FASTA files or window tables, plain or gzipped; - for standard input
    #[arg(required = true)]
    input: Vec<PathBuf>,

    /// The bases in a word
    #[arg(short, value_name = "K", value_parser = count::<31>)]
    k: usize,

    /// The bases in a sentence [default: 41, or a table's whole window]
    #[arg(long, value_name = "N", value_parser = count::<1_000_000>)]
    sentence_length: Option<usize>,

    /// End each sentence with the organism's lineage; an NCBI taxdump folder or GTDB table as INPUT gives lineages alone
    #[arg(long)]
    taxonomy: bool,

    /// paper, MuLan-Methyl's wording, or compact, a word a rank [default: paper]
    #[arg(long, value_name = "NAME", value_parser = template, requires = "taxonomy")]
    template: Option<Template>,

    #[command(flatten)]
    organism: OrganismFlags,

    #[command(flatten)]
    sources: TaxonomyFlags,

    #[command(flatten)]
    output: OutputFlags,
}

fn kmerize(arguments: Arguments) -> Result<()> {
    let mut output = arguments.output.open(&arguments.input, [])?;
    let mut sentences = Sentences::new(arguments.k, &mut output);
    let template = arguments.template.unwrap_or(if arguments.taxonomy { Template::Paper } else { Template::None });
    let organisms = Organisms { template, given: arguments.organism.given(), taxonomy: arguments.sources.taxonomy()? };
    arguments.input.iter().try_for_each(|path| sentences.add_file(path, arguments.sentence_length, &organisms))?;
    sentences.finish()?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(kmerize)
}
