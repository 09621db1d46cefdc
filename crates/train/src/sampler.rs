//! Which windows make up an epoch.

use methyra_seq::Random;
use methyra_seq::labelled::Labelled;
use rand::seq::SliceRandom;

/// A rare class is repeated until it makes up this share of its organism's windows.
const RAREST: f64 = 0.125;

/// One class of one organism, drawn without replacement until it runs out.
struct Deck {
    examples: Vec<usize>,
    drawn: usize,
    per_epoch: usize,
}

pub struct Sampler {
    /// Each organism's negatives and positives.
    decks: Vec<[Deck; 2]>,
}

impl Sampler {
    pub fn new(data: &Labelled, examples: &[usize], max_per_epoch: usize) -> Self {
        let decks = |[negatives, positives]: [Vec<usize>; 2]| {
            let total = negatives.len() + positives.len();
            let size = total.min(max_per_epoch);
            let share = (positives.len() as f64 / total.max(1) as f64).clamp(RAREST, 1.0 - RAREST);
            let deck = |examples: Vec<usize>, share: f64| {
                let per_epoch = if examples.is_empty() { 0 } else { ((size as f64 * share).round() as usize).max(1) };
                Deck { drawn: examples.len(), examples, per_epoch }
            };
            [deck(negatives, 1.0 - share), deck(positives, share)]
        };
        Self { decks: data.by_class(examples.iter().copied()).into_iter().map(decks).collect() }
    }

    pub fn epoch_size(&self) -> usize {
        self.decks.as_flattened().iter().map(|deck| deck.per_epoch).sum()
    }

    /// The negatives and positives that an organism puts into an epoch.
    pub fn per_epoch(&self, organism: usize) -> [usize; 2] {
        self.decks[organism].each_ref().map(|deck| deck.per_epoch)
    }

    pub fn epoch(&mut self, random: &mut Random) -> Vec<usize> {
        let mut epoch = Vec::with_capacity(self.epoch_size());
        for deck in self.decks.as_flattened_mut() {
            for _ in 0..deck.per_epoch {
                if deck.drawn == deck.examples.len() {
                    deck.examples.shuffle(random);
                    deck.drawn = 0;
                }
                epoch.push(deck.examples[deck.drawn]);
                deck.drawn += 1;
            }
        }
        epoch.shuffle(random);
        epoch
    }
}
