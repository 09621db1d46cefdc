//! ROC, precision-recall and calibration curves.

use anyhow::Result;
use methyra_plot::{Figure, Line, Lines, MOST_LINES};
use methyra_seq::error::usage;

use crate::metrics::{Counts, Curve};
use crate::score::Set;

/// Fewer sites than this would only add noise to a calibration curve.
const FEWEST_IN_A_BIN: f64 = 10.0;

/// The curve's corners, without those that the eye could not tell from the one before.
fn trace(curve: &Curve, point: fn(Counts) -> (f64, f64)) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = curve.steps.iter().map(|step| point(curve.counts(Some(step)))).collect();
    let last = points.last().copied();
    points.dedup_by(|next, kept| (next.0 - kept.0).abs().max((next.1 - kept.1).abs()) < 0.003);
    points.into_iter().chain(last).collect()
}

/// Each set comes with what tells it from another of the same organism. A row of plots shows up to six.
pub fn curves(sets: &[(&Set, &str)], prevalence: Option<f64>) -> Result<String> {
    if sets.iter().any(|(set, _)| !set.is_ranked) {
        return Err(usage("curves need the probability of every site", "scan with --all, or leave out --plot"));
    }
    let mut figures = Vec::new();
    for sets in sets.chunks(MOST_LINES - 1) {
        let mut lines = [Vec::new(), Vec::new(), Vec::new()];
        for (set, source) in sets {
            let words = [set.modification.map(|own| own.name()), set.species.as_deref(), Some(source)];
            let name = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
            let line = |figure: Option<f64>, points| Line {
                name: format!("{} ({})", name.trim(), figure.map_or("NA".into(), |value| format!("{value:.3}"))),
                points,
            };
            let weighted = prevalence.map_or(set.curve.clone(), |share| set.curve.clone().at_prevalence(share));
            let roc = trace(&set.curve, |counts| (counts.false_positive_rate(), counts.sensitivity()));
            lines[0].push(line(set.curve.auc(), [vec![(0.0, 0.0)], roc].concat()));
            lines[1].push(line(
                weighted.average_precision(),
                trace(&weighted, |counts| (counts.sensitivity(), counts.precision())),
            ));
            let bins = set.curve.calibration();
            lines[2].push(line(
                Some(set.curve.calibration_error()),
                bins.iter()
                    .filter(|bin| bin.sites >= FEWEST_IN_A_BIN)
                    .map(|bin| (bin.probability, bin.fraction))
                    .collect(),
            ));
        }
        let stated = prevalence.map_or(String::new(), |share| format!(" at prevalence {share}"));
        let kinds = [
            ("ROC (AUC)".into(), "false-positive rate", "sensitivity"),
            (format!("Precision-recall{stated} (average precision)"), "recall", "precision"),
            ("Calibration (expected error)".into(), "predicted probability", "share modified"),
        ];
        for (index, ((title, x, y), lines)) in kinds.into_iter().zip(lines).enumerate() {
            let (x, y) = ((x, [0.0, 1.0]), (y, [0.0, 1.0]));
            figures.push(Figure::Lines(Lines { title, x, y, lines, diagonal: index != 1, legend_at_top: index == 2 }));
        }
    }
    methyra_plot::figures(&figures, (440, 420), 3)
}
