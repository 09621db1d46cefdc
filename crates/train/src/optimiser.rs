//! AdamW, and SGD with momentum, as PyTorch defines them.

use anyhow::Result;
use methyra_model::{Array, Weights};
use methyra_seq::error::fault;

use crate::Recipe;
use crate::step::Gradient;

const BETAS: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;

pub struct Optimiser<'a> {
    recipe: &'a Recipe,
    /// The running means of each weight's gradient, and of its square.
    pub moments: [Weights; 2],
}

/// A mean whose gradient stays zero would decay into subnormal numbers, which are many times slower.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

impl<'a> Optimiser<'a> {
    pub fn new(recipe: &'a Recipe) -> Self {
        Self { recipe, moments: Default::default() }
    }

    /// Takes `step` of `steps`, counted from 0. `penalty` gives the factor of the sum of a weight's squares in the loss.
    pub fn step(
        &mut self,
        weights: &mut Weights,
        mut gradient: Gradient,
        step: usize,
        steps: usize,
        penalty: impl Fn(&str) -> f32,
    ) -> Result<()> {
        if !gradient.loss.is_finite() {
            return Err(fault(format!("training diverged in step {}", step + 1), "give a lower --learning-rate"));
        }
        self.recipe.clip.inspect(|&longest| gradient.clip(longest));
        let (rate, taken) = (self.recipe.rate(step, steps), (step + 1).min(1 << 30) as i32);
        let (shrink, size) = (1.0 - rate * self.recipe.weight_decay as f32, rate / (1.0 - BETAS.0.powi(taken)));
        let (unbias, momentum) =
            ((1.0 - BETAS.1.powi(taken)).recip(), self.recipe.momentum.map(|momentum| momentum as f32));
        for (name, weight) in &mut weights.0 {
            let Some(gradient) = gradient.weights.0.get(name) else { continue };
            let (zeros, pull) = (|| Array::new(&gradient.shape, vec![0.0; gradient.values.len()]), 2.0 * penalty(name));
            let [means, squares] =
                self.moments.each_mut().map(|moments| &mut moments.0.entry(name.clone()).or_insert_with(zeros).values);
            let values = weight.values.iter_mut().zip(&gradient.values).zip(means.iter_mut().zip(squares));
            pulp::Arch::new().dispatch(
                #[inline(always)]
                move || match momentum {
                    Some(momentum) => {
                        for ((weight, gradient), (velocity, _)) in values {
                            *velocity = flushed(momentum * *velocity + gradient + pull * *weight);
                            *weight = flushed(*weight * shrink - rate * *velocity);
                        }
                    }
                    None => {
                        for ((weight, gradient), (mean, square)) in values {
                            let gradient = gradient + pull * *weight;
                            *mean = flushed(BETAS.0 * *mean + (1.0 - BETAS.0) * gradient);
                            *square = flushed(BETAS.1 * *square + (1.0 - BETAS.1) * gradient * gradient);
                            *weight = flushed(*weight * shrink - size * *mean / ((*square * unbias).sqrt() + EPSILON));
                        }
                    }
                },
            );
        }
        Ok(())
    }
}
