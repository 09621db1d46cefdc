//! The tensor operations on candle, with gradients.
//!
//! candle gets some gradients wrong without an error (`conv1d`, `max_pool2d`, its fused layer norm and
//! softmax), and its element-wise operations are slow. The layers that matter are therefore fused
//! operations with their own backward passes, and `tests/gradients.rs` checks each by finite differences.

mod backend;
mod files;
mod fused;
mod plain;
mod tape;

pub use backend::{Backend, use_cuda};
pub use files::{read_weights, safetensors};
pub use tape::{Ids, Mode, Tape, Tensor};

/// The variables that keep candle on the calling thread. Callers spread whole batches over threads instead.
pub const SINGLE_THREADED: [(&str, &str); 2] = [("RAYON_NUM_THREADS", "1"), ("CANDLE_NUM_THREADS", "1")];
