//! One window table from files of ready-cut windows, in the shapes in which benchmarks are published.

use std::path::Path;

use anyhow::Result;
use methyra_seq::error::{at, fault};
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::{self, ID, LABEL, MODIFICATION, Reader, SEQUENCE, SPECIES};
use methyra_seq::{Modification, base, console, window};

use crate::windows::Summary;

pub struct Options<'a> {
    pub modification: Modification,
    pub species: &'a str,
    /// Longer windows are trimmed to it. By default each keeps its own.
    pub length: Option<usize>,
}

/// Each file comes with the label of its windows, or with none if it labels them itself.
pub fn write(files: &[(&Path, Option<bool>)], options: &Options, output: &mut Output) -> Result<Summary> {
    let (mut text, mut codes, mut summary) =
        (Vec::new(), Vec::new(), Summary { schema_version: 1, ..Summary::default() });
    table::write_row([ID, SEQUENCE, LABEL, MODIFICATION, SPECIES].map(|column| column.name), &mut text);
    for &(path, given) in files {
        let mut reader = Reader::windows(Input::open(path)?)?;
        let header = reader.header.clone();
        let (id, sequence) = (header.find(&ID)?, header.require(&SEQUENCE)?);
        let own = if given.is_some() { header.find(&LABEL)? } else { Some(header.require(&LABEL)?) };
        let before = summary.positives + summary.negatives;
        reader.for_each(|row| {
            let own = own.map(|column| row.label(column)).transpose()?;
            let label = given.or(own).unwrap_or_default();
            let class = if label { "positive" } else { "negative" };
            if own.is_some_and(|own| own != label) {
                let error = fault(
                    format!("the window's own label is not {class}"),
                    "give a file of both kinds with --labelled",
                );
                return Err(at(&header.file, row.line, error));
            }
            row.bases(sequence, &mut codes)?;
            match window::middle(&codes, options.length.unwrap_or(codes.len()), options.modification) {
                Err(defect) => summary.skipped.count(defect),
                Ok(window) => {
                    let count = if label { &mut summary.positives } else { &mut summary.negatives };
                    *count += 1;
                    let id = row.value(id).map_or_else(|| format!("{class}_{count}").into_bytes(), Vec::from);
                    let (sequence, label) = (base::text(window), [b'0' + u8::from(label)]);
                    let organism = [options.modification.name(), options.species].map(str::as_bytes);
                    table::write_row([&id[..], sequence.as_bytes(), &label].into_iter().chain(organism), &mut text);
                }
            }
            output.write(std::mem::take(&mut text))
        })?;
        if summary.positives + summary.negatives == before {
            let letter = base::letter(options.modification.base()) as char;
            let remedy = format!("give windows of odd length with {letter} in the middle, or check --modification");
            return Err(fault(format!("{} holds no window of {}", header.file, options.modification), remedy));
        }
    }
    summary.skipped.report("left out");
    console::note(format!("wrote {} positive and {} negative windows", summary.positives, summary.negatives));
    Ok(Summary { all_negatives: summary.negatives, ..summary })
}
