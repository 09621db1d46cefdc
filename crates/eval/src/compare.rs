//! Two predictors on the same sites. Pairing them cancels the luck of which sites were drawn.

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::table::{self, Column, Format, Kind};

use crate::bootstrap::{Bootstrap, Ranked, interval, spread};
use crate::predictions::Predictions;
use crate::score::{self, Figures, Scoring, Set, cell};

pub const FORMAT: Format = Format {
    name: "comparison",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("modification", Kind::Text, "As in the metrics table, as are the next two."),
        Column::new("species", Kind::Text, "The organism."),
        Column::new("n", Kind::Integer, "Rows that both files score."),
        Column::new("metric", Kind::Text, "The name of a column of the metrics table."),
        Column::new("first", Kind::Number, "Its value for the predictions."),
        Column::new("second", Kind::Number, "Its value for the file of --compare."),
        Column::new("difference", Kind::Number, "first - second."),
        Column::new("low", Kind::Number, "The lower end of the difference's 95% interval."),
        Column::new("high", Kind::Number, "The upper end."),
        Column::new("p", Kind::Number, "Twice the share of draws on the rarer side of no difference."),
    ],
};

/// The sets of both files, with the rows that both score.
pub fn pair(mut first: Predictions, mut second: Predictions) -> Result<[Vec<Set>; 2]> {
    let remedy = "compare predictions for one table, with its rows in one order";
    if first.rows.len() != second.rows.len() {
        return Err(fault(
            format!("{} has {} rows, and {} has {}", first.file, first.rows.len(), second.file, second.rows.len()),
            remedy,
        ));
    }
    for ((own, window), (other, others)) in first.rows.iter_mut().zip(&mut second.rows) {
        if own.probability.is_none() || other.probability.is_none() {
            (own.probability, other.probability) = (None, None);
        } else if own.label != other.label || window.zip(*others).is_some_and(|(a, b)| a != b) {
            return Err(fault(
                format!(
                    "{} line {} and {} line {} are different windows",
                    first.file, own.line, second.file, other.line
                ),
                remedy,
            ));
        }
        other.organism = own.organism;
    }
    second.organisms = first.organisms.clone();
    Ok([first.sets()?, second.sets()?])
}

pub fn table([first, second]: &[Vec<Set>; 2], scoring: Scoring, bootstrap: Bootstrap) -> Result<Vec<u8>> {
    let difference =
        |both: &[Figures]| -> Figures { std::array::from_fn(|column| Some(both[0][column]? - both[1][column]?)) };
    let ranked: Vec<Ranked> = first.iter().zip(second).map(|(a, b)| Ranked::paired([a, b])).collect();
    let (draws, figures) =
        (bootstrap.run(&ranked, scoring, difference)?, [first, second].map(|sets| scoring.rows(sets)));
    let mut text = FORMAT.header_line().into_bytes();
    for (row, names) in score::row_names(first).into_iter().enumerate() {
        let both = [figures[0][row], figures[1][row]];
        for (column, metric) in scoring.names().enumerate() {
            let spread = spread(&draws, row, column);
            let sides = [
                spread.partition_point(|value| *value <= 0.0),
                spread.len() - spread.partition_point(|value| *value < 0.0),
            ];
            let p = (!spread.is_empty())
                .then(|| (2.0 * (1 + sides[0].min(sides[1])) as f64 / (1 + spread.len()) as f64).min(1.0));
            let [low, high] = interval(&spread);
            let values = [both[0][column], both[1][column], difference(&both)[column], low, high, p].map(cell);
            table::write_row(names.iter().cloned().chain([metric.into()]).chain(values), &mut text);
        }
    }
    Ok(text)
}
