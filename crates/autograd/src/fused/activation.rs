use candle_core::{Result, Tensor};
use methyra_model::ops::Activation;

use super::node::{Values, attach, vectorised};

pub fn activate(x: &Tensor, activation: Activation) -> Result<Tensor> {
    match activation {
        Activation::Relu => elementwise(x, |x| x.max(0.0), |y| if y > 0.0 { 1.0 } else { 0.0 }),
        Activation::Elu => elementwise(x, |x| if x > 0.0 { x } else { exp(x) - 1.0 }, |y| (y + 1.0).min(1.0)),
        Activation::Sigmoid => elementwise(x, |x| 1.0 / (1.0 + exp(-x)), |y| y * (1.0 - y)),
        Activation::Gelu => x.gelu_erf(),
        Activation::Tanh => x.tanh(),
    }
}

/// `slope` gives the derivative from the output.
fn elementwise(
    x: &Tensor,
    function: impl Fn(f32) -> f32,
    slope: impl Fn(f32) -> f32 + Send + Sync + 'static,
) -> Result<Tensor> {
    let x = x.contiguous()?;
    let mut y = Values::of(&x)?.to_vec();
    let values = y.iter_mut();
    vectorised!(for value in values {
        *value = function(*value);
    });
    attach([&x], y, x.shape(), move |_, y, gradient| {
        let (y, mut gradient) = (&*Values::of(y)?, Values::of(gradient)?.to_vec());
        let (pairs, slope) = (gradient.iter_mut().zip(y), &slope);
        vectorised!(for (gradient, &y) in pairs {
            *gradient *= slope(y);
        });
        Ok([Some(gradient)])
    })
}

/// `eˣ` to a relative 3e-7, in a form that the compiler vectorises: `2ⁿ eʳ`, with Taylor's series for `eʳ`.
#[inline(always)]
fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2²³ rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    let x = x.clamp(-87.0, 88.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    // ln 2 in two parts, of which the first times n is exact.
    let r = x - n * (355.0 / 512.0) + n * 2.121_944_4e-4;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_matches_the_standard_library() {
        for step in -8000..8000 {
            let x = step as f32 / 100.0;
            assert!((f64::from(super::exp(x)) / f64::from(x).exp() - 1.0).abs() < 3e-7, "at {x}");
        }
    }
}
