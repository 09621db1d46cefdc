//! What each family learns from unlabelled sentences.
//!
//! | Family | Task |
//! |---|---|
//! | BERT, DistilBERT, ALBERT | Predict 15% of the tokens, of which 80% are masked, 10% random and 10% kept |
//! | XLNet | Predict a sixth of them in a random order, each from the others and from those before it |
//! | ELECTRA | A generator fills the masks in, and the network tells which tokens were replaced |

use std::ops::Range;

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape};
use methyra_eval::calibration::{log_loss, sigmoid};
use methyra_model::architecture::transformer::{Family, Transformer};
use methyra_model::ops::{Dim, Ops};
use methyra_model::{Array, Weights};
use methyra_seq::Random;
use rand::seq::index;
use rand::{RngExt, SeedableRng};
use serde::Serialize;

pub use crate::step::Gradient;

/// How much more ELECTRA's detection weighs than its generator.
const DETECTION_WEIGHT: f64 = 50.0;

pub struct Objective<'a> {
    pub network: &'a Transformer,
    pub mask: u32,
    /// The tokens that are no special ones.
    pub words: Range<u32>,
}

/// A task that was drawn for sentences of one length, laid end to end.
#[derive(Serialize)]
pub struct Task {
    pub length: usize,
    pub tokens: Vec<u32>,
    /// What the network, or ELECTRA's generator, is shown.
    pub shown: Vec<u32>,
    /// The tokens to predict. For XLNet, those of a sentence are in the order of their prediction.
    pub chosen: Vec<u32>,
    /// What ELECTRA's generator made of it.
    pub filled: Vec<u32>,
}

impl Objective<'_> {
    /// How many of a sentence's tokens are predicted. Two of them frame it.
    pub fn count(&self, length: usize) -> usize {
        let share = if self.network.family == Family::XlNet { 1.0 / 6.0 } else { 0.15 };
        (((length - 2) as f64 * share).round() as usize).max(1)
    }

    pub fn draw(&self, tokens: Vec<u32>, length: usize, random: &mut Random) -> Task {
        let (mut shown, mut chosen, is_xlnet) = (tokens.clone(), Vec::new(), self.network.family == Family::XlNet);
        for first in (usize::from(!is_xlnet)..tokens.len()).step_by(length) {
            chosen.extend(
                index::sample(random, length - 2, self.count(length)).into_iter().map(|at| (first + at) as u32),
            );
        }
        for &at in chosen.iter().filter(|_| !is_xlnet) {
            match random.random_range(0..10) {
                0 => {}
                1 => shown[at as usize] = random.random_range(self.words.clone()),
                _ => shown[at as usize] = self.mask,
            }
        }
        Task { length, tokens, shown, chosen, filled: Vec::new() }
    }

    /// Scores that hide each chosen token from all that are not predicted after it: for both of XLNet's streams.
    fn hidden(&self, task: &Task) -> [Array; 2] {
        let (length, batch) = (task.length, task.tokens.len() / task.length);
        let mut order = vec![0; task.tokens.len()];
        task.chosen.iter().zip(1..).for_each(|(&at, turn)| order[at as usize] = turn);
        [true, false].map(|sees_itself| {
            let score = |index: usize| {
                let (query, key) = (index / length, index / length / length * length + index % length);
                if order[key] > 0 && order[query] <= order[key] && !(sees_itself && query == key) { -1e30 } else { 0.0 }
            };
            Array::new(&[batch, 1, length, length], (0..batch * length * length).map(score).collect())
        })
    }

    /// The task's share of a batch's loss, which is a mean over `totals`: the batch's chosen tokens, and all its tokens.
    pub fn gradient(
        &self,
        weights: &Weights,
        task: &mut Task,
        totals: [usize; 2],
        random: &mut Random,
    ) -> Result<Gradient> {
        let (network, shape) = (self.network, [task.tokens.len() / task.length, task.length]);
        let (mut tape, shown) =
            (Tape::new(weights, Mode::Train(Random::from_rng(random))), Ids::new(&shape, task.shown.clone()));
        let states = if network.family == Family::XlNet {
            let [content, query] = self.hidden(task).map(|scores| tape.constant(scores));
            network.query_states(&mut tape, &shown, [&content?, &query?])?
        } else {
            network.masked_states(&mut tape, &shown)?
        };
        let states = tape.reshape(&states, &[Dim::Is(task.tokens.len()), Dim::Rest])?;
        let states = tape.embed(&states, &Ids::new(&[task.chosen.len()], task.chosen.clone()))?;
        let logits = network.token_logits(&mut tape, &states)?;
        let (mut slopes, mut loss) = (Tape::values(&tape.softmax(&logits.detach())?)?, 0.0);
        task.filled = task.tokens.clone();
        for (chances, &at) in slopes.chunks_exact_mut(network.vocabulary).zip(&task.chosen) {
            let (right, mut left) = (task.tokens[at as usize] as usize, random.random::<f32>());
            let drawn = chances.iter().position(|chance| {
                left -= chance;
                left < 0.0
            });
            task.filled[at as usize] = drawn.unwrap_or(right) as u32;
            loss -= f64::from(chances[right]).max(1e-18).ln() / totals[0] as f64;
            chances[right] -= 1.0;
            chances.iter_mut().for_each(|slope| *slope /= totals[0] as f32);
        }
        let mut outputs = vec![(logits, slopes)];
        if network.family == Family::Electra {
            let (logits, share) = (
                network.replaced_logits(&mut tape, &Ids::new(&shape, task.filled.clone()))?,
                DETECTION_WEIGHT / totals[1] as f64,
            );
            let slope = |(logit, (filled, right)): (f32, (&u32, &u32))| {
                loss += share * log_loss(logit.into(), filled != right);
                (share * (sigmoid(logit.into()) - f64::from(filled != right))) as f32
            };
            outputs.push((
                logits.clone(),
                Tape::values(&logits)?.into_iter().zip(task.filled.iter().zip(&task.tokens)).map(slope).collect(),
            ));
        }
        Ok(Gradient { loss, weights: tape.joint_gradients(outputs)? })
    }
}
