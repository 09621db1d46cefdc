//! Plots, as SVG text.

mod charts;
mod logo;
mod page;

pub use charts::{Boxes, Figure, HeatMap, Line, Lines, MOST_LINES, figures};
pub use logo::{Logo, logos};
