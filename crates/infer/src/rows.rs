//! Finds the predictor and the window of each row of a table.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use methyra_seq::table::{Header, MODIFICATION, Row, Rows, SEQUENCE, SPECIES};
use methyra_seq::taxonomy::name;
use methyra_seq::window::{self, Batch, Skipped};
use methyra_seq::{Modification, console};

use crate::{Ensemble, Predictor, Query};

/// A row's species and modification cells.
type Spelling = (Option<Vec<u8>>, Option<Vec<u8>>);

pub struct Router<'a> {
    ensemble: &'a Ensemble,
    query: &'a Query,
    pub header: Header,
    sequence: usize,
    species: Option<usize>,
    modification: Option<usize>,
    known: Mutex<HashMap<Spelling, Arc<Predictor<'a>>>>,
}

/// The rows of one predictor.
pub struct Group<'a> {
    pub predictor: Arc<Predictor<'a>>,
    /// The index of each window's row.
    pub rows: Vec<usize>,
    pub batch: Batch,
}

impl<'a> Router<'a> {
    pub fn new(ensemble: &'a Ensemble, query: &'a Query, header: &Header) -> Result<Self> {
        Ok(Self {
            ensemble,
            query,
            header: header.clone(),
            sequence: header.require(&SEQUENCE)?,
            species: header.find(&SPECIES)?,
            modification: header.find(&MODIFICATION)?,
            known: Mutex::default(),
        })
    }

    /// Sorts the rows that hold a valid window by predictor, and counts the others.
    pub fn route(&self, rows: &Rows) -> Result<(Vec<Group<'a>>, Skipped)> {
        self.route_where(rows, |_| Ok(true))
    }

    /// The same for the rows that `keep` accepts.
    pub fn route_where(&self, rows: &Rows, keep: impl Fn(Row) -> Result<bool>) -> Result<(Vec<Group<'a>>, Skipped)> {
        let (mut groups, mut skipped, mut codes) = (Vec::<Group>::new(), Skipped::default(), Vec::new());
        let (mut group_of, mut last) = (HashMap::new(), None);
        for (index, row) in rows.iter(&self.header).enumerate() {
            if !keep(row)? {
                continue;
            }
            let spelling = (row.value(self.species), row.value(self.modification));
            let group = match last
                .filter(|(seen, _)| *seen == spelling)
                .map(|(_, group)| group)
                .or_else(|| group_of.get(&spelling).copied())
            {
                Some(group) => group,
                None => {
                    groups.push(Group { predictor: self.predictor(row)?, rows: Vec::new(), batch: Batch::default() });
                    *group_of.entry(spelling).or_insert(groups.len() - 1)
                }
            };
            last = Some((spelling, group));
            let group = &mut groups[group];
            row.bases(self.sequence, &mut codes)?;
            match window::middle(&codes, group.predictor.window(), group.predictor.modification) {
                Ok(window) => {
                    group.batch.push(window);
                    group.rows.push(index);
                }
                Err(defect) => skipped.count(defect),
            }
        }
        Ok((groups, skipped))
    }

    fn predictor(&self, row: Row) -> Result<Arc<Predictor<'a>>> {
        let spelling = (row.value(self.species).map(Vec::from), row.value(self.modification).map(Vec::from));
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(predictor) = known.get(&spelling) {
            return Ok(predictor.clone());
        }
        let (species, modification) =
            (row.value(self.species).map(String::from_utf8_lossy), row.modification(self.modification)?);
        let predictor = self.ensemble.predictor(self.query, species.as_deref(), modification);
        let predictor = if spelling == (None, None) { predictor? } else { predictor.with_context(|| row.place())? };
        self.note_overrides(species.as_deref(), modification, &predictor);
        if !known
            .values()
            .any(|other| (&other.species, other.modification) == (&predictor.species, predictor.modification))
        {
            self.ensemble.explain(&predictor);
        }
        Ok(known.entry(spelling).or_insert(Arc::new(predictor)).clone())
    }

    fn note_overrides(&self, species: Option<&str>, modification: Option<Modification>, predictor: &Predictor) {
        if let Some(own) = species.filter(|own| self.query.species.is_some() && !name::matches(own, &predictor.species))
        {
            console::note(format!("rows of {own} are predicted as {}, as --species asks", predictor.species));
        }
        if let Some(own) = modification.filter(|own| *own != predictor.modification) {
            console::note(format!("rows of {own} are predicted as {}, as --modification asks", predictor.modification));
        }
    }
}
