use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::OutputFlags;
use methyra::values::count;
use methyra_embed::sentences::Sentences;
use methyra_seq::input::Input;
use methyra_seq::output::Output;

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

    #[command(flatten)]
    output: OutputFlags,
}

fn kmerize(arguments: Arguments) -> Result<()> {
    let mut output = arguments.output.open(&arguments.input, [])?;
    let mut sentences = Sentences::new(arguments.k, &mut output);
    arguments.input.iter().try_for_each(|path| sentences.add_file(Input::open(path)?, arguments.sentence_length))?;
    sentences.finish()?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(kmerize)
}
