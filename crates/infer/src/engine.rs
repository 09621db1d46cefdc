//! One model, ready to score windows on the engine that suits it.

use std::sync::OnceLock;

use anyhow::{Result, anyhow};
use methyra_model::Model;
use methyra_seq::error::usage;
use methyra_seq::window::Batch;

use crate::native::{Folded, Instructions};
use crate::onnx;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    #[default]
    Cpu,
    Cuda,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    Native,
    Onnx,
    Candle,
}

#[derive(Clone, Debug, Default)]
pub struct EngineChoice {
    pub device: Device,
    /// By default, the fastest that can run the model.
    pub kind: Option<EngineKind>,
    /// For the native kernel. By default, the widest that the processor has.
    pub instructions: Option<String>,
}

impl EngineChoice {
    fn kind_for(&self, model: &Model) -> Result<EngineKind> {
        let is_scanner = model.manifest.architecture.scanner().is_some();
        match (self.device, self.kind) {
            (Device::Cuda, None | Some(EngineKind::Onnx)) => Ok(EngineKind::Onnx),
            (Device::Cuda, Some(_)) => Err(usage("only ONNX Runtime predicts on CUDA", "leave out --engine")),
            (_, Some(EngineKind::Native)) if !is_scanner => Err(usage(
                format!("the native kernel runs only scanners, and {} is none", model.name),
                "leave out --engine",
            )),
            (_, Some(kind)) => Ok(kind),
            _ if is_scanner => Ok(EngineKind::Native),
            _ if cfg!(feature = "candle") && onnx::environment().is_err() => {
                static SAID: std::sync::Once = std::sync::Once::new();
                let line = format!("ONNX Runtime was not found, so candle predicts. To use it, {}", onnx::REMEDY);
                SAID.call_once(|| methyra_seq::console::note(line));
                Ok(EngineKind::Candle)
            }
            _ => Ok(EngineKind::Onnx),
        }
    }
}

enum Backend {
    /// Each target is folded when it is first used.
    Native {
        instructions: Instructions,
        folded: Vec<OnceLock<Result<Folded, String>>>,
    },
    Onnx(onnx::Graph, Device),
    #[cfg(feature = "candle")]
    Candle,
}

pub struct Engine {
    pub model: Model,
    backend: Backend,
}

impl Engine {
    pub fn new(model: Model, choice: &EngineChoice) -> Result<Self> {
        let backend = match choice.kind_for(&model)? {
            EngineKind::Native => Backend::Native {
                instructions: Instructions::choose(choice.instructions.as_deref())?,
                folded: model.manifest.targets.iter().map(|_| OnceLock::new()).collect(),
            },
            EngineKind::Onnx => Backend::Onnx(onnx::Graph::new(model.encode()?, choice.device)?, choice.device),
            #[cfg(feature = "candle")]
            EngineKind::Candle => Backend::Candle,
            #[cfg(not(feature = "candle"))]
            EngineKind::Candle => {
                return Err(usage("this build has no candle", "build Methyra with its default features"));
            }
        };
        Ok(Self { model, backend })
    }

    pub fn name(&self) -> String {
        match &self.backend {
            Backend::Native { instructions, .. } => format!("native ({})", instructions.name),
            Backend::Onnx(_, Device::Cpu) => "onnx (cpu)".into(),
            Backend::Onnx(_, Device::Cuda) => "onnx (cuda)".into(),
            #[cfg(feature = "candle")]
            Backend::Candle => "candle".into(),
        }
    }

    /// Gradient × input of the calibrated log odds, for each k-mer of each window.
    #[cfg(feature = "candle")]
    pub fn saliency(&self, batch: &Batch, target: usize) -> Result<Vec<f32>> {
        let (manifest, target) = (&self.model.manifest, &self.model.manifest.targets[target]);
        if matches!(self.backend, Backend::Onnx(_, Device::Cuda)) {
            return Err(usage("gradients are computed on the CPU", "leave out --device cuda"));
        }
        let gradients = |bases: &[u8]| {
            crate::candle::saliency(manifest.network(), &self.model.weights, bases, &[target.conditions; CPU_BATCH])
        };
        Ok(in_full_batches(batch, manifest.window, CPU_BATCH, gradients)?
            .into_iter()
            .map(|value| value * target.calibration.slope)
            .collect())
    }

    #[cfg(not(feature = "candle"))]
    pub fn saliency(&self, _batch: &Batch, _target: usize) -> Result<Vec<f32>> {
        Err(usage("this build has no gradients", "build Methyra with its default features, which include `train`"))
    }

    /// The uncalibrated logit of each window, for the target with this index.
    pub fn logits(&self, batch: &Batch, target: usize) -> Result<Vec<f32>> {
        let (manifest, weights) = (&self.model.manifest, &self.model.weights);
        let conditions = manifest.targets[target].conditions;
        match &self.backend {
            _ if batch.is_empty() => Ok(Vec::new()),
            Backend::Native { instructions, folded } => {
                let fold =
                    || Folded::new(manifest.network(), weights, &conditions, &manifest.targets[target].int8_scales);
                let folded = folded[target].get_or_init(|| fold().map_err(|error| error.to_string()));
                Ok(folded.as_ref().map_err(|message| anyhow!("{message}"))?.logits(batch, *instructions))
            }
            Backend::Onnx(graph, device) => {
                let size = if *device == Device::Cuda { 8192 } else { CPU_BATCH };
                in_full_batches(batch, manifest.window, size, |bases| {
                    graph.run(
                        ("bases", bases.iter().map(|&base| base.into()).collect()),
                        ("target", vec![target as i64; size]),
                        "logit",
                    )
                })
            }
            #[cfg(feature = "candle")]
            Backend::Candle => in_full_batches(batch, manifest.window, CPU_BATCH, |bases| {
                crate::candle::logits(manifest.network(), weights, bases, &[conditions; CPU_BATCH])
            }),
        }
    }
}

/// Small enough that a layer's values stay in the processor's cache.
const CPU_BATCH: usize = 32;

/// Matrix libraries choose their order of summation by shape. Padding every batch to one size makes a
/// window's result independent of its company.
fn in_full_batches(
    batch: &Batch,
    window: usize,
    size: usize,
    run: impl Fn(&[u8]) -> Result<Vec<f32>>,
) -> Result<Vec<f32>> {
    let (mut logits, mut bases) = (Vec::with_capacity(batch.len() + size), Vec::new());
    for first in (0..batch.len()).step_by(size) {
        bases.clear();
        (first..batch.len().min(first + size)).for_each(|index| bases.extend_from_slice(batch.window(index, window)));
        bases.resize(size * window, 0);
        let values = run(&bases)?;
        logits.extend_from_slice(&values[..values.len() / size * size.min(batch.len() - first)]);
    }
    Ok(logits)
}
