//! A window table with a fold for each row.

use std::path::Path;

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::input::{Input, Rereadable};
use methyra_seq::labelled::{Given, Labelled};
use methyra_seq::output::Output;
use methyra_seq::table::{self, CALL, Column, Format, Header, Kind, PROBABILITY, Reader, Row, Rows};
use methyra_seq::{Random, console};
use rand::SeedableRng;

use crate::split;

const FOLD: Column = Column::new("fold", Kind::Integer, "From 1. NA for a row that is in no fold.");

/// The column that is added to the input table.
pub const FOLDS: Format = Format { name: "folds", version: 1, has_header: true, columns: &[FOLD] };

pub struct Folds {
    pub count: usize,
    /// The table's checksum.
    pub sha256: String,
    header: Header,
    batches: Vec<Rows>,
    /// Each row's fold, from 1.
    folds: Vec<Option<usize>>,
}

impl Folds {
    pub fn new(path: &Path, given: Given, count: usize, seed: u64) -> Result<Self> {
        let file = Rereadable::new(path)?;
        let data = Labelled::read([Reader::windows(file.open()?)], given)?;
        let (mut reader, mut batches) = (Reader::windows(file.open()?)?, Vec::new());
        while let Some(rows) = reader.read(4096)? {
            batches.push(rows);
        }
        let parts = split::assign(&data, &vec![1.0; count], &mut Random::seed_from_u64(seed));
        let (mut folds, mut sizes) = (vec![None; batches.iter().map(Rows::len).sum()], vec![0; count]);
        for (example, part) in data.examples.iter().zip(&parts) {
            folds[example.row] = part.map(|part| part + 1);
            part.inspect(|&part| sizes[part] += 1);
        }
        if sizes.contains(&0) {
            let cause =
                format!("the windows of {} form fewer than {count} groups that do not overlap", reader.header.file);
            return Err(fault(cause, "give fewer --folds or windows from more loci, or add chrom and start columns"));
        }
        let (least, most) = (sizes.iter().min().unwrap_or(&0), sizes.iter().max().unwrap_or(&0));
        console::note(format!("{count} folds of {least} to {most} windows"));
        if let dropped @ 1.. = parts.iter().filter(|part| part.is_none()).count() {
            console::note(format!("{dropped} window(s) lie across a boundary between folds, and are in none"));
        }
        Ok(Self { count, sha256: file.sha256()?, header: reader.header, batches, folds })
    }

    fn rows(&self) -> impl Iterator<Item = (Row<'_>, Option<usize>)> {
        self.batches.iter().flat_map(|rows| rows.iter(&self.header)).zip(self.folds.iter().copied())
    }

    /// The rows whose fold `keep` accepts, each with its fold and with the cells that `added` gives.
    fn write_with(
        &self,
        names: &[&str],
        keep: impl Fn(Option<usize>) -> bool,
        mut added: impl FnMut(Option<usize>) -> Vec<Vec<u8>>,
        output: &mut Output,
    ) -> Result<()> {
        let (names, mut text) = ([&[FOLD.name], names].concat(), Vec::new());
        table::write_row(
            self.header.names_before(&names).into_iter().chain(names.iter().map(|&name| name.into())),
            &mut text,
        );
        for (row, fold) in self.rows().filter(|(_, fold)| keep(*fold)) {
            let (number, added) = (fold.map_or("NA".into(), |fold| fold.to_string()), added(fold));
            table::write_row(row.cells().chain([number.as_bytes()]).chain(added.iter().map(Vec::as_slice)), &mut text);
            output.write(std::mem::take(&mut text))?;
        }
        output.write(text)
    }

    pub fn write(&self, output: &mut Output) -> Result<()> {
        self.write_with(&[], |_| true, |_| Vec::new(), output)
    }

    /// A file with the rows of these folds.
    pub fn part(&self, folds: &[usize], path: &Path) -> Result<Output> {
        let mut output = Output::create(path)?;
        self.write_with(&[], |fold| fold.is_some_and(|fold| folds.contains(&fold)), |_| Vec::new(), &mut output)?;
        Ok(output)
    }

    pub fn except(&self, held: &[usize]) -> Vec<usize> {
        (1..=self.count).filter(|fold| !held.contains(fold)).collect()
    }

    /// The table in its order, with the predictions from each fold's file.
    pub fn write_predictions(&self, files: &[impl AsRef<Path>], output: &mut Output) -> Result<()> {
        let mut answers = Vec::new();
        for file in files {
            let (mut reader, mut own) = (Reader::table(Input::open(file.as_ref())?, &PROBABILITY)?, Vec::new());
            let columns = [reader.header.require(&PROBABILITY)?, reader.header.require(&CALL)?];
            reader.for_each(|row| {
                own.push(columns.map(|column| row.cell(column).to_vec()));
                Ok(())
            })?;
            answers.push(own.into_iter());
        }
        let answer = |fold: Option<usize>| {
            fold.and_then(|fold| answers[fold - 1].next()).unwrap_or_else(|| ["NA"; 2].map(Vec::from)).into()
        };
        self.write_with(&[PROBABILITY.name, CALL.name], |_| true, answer, output)
    }
}
