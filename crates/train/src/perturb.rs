//! The changes that make a window new each time that it is shown.

use methyra_seq::Random;
use methyra_seq::labelled::Labelled;
use rand::RngExt;

use crate::Recipe;
use crate::guide::Relation;

/// Bases within this distance of the site are its core.
const CORE: usize = 7;
/// Those within this distance stay with their label when windows are recombined.
const KEPT: usize = 11;
/// Around a motif, bases are redrawn this many times as often.
const AROUND_MOTIFS: f64 = 5.0;
/// The share of windows that train a fallback rank in place of their species.
const FALLBACK_SHARE: f64 = 0.1;
/// Two windows are joined where they agree on this many bases, so that the joint reads like DNA of theirs.
const JOINT: usize = 2;

/// Windows as a network is shown them.
#[derive(Default)]
pub struct Lesson {
    pub bases: Vec<u8>,
    pub targets: Vec<usize>,
    /// The probability that each is modified.
    pub labels: Vec<f32>,
}

impl Lesson {
    /// Returns the copy of `window`, to be changed.
    pub fn push(&mut self, window: &[u8], target: usize, label: f32) -> &mut [u8] {
        let start = self.bases.len();
        self.bases.extend_from_slice(window);
        self.targets.push(target);
        self.labels.push(label);
        &mut self.bases[start..]
    }

    pub fn window(&self, row: usize) -> &[u8] {
        let length = self.bases.len() / self.targets.len();
        &self.bases[row * length..][..length]
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let mut part = Self::default();
        rows.iter().for_each(|&row| _ = part.push(self.window(row), self.targets[row], self.labels[row]));
        part
    }
}

/// The windows that a network learns from.
pub struct Syllabus<'a> {
    pub data: &'a Labelled,
    pub examples: &'a [usize],
    /// For each organism: its own target, then those of its fallbacks.
    pub choices: &'a [Vec<usize>],
    pub relations: Vec<Relation>,
    /// Each organism's negatives and positives among the examples.
    classes: Vec<[Vec<usize>; 2]>,
}

impl<'a> Syllabus<'a> {
    pub fn new(data: &'a Labelled, examples: &'a [usize], choices: &'a [Vec<usize>]) -> anyhow::Result<Self> {
        let (relations, classes) = (crate::guide::relations(data, examples)?, data.by_class(examples.iter().copied()));
        Ok(Self { data, examples, choices, relations, classes })
    }

    /// The organism's own target, or now and then one of its fallbacks.
    pub fn target(&self, organism: usize, random: &mut Random) -> usize {
        let choices = &self.choices[organism];
        choices[if random.random_bool(FALLBACK_SHARE) { random.random_range(1..choices.len()) } else { 0 }]
    }

    /// Adds an example to the lesson, changed no more than its label can bear.
    pub fn show(&self, index: usize, recipe: &Recipe, lesson: &mut Lesson, random: &mut Random) {
        let (example, relation) = (self.data.examples[index], self.relations[index]);
        let window = lesson.push(self.data.bases(index), self.target(example.organism, random), example.label.into());
        for side in [1, -1] {
            if window.len() / 2 > KEPT && random.random_bool(recipe.recombine) {
                self.recombine(window, index, side, random.random_range(KEPT..window.len() / 2), random);
            }
        }
        let chance = |offset: isize| match relation.motif {
            Some(_) => f64::from(!relation.fixes(offset)) * AROUND_MOTIFS * recipe.redraw,
            None => f64::from(offset.unsigned_abs() > CORE) * recipe.redraw,
        };
        redraw(window, chance, random);
    }

    /// Replaces what lies more than `distance` from the site on one side, 1 or -1, by that part of another window of
    /// the organism and the class of example `index`.
    pub fn recombine(&self, window: &mut [u8], index: usize, side: isize, distance: usize, random: &mut Random) {
        let example = self.data.examples[index];
        let donors = &self.classes[example.organism][usize::from(example.label)];
        let last = (window.len() / 2).wrapping_add_signed(side * distance as isize);
        let (joint, part) =
            if side > 0 { (last + 1 - JOINT..=last, last..window.len()) } else { (last..=last + JOINT - 1, 0..last) };
        let mut tries = (0..64).map(|_| self.data.bases(donors[random.random_range(0..donors.len())]));
        if let Some(donor) = tries.find(|donor| donor[joint.clone()] == window[joint.clone()]) {
            window[part.clone()].copy_from_slice(&donor[part]);
        }
    }
}

/// Draws each base anew with the chance that `chance` gives its offset from the site.
pub fn redraw(window: &mut [u8], chance: impl Fn(isize) -> f64, random: &mut Random) {
    let flank = (window.len() / 2) as isize;
    for (offset, base) in (-flank..).zip(window) {
        let draw: u32 = random.random();
        if draw >> 2 < (chance(offset) * f64::from(1 << 30)) as u32 {
            *base = draw as u8 & 3;
        }
    }
}
