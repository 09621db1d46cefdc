use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use methyra::flags::{OutputFlags, SeedFlag, ThreadsFlag};
use methyra::values::{count, probability};
use methyra_embed::corpus::Corpus;
use methyra_embed::word2vec::{self, Settings};
use methyra_seq::input::Input;
use methyra_seq::output::Output;

/// Train word2vec vectors on a corpus, and write them in word2vec's text format
///
/// The defaults are those of 4mCNLP-Deep's Table 1 and, where it is silent, gensim's.
#[derive(Parser)]
#[command(
    name = "w2v-train",
    version,
    after_help = "Example:\n  kmerize genome.fa.gz -k 3 | w2v-train - -o vectors.txt"
)]
struct Arguments {
    /// Text with a sentence a line, plain or gzipped; - for standard input
    corpus: PathBuf,

    /// Passes over the corpus
    #[arg(long, value_name = "N", value_parser = count::<100_000>, default_value_t = 20)]
    epochs: usize,

    /// Predict a word from each neighbour, and not from their mean (CBOW)
    #[arg(long)]
    skip_gram: bool,

    /// The values in a vector
    #[arg(long, value_name = "N", value_parser = count::<2048>, default_value_t = 100)]
    dimensions: usize,

    /// The most words on either side that count as context
    #[arg(long = "context", value_name = "N", value_parser = count::<1000>, default_value_t = 5)]
    window: usize,

    /// Wrong words drawn for each right one
    #[arg(long = "noise-words", value_name = "N", value_parser = count::<1000>, default_value_t = 5)]
    negatives: usize,

    /// Leave out words that come less often
    #[arg(long, value_name = "N", default_value_t = 5)]
    min_count: u64,

    /// Thin out words that are more frequent than this; 0 keeps all
    #[arg(long, value_name = "SHARE", value_parser = probability, default_value_t = 0.001)]
    sample: f64,

    /// The rate at the start, which falls linearly to 0.0001
    #[arg(long, value_name = "RATE", value_parser = probability, default_value_t = 0.025)]
    learning_rate: f64,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    threads: ThreadsFlag,

    #[command(flatten)]
    seed: SeedFlag,
}

fn train(arguments: Arguments) -> Result<()> {
    let Arguments { epochs, skip_gram, dimensions, window, negatives, min_count, sample, .. } = arguments;
    let mut output = arguments.output.open([&arguments.corpus], [])?;
    let (learning_rate, seed, threads) =
        (arguments.learning_rate as f32, arguments.seed.seed, arguments.threads.count());
    let settings =
        Settings { skip_gram, dimensions, window, negatives, min_count, sample, learning_rate, epochs, seed, threads };
    word2vec::train(Corpus::read(Input::open(&arguments.corpus)?)?, settings)?.write(&mut output)?;
    Output::finish([output])
}

fn main() -> ExitCode {
    methyra::run(train)
}
