//! Gradients on candle, and prediction for where ONNX Runtime is absent.

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape};
use methyra_model::Weights;
use methyra_model::architecture::Network;
use methyra_model::target::Conditions;

pub fn logits(network: Network, weights: &Weights, bases: &[u8], conditions: &[Conditions]) -> Result<Vec<f32>> {
    let outputs = network.forward(&mut Tape::new(weights, Mode::Predict), &Ids::inputs(bases, conditions))?;
    Tape::values(&outputs.logit)
}

/// Gradient × input of the logit, for each token of each window.
pub fn saliency(network: Network, weights: &Weights, bases: &[u8], conditions: &[Conditions]) -> Result<Vec<f32>> {
    let mut tape = Tape::new(weights, Mode::Explain);
    let outputs = network.forward(&mut tape, &Ids::inputs(bases, conditions))?;
    tape.saliency(&outputs.logit)
}
