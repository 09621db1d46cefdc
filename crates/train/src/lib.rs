//! Training: from labelled windows to a calibrated model.

mod background;
mod calibrate;
mod classifier;
mod fit;
mod guide;
mod optimiser;
mod recipe;
mod sampler;
pub mod vectors;

pub use background::Genome;
pub use classifier::{Job, Report};
pub use methyra_autograd::SINGLE_THREADED;
pub use recipe::{Recipe, Tuning};
