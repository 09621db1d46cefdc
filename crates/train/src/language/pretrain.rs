//! A whole run of `lm-pretrain`: a tokenizer, and then a network, from one corpus.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use methyra_embed::corpus::{Corpus, END};
use methyra_model::architecture::Architecture;
use methyra_model::architecture::transformer::{Family, Transformer};
use methyra_model::manifest::{FORMAT_VERSION, Kind, LONGEST_WORD, Manifest, Source, Tokenizer, Training};
use methyra_model::sentence::Vocabulary;
use methyra_model::{Model, Weights};
use methyra_seq::console::Progress;
use methyra_seq::error::fault;
use methyra_seq::input::Rereadable;
use methyra_seq::taxonomy::template::{OPENING, Template};
use methyra_seq::{Random, console, window};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::objective::Objective;
use super::tokenizer;
use crate::checkpoint::{Checkpoints, Keeper};
use crate::optimiser::Optimiser;
use crate::step::{self, Gradient};
use crate::{Recipe, Tuning};

pub struct Pretraining<'a> {
    pub corpus: &'a Path,
    pub family: Family,
    pub is_tiny: bool,
    pub vocabulary: Option<usize>,
    pub dropout: Option<f32>,
    pub tuning: Tuning,
    pub checkpoints: Option<&'a Checkpoints>,
    pub seed: u64,
    pub threads: usize,
}

/// The summary of a pretraining run.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    pub sentences: usize,
    pub vocabulary: usize,
    pub steps: usize,
    /// The mean loss of each epoch.
    pub losses: Vec<f64>,
}

/// The k and the template of the corpus's first sentence of k-mers.
fn style(corpus: &Corpus, numbers: &[u32]) -> Result<(usize, Template)> {
    let word = |number: &u32| &corpus.words[*number as usize].0[..];
    let is_kmer = |number: &&u32| {
        word(number).len() <= LONGEST_WORD && word(number).iter().all(|letter| b"ACGTacgt".contains(letter))
    };
    let sentence =
        numbers.split(|&number| number == END).find(|sentence| sentence.iter().take_while(is_kmer).count() > 1);
    let remedy = format!("make it with kmerize, with -k of at most {LONGEST_WORD}");
    let sentence = sentence.ok_or_else(|| fault(format!("{} has no sentence of k-mers", corpus.name), remedy))?;
    let template = match sentence.iter().find(|number| !is_kmer(number)) {
        None => Template::None,
        Some(first) if OPENING.as_bytes().starts_with(word(first)) => Template::Paper,
        Some(_) => Template::Compact,
    };
    Ok((word(&sentence[0]).len(), template))
}

impl Pretraining<'_> {
    pub fn run(&self) -> Result<(Model, Report)> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads).build()?.install(|| self.train())
    }

    fn train(&self) -> Result<(Model, Report)> {
        let file = Rereadable::new(self.corpus)?;
        let mut corpus = Corpus::read(file.open()?)?;
        let numbers = corpus.part(0, usize::MAX)?;
        let (k, template) = style(&corpus, &numbers)?;
        let size = self.vocabulary.unwrap_or(if self.is_tiny { 2000 + (2 << (2 * k)) } else { 25_000 });
        let (json, size) = tokenizer::train(self.family, &corpus.words, size)?;
        let mut network = Transformer::new(self.family, size, self.is_tiny);
        (network.dropout, network.attention_dropout) =
            self.dropout.map_or((network.dropout, network.attention_dropout), |rate| (rate, rate));
        let vocabulary = Vocabulary::new(&json, &network)?;
        let words = corpus
            .words
            .iter()
            .map(|(word, _)| vocabulary.tokens(&String::from_utf8_lossy(word)))
            .collect::<Result<Vec<_>>>()?;
        let tokens =
            |sentence: &[u32]| sentence.iter().flat_map(|&word| &words[word as usize]).copied().collect::<Vec<u32>>();
        let sentences: Vec<&[u32]> = numbers
            .split(|&number| number == END)
            .filter(|own| own.iter().any(|&word| !words[word as usize].is_empty()))
            .collect();
        if let cut @ 1.. = sentences.iter().filter(|sentence| tokens(sentence).len() + 2 > network.positions).count() {
            console::note(format!("{cut} sentence(s) are cut to {} tokens", network.positions));
        }
        let framed = |index: usize| {
            let own = tokens(sentences[index]);
            [&vocabulary.frame[0], &own[..own.len().min(network.positions - 2)], &vocabulary.frame[1]].concat()
        };

        let architecture = Architecture::Transformer(network.clone());
        let recipe = Recipe::for_pretraining(&self.tuning, &architecture);
        let source = Source::of("corpus", &file)?;
        let mut manifest = Manifest {
            format_version: FORMAT_VERSION,
            kind: Kind::Pretrained,
            architecture,
            tokenizer: Tokenizer::Words { k, template, json },
            window: window::DEFAULT_LENGTH,
            conditions: Vec::new(),
            targets: Vec::new(),
            training: Training::new(self.seed, self.threads, &recipe, vec![source])?,
            weights_sha256: String::new(),
        };
        let objective = Objective { network: &network, mask: vocabulary.special("mask")?, words: 5..size as u32 };
        let mut report =
            Report { schema_version: 1, sentences: sentences.len(), vocabulary: size, ..Report::default() };
        let weights = self.fit(&objective, &recipe, Keeper::new(self.checkpoints, &manifest)?, &framed, &mut report)?;
        manifest.weights_sha256 = weights.sha256();
        Ok((Model { name: "the new model".into(), manifest, weights }, report))
    }

    fn fit(
        &self,
        objective: &Objective,
        recipe: &Recipe,
        mut keeper: Keeper,
        sentence: &(impl Fn(usize) -> Vec<u32> + Sync),
        report: &mut Report,
    ) -> Result<Weights> {
        let (mut random, mut optimiser) = (Random::seed_from_u64(self.seed), Optimiser::new(recipe));
        let mut weights = objective.network.pretraining_weights(&mut random)?;
        console::note(format!(
            "{} sentences, {} tokens in the vocabulary, {} weights",
            report.sentences,
            report.vocabulary,
            weights.count()
        ));
        if let Some((saved, [own, means, squares])) = keeper.load()? {
            (*report, weights, optimiser.moments) = (saved, own, [means, squares]);
        }
        let (mut order, batches): (Vec<usize>, _) =
            ((0..report.sentences).collect(), report.sentences.div_ceil(recipe.batch_size));
        let progress = Progress::new(batches * recipe.epochs);
        report.losses.resize(recipe.epochs, 0.0);
        for epoch in 0..recipe.epochs {
            order.shuffle(&mut random);
            for (step, batch) in (epoch * batches..).zip(order.chunks(recipe.batch_size)) {
                let slices = step::slices(batch, recipe.micro_batch, &mut random);
                progress.advance();
                if step < report.steps {
                    continue;
                }
                let lengths = batch.iter().map(|&index| sentence(index).len());
                let totals =
                    lengths.fold([0, 0], |[chosen, all], length| [chosen + objective.count(length), all + length]);
                let gradient = Gradient::of(slices, |slice, mut random| {
                    let (mut by_length, mut sum) = (BTreeMap::<usize, Vec<u32>>::new(), Gradient::default());
                    slice
                        .iter()
                        .map(|&index| sentence(index))
                        .for_each(|tokens| by_length.entry(tokens.len()).or_default().extend(tokens));
                    for (length, tokens) in by_length {
                        sum.add(objective.gradient(
                            &weights,
                            &mut objective.draw(tokens, length, &mut random),
                            totals,
                            &mut random,
                        )?);
                    }
                    Ok(sum)
                })?;
                report.losses[epoch] += gradient.loss / batches as f64;
                optimiser.step(&mut weights, gradient, step, batches * recipe.epochs, |_| 0.0)?;
                report.steps = step + 1;
                keeper.save_if_due(report, &[&weights, &optimiser.moments[0], &optimiser.moments[1]])?;
            }
            progress.line(format!("epoch {}/{}: loss {:.4}", epoch + 1, recipe.epochs, report.losses[epoch]));
        }
        Ok(weights)
    }
}
