//! Tables: their columns, and reading them as people save them.

mod format;
mod header;
mod reader;
mod row;

pub use format::{
    CALL, CHROM, Column, Format, ID, Kind, LABEL, MODIFICATION, PREDICTIONS, PREVALENCE, PROBABILITY, SEQUENCE,
    SPECIES, START, STRAND, WINDOWS,
};
pub use header::Header;
pub use reader::{Reader, Rows};
pub use row::{Row, is_missing, write_fields, write_row};
