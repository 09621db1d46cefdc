//! Sentences of k-mers, and word2vec.

pub mod corpus;
pub mod sentences;
mod vectors;
pub mod word2vec;

pub use vectors::Vectors;
