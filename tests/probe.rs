//! Prints what the reference checks cannot see through the tools: a model's loss or logits, with their gradients.
//!
//! A classifier takes windows on standard input, and a pretrained model a line of token numbers for each sentence.

use anyhow::{Context, Result};
use methyra_autograd::{Ids, Mode, Tape};
use methyra_model::manifest::Kind;
use methyra_model::sentence::Encoder;
use methyra_model::{Model, Weights};
use methyra_seq::{Random, base};
use methyra_train::language::objective::Objective;
use rand::SeedableRng;
use serde_json::{Map, Value, json};

/// The gradient is that of the logits' sum.
fn classify(model: &Model, text: &str) -> Result<(Value, Weights)> {
    let bases: Vec<u8> = text.split_whitespace().flat_map(str::bytes).map(base::code).collect();
    let group =
        Encoder::new(&model.manifest)?.encode(bases.chunks(model.manifest.window).map(|window| (window, 0))).remove(0);
    let conditions = vec![model.manifest.targets[0].conditions; group.rows.len()];
    let mut tape = Tape::new(&model.weights, Mode::Train(Random::seed_from_u64(1)));
    let logit = model.manifest.network().forward(&mut tape, &Ids::encoded(group.ids.clone(), &conditions))?.logit;
    Ok((
        json!({"values": Tape::values(&logit)?, "tokens": group.ids}),
        tape.gradients(&logit, vec![1.0; conditions.len()])?,
    ))
}

fn pretrain(model: &Model, text: &str) -> Result<(Value, Weights)> {
    let network = model.manifest.architecture.transformer().context("give a transformer")?;
    let tokens: Vec<u32> = text.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
    let (objective, mut random) =
        (Objective { network, mask: 4, words: 5..network.vocabulary as u32 }, Random::seed_from_u64(1));
    let mut task = objective.draw(tokens.clone(), tokens.len() / text.lines().count(), &mut random);
    let totals = [task.chosen.len(), tokens.len()];
    let gradient = objective.gradient(&model.weights, &mut task, totals, &mut random)?;
    Ok((json!({"loss": gradient.loss, "task": task}), gradient.weights))
}

fn main() -> Result<()> {
    let model = Model::open(std::env::args().nth(1).context("give a model")?.as_ref())?;
    let text = std::io::read_to_string(std::io::stdin())?;
    let (mut answer, gradients) =
        if model.manifest.kind == Kind::Pretrained { pretrain(&model, &text) } else { classify(&model, &text) }?;
    answer["gradients"] =
        gradients.0.into_iter().map(|(name, array)| (name, json!(array.values))).collect::<Map<_, _>>().into();
    println!("{answer}");
    Ok(())
}
