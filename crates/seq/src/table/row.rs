//! One row's cells, read as what they stand for.

use anyhow::{Context, Result};

use crate::error::{fault, quote};
use crate::fields::{number, whole_number};
use crate::{Modification, base};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) text: &'a [u8],
    pub(super) bounds: &'a [usize],
    pub(super) file: &'a str,
    pub line: u64,
}

/// Whether a cell is empty, or says so as R, pandas and spreadsheets do.
pub fn is_missing(cell: &[u8]) -> bool {
    cell.len() <= 4
        && ["", "NA", "N/A", "#N/A", "NaN", "null", "None"]
            .iter()
            .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}

impl<'a> Row<'a> {
    pub fn cell(&self, column: usize) -> &'a [u8] {
        &self.text[self.bounds[column]..self.bounds[column + 1]]
    }

    pub fn cells(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.bounds.len() - 1).map(move |column| self.cell(column))
    }

    /// The cell, if the table has that column and the row a value in it.
    pub fn value(&self, column: Option<usize>) -> Option<&'a [u8]> {
        column.map(|column| self.cell(column)).filter(|cell| !is_missing(cell))
    }

    pub fn place(&self) -> String {
        format!("{} line {}", self.file, self.line)
    }

    fn invalid(&self, column: usize, what: &str, remedy: &str) -> anyhow::Error {
        fault(format!("{}: {} is not {what}", self.place(), quote(self.cell(column))), remedy)
    }

    /// Replaces `codes` with the bases in `column`.
    pub fn bases(&self, column: usize, codes: &mut Vec<u8>) -> Result<()> {
        let letters = self.value(Some(column)).unwrap_or_default();
        codes.clear();
        base::encode(letters, codes).map_err(|index| base::foreign(self.place(), letters[index]))
    }

    pub fn label(&self, column: usize) -> Result<bool> {
        let cell = self.cell(column);
        let is_any = |words: &[&str]| words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
        match number(cell) {
            Some(1.0) => Ok(true),
            Some(0.0 | -1.0) => Ok(false),
            _ if is_any(&["true", "yes", "positive", "pos"]) => Ok(true),
            _ if is_any(&["false", "no", "negative", "neg"]) => Ok(false),
            _ => Err(self.invalid(column, "a label", "write 1 for a modified site and 0 for an unmodified one")),
        }
    }

    /// A number from 0 to 1.
    pub fn fraction(&self, column: Option<usize>) -> Result<Option<f64>> {
        let (Some(column), Some(cell)) = (column, self.value(column)) else { return Ok(None) };
        let value = number(cell).filter(|value| (0.0..=1.0).contains(value));
        value.map(Some).ok_or_else(|| self.invalid(column, "a number from 0 to 1", "write it like 0.25, or NA"))
    }

    pub fn whole_number(&self, column: Option<usize>) -> Result<Option<u64>> {
        let (Some(column), Some(cell)) = (column, self.value(column)) else { return Ok(None) };
        whole_number(cell)
            .map(Some)
            .ok_or_else(|| self.invalid(column, "a whole number", "write digits alone, like 12500"))
    }

    pub fn modification(&self, column: Option<usize>) -> Result<Option<Modification>> {
        self.value(column).map(|cell| String::from_utf8_lossy(cell).parse()).transpose().with_context(|| self.place())
    }
}

/// Appends cells with tabs between them, and no line end. A cell that would break the table is quoted.
pub fn write_fields<T: AsRef<[u8]>>(cells: impl IntoIterator<Item = T>, text: &mut Vec<u8>) {
    for (index, cell) in cells.into_iter().enumerate() {
        let cell = cell.as_ref();
        if index > 0 {
            text.push(b'\t');
        }
        if cell.first() != Some(&b'"') && memchr::memchr3(b'\t', b'\n', b'\r', cell).is_none() {
            text.extend_from_slice(cell);
            continue;
        }
        text.push(b'"');
        cell.iter().for_each(|&byte| text.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        text.push(b'"');
    }
}

/// Appends a whole row.
pub fn write_row<T: AsRef<[u8]>>(cells: impl IntoIterator<Item = T>, text: &mut Vec<u8>) {
    write_fields(cells, text);
    text.push(b'\n');
}
