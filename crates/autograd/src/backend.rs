//! Where tapes compute.

use std::sync::OnceLock;

use anyhow::Result;
use candle_core::Device;
use methyra_seq::error::{fault, usage};

#[derive(Clone)]
pub enum Backend {
    /// Our own layers, on the CPU.
    Fused,
    /// candle's operations. On the CPU they are slow, and serve to test what a GPU would run.
    Plain(Device),
}

static CHOSEN: OnceLock<Backend> = OnceLock::new();

impl Backend {
    pub const PLAIN_CPU: Self = Self::Plain(Device::Cpu);

    pub(crate) fn current() -> Self {
        CHOSEN.get().cloned().unwrap_or(Self::Fused)
    }

    pub(crate) fn device(&self) -> &Device {
        if let Self::Plain(device) = self { device } else { &Device::Cpu }
    }
}

/// Puts every later tape of this process on the first GPU.
pub fn use_cuda() -> Result<()> {
    if !cfg!(feature = "cuda") {
        return Err(usage(
            "this build cannot train on CUDA",
            "build Methyra with --features cuda, or use --device cpu",
        ));
    }
    let remedy = "--device cuda needs an NVIDIA GPU and its driver; or use --device cpu";
    let device = Device::new_cuda(0).map_err(|error| fault(format!("cannot use CUDA: {error}"), remedy))?;
    CHOSEN.get_or_init(|| Backend::Plain(device));
    Ok(())
}
