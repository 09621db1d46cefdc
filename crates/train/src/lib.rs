//! Training: from labelled windows to a calibrated model.

mod background;
mod calibrate;
mod checkpoint;
mod classifier;
mod fit;
mod guide;
pub mod language;
mod optimiser;
mod plan;
mod recipe;
mod sampler;
mod step;
pub mod vectors;

pub use background::Genome;
pub use checkpoint::Checkpoints;
pub use classifier::{Job, Report};
pub use methyra_autograd::{SINGLE_THREADED, use_cuda};
pub use recipe::{Recipe, Tuning};
