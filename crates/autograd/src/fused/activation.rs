use candle_core::{Result, Tensor};
use methyra_model::ops::Activation;

use super::node::{Node, Values, attach, vectorised};

pub fn activate(x: &Tensor, activation: Activation) -> Result<Node> {
    match activation {
        Activation::Relu => elementwise(x, |x| x.max(0.0), |_, y| if y > 0.0 { 1.0 } else { 0.0 }),
        Activation::Elu => elementwise(x, |x| if x > 0.0 { x } else { exp(x) - 1.0 }, |_, y| (y + 1.0).min(1.0)),
        Activation::Sigmoid => elementwise(x, |x| 1.0 / (1.0 + exp(-x)), |_, y| y * (1.0 - y)),
        Activation::Gelu => elementwise(
            x,
            #[inline(always)]
            |x| x * normal(x).0,
            #[inline(always)]
            |x, _| {
                let (below, density) = normal(x);
                below + x * density
            },
        ),
        Activation::GeluTanh => elementwise(
            x,
            #[inline(always)]
            |x| x * gate(x),
            #[inline(always)]
            |x, _| {
                let gate = gate(x);
                gate + x * gate * (1.0 - gate) * GATE * (1.0 + 3.0 * CUBIC * x * x)
            },
        ),
        Activation::Tanh => elementwise(x, f32::tanh, |_, y| 1.0 - y * y),
    }
}

const GATE: f32 = 1.595_769;
const CUBIC: f32 = 0.044715;

/// `(1 + tanh(√(2/π) (x + 0.044715 x³))) / 2`.
#[inline(always)]
fn gate(x: f32) -> f32 {
    1.0 / (1.0 + exp((-GATE * (x + CUBIC * x * x * x)).clamp(-40.0, 40.0)))
}

/// The normal distribution and its density, to 1e-7: formula 26.2.17 of Abramowitz and Stegun.
#[inline(always)]
fn normal(x: f32) -> (f32, f32) {
    let (density, t) = (0.398_942_3 * exp((-0.5 * x * x).max(-40.0)), 1.0 / (1.0 + 0.231_641_9 * x.abs()));
    let tail =
        density * t * (0.319_381_53 + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_256 + t * 1.330_274_5))));
    (if x < 0.0 { tail } else { 1.0 - tail }, density)
}

/// `slope` gives the derivative from the input and the output.
fn elementwise(x: &Tensor, function: impl Fn(f32) -> f32, slope: impl Fn(f32, f32) -> f32 + 'static) -> Result<Node> {
    let mut y = Values::of(x)?.to_vec();
    let values = y.iter_mut();
    vectorised!(for value in values {
        *value = function(*value);
    });
    attach([x], y, x.shape(), move |[x], y, mut gradient| {
        let (x, y) = (&*Values::of(x)?, &*Values::of(y)?);
        let (pairs, slope) = (gradient.iter_mut().zip(x.iter().zip(y)), &slope);
        vectorised!(for (gradient, (&x, &y)) in pairs {
            *gradient *= slope(x, y);
        });
        Ok([gradient])
    })
}

/// `eˣ` to a relative 3e-7, in a form that the compiler vectorises: `2ⁿ eʳ`, with Taylor's series for `eʳ`.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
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
