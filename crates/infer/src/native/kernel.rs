//! Scores windows with a folded scanner. The loop is written once, and compiled for each instruction set.

use anyhow::Result;
use methyra_model::architecture::scanner::{BLOCK, TOP_WIDTH};
use methyra_seq::error::usage;
use methyra_seq::window::Batch;

use super::fold::{Block, Folded, PairWeights, WORD, WORDS};

/// Sites that go through the top layer together, sharing each load of its weights.
pub(super) const TILE: usize = 4;

pub(super) type Hidden = [[i16; BLOCK]; TILE];
pub(super) type TopWeights = [PairWeights; BLOCK / 2];
pub(super) type Sums = [[i32; TOP_WIDTH]; TILE];

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    pub name: &'static str,
    pub(super) logits: fn(&Folded, &Batch) -> Vec<f32>,
}

impl Instructions {
    pub const NAMES: [&str; 3] = ["avx512-vnni", "avx2", "portable"];

    /// Fastest first.
    pub fn available() -> Vec<Self> {
        let mut sets = Vec::new();
        #[cfg(target_arch = "x86_64")]
        sets.extend(super::x86::available());
        sets.push(Self { name: "portable", logits: |folded, batch| logits(folded, batch, plain_product) });
        sets
    }

    /// The named set, or the fastest.
    pub fn choose(name: Option<&str>) -> Result<Self> {
        let sets = Self::available();
        sets.iter().copied().find(|set| name.is_none_or(|name| name == set.name)).ok_or_else(|| {
            let names: Vec<_> = sets.iter().map(|set| set.name).collect();
            usage(format!("this processor lacks {}", name.unwrap_or_default()), format!("use {}", names.join(" or ")))
        })
    }
}

impl Folded {
    pub fn logits(&self, batch: &Batch, instructions: Instructions) -> Vec<f32> {
        (instructions.logits)(self, batch)
    }
}

#[inline(always)]
pub(super) fn logits(folded: &Folded, batch: &Batch, product: impl Fn(&Hidden, &TopWeights, &mut Sums)) -> Vec<f32> {
    let words = words(&batch.bases);
    let mut logits = Vec::with_capacity(batch.len() + TILE);
    let mut hidden = [[0; BLOCK]; TILE];
    for middles in batch.middles.chunks(TILE) {
        let mut sums = [[0; TOP_WIDTH]; TILE];
        for block in &folded.blocks {
            for (hidden, &middle) in hidden.iter_mut().zip(middles) {
                look_up(block, &words[middle as usize - folded.window / 2..][..folded.window - WORD + 1], hidden);
            }
            product(&hidden, &block.top, &mut sums);
        }
        for sums in &sums[..middles.len()] {
            logits.push(logit(folded, sums));
        }
    }
    logits
}

/// The number of the 5-mer that starts at each base. Neighbouring windows share all but one of them.
#[inline(always)]
fn words(bases: &[u8]) -> Vec<u16> {
    let mut words = vec![0u16; bases.len().saturating_sub(WORD - 1)];
    for (word, bases) in words.iter_mut().zip(bases.array_windows::<WORD>()) {
        *word = bases.iter().fold(0, |word, &code| word << 2 | u16::from(code & 3));
    }
    words
}

#[inline(always)]
fn look_up(block: &Block, words: &[u16], hidden: &mut [i16; BLOCK]) {
    const HALF: usize = BLOCK / 2;
    // Adding whole lanes, and their high bytes apart, spares widening each byte. The low sums follow by subtraction.
    let (mut whole, mut high) = ([0u16; HALF], [0u16; HALF]);
    for (table, word) in block.lines.as_chunks::<WORDS>().0.iter().zip(words.iter().step_by(2)) {
        let line = &table[*word as usize % WORDS].0;
        for lane in 0..HALF {
            whole[lane] = whole[lane].wrapping_add(line[lane]);
            high[lane] = high[lane].wrapping_add(line[lane] >> 8);
        }
    }
    for lane in 0..HALF {
        let low = whole[lane].wrapping_sub(high[lane] << 8);
        hidden[lane] = block.bias[lane].wrapping_add(low as i16).max(0);
        hidden[HALF + lane] = block.bias[HALF + lane].wrapping_add(high[lane] as i16).max(0);
    }
}

fn plain_product(hidden: &Hidden, weights: &TopWeights, sums: &mut Sums) {
    for (hidden, sums) in hidden.iter().zip(sums) {
        for (pair, weights) in hidden.as_chunks::<2>().0.iter().zip(weights) {
            for (sum, weights) in sums.iter_mut().zip(weights.0.as_chunks::<2>().0) {
                let products = i32::from(pair[0]) * i32::from(weights[0]) + i32::from(pair[1]) * i32::from(weights[1]);
                *sum = sum.wrapping_add(products);
            }
        }
    }
}

/// Eight running sums, added up in a fixed order, give the same bits at any vector width.
#[inline(always)]
fn logit(folded: &Folded, sums: &[i32; TOP_WIDTH]) -> f32 {
    let weights = &folded.logit.weight[..TOP_WIDTH];
    let mut terms = [0.0; TOP_WIDTH];
    for unit in 0..TOP_WIDTH {
        let value = sums[unit] as f32 * folded.top_step[unit] + folded.top_bias[unit];
        terms[unit] = if value > 0.0 { value } else { 0.0 } * weights[unit];
    }
    let lanes: [f32; 8] =
        std::array::from_fn(|lane| (terms[lane] + terms[lane + 8]) + (terms[lane + 16] + terms[lane + 24]));
    let lanes: [f32; 4] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 4]);
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]) + folded.logit.bias[0]
}
