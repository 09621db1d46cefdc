//! Runs an explanation over a table of windows, and writes it for each window or averages it for each organism.

use std::collections::BTreeMap;

use anyhow::Result;
use methyra_infer::rows::{Group, Router};
use methyra_infer::{Ensemble, Query};
use methyra_seq::error::fault;
use methyra_seq::output::Output;
use methyra_seq::table::{self, ID, LABEL, Reader, Rows};
use methyra_seq::window::Skipped;
use methyra_seq::{Modification, console, parallel};

/// The same for any number of threads, so that sums are taken in the same order.
const ROWS_A_JOB: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Mean {
    pub count: f64,
    sum: f64,
    absolute: f64,
}

impl Mean {
    #[inline]
    pub fn add(&mut self, value: f64) {
        self.join(Self { count: 1.0, sum: value, absolute: value.abs() });
    }

    #[inline]
    pub fn join(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            absolute: self.absolute + other.absolute,
        };
    }

    pub fn signed(self) -> f64 {
        self.sum / self.count
    }

    pub fn absolute(self) -> f64 {
        self.absolute / self.count
    }
}

/// One organism's averages.
pub struct Profile<Key> {
    pub modification: Modification,
    pub species: String,
    pub window: usize,
    pub means: BTreeMap<Key, Mean>,
}

impl<Key> Profile<Key> {
    pub fn title(&self) -> String {
        format!("{} in {}", self.modification, self.species)
    }

    /// Appends a row that starts with the organism.
    pub fn write_row<const N: usize>(&self, cells: [String; N], text: &mut Vec<u8>) {
        table::write_row([self.modification.to_string(), self.species.clone()].into_iter().chain(cells), text);
    }
}

/// Each window's rows of output, which start with its id.
pub struct Each<'a> {
    pub ids: Vec<Vec<u8>>,
    pub texts: &'a mut [Vec<u8>],
}

pub struct Table<'a> {
    pub reader: Reader,
    pub ensemble: &'a Ensemble,
    pub query: &'a Query,
    /// Whether only rows with the label 1 are taken.
    pub positives: bool,
    /// Whether each window is written.
    pub each: bool,
    pub threads: usize,
}

impl Table<'_> {
    /// `explain` returns a group's sums, and writes its windows if it is given where.
    pub fn explain<Key: Ord + Send>(
        mut self,
        output: &mut Output,
        explain: impl Fn(&Group, Option<&mut Each>) -> Result<Vec<(Key, Mean)>> + Sync,
    ) -> Result<Vec<Profile<Key>>> {
        let router = Router::new(self.ensemble, self.query, &self.reader.header)?;
        let (id, label) =
            (router.header.find(&ID)?, self.positives.then(|| router.header.require(&LABEL)).transpose()?);
        let (packing, each) = (output.packing(), self.each);
        let work = |(first, rows): (usize, Rows)| {
            let (groups, skipped) =
                router.route_where(&rows, |row| label.map_or(Ok(true), |column| row.label(column)))?;
            let name = |(index, row): (usize, table::Row)| {
                let mut cell = Vec::new();
                table::write_fields([row.value(id).unwrap_or((first + index + 1).to_string().as_bytes())], &mut cell);
                cell
            };
            let mut texts = vec![Vec::new(); rows.len()];
            let mut each = each
                .then(|| Each { ids: rows.iter(&router.header).enumerate().map(name).collect(), texts: &mut texts });
            let groups = groups.into_iter().filter(|group| !group.rows.is_empty());
            let sums = groups
                .map(|group| Ok((explain(&group, each.as_mut())?, group.rows.len(), group.predictor)))
                .collect::<Result<Vec<_>>>()?;
            Ok((packing.pack(texts.concat())?, sums, skipped))
        };
        let read = |submit: &mut dyn FnMut((usize, Rows)) -> Result<()>| {
            let mut first = 0;
            while let Some(rows) = self.reader.read(ROWS_A_JOB)? {
                first += rows.len();
                submit((first - rows.len(), rows))?;
            }
            Ok(())
        };
        let (mut profiles, mut skipped, mut windows) = (BTreeMap::new(), Skipped::default(), 0);
        parallel::ordered(self.threads, read, work, |(text, sums, left_out)| {
            for (means, count, predictor) in sums {
                let (modification, species, window) =
                    (predictor.modification, predictor.species.clone(), predictor.window());
                let profile = profiles.entry((modification, species.clone())).or_insert(Profile {
                    modification,
                    species,
                    window,
                    means: BTreeMap::new(),
                });
                means
                    .into_iter()
                    .for_each(|(key, mean)| profile.means.entry(key).or_insert_with(Mean::default).join(mean));
                windows += count;
            }
            skipped += left_out;
            output.write_packed(text)
        })?;
        skipped.report("left out");
        if windows == 0 {
            let remedy = "give windows of the model's length, with the modified base in the middle";
            return Err(fault(format!("no row of {} is a window that the model can read", router.header.file), remedy));
        }
        console::note(format!("{windows} window(s) explained"));
        Ok(profiles.into_values().collect())
    }
}
