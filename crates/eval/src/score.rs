//! The metrics table, from a table of predictions.

use std::collections::BTreeMap;

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::table::{self, Column, Format, Kind, LABEL, MODIFICATION, PROBABILITY, Reader, SPECIES};
use methyra_seq::taxonomy::name;
use methyra_seq::{Modification, console};
use rustc_hash::FxHashMap;

use crate::metrics::Curve;

pub const FORMAT: Format = Format {
    name: "metrics",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("modification", Kind::Text, "6mA, 4mC, 5hmC or NA. The last row has `mean`."),
        Column::new("species", Kind::Text, "The organism, or NA. The last row has `mean`."),
        Column::new("n", Kind::Integer, "Rows scored. The last row has their sum."),
        Column::new("accuracy", Kind::Number, "At the threshold, as are the next five."),
        Column::new("mcc", Kind::Number, "Matthews' correlation coefficient."),
        Column::new("sensitivity", Kind::Number, "Recall."),
        Column::new("specificity", Kind::Number, "1 minus the false-positive rate."),
        Column::new("precision", Kind::Number, "0 if nothing is called."),
        Column::new("f1", Kind::Number, "The harmonic mean of precision and sensitivity."),
        Column::new("auc", Kind::Number, "The area under the ROC curve. NA unless both classes are there."),
        Column::new("aupr", Kind::Number, "Average precision. NA unless both classes are there."),
    ],
};

/// The metrics of a row, in the order of [`FORMAT`].
pub type Figures = [Option<f64>; 8];

/// The labelled probabilities of one modification in one species.
pub struct Set {
    pub modification: Option<Modification>,
    pub species: Option<String>,
    pub curve: Curve,
    /// Whether every site has a probability. If not, those that have one were called.
    pub is_ranked: bool,
}

/// A modification and a species as they are spelt, with their labelled probabilities.
type Spelt = (Option<Modification>, Option<String>, Vec<(f64, bool)>);

/// The sets of a table, in order of modification and species. Rows without a probability are counted aloud.
pub fn read(mut reader: Reader) -> Result<Vec<Set>> {
    let header = reader.header.clone();
    let (probability, label) = (header.require(&PROBABILITY)?, header.require(&LABEL)?);
    let (modification, species) = (header.find(&MODIFICATION)?, header.find(&SPECIES)?);
    let (mut sets, mut unscored) = (Vec::<Spelt>::new(), 0u64);
    let (mut index_of, mut key) = (FxHashMap::<Vec<u8>, usize>::default(), Vec::new());
    reader.for_each(|row| {
        let Some(probability) = row.fraction(Some(probability))? else {
            unscored += 1;
            return Ok(());
        };
        key.clear();
        [modification, species]
            .iter()
            .for_each(|column| key.extend(row.value(*column).unwrap_or_default().iter().chain(b"\t")));
        let index = match index_of.get(&key) {
            Some(index) => *index,
            None => {
                let species = row.value(species).map(|name| String::from_utf8_lossy(name).into_owned());
                sets.push((row.modification(modification)?, species, Vec::new()));
                *index_of.entry(key.clone()).or_insert(sets.len() - 1)
            }
        };
        sets[index].2.push((probability, row.label(label)?));
        Ok(())
    })?;
    if unscored > 0 {
        console::note(format!("{unscored} row(s) of {} have no probability, and are left out", header.file));
    }
    if sets.is_empty() {
        return Err(fault(
            format!("{} has no row with a probability", header.file),
            "give the output of ensemble-predict on a labelled table",
        ));
    }
    Ok(merge_spellings(sets))
}

fn merge_spellings(sets: Vec<Spelt>) -> Vec<Set> {
    let names =
        name::unify(&sets.iter().map(|(_, species, _)| species.clone().unwrap_or_default()).collect::<Vec<_>>());
    let mut merged: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for ((modification, species, scores), name) in sets.into_iter().zip(names) {
        merged.entry((modification, species.and(Some(name)))).or_default().extend(scores);
    }
    let set =
        |((modification, species), scores)| Set { modification, species, curve: Curve::new(scores), is_ranked: true };
    merged.into_iter().map(set).collect()
}

impl Set {
    pub fn size(&self) -> u64 {
        self.curve.at(0.0).total() as u64
    }

    pub fn figures(&self, threshold: Option<f64>) -> Figures {
        let counts = self.curve.at(threshold.unwrap_or(if self.is_ranked { 0.5 } else { 0.0 }));
        let [accuracy, mcc, sensitivity, specificity, precision, f1] = [
            counts.accuracy(),
            counts.mcc(),
            counts.sensitivity(),
            counts.specificity(),
            counts.precision(),
            counts.f1(),
        ]
        .map(Some);
        let [auc, aupr] =
            [self.curve.auc(), self.curve.average_precision()].map(|area| area.filter(|_| self.is_ranked));
        [accuracy, mcc, sensitivity, specificity, precision, f1, auc, aupr]
    }
}

/// A row a set, and then the unweighted mean of the rows that have each figure.
pub fn table(sets: &[Set], threshold: Option<f64>) -> Vec<u8> {
    let mut text = FORMAT.header_line().into_bytes();
    let mut write = |modification: &str, species: &str, count: u64, figures: Figures| {
        let figures = figures.map(|figure| figure.map_or("NA".into(), |value| format!("{value:.10}")));
        table::write_row(
            [modification.into(), species.into(), count.to_string()].into_iter().chain(figures),
            &mut text,
        );
    };
    let rows: Vec<Figures> = sets.iter().map(|set| set.figures(threshold)).collect();
    for (set, figures) in sets.iter().zip(&rows) {
        write(
            set.modification.map_or("NA", Modification::name),
            set.species.as_deref().unwrap_or("NA"),
            set.size(),
            *figures,
        );
    }
    let mean = |column: usize| {
        let values: Vec<f64> = rows.iter().filter_map(|row| row[column]).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    write("mean", "mean", sets.iter().map(Set::size).sum(), std::array::from_fn(mean));
    text
}
