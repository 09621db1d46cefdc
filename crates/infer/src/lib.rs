//! The engines that run a model, ensembles of models, and the two jobs: scanning a genome and answering a table.

#[cfg(feature = "candle")]
mod candle;
pub mod describe;
mod engine;
mod ensemble;
pub mod importance;
pub mod native;
pub mod onnx;
pub mod predict;
mod request;
mod resolve;
pub mod rows;
pub mod scan;
pub mod summary;

pub use engine::{Device, Engine, EngineChoice, EngineKind};
pub use ensemble::{Ensemble, Predictor};
pub use request::Request;
pub use resolve::Query;
