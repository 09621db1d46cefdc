//! Training: from labelled windows to a calibrated model.

mod background;
mod calibrate;
mod checkpoint;
mod classifier;
mod course;
mod fit;
mod guide;
mod holdout;
pub mod language;
mod left_out;
mod optimiser;
mod perturb;
mod plan;
mod recipe;
mod sampler;
mod step;
mod teach;
pub mod vectors;

pub use background::Genome;
pub use checkpoint::Checkpoints;
pub use classifier::{Job, Report};
pub use methyra_autograd::{SINGLE_THREADED, use_cuda};
pub use recipe::{Recipe, Tuning};
