//! Plots, as SVG text.

mod logo;
mod page;

pub use logo::{Logo, logos};
