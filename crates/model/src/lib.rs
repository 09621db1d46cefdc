//! The architectures, each written once against [`ops::Ops`], and the model file.

pub mod architecture;
pub mod composed;
mod file;
pub mod manifest;
pub mod onnx;
pub mod ops;
pub mod sentence;
#[doc(hidden)]
pub mod specimens;
pub mod target;
mod weights;

pub use file::Model;
pub use weights::{Array, Init, Weights};
