//! From a window and a target to the numbers that a network reads: the bases themselves, or a sentence's tokens.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use methyra_seq::base;
use methyra_seq::error::fault;
use methyra_seq::taxonomy::Rank;
use serde_json::Value;

use crate::architecture::transformer::{Family, Transformer};
use crate::manifest::{Manifest, Tokenizer};

/// A tokenizer in Hugging Face's format, with the tokens that frame a sentence.
pub struct Vocabulary {
    tokenizer: tokenizers::Tokenizer,
    /// The tokens before and after the words.
    pub frame: [Vec<u32>; 2],
}

impl Vocabulary {
    pub fn new(json: &Value, network: &Transformer) -> Result<Self> {
        let mut tokenizer: tokenizers::Tokenizer =
            json.to_string().parse().map_err(|error| anyhow!("its tokenizer cannot be read: {error}"))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!("{error}"))?;
        ensure!(
            tokenizer.get_vocab(true).values().all(|&id| (id as usize) < network.vocabulary),
            "its tokenizer has more words than its network"
        );
        let mut own = Self { tokenizer, frame: Default::default() };
        let (class, separator) = (own.special("cls")?, own.special("sep")?);
        own.frame = if network.family == Family::XlNet {
            [vec![], vec![separator, class]]
        } else {
            [vec![class], vec![separator]]
        };
        Ok(own)
    }

    /// `[MASK]` or `<mask>`, for `mask`.
    pub fn special(&self, name: &str) -> Result<u32> {
        let spellings = [format!("[{}]", name.to_uppercase()), format!("<{name}>")];
        spellings
            .iter()
            .find_map(|token| self.tokenizer.token_to_id(token))
            .ok_or_else(|| anyhow!("its tokenizer has no {}", spellings[0]))
    }

    /// Every family splits at white space first, so a sentence's tokens are those of its words.
    pub fn tokens(&self, word: &str) -> Result<Vec<u32>> {
        Ok(self
            .tokenizer
            .encode_fast(word, false)
            .map_err(|error| anyhow!("cannot tokenise {word}: {error}"))?
            .get_ids()
            .into())
    }

    fn is_punctuation(&self, token: u32) -> bool {
        self.tokenizer.id_to_token(token).is_some_and(|text| !text.chars().any(char::is_alphanumeric))
    }
}

struct Words {
    k: usize,
    frame: [Vec<u32>; 2],
    kmers: Vec<Vec<u32>>,
    /// For each target: the tokens after the k-mers, each with the rank that it names.
    tails: Vec<Vec<(u32, Option<Rank>)>>,
}

pub struct Encoder(Option<Words>);

/// Where the parts of a window lie among a network's tokens.
pub struct Layout {
    pub tokens: usize,
    pub kmers: Vec<Range<usize>>,
    pub ranks: Vec<(usize, Rank)>,
    /// The token that the logit is read from.
    pub classifying: usize,
}

/// Windows whose encodings have one length.
pub struct Encoded {
    /// Which of the windows they are.
    pub rows: Vec<usize>,
    pub length: usize,
    pub ids: Vec<u32>,
}

impl Encoder {
    pub fn new(manifest: &Manifest) -> Result<Self> {
        let (Tokenizer::Words { k, template, json }, Some(network)) =
            (&manifest.tokenizer, manifest.architecture.transformer())
        else {
            return Ok(Self(None));
        };
        let vocabulary = Vocabulary::new(json, network)?;
        let of_kmer = |number: usize| vocabulary.tokens(&base::text(&base::kmer_bases(number, *k).collect::<Vec<_>>()));
        let kmers = (0..1 << (2 * k)).map(of_kmer).collect::<Result<Vec<_>>>()?;
        let mut tails = vec![Vec::new(); manifest.targets.len()];
        for (tail, target) in tails.iter_mut().zip(&manifest.targets) {
            for (word, rank) in template.words(&target.subject.lineage, Some(target.subject.modification)) {
                tail.extend(
                    vocabulary
                        .tokens(&word)?
                        .into_iter()
                        .map(|token| (token, rank.filter(|_| !vocabulary.is_punctuation(token)))),
                );
            }
        }
        let longest = |lengths: &mut dyn Iterator<Item = usize>| lengths.max().unwrap_or(0);
        let most = 2
            + (manifest.window + 1 - k) * longest(&mut kmers.iter().map(Vec::len))
            + longest(&mut tails.iter().map(Vec::len));
        if most > network.positions {
            let cause =
                format!("a sentence may have {most} tokens, and the network has room for {}", network.positions);
            return Err(fault(cause, "give shorter windows, or pretrain on a corpus that holds these organisms"));
        }
        Ok(Self(Some(Words { k: *k, frame: vocabulary.frame, kmers, tails })))
    }

    /// Encodes windows, each with the index of its target, and sorts them by length.
    pub fn encode<'a>(&self, windows: impl Iterator<Item = (&'a [u8], usize)>) -> Vec<Encoded> {
        let (mut groups, mut ids) = (Vec::<Encoded>::new(), Vec::new());
        for (row, (window, target)) in windows.enumerate() {
            ids.clear();
            match &self.0 {
                None => ids.extend(window.iter().map(|&code| u32::from(code))),
                Some(Words { k, frame, kmers, tails }) => {
                    ids.extend(frame[0].iter().chain(base::kmers(window, *k).flat_map(|kmer| &kmers[kmer as usize])));
                    ids.extend(tails[target].iter().map(|(token, _)| token).chain(&frame[1]));
                }
            }
            let index = groups.iter().position(|group| group.length == ids.len()).unwrap_or(groups.len());
            if index == groups.len() {
                groups.push(Encoded { rows: Vec::new(), length: ids.len(), ids: Vec::new() });
            }
            groups[index].rows.push(row);
            groups[index].ids.extend_from_slice(&ids);
        }
        groups
    }

    /// `k` is that of the model.
    pub fn layout(&self, window: &[u8], target: usize, k: usize) -> Layout {
        let Some(Words { frame, kmers, tails, .. }) = &self.0 else {
            let tokens = window.len() + 1 - k;
            return Layout {
                tokens,
                kmers: (0..tokens).map(|at| at..at + 1).collect(),
                ranks: Vec::new(),
                classifying: 0,
            };
        };
        let mut next = frame[0].len();
        let span = |kmer: u64| {
            next += kmers[kmer as usize].len();
            next - kmers[kmer as usize].len()..next
        };
        let kmers = base::kmers(window, k).map(span).collect();
        let (ranks, tokens) = (
            (next..).zip(&tails[target]).filter_map(|(at, (_, rank))| Some((at, (*rank)?))),
            next + tails[target].len() + frame[1].len(),
        );
        Layout { tokens, kmers, ranks: ranks.collect(), classifying: if frame[0].is_empty() { tokens - 1 } else { 0 } }
    }
}
