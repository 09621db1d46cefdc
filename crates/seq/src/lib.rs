//! Bases, windows, taxonomy and the file formats that the tools share.

pub mod base;
pub mod console;
pub mod error;
pub mod fasta;
pub mod fields;
pub mod genome;
pub mod input;
pub mod labelled;
mod modification;
pub mod output;
pub mod parallel;
mod probability;
pub mod region;
pub mod sites;
pub mod table;
pub mod taxonomy;
pub mod window;

pub use modification::Modification;
pub use probability::Probability;

/// The one random generator: its stream is the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;
