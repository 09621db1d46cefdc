//! One model, ready to score windows on the engine that suits it.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, anyhow};
use methyra_model::Model;
use methyra_model::architecture::{Architecture, Wanted};
use methyra_model::manifest::Kind;
use methyra_model::sentence::{Encoder, Layout};
use methyra_seq::error::{fault, usage};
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
    /// Whether ONNX Runtime rounds the products of the linear layers to 8 bits.
    pub int8: bool,
    /// For the native kernel. By default, the widest that the processor has.
    pub instructions: Option<String>,
}

impl EngineChoice {
    fn kind_for(&self, model: &Model) -> Result<EngineKind> {
        let is_scanner = model.manifest.architecture.scanner().is_some();
        match (self.device, self.kind) {
            (Device::Cuda, _) if self.int8 => Err(usage("--int8 is for a CPU", "leave it out")),
            _ if self.int8 && !is_scanner => Ok(EngineKind::Onnx),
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
    Native { instructions: Instructions, folded: Vec<Mutex<Option<Arc<Folded>>>> },
    /// A graph for each output, built when it is first wanted.
    Onnx(Box<[OnceLock<Result<onnx::Graph, String>>; 3]>, Device),
    #[cfg(feature = "candle")]
    Candle,
}

pub struct Engine {
    pub model: Model,
    int8: bool,
    encoder: Encoder,
    backend: Backend,
}

impl Engine {
    pub fn new(model: Model, choice: &EngineChoice) -> Result<Self> {
        if model.manifest.kind == Kind::Pretrained {
            return Err(fault(
                format!("{} is only pretrained", model.name),
                "make a classifier of it with lm-finetune",
            ));
        }
        let backend = match choice.kind_for(&model)? {
            EngineKind::Native => Backend::Native {
                instructions: Instructions::choose(choice.instructions.as_deref())?,
                folded: model.manifest.targets.iter().map(|_| Mutex::default()).collect(),
            },
            EngineKind::Onnx => {
                let logits = onnx::Graph::new(model.encode_for(Wanted::Logit, choice.int8)?, choice.device)?;
                Backend::Onnx(Box::new([Ok(logits).into(), OnceLock::new(), OnceLock::new()]), choice.device)
            }
            #[cfg(feature = "candle")]
            EngineKind::Candle => Backend::Candle,
            #[cfg(not(feature = "candle"))]
            EngineKind::Candle => {
                return Err(usage("this build has no candle", "build Methyra with its default features"));
            }
        };
        let encoder = Encoder::new(&model.manifest).with_context(|| model.name.clone())?;
        Ok(Self { model, int8: choice.int8, encoder, backend })
    }

    pub fn name(&self) -> String {
        match &self.backend {
            Backend::Native { instructions, .. } => format!("native ({})", instructions.name),
            Backend::Onnx(..) if self.int8 => "onnx (cpu, int8)".into(),
            Backend::Onnx(_, Device::Cpu) => "onnx (cpu)".into(),
            Backend::Onnx(_, Device::Cuda) => "onnx (cuda)".into(),
            #[cfg(feature = "candle")]
            Backend::Candle => "candle".into(),
        }
    }

    /// Where the parts of a batch's window lie among the network's tokens.
    pub fn layout(&self, batch: &Batch, index: usize, target: usize) -> Layout {
        self.encoder.layout(batch.window(index, self.model.manifest.window), target, self.model.manifest.tokenizer.k())
    }

    /// Gives `visit` each window's index, and gradient × input of the logit for each of its tokens.
    #[cfg(feature = "candle")]
    pub fn saliency(&self, batch: &Batch, target: usize, visit: impl FnMut(usize, &[f32])) -> Result<()> {
        if matches!(self.backend, Backend::Onnx(_, Device::Cuda)) {
            return Err(usage("gradients are computed on the CPU", "leave out --device cuda"));
        }
        let conditions = self.model.manifest.targets[target].conditions;
        self.in_full_batches(
            batch,
            target,
            |ids, size| crate::candle::saliency(&self.model, ids, &vec![conditions; size]),
            visit,
        )
    }

    #[cfg(not(feature = "candle"))]
    pub fn saliency(&self, _batch: &Batch, _target: usize, _visit: impl FnMut(usize, &[f32])) -> Result<()> {
        Err(usage("this build has no gradients", "build Methyra with its default features, which include `train`"))
    }

    /// Gives `visit` each window's index, and its values of an output, from a floating-point engine.
    pub fn outputs(
        &self,
        batch: &Batch,
        target: usize,
        wanted: Wanted,
        visit: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        let run = |ids: Vec<u32>, size: usize| match &self.backend {
            Backend::Onnx(graphs, device) => {
                let open = || {
                    self.model
                        .encode_for(wanted, self.int8)
                        .and_then(|bytes| onnx::Graph::new(bytes, *device))
                        .map_err(|error| error.to_string())
                };
                let graph =
                    graphs[wanted as usize].get_or_init(open).as_ref().map_err(|message| anyhow!("{message}"))?;
                graph.run(
                    (self.model.input().0, ids.into_iter().map(i64::from).collect()),
                    ("target", vec![target as i64; size]),
                    "values",
                )
            }
            #[cfg(feature = "candle")]
            _ => crate::candle::values(
                &self.model,
                ids,
                &vec![self.model.manifest.targets[target].conditions; size],
                wanted,
            ),
            #[cfg(not(feature = "candle"))]
            _ => Err(usage("the native kernel gives only probabilities", "give --engine onnx")),
        };
        self.in_full_batches(batch, target, run, visit)
    }

    /// Frees the tables of a target, which take over a megabyte, until it is next used.
    pub fn forget(&self, target: usize) {
        if let Backend::Native { folded, .. } = &self.backend {
            *folded[target].lock().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    /// The uncalibrated logit of each window, for the target with this index.
    pub fn logits(&self, batch: &Batch, target: usize) -> Result<Vec<f32>> {
        let (manifest, weights) = (&self.model.manifest, &self.model.weights);
        if let (Backend::Native { instructions, folded }, false) = (&self.backend, batch.is_empty()) {
            let own = &manifest.targets[target];
            let tables = match &mut *folded[target].lock().unwrap_or_else(PoisonError::into_inner) {
                Some(tables) => tables.clone(),
                none => none
                    .insert(Folded::new(manifest.network(), weights, &own.conditions, &own.int8_scales)?.into())
                    .clone(),
            };
            return Ok(tables.logits(batch, *instructions));
        }
        let mut logits = vec![0.0; batch.len()];
        self.outputs(batch, target, Wanted::Logit, |index, values| logits[index] = values[0]).map(|()| logits)
    }

    /// On a CPU, few enough that a layer's values stay in the cache.
    fn batch_size(&self) -> usize {
        let on_cpu = match &self.model.manifest.architecture {
            // The rounding of a batch depends on all its windows.
            _ if self.int8 => 1,
            Architecture::Transformer(network) => {
                if network.is_tiny() {
                    16
                } else {
                    8
                }
            }
            Architecture::Residual(_) => 32,
            _ => 64,
        };
        if matches!(self.backend, Backend::Onnx(_, Device::Cuda)) { 64 * on_cpu } else { on_cpu }
    }

    /// Matrix libraries choose their order of summation by shape. Filling every batch up to one size, with sentences of
    /// one length, makes a window's result independent of its company.
    fn in_full_batches(
        &self,
        batch: &Batch,
        target: usize,
        run: impl Fn(Vec<u32>, usize) -> Result<Vec<f32>>,
        mut visit: impl FnMut(usize, &[f32]),
    ) -> Result<()> {
        let (size, window) = (self.batch_size(), self.model.manifest.window);
        for group in self.encoder.encode((0..batch.len()).map(|index| (batch.window(index, window), target))) {
            for (rows, ids) in group.rows.chunks(size).zip(group.ids.chunks(size * group.length)) {
                let mut ids = ids.to_vec();
                ids.resize(size * group.length, 0);
                let values = run(ids, size)?;
                rows.iter().zip(values.chunks_exact(values.len() / size)).for_each(|(&row, values)| visit(row, values));
            }
        }
        Ok(())
    }
}
