//! Weights in the files of PyTorch and Hugging Face.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use candle_core::{DType, Device, Tensor};
use methyra_model::{Array, Weights};

use crate::Tape;

/// A safetensors file, or a PyTorch one, whose pickle is read as data and never run.
pub fn read_weights(path: &Path) -> Result<Weights> {
    let tensors = match path.extension().is_some_and(|extension| extension == "safetensors") {
        true => candle_core::safetensors::load(path, &Device::Cpu)?.into_iter().collect(),
        false => candle_core::pickle::read_all(path)?,
    };
    let array = |(name, tensor): (String, Tensor)| {
        Ok((name, Array::new(tensor.dims(), Tape::values(&tensor.to_dtype(DType::F32)?)?)))
    };
    Ok(Weights(
        tensors
            .into_iter()
            .filter(|(_, tensor)| tensor.dtype().is_float() && tensor.rank() > 0)
            .map(array)
            .collect::<Result<_>>()?,
    ))
}

pub fn safetensors(weights: &Weights) -> Result<Vec<u8>> {
    let tensor = |(name, array): (&String, &Array)| {
        Ok((name.clone(), Tensor::from_slice(&array.values, &array.shape[..], &Device::Cpu)?))
    };
    let tensors = weights.0.iter().map(tensor).collect::<Result<Vec<_>>>()?;
    Ok(safetensors::serialize(tensors, Some(HashMap::from([("format".into(), "pt".into())])))?)
}
