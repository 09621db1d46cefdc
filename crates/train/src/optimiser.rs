//! AdamW, and SGD with momentum, as PyTorch defines them.

use std::collections::BTreeMap;

use methyra_model::Weights;

const BETAS: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;

pub struct Optimiser {
    weight_decay: f32,
    /// If there is one, the optimiser is SGD.
    momentum: Option<f32>,
    steps: i32,
    /// The running means of each weight's gradient, and of its square.
    moments: BTreeMap<String, (Vec<f32>, Vec<f32>)>,
}

/// A mean whose gradient stays zero would decay into subnormal numbers, which are many times slower.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

impl Optimiser {
    pub fn new(weight_decay: f32, momentum: Option<f32>) -> Self {
        Self { weight_decay, momentum, steps: 0, moments: BTreeMap::new() }
    }

    /// `penalty` gives the factor of the sum of a weight's squares in the loss.
    pub fn step(&mut self, weights: &mut Weights, gradients: &Weights, rate: f32, penalty: impl Fn(&str) -> f32) {
        self.steps = self.steps.saturating_add(1);
        let (shrink, size) = (1.0 - rate * self.weight_decay, rate / (1.0 - BETAS.0.powi(self.steps)));
        let (unbias, momentum) = ((1.0 - BETAS.1.powi(self.steps)).recip(), self.momentum);
        for (name, weight) in &mut weights.0 {
            let Some(gradient) = gradients.0.get(name) else { continue };
            let (zeros, pull) = (|| vec![0.0; gradient.values.len()], 2.0 * penalty(name));
            let (means, squares) = self.moments.entry(name.clone()).or_insert_with(|| (zeros(), zeros()));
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
    }
}
