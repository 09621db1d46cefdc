//! Prints a model's logits for the windows on standard input, and the gradient of their sum, for the reference checks.

use anyhow::{Context, Result};
use methyra_autograd::{Ids, Mode, Tape};
use methyra_model::Model;
use methyra_seq::{Random, base};
use rand::SeedableRng;
use serde_json::{Map, json};

fn main() -> Result<()> {
    let model = Model::open(std::env::args().nth(1).context("give a model")?.as_ref())?;
    let bases: Vec<u8> =
        std::io::read_to_string(std::io::stdin())?.split_whitespace().flat_map(str::bytes).map(base::code).collect();
    let conditions = vec![model.manifest.targets[0].conditions; bases.len() / model.manifest.window];
    let mut tape = Tape::new(&model.weights, Mode::Train(Random::seed_from_u64(1)));
    let logit = model
        .manifest
        .network()
        .forward(&mut tape, &Ids::encoded(bases.iter().map(|&base| base.into()).collect(), &conditions))?
        .logit;
    let gradients = tape.gradients(&logit, vec![1.0; conditions.len()])?.0;
    let gradients: Map<_, _> = gradients.into_iter().map(|(name, array)| (name, json!(array.values))).collect();
    println!("{}", json!({"values": Tape::values(&logit)?, "gradients": gradients}));
    Ok(())
}
