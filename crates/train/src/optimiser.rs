//! AdamW, as PyTorch defines it.

use std::collections::BTreeMap;

use methyra_model::Weights;

const BETAS: (f32, f32) = (0.9, 0.999);
const EPSILON: f32 = 1e-8;

pub struct AdamW {
    weight_decay: f32,
    steps: i32,
    /// The running means of each weight's gradient, and of its square.
    moments: BTreeMap<String, (Vec<f32>, Vec<f32>)>,
}

/// A mean whose gradient stays zero would decay into subnormal numbers, which are many times slower.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

impl AdamW {
    pub fn new(weight_decay: f32) -> Self {
        Self { weight_decay, steps: 0, moments: BTreeMap::new() }
    }

    pub fn step(&mut self, weights: &mut Weights, gradients: &Weights, rate: f32) {
        self.steps = self.steps.saturating_add(1);
        let (shrink, size) = (1.0 - rate * self.weight_decay, rate / (1.0 - BETAS.0.powi(self.steps)));
        let unbias = (1.0 - BETAS.1.powi(self.steps)).recip();
        for (name, weight) in &mut weights.0 {
            let Some(gradient) = gradients.0.get(name) else { continue };
            let zeros = || vec![0.0; gradient.values.len()];
            let (means, squares) = self.moments.entry(name.clone()).or_insert_with(|| (zeros(), zeros()));
            pulp::Arch::new().dispatch(
                #[inline(always)]
                || {
                    for ((weight, gradient), (mean, square)) in
                        weight.values.iter_mut().zip(&gradient.values).zip(means.iter_mut().zip(squares))
                    {
                        *mean = flushed(BETAS.0 * *mean + (1.0 - BETAS.0) * gradient);
                        *square = flushed(BETAS.1 * *square + (1.0 - BETAS.1) * gradient * gradient);
                        *weight = flushed(*weight * shrink - size * *mean / ((*square * unbias).sqrt() + EPSILON));
                    }
                },
            );
        }
    }
}
