//! Gradients on candle, and prediction for where ONNX Runtime is absent.

use anyhow::Result;
use methyra_autograd::{Ids, Mode, Tape};
use methyra_model::Model;
use methyra_model::architecture::Wanted;
use methyra_model::target::Conditions;

pub fn values(model: &Model, ids: Vec<u32>, conditions: &[Conditions], wanted: Wanted) -> Result<Vec<f32>> {
    let (mut tape, inputs) = (Tape::new(&model.weights, Mode::Predict), Ids::encoded(ids, conditions));
    Tape::values(&model.manifest.network().outputs(&mut tape, &inputs, wanted == Wanted::Attention)?.take(wanted)?)
}

/// Gradient × input of the logit, for each token of each window.
pub fn saliency(model: &Model, ids: Vec<u32>, conditions: &[Conditions]) -> Result<Vec<f32>> {
    let mut tape = Tape::new(&model.weights, Mode::Explain);
    let outputs = model.manifest.network().forward(&mut tape, &Ids::encoded(ids, conditions))?;
    tape.saliency(&outputs.logit)
}
