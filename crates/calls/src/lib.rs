//! From a lab's own calls to labelled sites, and from those to a window table.

mod filters;
mod labels;
pub mod lists;
mod row;
pub mod windows;

pub use filters::Filters;
pub use labels::{Labels, Site, Tally};
