//! Cross-validation: a table in folds, a fresh model for each, and a search over a trainer's flags.

mod folds;
mod runner;
pub mod search;

pub use folds::{FOLDS, Folds};
pub use runner::{Runner, Trial};
