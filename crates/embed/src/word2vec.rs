//! word2vec with negative sampling: CBOW and skip-gram, with gensim's definitions.
//!
//! With a few dozen words, threads that shared the vectors would fight over the same cache lines, and no two runs
//! would agree. Each thread trains its own copy on its part of a round, and the copies are averaged.

use anyhow::Result;
use methyra_seq::console::Progress;
use methyra_seq::error::fault;
use methyra_seq::{Random, console, parallel};
use pulp::{Simd, WithSimd};
use rand::{Rng, RngExt, SeedableRng};

use crate::Vectors;
use crate::corpus::{Corpus, END};

const FINAL_RATE: f32 = 1e-4;
/// Beyond ± this, the sigmoid is taken as flat and nothing is learnt.
const FLAT: f32 = 6.0;
const SIGMOID_STEPS: usize = 1024;

#[derive(Clone, Copy)]
pub struct Settings {
    pub skip_gram: bool,
    pub dimensions: usize,
    /// The most words on either side that count as context.
    pub window: usize,
    pub negatives: usize,
    pub min_count: u64,
    /// Words more frequent than this are thinned out. 0 keeps all.
    pub sample: f64,
    pub learning_rate: f32,
    pub epochs: usize,
    pub seed: u64,
    pub threads: usize,
}

/// A cache line of a vector. Vectors are padded with zeros to whole lines.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// What the threads share and do not change.
struct Tables {
    settings: Settings,
    /// For each number of the corpus: the word's row, and the draws below which it is kept.
    kept: Vec<(u32, u32)>,
    /// Rows, each as often as its count to the power 0.75. The length is a power of two.
    negatives: Vec<u32>,
    sigmoid: [f32; SIGMOID_STEPS],
}

/// One thread's part of a round.
struct Part<'a> {
    tables: &'a Tables,
    /// The words' vectors, and then their vectors as targets.
    weights: &'a mut [Line],
    numbers: &'a [u32],
    /// The learning rate at the first number and after the last.
    rates: [f32; 2],
    random: Random,
}

pub fn train(mut corpus: Corpus, settings: Settings) -> Result<Vectors> {
    let mut vocabulary: Vec<usize> =
        (0..corpus.words.len()).filter(|&word| corpus.words[word].1 >= settings.min_count).collect();
    vocabulary.sort_by_key(|&word| std::cmp::Reverse(corpus.words[word].1));
    if vocabulary.len() < 2 {
        let cause = format!("{} has fewer than two words that come {} times", corpus.name, settings.min_count);
        return Err(fault(cause, "give sentences of k-mers, as kmerize writes them, or lower --min-count"));
    }
    let (words, lines) = (vocabulary.len(), settings.dimensions.div_ceil(16));
    console::note(format!("{words} words in the vocabulary; {} rarer ones are left out", corpus.words.len() - words));
    let (tables, mut random) = (&Tables::new(&corpus, &vocabulary, settings), Random::seed_from_u64(settings.seed));
    let mut weights = vec![Line([0.0; 16]); 2 * words * lines];
    for row in bytemuck::cast_slice_mut::<_, f32>(&mut weights).chunks_exact_mut(16 * lines).take(words) {
        row[..settings.dimensions].fill_with(|| random.random_range(-1.0..1.0) / settings.dimensions as f32);
    }

    // Long enough that copying the vectors costs little.
    let (size, total) = ((64 * words).max(1 << 18), (corpus.length * settings.epochs as u64) as f64);
    let rate = |done: u64| {
        settings.learning_rate
            + (FINAL_RATE.min(settings.learning_rate) - settings.learning_rate) * (done as f64 / total) as f32
    };
    let rounds = corpus.length.div_ceil((size * settings.threads) as u64);
    let progress = Progress::new(rounds as usize * settings.epochs);
    for epoch in 0..settings.epochs as u64 {
        // Parts of equal size, so that each copy weighs what it has learnt.
        let parts =
            corpus.length.div_ceil(size as u64).next_multiple_of(if rounds > 1 { settings.threads as u64 } else { 1 });
        let size = corpus.length.div_ceil(parts);
        for first in (0..parts).step_by(settings.threads) {
            let rates = [first, parts.min(first + settings.threads as u64)]
                .map(|part| rate(epoch * corpus.length + corpus.length.min(part * size)));
            let read = |part: u64| Ok((corpus.part(part * size, size as usize)?, Random::from_rng(&mut random)));
            let jobs = (first..parts).take(settings.threads).map(read).collect::<Result<Vec<_>>>()?;
            let copies = parallel::map(settings.threads, jobs, |(numbers, random)| {
                let mut copy = weights.clone();
                pulp::Arch::new().dispatch(Part { tables, weights: &mut copy, numbers: &numbers, rates, random });
                Ok(copy)
            })?;
            let mean: &mut [f32] = bytemuck::cast_slice_mut(&mut weights);
            mean.fill(0.0);
            for copy in &copies {
                mean.iter_mut()
                    .zip(bytemuck::cast_slice::<_, f32>(copy))
                    .for_each(|(mean, own)| *mean += own / copies.len() as f32);
            }
            progress.advance();
        }
        progress.line(format!("epoch {}/{}", epoch + 1, settings.epochs));
    }
    let rows = bytemuck::cast_slice::<_, f32>(&weights).chunks_exact(16 * lines).take(words);
    let values: Vec<f32> = rows.flat_map(|row| &row[..settings.dimensions]).copied().collect();
    if !values.iter().all(|value| value.is_finite()) {
        return Err(fault("training diverged", "give a lower --learning-rate"));
    }
    Ok(Vectors {
        words: vocabulary.iter().map(|&word| corpus.words[word].0.clone()).collect(),
        dimensions: settings.dimensions,
        values,
    })
}

impl Tables {
    fn new(corpus: &Corpus, vocabulary: &[usize], settings: Settings) -> Self {
        let counts: Vec<f64> = vocabulary.iter().map(|&word| corpus.words[word].1 as f64).collect();
        let (limit, mut kept) = (settings.sample * counts.iter().sum::<f64>(), vec![(0, 0); corpus.words.len()]);
        for (row, (&word, count)) in vocabulary.iter().zip(&counts).enumerate() {
            let chance = if limit > 0.0 { ((count / limit).sqrt() + 1.0) * limit / count } else { 1.0 };
            kept[word] = (row as u32, (chance * f64::from(u32::MAX)) as u32);
        }
        let (size, sum) = (
            (32 * counts.len()).next_power_of_two().max(1 << 12),
            counts.iter().map(|count| count.powf(0.75)).sum::<f64>(),
        );
        let (mut negatives, mut reached) = (Vec::new(), 0.0);
        for (row, count) in counts.iter().enumerate() {
            reached += count.powf(0.75) / sum * size as f64;
            negatives.resize(reached.round() as usize, row as u32);
        }
        negatives.resize(size, 0);
        let sigmoid = std::array::from_fn(|step| {
            1.0 / (1.0 + (FLAT - (step as f32 + 0.5) * 2.0 * FLAT / SIGMOID_STEPS as f32).exp())
        });
        Self { settings, kept, negatives, sigmoid }
    }
}

impl WithSimd for Part<'_> {
    type Output = ();

    /// The usual sizes get loops of known length, which keep a vector in registers.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.tables.settings.dimensions.div_ceil(size_of::<S::f32s>() / 4) {
            7 => self.train(simd, &mut [simd.splat_f32s(0.0); 7], &mut [simd.splat_f32s(0.0); 7]),
            13 => self.train(simd, &mut [simd.splat_f32s(0.0); 13], &mut [simd.splat_f32s(0.0); 13]),
            width => self.train(simd, &mut vec![simd.splat_f32s(0.0); width], &mut vec![simd.splat_f32s(0.0); width]),
        }
    }
}

impl Part<'_> {
    #[inline(always)]
    fn train<S: Simd>(mut self, simd: S, hidden: &mut [S::f32s], error: &mut [S::f32s]) {
        let (tables, settings, width) = (self.tables, self.tables.settings, hidden.len());
        let stride = settings.dimensions.div_ceil(16) * size_of::<Line>() / size_of::<S::f32s>();
        let weights: &mut [S::f32s] = bytemuck::cast_slice_mut(self.weights);
        let (inputs, outputs) = weights.split_at_mut(weights.len() / 2);
        let (zero, mut sentence, mut done) = (simd.splat_f32s(0.0), Vec::new(), 0);
        let mut targets = vec![(0, 0.0); settings.negatives + 1];
        for numbers in self.numbers.split(|&number| number == END) {
            let rate = self.rates[0] + (self.rates[1] - self.rates[0]) * (done as f32 / self.numbers.len() as f32);
            done += numbers.len() + 1;
            sentence.resize(numbers.len(), 0);
            let mut length = 0;
            for &number in numbers {
                let (row, chance) = tables.kept[number as usize];
                sentence[length] = row as usize * stride;
                length += usize::from(self.random.next_u32() < chance);
            }
            for at in 0..length {
                let reach = 1 + ((u64::from(self.random.next_u32()) * settings.window as u64) >> 32) as usize;
                let (first, end) = (at.saturating_sub(reach), length.min(at + reach + 1));
                // CBOW predicts a word from all its context at once, and skip-gram from each neighbour in turn.
                let step = if settings.skip_gram { 1 } else { end - first };
                let mut start = first;
                while start < end {
                    let context = start..start + step;
                    start += step;
                    let count = step - usize::from(context.contains(&at));
                    if count == 0 {
                        continue;
                    }
                    hidden.fill(zero);
                    let share = simd.splat_f32s(1.0 / count as f32);
                    // Giving the word itself no weight spares a branch that the processor could not predict.
                    for other in context.clone() {
                        let weight = if other == at { zero } else { share };
                        let row = &inputs[sentence[other]..][..width];
                        (0..width).for_each(|i| hidden[i] = simd.mul_add_e_f32s(weight, row[i], hidden[i]));
                    }
                    for (index, (target, slope)) in targets.iter_mut().enumerate() {
                        let drawn = tables.negatives[self.random.next_u32() as usize & (tables.negatives.len() - 1)]
                            as usize
                            * stride;
                        *target = if index == 0 { sentence[at] } else { drawn };
                        let (row, mut sums) = (&outputs[*target..][..width], [zero; 2]);
                        (0..width).for_each(|i| sums[i % 2] = simd.mul_add_e_f32s(hidden[i], row[i], sums[i % 2]));
                        let product = simd.reduce_sum_f32s(simd.add_f32s(sums[0], sums[1]));
                        let step =
                            ((product + FLAT) * (SIGMOID_STEPS as f32 / 2.0 / FLAT)) as i32 as usize % SIGMOID_STEPS;
                        let learns = (product.abs() < FLAT) & ((index == 0) | (drawn != sentence[at]));
                        *slope = (f32::from(index == 0) - tables.sigmoid[step]) * rate * f32::from(learns);
                    }
                    error.fill(zero);
                    for &(target, slope) in &targets {
                        let (row, slope) = (&mut outputs[target..][..width], simd.splat_f32s(slope));
                        for i in 0..width {
                            error[i] = simd.mul_add_e_f32s(slope, row[i], error[i]);
                            row[i] = simd.mul_add_e_f32s(slope, hidden[i], row[i]);
                        }
                    }
                    for other in context {
                        let (row, weight) =
                            (&mut inputs[sentence[other]..][..width], simd.splat_f32s(f32::from(other != at)));
                        (0..width).for_each(|i| row[i] = simd.mul_add_e_f32s(weight, error[i], row[i]));
                    }
                }
            }
        }
    }
}
