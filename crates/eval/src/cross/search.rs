//! Grid and random search over a trainer's flags. One fold is set aside, and only the winner ever predicts it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use methyra_seq::error::{fault, usage};
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::{self, Column, Format, Kind, PROBABILITY, Reader};
use methyra_seq::{Random, console};
use rand::{RngExt, SeedableRng};
use serde_json::{Map, Value};

use super::{Runner, Trial};
use crate::predictions;
use crate::score::{AUC, Figures, Scoring, cell, with_mean};

pub const FORMAT: Format = Format {
    name: "search",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("rank", Kind::Integer, "From 1, by validation AUC. NA if the trainer refused the flags."),
        Column::new("validation_auc", Kind::Number, "The mean over the validation folds and the organisms."),
        Column::new("validation_accuracy", Kind::Number, "Likewise."),
        Column::new("test_auc", Kind::Number, "Only for the best, trained anew on all folds but the test fold."),
        Column::new("test_accuracy", Kind::Number, "Likewise."),
        Column::new("flags", Kind::Text, "The candidate."),
    ],
};

const MOST_CANDIDATES: usize = 10_000;

/// For each flag, its choices as words of a command.
pub struct Grid(Vec<Vec<Vec<String>>>);

impl Grid {
    /// A JSON object from flags to lists of values. A list within a list is one value, and `true` is a bare flag.
    pub fn read(path: &Path) -> Result<Self> {
        let input = Input::open(path)?;
        let invalid = |cause: String| {
            fault(
                format!("{}: {cause}", input.name),
                r#"write JSON like {"dropout": [0.2, 0.3], "filters": [[32, 32, 16], 64]}"#,
            )
        };
        let object: Map<String, Value> = serde_json::from_reader(input.reader)
            .map_err(|error| invalid(format!("{error}, counted from the first text")))?;
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let choices = |(name, values): (&String, &Value)| {
            let flag = format!("--{}", name.trim_start_matches('-').replace('_', "-"));
            let words = |value: &Value| match value {
                Value::Bool(false) | Value::Null => Vec::new(),
                Value::Bool(true) => vec![flag.clone()],
                Value::Array(parts) => vec![flag.clone(), parts.iter().map(text).collect::<Vec<_>>().join(",")],
                _ => vec![flag.clone(), text(value)],
            };
            let mut choices: Vec<_> =
                values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice).iter().map(words).collect();
            choices.dedup();
            if choices.is_empty() { Err(invalid(format!("{flag} has no values"))) } else { Ok(choices) }
        };
        Ok(Self(object.iter().map(choices).collect::<Result<_>>()?))
    }

    /// Every combination, or `drawn` different ones.
    pub fn candidates(&self, drawn: Option<usize>, seed: u64) -> Result<Vec<Vec<String>>> {
        let all = self.0.iter().fold(1u128, |count, choices| count.saturating_mul(choices.len() as u128));
        let count = drawn.map_or(all, |drawn| all.min(drawn as u128));
        if count > MOST_CANDIDATES as u128 {
            return Err(usage(
                format!("the search has {count} candidates"),
                format!("draw up to {MOST_CANDIDATES} with --random"),
            ));
        }
        let (mut random, mut numbers) = (Random::seed_from_u64(seed), BTreeSet::new());
        while (numbers.len() as u128) < count {
            numbers.insert(if count == all { numbers.len() as u128 } else { random.random_range(0..all) });
        }
        let candidate = |mut number: u128| {
            let choose = |choices: &Vec<Vec<String>>| {
                let index = number % choices.len() as u128;
                number /= choices.len() as u128;
                choices[index as usize].clone()
            };
            self.0.iter().flat_map(choose).collect()
        };
        Ok(numbers.into_iter().map(candidate).collect())
    }
}

fn mean_figures(files: impl IntoIterator<Item = Result<PathBuf>>) -> Result<Figures> {
    let of_file = |file: Result<PathBuf>| {
        let sets = predictions::sets(Reader::table(Input::open(&file?)?, &PROBABILITY)?)?;
        Ok(Scoring::default().rows(&sets)[sets.len()])
    };
    Ok(with_mean(files.into_iter().map(of_file).collect::<Result<_>>()?).pop().unwrap_or_default())
}

/// Each candidate is scored on `validations` of the folds other than `test`, in turn.
pub fn run(
    runner: &Runner,
    candidates: &[Vec<String>],
    test: usize,
    validations: usize,
    output: &mut Output,
) -> Result<()> {
    let (folds, others) = (runner.folds, runner.folds.except(&[test]));
    if test > folds.count || others.len() < validations.max(2) {
        let remedy = "give at least 3 --folds, a --test-fold among them, and fewer --validation-folds than folds";
        return Err(usage("the folds do not suffice for training, validation and test", remedy));
    }
    console::note(format!("{} candidate(s); fold {test} is set aside", candidates.len()));
    let trials = candidates.iter().flat_map(|flags| {
        others[..validations].iter().map(|&held| Trial {
            training: folds.except(&[test, held]),
            test: held,
            flags: flags.clone(),
        })
    });
    let mut files = runner.run(&trials.collect::<Vec<_>>())?.into_iter();
    let (mut ranked, mut refused) = (Vec::new(), Vec::new());
    for flags in candidates {
        match mean_figures(files.by_ref().take(validations).collect::<Vec<_>>()) {
            Ok(figures) => ranked.push((figures, flags)),
            Err(error) => refused.push((error, flags)),
        }
    }
    ranked.sort_by(|a, b| b.0[AUC].unwrap_or(0.0).total_cmp(&a.0[AUC].unwrap_or(0.0)));
    let Some((_, best)) = ranked.first() else { return Err(refused.swap_remove(0).0) };
    let tested = mean_figures(runner.run(&[Trial { training: others, test, flags: best.to_vec() }])?)?;

    let mut text = FORMAT.header_line().into_bytes();
    let mut write = |rank: String, [validation, test]: [Figures; 2], flags: &[String]| {
        let figures = [validation[AUC], validation[0], test[AUC], test[0]].map(cell);
        table::write_row([rank].into_iter().chain(figures).chain([flags.join(" ")]), &mut text);
    };
    for (index, (figures, flags)) in ranked.iter().enumerate() {
        write((index + 1).to_string(), [*figures, if index == 0 { tested } else { Figures::default() }], flags);
    }
    for (error, flags) in refused {
        console::note(format!(
            "{} was refused: {}",
            flags.join(" "),
            error.to_string().lines().next().unwrap_or_default()
        ));
        write("NA".into(), Default::default(), flags);
    }
    output.write(text)
}
