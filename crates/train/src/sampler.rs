//! Which windows make up an epoch.

use std::collections::BTreeMap;

use methyra_seq::Random;

use rand::seq::SliceRandom;

use crate::perturb::Syllabus;

/// A rare class is repeated until it makes up this share of its organism's windows.
const RAREST: f64 = 0.125;

/// Windows of one class and organism, drawn without replacement until it runs out.
struct Deck {
    examples: Vec<usize>,
    drawn: usize,
    per_epoch: usize,
}

pub struct Sampler {
    /// Each organism's decks of negatives and of positives.
    decks: Vec<[Vec<Deck>; 2]>,
}

impl Sampler {
    pub fn new(syllabus: &Syllabus, max_per_epoch: usize) -> Self {
        let Syllabus { data, examples, relations, .. } = syllabus;
        let decks = |classes: [Vec<usize>; 2]| {
            let total = classes[0].len() + classes[1].len();
            let share = (classes[1].len() as f64 / total.max(1) as f64).clamp(RAREST, 1.0 - RAREST);
            let rate = |class: usize| {
                [1.0 - share, share][class] * total.min(max_per_epoch) as f64 / classes[class].len() as f64
            };
            let mut groups = BTreeMap::<_, [Vec<usize>; 2]>::new();
            for (class, &index) in (0..2).flat_map(|class| classes[class].iter().map(move |index| (class, index))) {
                groups.entry(relations[index].motif).or_default()[class].push(index);
            }
            let mut decks = [Vec::new(), Vec::new()];
            for (motif, group) in groups {
                let mut sizes = [0, 1].map(|class| group[class].len() as f64 * rate(class));
                if motif.is_some() {
                    sizes[0] = sizes[0].max(sizes[1].min(group[0].len() as f64 * rate(1)));
                }
                for (class, examples) in group.into_iter().enumerate().filter(|(_, examples)| !examples.is_empty()) {
                    decks[class].push(Deck {
                        drawn: examples.len(),
                        examples,
                        per_epoch: (sizes[class].round() as usize).max(1),
                    });
                }
            }
            decks
        };
        Self { decks: data.by_class(examples.iter().copied()).into_iter().map(decks).collect() }
    }

    pub fn epoch_size(&self) -> usize {
        (0..self.decks.len()).flat_map(|organism| self.per_epoch(organism)).sum()
    }

    /// The negatives and positives that an organism puts into an epoch.
    pub fn per_epoch(&self, organism: usize) -> [usize; 2] {
        self.decks[organism].each_ref().map(|decks| decks.iter().map(|deck| deck.per_epoch).sum())
    }

    /// The share of positives among what these organisms put into an epoch.
    pub fn positive_share(&self, organisms: &[usize]) -> f64 {
        let [negatives, positives] = [0, 1].map(|class| {
            organisms.iter().map(|&organism| self.per_epoch(organism)[class]).sum::<usize>().max(1) as f64
        });
        positives / (negatives + positives)
    }

    pub fn epoch(&mut self, extra: &[usize], random: &mut Random) -> Vec<usize> {
        let mut epoch = extra.to_vec();
        for deck in self.decks.iter_mut().flatten().flatten() {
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
