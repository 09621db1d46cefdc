//! ONNX Runtime, loaded at run time.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};
use methyra_seq::error::fault;
use ndarray::{Array1, Array2};
use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::Tensor;

use crate::Device;

/// Microsoft's builds report usage unless this is set before they load.
pub const NO_TELEMETRY: (&str, &str) = ("ORT_DISABLE_TELEMETRY", "1");
const PATH_VARIABLE: &str = "ORT_DYLIB_PATH";
pub(crate) const REMEDY: &str = "install it (conda install -c conda-forge onnxruntime-cpp), or set ORT_DYLIB_PATH to libonnxruntime.so, version 1.22 or later";

/// The library that the user named. Failing that: beside the executables, in the conda environment, or on the system.
fn library_path() -> PathBuf {
    if let Some(path) = env::var_os(PATH_VARIABLE).filter(|path| !path.is_empty()) {
        return std::path::absolute(&path).unwrap_or_else(|_| path.into());
    }
    let name = format!("{}onnxruntime{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    let installed = env::current_exe().ok().and_then(|exe| exe.ancestors().nth(2).map(Path::to_path_buf));
    let prefixes = [installed, env::var_os("CONDA_PREFIX").map(PathBuf::from)].into_iter().flatten();
    prefixes.map(|prefix| prefix.join("lib").join(&name)).find(|path| path.exists()).unwrap_or_else(|| name.into())
}

pub(crate) fn environment() -> Result<&'static Environment, &'static str> {
    static ENVIRONMENT: OnceLock<Result<Environment, String>> = OnceLock::new();
    let load = || {
        // Loading by path returns an error where ort's implicit loading would panic.
        let builder = ort::init_from(library_path()).map_err(|error| error.to_string())?;
        let environment =
            builder.with_name("methyra").with_telemetry(false).build().map_err(|error| error.to_string())?;
        environment.set_log_level(LogLevel::Fatal);
        Ok(environment)
    };
    ENVIRONMENT.get_or_init(load).as_ref().map_err(String::as_str)
}

/// An ONNX graph, ready to run on any number of threads.
pub struct Graph {
    bytes: Vec<u8>,
    device: Device,
    /// A session serves one thread at a time, and does its work on that thread.
    idle: Mutex<Vec<Session>>,
}

impl Graph {
    pub fn new(bytes: Vec<u8>, device: Device) -> Result<Self> {
        let first = open(&bytes, device)?;
        Ok(Self { bytes, device, idle: Mutex::new(vec![first]) })
    }

    /// The values of `output`, for a `[batch, length]` input and a `[batch]` input, each with its name.
    pub fn run(&self, matrix: (&str, Vec<i64>), vector: (&str, Vec<i64>), output: &str) -> Result<Vec<f32>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = idle().pop();
        let mut session = waiting.map_or_else(|| open(&self.bytes, self.device), Ok)?;
        let shape = (vector.1.len(), matrix.1.len() / vector.1.len());
        let (rows, column) = (Array2::from_shape_vec(shape, matrix.1)?, Array1::from(vector.1));
        let run = |session: &mut Session| -> ort::Result<Vec<f32>> {
            let outputs = session
                .run(ort::inputs![matrix.0 => Tensor::from_array(rows)?, vector.0 => Tensor::from_array(column)?])?;
            Ok(outputs[output].try_extract_array::<f32>()?.iter().copied().collect())
        };
        let values = run(&mut session).map_err(|error| anyhow!("ONNX Runtime failed: {error}"))?;
        idle().push(session);
        Ok(values)
    }
}

fn open(bytes: &[u8], device: Device) -> Result<Session> {
    let environment = environment().map_err(|cause| fault(format!("cannot load ONNX Runtime: {cause}"), REMEDY))?;
    let failed = |error: &dyn std::fmt::Display| match device {
        Device::Cpu => anyhow!("ONNX Runtime cannot run the model: {error}"),
        Device::Cuda => fault(
            format!("cannot use CUDA: {error}"),
            "--device cuda needs an NVIDIA GPU, its driver, and the CUDA build of ONNX Runtime; or use --device cpu",
        ),
    };
    let builder = Session::builder(environment).map_err(|error| failed(&error))?;
    let mut builder = builder.with_intra_threads(1).map_err(|error| failed(&error))?;
    if device == Device::Cuda {
        // Without `error_on_failure` ort would use the CPU and say nothing. TF32 would cost three digits.
        let cuda = ort::ep::CUDA::default().with_tf32(false).build().error_on_failure();
        builder = builder.with_execution_providers([cuda]).map_err(|error| failed(&error))?;
    } else {
        // On a CPU this fused operator takes twice as long as the two that it replaces.
        builder = builder.with_disabled_optimizers("SkipLayerNormFusion").map_err(|error| failed(&error))?;
    }
    builder.commit_from_memory(bytes).map_err(|error| failed(&error))
}
