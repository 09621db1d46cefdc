//! The networks. Each has one forward pass, which serves training and export alike.

pub mod fourmcnlp;
pub mod residual;
pub mod scanner;
pub mod transformer;

use anyhow::Result;
use methyra_seq::Random;
use methyra_seq::error::usage;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::manifest::Tokenizer;
use crate::onnx::Builder;
use crate::ops::Ops;
use crate::{Init, Model, Weights};
use fourmcnlp::FourMcNlp;
use residual::Residual;
use scanner::Scanner;
use transformer::Transformer;

/// The table with a learnt vector for each condition, and the width of those vectors.
pub const CONDITION_TABLE: &str = "conditions.weight";
pub const CONDITION_WIDTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "name", rename_all = "lowercase")]
pub enum Architecture {
    Scanner(Scanner),
    Residual(Residual),
    #[serde(rename = "4mcnlp")]
    FourMcNlp(FourMcNlp),
    Transformer(Transformer),
}

pub struct Inputs<Ids> {
    /// `[batch, window]`, with A, C, G and T as 0 to 3. For a transformer, `[batch, tokens]`.
    pub bases: Ids,
    /// `[batch, CONDITION_SLOTS]`.
    pub conditions: Ids,
}

/// What a forward pass offers. A caller takes those that it needs, and the rest are not exported.
pub struct Outputs<Tensor> {
    /// `[batch]`.
    pub logit: Tensor,
    /// `[batch, width]`: the vector from which the logit is read, such as a transformer's [CLS].
    pub summary: Tensor,
    /// `[batch, heads, rows, tokens]`: the last layer's attention, in a network that has any. Unless the whole was
    /// asked for, the one row is that of [CLS].
    pub attention: Option<Tensor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Logit,
    Summary,
    Attention,
}

impl<Tensor> Outputs<Tensor> {
    pub fn take(self, wanted: Wanted) -> Result<Tensor> {
        match wanted {
            Wanted::Logit => Ok(self.logit),
            Wanted::Summary => Ok(self.summary),
            Wanted::Attention => self
                .attention
                .ok_or_else(|| usage("only a transformer has attention", "give a --model from lm-finetune")),
        }
    }
}

impl Architecture {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Scanner(_) => "scanner",
            Self::Residual(_) => "residual",
            Self::FourMcNlp(_) => "4mcnlp",
            Self::Transformer(network) => network.family.name(),
        }
    }

    /// That of a network whose graph reads bases.
    pub fn tokenizer(&self) -> Option<Tokenizer> {
        let k = match self {
            Self::Scanner(_) => scanner::K,
            Self::Residual(_) => residual::K,
            Self::FourMcNlp(network) => network.k,
            Self::Transformer(_) => return None,
        };
        Some(Tokenizer::Kmers { k })
    }

    pub fn transformer(&self) -> Option<&Transformer> {
        if let Self::Transformer(network) = self { Some(network) } else { None }
    }

    pub fn scanner(&self) -> Option<&Scanner> {
        match self {
            Self::Scanner(scanner) => Some(scanner),
            _ => None,
        }
    }

    pub fn check(&self) -> Result<()> {
        match self {
            Self::Scanner(scanner) => scanner.check(),
            Self::Residual(residual) => residual.check(),
            Self::FourMcNlp(network) => network.check(),
            Self::Transformer(network) => network.check(),
        }
    }

    /// The loss gains this times the sum of the squares of the named weight.
    pub fn penalty(&self, weight: &str) -> f32 {
        if let Self::FourMcNlp(network) = self { network.penalty(weight) } else { 0.0 }
    }
}

/// The scale and the shift that the condition gives each of `width` channels.
fn film<O: Ops>(ops: &mut O, name: &str, condition: &O::Tensor, width: usize) -> Result<O::Tensor> {
    ops.dense(&format!("{name}.film"), condition, CONDITION_WIDTH, 2 * width)
}

/// A ReLU with dropout, after the condition's scale and shift.
fn conditioned<O: Ops>(
    ops: &mut O,
    name: &str,
    x: &O::Tensor,
    condition: &O::Tensor,
    width: usize,
    dropout: f32,
) -> Result<O::Tensor> {
    let film = film(ops, name, condition, width)?;
    ops.conditioned_relu(x, &film, width, dropout)
}

/// An architecture with the sizes that its data give it.
#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub architecture: &'a Architecture,
    pub window: usize,
    pub condition_rows: usize,
}

impl Network<'_> {
    pub fn forward<O: Ops>(&self, ops: &mut O, inputs: &Inputs<O::Ids>) -> Result<Outputs<O::Tensor>> {
        self.outputs(ops, inputs, false)
    }

    /// `whole` asks for the attention from every token.
    pub fn outputs<O: Ops>(&self, ops: &mut O, inputs: &Inputs<O::Ids>, whole: bool) -> Result<Outputs<O::Tensor>> {
        match self.architecture {
            Architecture::Transformer(network) => network.forward(ops, &inputs.bases, whole),
            Architecture::Scanner(scanner) => {
                let condition = self.condition(ops, &inputs.conditions)?;
                scanner.forward(ops, &inputs.bases, &condition, self.window)
            }
            Architecture::Residual(residual) => {
                let condition = self.condition(ops, &inputs.conditions)?;
                residual.forward(ops, &inputs.bases, &condition, self.window)
            }
            Architecture::FourMcNlp(network) => network.forward(ops, &inputs.bases, self.window),
        }
    }

    /// `[batch, CONDITION_WIDTH]`: the sum of the vectors of each window's conditions.
    fn condition<O: Ops>(&self, ops: &mut O, conditions: &O::Ids) -> Result<O::Tensor> {
        let table = ops.weight(CONDITION_TABLE, &[self.condition_rows, CONDITION_WIDTH], Init::Uniform(0.17))?;
        ops.embed_sum(&table, conditions)
    }

    /// The weights to fine-tune. A condition that `parent` lacks starts as an empty slot, and so as its fallback.
    pub fn inherited_weights(&self, parent: &Model, random: &mut Random) -> Result<Weights> {
        let mut weights = parent.weights.clone();
        if let Some(table) = weights.0.get_mut(CONDITION_TABLE) {
            table.shape[0] = self.condition_rows;
            table.values.resize(table.shape.iter().product(), 0.0);

            let (width, known) = (table.shape[1], parent.manifest.network().condition_rows);
            (known..self.condition_rows).for_each(|row| table.values.copy_within(..width, row * width));
        }
        self.initial_weights(&weights, random).map_err(|cause| {
            usage(
                format!("{} has another shape: {cause}", parent.name),
                "with --from, leave out the flags that shape the network",
            )
        })
    }

    /// The weights to start training from: those in `given`, and fresh ones for the rest.
    pub fn initial_weights(&self, given: &Weights, random: &mut Random) -> Result<Weights> {
        let mut graph = Builder::initialising(given, random);
        let inputs = Inputs { bases: graph.input_ids("bases", &[]), conditions: graph.input_ids("conditions", &[]) };
        self.forward(&mut graph, &inputs)?;
        Ok(graph.into_weights())
    }
}
