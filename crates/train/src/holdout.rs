//! Which windows a run holds out, when it builds on models that may have seen them.

use anyhow::Result;
use methyra_model::Model;
use methyra_model::manifest::Source;
use methyra_seq::error::fault;

use crate::{Recipe, Tuning};

fn tables(inputs: &[Source]) -> Vec<&str> {
    inputs.iter().filter(|source| source.role == "windows").map(|source| source.sha256.as_str()).collect()
}

/// The share that a model held out of these same tables, and the seed that chose it.
fn split(model: &Model, inputs: &[Source]) -> Option<(f64, u64)> {
    let training = &model.manifest.training;
    let own = (training.recipe.get("validation")?.as_f64()?, training.recipe.get("split_seed")?.as_u64()?);
    (tables(&training.inputs) == tables(inputs)).then_some(own)
}

/// By default, a run holds out what the first of `models` with the same tables did.
pub fn inherited<'a>(tuning: &Tuning, inputs: &[Source], mut models: impl Iterator<Item = &'a Model>) -> Tuning {
    let (validation, split_seed) = models.find_map(|model| split(model, inputs)).unzip();
    Tuning {
        validation: tuning.validation.or(validation),
        split_seed: tuning.split_seed.or(split_seed),
        ..tuning.clone()
    }
}

/// A teacher would pass on what it has learnt of the windows that set the student's thresholds.
pub fn refuse_leak(teacher: &Model, inputs: &[Source], recipe: &Recipe) -> Result<()> {
    let shares_a_table = teacher.manifest.training.inputs.iter().any(|seen| tables(inputs).contains(&&*seen.sha256));
    if shares_a_table && split(teacher, inputs) != Some((recipe.validation, recipe.split_seed)) {
        return Err(fault(
            format!("the teacher {} was trained on windows that this run holds out", teacher.name),
            "train the teachers and the student on the same tables, with the same --validation and --split-seed",
        ));
    }
    Ok(())
}
