//! ONNX: its messages, and the implementation of [`crate::ops::Ops`] that writes a graph.

mod builder;
mod operators;
pub mod proto;

pub use builder::{Axis, Builder, Value};
