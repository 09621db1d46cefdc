//! Finding a table's header and its columns.

use anyhow::Result;

use super::Column;
use crate::error::{fault, list};

#[derive(Clone, Debug)]
pub struct Header {
    pub file: String,
    pub line: u64,
    pub names: Vec<Vec<u8>>,
}

/// A header cell without its case, padding, or a `#` in front.
fn normal(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell).trim().trim_start_matches('#').trim().to_lowercase().replace([' ', '-'], "_")
}

fn spellings(column: &Column) -> impl Iterator<Item = &'static str> {
    std::iter::once(column.name).chain(column.synonyms.iter().copied())
}

impl Header {
    pub fn find(&self, column: &Column) -> Result<Option<usize>> {
        for spelling in spellings(column) {
            let mut matches = (0..self.names.len()).filter(|&index| normal(&self.names[index]) == spelling);
            match (matches.next(), matches.next()) {
                (Some(first), Some(second)) => {
                    let place = format!("{} line {}", self.file, self.line);
                    let cause = format!("{place}: columns {} and {} are both \"{spelling}\"", first + 1, second + 1);
                    return Err(fault(cause, "rename or remove one of them"));
                }
                (Some(only), None) => return Ok(Some(only)),
                _ => {}
            }
        }
        Ok(None)
    }

    pub fn require(&self, column: &Column) -> Result<usize> {
        self.find(column)?.ok_or_else(|| {
            let cause = format!("{} has no \"{}\" column, only {}", self.file, column.name, list(&self.names, 12));
            fault(cause, format!("add a column named {}", spellings(column).collect::<Vec<_>>().join(" or ")))
        })
    }

    /// The names to write in front of `added` columns. One that is taken gets `input_` before it.
    pub fn names_before(&self, added: &[&str]) -> Vec<Vec<u8>> {
        let mut names = self.names.clone();
        for name in names.iter_mut().filter(|name| added.contains(&normal(name).as_str())) {
            while self.names.contains(name) {
                name.splice(..0, *b"input_");
            }
        }
        names
    }
}

pub(super) struct Located {
    /// Where in the text the header starts.
    pub offset: usize,
    pub delimiter: u8,
}

/// The first line of `head` that names `key`, under any of the usual delimiters. Lines above it are a title.
pub(super) fn locate(head: &[u8], key: &Column) -> Option<Located> {
    let mut offset = 0;
    let mut lone = None;
    for line in head.split(|byte| b"\r\n".contains(byte)).take(200) {
        let cells = |delimiter: u8| -> Vec<String> {
            line.split(|&byte| byte == delimiter).map(|cell| normal(cell).replace('"', "")).collect()
        };
        let names_key = |cells: &[String]| cells.iter().any(|cell| spellings(key).any(|name| name == cell.trim()));
        let fitting = [b';', b',', b'\t'].into_iter().filter(|&delimiter| names_key(&cells(delimiter)));
        if let Some(delimiter) = fitting.max_by_key(|&delimiter| cells(delimiter).len()) {
            if cells(delimiter).iter().filter(|cell| !cell.is_empty()).count() > 1 {
                return Some(Located { offset, delimiter });
            }
            // One word may be a title, such as "Data", above the real header.
            lone.get_or_insert(Located { offset, delimiter });
        }
        offset += line.len() + 1;
    }
    lone
}
