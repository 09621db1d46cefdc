//! One step's gradient, accumulated over slices of its batch.

use anyhow::Result;
use methyra_model::Weights;
use methyra_model::architecture::Architecture;
use methyra_seq::Random;
use rand::SeedableRng;
use rayon::prelude::*;

/// Below this, a slice costs more to hand to a thread than to compute.
const SMALLEST_SLICE: usize = 32;

/// The most windows that go through the network at once: more would leave the processor's cache.
pub fn usual_slice(architecture: &Architecture) -> usize {
    match architecture {
        Architecture::Scanner(_) => 256,
        Architecture::Transformer(_) => 16,
        _ => 32,
    }
}

/// A batch in slices, each with its own generator.
pub fn slices<'a>(batch: &'a [usize], largest: usize, random: &mut Random) -> Vec<(&'a [usize], Random)> {
    let count =
        (batch.len() / SMALLEST_SLICE).clamp(1, rayon::current_num_threads()).max(batch.len().div_ceil(largest));
    batch.chunks(batch.len().div_ceil(count)).map(|slice| (slice, Random::from_rng(random))).collect()
}

/// A loss and its gradient.
#[derive(Default)]
pub struct Gradient {
    pub loss: f64,
    pub weights: Weights,
}

impl Gradient {
    pub fn add(&mut self, other: Self) {
        self.loss += other.loss;
        for (name, part) in other.weights.0 {
            match self.weights.0.get_mut(&name) {
                Some(sum) => sum.values.iter_mut().zip(&part.values).for_each(|(sum, part)| *sum += part),
                None => _ = self.weights.0.insert(name, part),
            }
        }
    }

    /// Adds the slices up in order, a round of threads at a time, so that memory does not grow with the batch.
    pub fn of(
        slices: Vec<(&[usize], Random)>,
        of_slice: impl Fn(&[usize], Random) -> Result<Self> + Sync,
    ) -> Result<Self> {
        let mut total = Self::default();
        for round in slices.chunks(rayon::current_num_threads()) {
            let parts =
                round.par_iter().map(|(slice, random)| of_slice(slice, random.clone())).collect::<Result<Vec<_>>>()?;
            parts.into_iter().for_each(|part| total.add(part));
        }
        Ok(total)
    }

    /// Scales the gradient down to this length, if it is longer.
    pub fn clip(&mut self, longest: f64) {
        let length = self
            .weights
            .0
            .values()
            .flat_map(|array| &array.values)
            .map(|&value| f64::from(value * value))
            .sum::<f64>()
            .sqrt();
        if length > longest {
            self.weights
                .0
                .values_mut()
                .flat_map(|array| &mut array.values)
                .for_each(|value| *value *= (longest / length) as f32);
        }
    }
}
