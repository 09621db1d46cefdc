//! The scanner in integer arithmetic, which needs no shared library and gives the same bits on every processor.
//!
//! For one target, the network up to its hidden layer folds into a table for every second position: the
//! 5-mer there picks a row of int8 values, and the rows add up to the layer. The next layer is an int16
//! product, and only the last 32 values of a site are floating point.

mod fold;
mod kernel;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use fold::{Folded, rounding, scales};
pub use kernel::Instructions;
