//! Layers as single operations on plain slices, each with its own backward pass.

mod activation;
mod attention;
mod conditioned;
mod dropout;
mod embedding;
mod heads;
mod linear;
mod node;
mod norm;
mod positions;
mod record;
mod shapes;

pub use activation::activate;
pub use attention::{by_key, mix, scores, softmax};
pub use conditioned::conditioned_relu;
pub use dropout::{Mask, dropout};
pub use embedding::embed_sum;
pub use linear::{add_bias, linear};
pub use norm::{Norm, normalise};
pub use positions::{max_pool, unfold};
pub use record::Record;
pub use shapes::{add, matmul, mul, narrow, permute, reshape};
