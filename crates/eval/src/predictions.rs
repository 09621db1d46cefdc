//! From a table of predictions to a set for each organism.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::table::{LABEL, MODIFICATION, PROBABILITY, Reader, SEQUENCE, SPECIES};
use methyra_seq::taxonomy::name;
use methyra_seq::{Modification, console};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::metrics::Curve;
use crate::score::Set;

/// As it is spelt.
type Organism = (Option<Modification>, Option<String>);

pub(crate) struct Prediction {
    pub line: u64,
    pub probability: Option<f64>,
    pub label: bool,
    pub organism: usize,
}

/// Gives `visit` each row, with its window if the table has it.
fn for_each(mut reader: Reader, mut visit: impl FnMut(Prediction, Option<&[u8]>)) -> Result<Vec<Organism>> {
    let header = &reader.header;
    let (probability, label) = (header.require(&PROBABILITY)?, header.require(&LABEL)?);
    let (modification, species, sequence) =
        (header.find(&MODIFICATION)?, header.find(&SPECIES)?, header.find(&SEQUENCE)?);
    let (mut organisms, mut index_of, mut key) = (Vec::new(), FxHashMap::<Vec<u8>, usize>::default(), Vec::new());
    reader.for_each(|row| {
        let probability = row.fraction(Some(probability))?;
        key.clear();
        for column in [modification, species] {
            key.extend_from_slice(row.value(column).unwrap_or_default());
            key.push(b'\t');
        }
        let organism = match index_of.get(&key) {
            Some(index) => *index,
            None => {
                let species = row.value(species).map(|name| String::from_utf8_lossy(name).into_owned());
                organisms.push((row.modification(modification)?, species));
                *index_of.entry(key.clone()).or_insert(organisms.len() - 1)
            }
        };
        let label = probability.is_some() && row.label(label)?;
        visit(Prediction { line: row.line, probability, label, organism }, row.value(sequence));
        Ok(())
    })?;
    Ok(organisms)
}

#[derive(Default)]
struct Scores {
    by_organism: Vec<Vec<(f64, bool)>>,
    unscored: usize,
}

impl Scores {
    fn add(&mut self, row: &Prediction) {
        let Some(probability) = row.probability else { return self.unscored += 1 };
        self.by_organism.resize(self.by_organism.len().max(row.organism + 1), Vec::new());
        self.by_organism[row.organism].push((probability, row.label));
    }

    fn sets(self, file: &str, organisms: &[Organism]) -> Result<Vec<Set>> {
        if self.by_organism.is_empty() {
            return Err(fault(
                format!("{file} has no row with a probability"),
                "give the output of ensemble-predict on a labelled table",
            ));
        }
        if self.unscored > 0 {
            console::note(format!("{} row(s) of {file} have no probability, and are left out", self.unscored));
        }
        let names =
            name::unify(&organisms.iter().map(|(_, species)| species.clone().unwrap_or_default()).collect::<Vec<_>>());
        let mut merged = BTreeMap::<_, Vec<_>>::new();
        for (((modification, species), name), scores) in organisms.iter().zip(names).zip(self.by_organism) {
            merged
                .entry((*modification, species.as_ref().map(|_| name)))
                .and_modify(|all| all.extend(&scores))
                .or_insert(scores);
        }
        let set = |((modification, species), scores): (Organism, Vec<_>)| Set {
            modification,
            species,
            curve: Curve::new(scores.iter().copied()),
            scores,
            is_ranked: true,
        };
        Ok(merged.into_iter().filter(|(_, scores)| !scores.is_empty()).map(set).collect())
    }
}

/// In order of modification and species. Rows without a probability are counted aloud.
pub fn sets(reader: Reader) -> Result<Vec<Set>> {
    let (file, mut scores) = (reader.header.file.clone(), Scores::default());
    let organisms = for_each(reader, |row, _| scores.add(&row))?;
    scores.sets(&file, &organisms)
}

/// A table row by row, to be paired with another.
pub struct Predictions {
    pub(crate) file: String,
    /// Each with a hash of its window.
    pub(crate) rows: Vec<(Prediction, Option<u64>)>,
    pub(crate) organisms: Vec<Organism>,
}

impl Predictions {
    pub fn read(reader: Reader) -> Result<Self> {
        let (file, mut rows) = (reader.header.file.clone(), Vec::new());
        let hash = |letters: &[u8]| FxBuildHasher.hash_one(letters.to_ascii_uppercase());
        let organisms = for_each(reader, |row, window| rows.push((row, window.map(hash))))?;
        Ok(Self { file, rows, organisms })
    }

    pub(crate) fn sets(self) -> Result<Vec<Set>> {
        let mut scores = Scores::default();
        self.rows.iter().for_each(|(row, _)| scores.add(row));
        scores.sets(&self.file, &self.organisms)
    }
}
