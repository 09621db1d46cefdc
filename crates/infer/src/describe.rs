//! A table of what models know: their organisms, thresholds and held-out figures.

use methyra_model::Model;
use methyra_seq::table::{self, Column, Format, Kind};

pub const FORMAT: Format = Format {
    name: "description",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("modification", Kind::Text, "6mA, 4mC or 5hmC."),
        Column::new("rank", Kind::Text, "species; family, class or kingdom for a fallback; any for --extrapolate."),
        Column::new("name", Kind::Text, "The species or the group."),
        Column::new("positives", Kind::Integer, "Held-out modified windows."),
        Column::new("negatives", Kind::Integer, "Held-out unmodified windows."),
        Column::new("auc", Kind::Number, "On the held-out windows. For a fallback, those of its trained species."),
        Column::new("aupr", Kind::Number, "Average precision on them."),
        Column::new("threshold", Kind::Number, "The probability from which a site is called."),
        Column::new("sensitivity", Kind::Number, "Held-out positives that pass it."),
        Column::new("false_positive_rate", Kind::Number, "Held-out negatives that pass it."),
        Column::new("prevalence", Kind::Number, "The share of modified sites that the probabilities assume."),
        Column::new(
            "left_out_auc",
            Kind::Number,
            "For a fallback, the mean AUC of its species when left out of training.",
        ),
        Column::new("model", Kind::Text, "The model's file."),
    ],
};

pub fn table(models: &[Model]) -> Vec<u8> {
    let mut text = FORMAT.header_line().into_bytes();
    let figure = |value: Option<f64>| value.map_or("NA".into(), |value| format!("{value:.4}"));
    for model in models {
        for target in &model.manifest.targets {
            let (subject, held_out, threshold) = (&target.subject, &target.held_out, target.threshold);
            let cells = [
                subject.modification.to_string(),
                subject.rank_name().into(),
                subject.name().into(),
                held_out.positives.to_string(),
                held_out.negatives.to_string(),
                figure(held_out.auc),
                figure(held_out.aupr),
                format!("{:.6}", threshold.probability),
                figure(Some(threshold.held_out.sensitivity)),
                figure(Some(threshold.held_out.false_positive_rate)),
                format!("{:.6}", target.calibration.prevalence),
                figure(target.left_out_auc()),
                model.name.clone(),
            ];
            table::write_row(cells, &mut text);
        }
    }
    text
}

/// One line on the network and its training.
pub fn line(model: &Model) -> String {
    let (manifest, weights) = (&model.manifest, model.weights.count());
    let mut seen = std::collections::HashSet::new();
    let inputs: Vec<&str> = manifest
        .training
        .inputs
        .iter()
        .filter(|input| seen.insert(&input.sha256))
        .map(|input| input.name.as_str())
        .collect();
    let (architecture, window, seed) = (manifest.architecture.name(), manifest.window, manifest.training.seed);
    format!(
        "{}: {architecture}, {weights} weights, {window}-base windows, seed {seed}, from {}",
        model.name,
        inputs.join(", ")
    )
}
