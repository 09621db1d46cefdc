//! The flags that shape a convolutional network.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use methyra_model::Model;
use methyra_model::architecture::Architecture;
use methyra_model::architecture::fourmcnlp::{Block, FourMcNlp};
use methyra_model::architecture::residual::Residual;
use methyra_model::architecture::scanner::Scanner;
use methyra_seq::error::usage;

use crate::only_with;
use crate::training::Design;
use crate::values::{count, non_negative, rate};

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// The small network that scans a genome in seconds
    Scanner,
    /// A deeper one: more accurate, and far slower
    Residual,
    /// The network of 4mCNLP-Deep; it needs --embeddings
    #[value(name = "4mcnlp")]
    FourMcNlp,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Padding {
    Same,
    Valid,
}

const PAPER: &str = "4mcnlp (a list gives each block its value, and its last value holds for further blocks)";

#[derive(Args)]
#[command(next_help_heading = "Network")]
pub struct NetworkFlags {
    /// The network to train [default: scanner, or that of --from]
    #[arg(long, value_enum)]
    architecture: Option<Name>,

    /// The k-mers' vectors for 4mcnlp, from w2v-train or gensim, in word2vec's text format
    #[arg(long, value_name = "VECTORS", conflicts_with = "from")]
    pub embeddings: Option<PathBuf>,

    /// The share of values that dropout zeroes; a list for 4mcnlp [default: 0.3 for scanner, else 0.25; 0 with --teacher]
    #[arg(long, value_name = "SHARE", value_parser = rate, value_delimiter = ',', hide_short_help = true)]
    dropout: Vec<f64>,

    /// Features of each position [default: 32 for scanner, 48 for residual]
    #[arg(long, value_name = "N", hide_short_help = true)]
    channels: Option<usize>,

    /// Units of the layer that sees the whole window [default: 64 for scanner, 128 for residual, 32 for 4mcnlp]
    #[arg(long, value_name = "N", hide_short_help = true)]
    hidden: Option<usize>,

    /// The blocks of residual or 4mcnlp [default: 3, or as many as the longest list has values]
    #[arg(long, value_name = "N", value_parser = count::<16>, hide_short_help = true)]
    layers: Option<usize>,

    /// Filters of each convolution [default: 32,32,16]
    #[arg(long, value_name = "N", value_delimiter = ',', hide_short_help = true, help_heading = PAPER)]
    filters: Vec<usize>,

    /// Their widths [default: 5,5,4]
    #[arg(long, value_name = "N", value_delimiter = ',', hide_short_help = true, help_heading = PAPER)]
    kernel_sizes: Vec<usize>,

    /// Groups of each norm [default: 4,4,2]
    #[arg(long, value_name = "N", value_delimiter = ',', hide_short_help = true, help_heading = PAPER)]
    groups: Vec<usize>,

    /// Widths of the max-pools [default: 4,4,2]
    #[arg(long, value_name = "N", value_delimiter = ',', hide_short_help = true, help_heading = PAPER)]
    pool_sizes: Vec<usize>,

    /// Their strides [default: 2]
    #[arg(long, value_name = "N", value_delimiter = ',', hide_short_help = true, help_heading = PAPER)]
    pool_strides: Vec<usize>,

    /// Whether convolutions keep the length [default: same]
    #[arg(long, value_enum, hide_short_help = true, help_heading = PAPER)]
    padding: Option<Padding>,

    /// The L2 penalty of the convolutions [default: 0.0001]
    #[arg(long, value_name = "X", value_parser = non_negative, hide_short_help = true, help_heading = PAPER)]
    l2: Option<f64>,

    /// The L2 penalty of the dense layer [default: 0.001]
    #[arg(long, value_name = "X", value_parser = non_negative, hide_short_help = true, help_heading = PAPER)]
    dense_l2: Option<f64>,
}

fn nth<T: Copy>(list: &[T], index: usize) -> Option<T> {
    list.get(index).or(list.last()).copied()
}

impl NetworkFlags {
    pub fn architecture(&self, parent: Option<&Model>, is_taught: bool) -> Result<Design> {
        let named = match self.architecture {
            None | Some(Name::Scanner) => Architecture::Scanner(Scanner::default()),
            Some(Name::Residual) => Architecture::Residual(Residual::default()),
            Some(Name::FourMcNlp) => Architecture::FourMcNlp(FourMcNlp::default()),
        };
        let mut architecture = parent.map_or(&named, |parent| &parent.manifest.architecture).clone();
        if self.architecture.is_some() && named.name() != architecture.name() {
            return Err(usage(format!("--from names a {} model", architecture.name()), "leave out --architecture"));
        }
        let (dropout, mut given) = (nth(&self.dropout, 0).map(|rate| rate as f32).or(is_taught.then_some(0.0)), None);
        match &mut architecture {
            Architecture::Transformer(_) => {
                return Err(usage("--from names a transformer", "fine-tune it with lm-finetune"));
            }
            Architecture::Scanner(own) => {
                self.refuse_paper_flags()?;
                only_with("residual or 4mcnlp", [("--layers", self.layers.is_some())])?;
                (own.channels, own.hidden) = (self.channels.unwrap_or(own.channels), self.hidden.unwrap_or(own.hidden));
                own.dropout = dropout.unwrap_or(own.dropout);
            }
            Architecture::Residual(own) => {
                self.refuse_paper_flags()?;
                (own.channels, own.hidden) = (self.channels.unwrap_or(own.channels), self.hidden.unwrap_or(own.hidden));
                (own.blocks, own.dropout) = (self.layers.unwrap_or(own.blocks), dropout.unwrap_or(own.dropout));
            }
            Architecture::FourMcNlp(own) => {
                only_with("scanner or residual", [("--channels", self.channels.is_some())])?;
                if parent.is_none() && self.embeddings.is_none() {
                    return Err(usage(
                        "4mcnlp needs the k-mers' vectors",
                        "make them with kmerize and w2v-train, and give --embeddings",
                    ));
                }
                self.shape(own);
                given = self.embeddings.as_deref().map(|path| methyra_train::vectors::table(path, own)).transpose()?;
            }
        }
        architecture.check().map_err(|cause| usage(cause, "see cnn-train --help"))?;
        Ok((architecture, given))
    }

    fn lists(&self) -> [&[usize]; 5] {
        [&self.filters, &self.kernel_sizes, &self.groups, &self.pool_sizes, &self.pool_strides]
    }

    fn refuse_paper_flags(&self) -> Result<()> {
        let lists =
            ["--filters", "--kernel-sizes", "--groups", "--pool-sizes", "--pool-strides"].into_iter().zip(self.lists());
        let others = [
            ("--embeddings", self.embeddings.is_some()),
            ("--padding", self.padding.is_some()),
            ("--l2", self.l2.is_some()),
            ("--dense-l2", self.dense_l2.is_some()),
            ("a list for --dropout", self.dropout.len() > 1),
        ];
        only_with("--architecture 4mcnlp", lists.map(|(flag, list)| (flag, !list.is_empty())).chain(others))
    }

    fn shape(&self, network: &mut FourMcNlp) {
        let longest = self.lists().iter().map(|list| list.len()).fold(self.dropout.len(), usize::max);
        let block = |index: usize| {
            let usual = network.blocks[index.min(network.blocks.len() - 1)];
            let [filters, kernel, groups, pool, stride] = self.lists().map(|list| nth(list, index));
            Block {
                filters: filters.unwrap_or(usual.filters),
                kernel: kernel.unwrap_or(usual.kernel),
                groups: groups.unwrap_or(usual.groups),
                pool: pool.unwrap_or(usual.pool),
                stride: stride.unwrap_or(usual.stride),
                dropout: nth(&self.dropout, index).map_or(usual.dropout, |rate| rate as f32),
            }
        };
        network.blocks =
            (0..self.layers.unwrap_or(if longest > 1 { longest } else { network.blocks.len() })).map(block).collect();
        network.padded = self.padding.map_or(network.padded, |padding| padding == Padding::Same);
        network.dense = self.hidden.unwrap_or(network.dense);
        network.convolution_l2 = self.l2.map_or(network.convolution_l2, |l2| l2 as f32);
        network.dense_l2 = self.dense_l2.map_or(network.dense_l2, |l2| l2 as f32);
    }
}
