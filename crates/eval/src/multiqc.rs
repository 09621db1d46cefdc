//! MultiQC's custom content, from the summaries of scans and of training, and from tables of metrics.

use anyhow::{Context, Result};
use methyra_seq::error::fault;
use methyra_seq::input::Input;
use methyra_seq::table::{self, Reader};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::score;

#[derive(Deserialize)]
struct Target {
    modification: String,
    species: String,
    scored: u64,
    reported: u64,
    threshold: f64,
    expected_false_positives: Option<u64>,
}

#[derive(Deserialize)]
struct Epoch {
    epoch: usize,
    training_loss: f64,
    validation_loss: Option<f64>,
}

/// What is needed of either kind of summary.
#[derive(Deserialize)]
#[serde(untagged)]
enum Summary {
    Training { epochs: Vec<Epoch> },
    Prediction { targets: Vec<Target> },
}

/// The section for one sample. Several inputs are the summaries of the shards of one run.
pub fn section(sample: &str, inputs: impl ExactSizeIterator<Item = Result<Input>>) -> Result<Value> {
    let (sample, is_alone, mut targets) = (plain(sample), inputs.len() == 1, Vec::<Target>::new());
    for input in inputs {
        let mut input = input?;
        let wrong = fault(
            format!("{} is not a summary of ensemble-predict, nor the only input", input.name),
            "give the --summary of each shard of a run, or one --summary of a trainer, or one table from cv-eval score",
        );
        if is_alone && input.peek(1)? != b"{" {
            return metrics(&sample, input);
        }
        match serde_json::from_reader(input.reader) {
            Ok(Summary::Training { epochs }) if is_alone => return Ok(training(&sample, &epochs)),
            Ok(Summary::Prediction { targets: own }) => {
                own.into_iter().try_for_each(|own| add(&mut targets, own)).context(input.name)?
            }
            _ => return Err(wrong),
        }
    }
    Ok(prediction(&sample, &targets))
}

fn add(targets: &mut Vec<Target>, own: Target) -> Result<()> {
    match targets.iter_mut().find(|sum| (&sum.modification, &sum.species) == (&own.modification, &own.species)) {
        None => targets.push(own),
        Some(sum) if sum.threshold != own.threshold => {
            return Err(fault("its threshold is another", "join only the shards of one run"));
        }
        Some(sum) => {
            (sum.scored, sum.reported) =
                (sum.scored.saturating_add(own.scored), sum.reported.saturating_add(own.reported));
            sum.expected_false_positives =
                sum.expected_false_positives.zip(own.expected_false_positives).map(|(a, b)| a.saturating_add(b));
        }
    }
    Ok(())
}

/// MultiQC puts names into its page as they are, so they lose what HTML would read as markup.
fn plain(text: &str) -> String {
    text.replace(['<', '>', '&', '"', '\''], "_")
}

fn content(id: &str, title: &str, description: &str, plot_type: &str, data: Map<String, Value>) -> Value {
    json!({
        "parent_id": "methyra",
        "parent_name": "Methyra",
        "parent_description": "Predicts DNA modification sites from sequence.",
        "id": format!("methyra_{id}"),
        "section_name": title,
        "description": description,
        "plot_type": plot_type,
        "pconfig": {"id": format!("methyra_{id}_plot"), "title": format!("Methyra: {title}")},
        "data": data,
    })
}

fn headers(columns: &[(&str, &str, usize)]) -> Value {
    let header = |&(key, title, decimals): &(&str, &str, usize)| {
        (key.to_owned(), json!({"title": title, "format": format!("{{:,.{decimals}f}}"), "min": 0}))
    };
    Value::Object(columns.iter().map(header).collect())
}

fn prediction(sample: &str, targets: &[Target]) -> Value {
    let row = |target: &Target| {
        let name = if targets.len() == 1 {
            sample.into()
        } else {
            plain(&format!("{sample}: {} in {}", target.modification, target.species))
        };
        let mut cells = json!({
            "organism": plain(&format!("{} in {}", target.modification, target.species)),
            "scored": target.scored,
            "reported": target.reported,
            "percent": 100.0 * target.reported as f64 / target.scored.max(1) as f64,
            "threshold": target.threshold,
        });
        target.expected_false_positives.inspect(|&count| cells["noise"] = count.into());
        (name, cells)
    };
    let description =
        "Where false positives alone would explain most of the sites, no more was found than noise would give.";
    let mut section = content("sites", "Sites", description, "table", targets.iter().map(row).collect());
    section["headers"] = headers(&[
        ("scored", "Scored", 0),
        ("reported", "Reported", 0),
        ("percent", "% reported", 2),
        ("noise", "Expected false positives", 0),
        ("threshold", "Threshold", 4),
    ]);
    section["headers"]["organism"] = json!({"title": "Predicted as"});
    section
}

fn training(sample: &str, epochs: &[Epoch]) -> Value {
    let line = |name: &str, loss: fn(&Epoch) -> Option<f64>| {
        let points = epochs.iter().filter_map(|epoch| Some((epoch.epoch.to_string(), loss(epoch)?.into())));
        (format!("{sample} ({name})"), Value::Object(points.collect()))
    };
    let lines =
        [line("training", |epoch| Some(epoch.training_loss)), line("validation", |epoch| epoch.validation_loss)];
    let mut section = content(
        "training",
        "Training",
        "The cross-entropy after each epoch.",
        "linegraph",
        lines.into_iter().collect(),
    );
    (section["pconfig"]["xlab"], section["pconfig"]["ylab"]) = ("Epoch".into(), "Loss".into());
    section
}

fn metrics(sample: &str, input: Input) -> Result<Value> {
    const SHOWN: [(&str, &str, usize); 7] = [
        ("n", "Sites", 0),
        ("auc", "AUC", 4),
        ("aupr", "Average precision", 4),
        ("f1", "F1", 4),
        ("sensitivity", "Sensitivity", 4),
        ("precision", "Precision", 4),
        ("accuracy", "Accuracy", 4),
    ];
    let column = |name: &'static str| table::Column::new(name, table::Kind::Number, "");
    let (mut reader, mut rows) = (Reader::table(input, &column("mcc"))?, Map::new());
    let [modification, species] = [0, 1].map(|index| reader.header.require(&score::FORMAT.columns[index]));
    let (modification, species) = (modification?, species?);
    let places = SHOWN.iter().map(|(name, ..)| reader.header.require(&column(name))).collect::<Result<Vec<_>>>()?;
    reader.for_each(|row| {
        let [modification, species] = [modification, species].map(|column| String::from_utf8_lossy(row.cell(column)));
        let name = if modification == "mean" {
            format!("{sample}: mean")
        } else {
            plain(&format!("{sample}: {modification} in {species}"))
        };
        let mut cells = Map::new();
        for ((key, ..), &place) in SHOWN.iter().zip(&places) {
            let value = if *key == "n" {
                row.whole_number(Some(place))?.map(Value::from)
            } else {
                row.fraction(Some(place))?.map(Value::from)
            };
            cells.extend(value.map(|value| (key.to_string(), value)));
        }
        if !cells.is_empty() {
            rows.insert(name, cells.into());
        }
        Ok(())
    })?;
    if rows.len() == 2 {
        rows.shift_remove(&format!("{sample}: mean"));
    }
    let mut section = content("metrics", "Evaluation", "Predictions against labels.", "table", rows);
    section["headers"] = headers(&SHOWN);
    Ok(section)
}
