//! The metrics table.

use anyhow::Result;
use methyra_seq::Modification;
use methyra_seq::table::{self, Column, Format, Kind};

use crate::bootstrap::{Bootstrap, Ranked, interval, spread};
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
        Column::new(
            "precision_at_prevalence",
            Kind::Number,
            "Only with --prevalence. With --bootstrap, METRIC_low and METRIC_high then follow for each metric.",
        ),
    ],
};

/// The metrics of a row, in the order of [`FORMAT`].
pub type Figures = [Option<f64>; 9];
pub const AUC: usize = 6;

/// The labelled probabilities of one modification in one species.
pub struct Set {
    pub modification: Option<Modification>,
    pub species: Option<String>,
    pub curve: Curve,
    /// In the table's order. A scan has only its curve.
    pub scores: Vec<(f64, bool)>,
    /// Whether every site has a probability. If not, those that have one were called.
    pub is_ranked: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Scoring {
    pub threshold: Option<f64>,
    pub prevalence: Option<f64>,
}

impl Scoring {
    pub(crate) fn names(self) -> impl Iterator<Item = &'static str> {
        FORMAT.columns[3..FORMAT.columns.len() - usize::from(self.prevalence.is_none())]
            .iter()
            .map(|column| column.name)
    }

    pub(crate) fn figures(self, curve: &Curve, is_ranked: bool) -> Figures {
        let counts = curve.at(self.threshold.unwrap_or(if is_ranked { 0.5 } else { 0.0 }));
        let [accuracy, mcc, sensitivity, specificity, precision, f1] = [
            counts.accuracy(),
            counts.mcc(),
            counts.sensitivity(),
            counts.specificity(),
            counts.precision(),
            counts.f1(),
        ]
        .map(Some);
        let [auc, aupr] = [curve.auc(), curve.average_precision()].map(|area| area.filter(|_| is_ranked));
        let stated = self.prevalence.and_then(|prevalence| counts.precision_at(prevalence));
        [accuracy, mcc, sensitivity, specificity, precision, f1, auc, aupr, stated]
    }

    /// A row a set, and then their mean.
    pub fn rows(self, sets: &[Set]) -> Vec<Figures> {
        with_mean(sets.iter().map(|set| self.figures(&set.curve, set.is_ranked)).collect())
    }

    pub fn table(self, sets: &[Set], bootstrap: Option<Bootstrap>) -> Result<Vec<u8>> {
        let draw = |bootstrap: Bootstrap| {
            bootstrap.run(&sets.iter().map(Ranked::one).collect::<Vec<_>>(), self, |figures| figures[0])
        };
        let (draws, count, mut text) = (bootstrap.map(draw).transpose()?, self.names().count(), Vec::new());
        let ends =
            self.names().filter(|_| draws.is_some()).flat_map(|name| [format!("{name}_low"), format!("{name}_high")]);
        table::write_row(FORMAT.columns[..3 + count].iter().map(|column| column.name.into()).chain(ends), &mut text);
        for (row, (names, figures)) in row_names(sets).into_iter().zip(self.rows(sets)).enumerate() {
            let ends =
                draws.iter().flat_map(|draws| (0..count).flat_map(move |column| interval(&spread(draws, row, column))));
            table::write_row(names.into_iter().chain(figures.into_iter().take(count).chain(ends).map(cell)), &mut text);
        }
        Ok(text)
    }
}

/// Adds the unweighted mean of the rows that have each figure.
pub(crate) fn with_mean(mut rows: Vec<Figures>) -> Vec<Figures> {
    let mean = |column: usize| {
        let values: Vec<f64> = rows.iter().filter_map(|row| row[column]).collect();
        (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
    };
    rows.push(std::array::from_fn(mean));
    rows
}

/// The first three cells of each row.
pub(crate) fn row_names(sets: &[Set]) -> Vec<[String; 3]> {
    let size = |set: &Set| set.curve.counts(None).total();
    let names = |set: &Set| {
        [
            set.modification.map_or("NA", Modification::name).into(),
            set.species.as_deref().unwrap_or("NA").into(),
            size(set).to_string(),
        ]
    };
    sets.iter()
        .map(names)
        .chain([["mean".into(), "mean".into(), sets.iter().map(size).sum::<f64>().to_string()]])
        .collect()
}

pub(crate) fn cell(figure: Option<f64>) -> String {
    figure.map_or("NA".into(), |value| format!("{value:.10}"))
}
