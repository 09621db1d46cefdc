//! The layers of one forward pass, and the walk back through them.
//!
//! candle's own walk adds each gradient to fresh zeros, which costs as much as most of these layers do. This one hands
//! a gradient on as it is, so a layer can also work on it in place.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use candle_core::{Result, Tensor, TensorId};

use super::node::{Node, add_to, vectorised};

#[derive(Default)]
pub struct Record {
    nodes: Vec<Node>,
    /// The tensors that need a gradient, and those that depend on them.
    tracked: HashSet<TensorId>,
}

pub type Gradients = HashMap<TensorId, Vec<f32>>;

fn accumulate(gradients: &mut Gradients, tensor: &Tensor, part: Vec<f32>) {
    match gradients.entry(tensor.id()) {
        Entry::Occupied(sum) => vectorised!(add_to(sum.into_mut(), &part)),
        Entry::Vacant(place) => _ = place.insert(part),
    }
}

impl Record {
    pub fn track(&mut self, tensor: &Tensor) {
        self.tracked.insert(tensor.id());
    }

    pub fn add(&mut self, node: Node) -> Tensor {
        let output = node.output.clone();
        // An operation that has nothing to do returns its input, which is tracked already.
        if node.inputs.iter().any(|input| self.tracked.contains(&input.id())) && self.tracked.insert(output.id()) {
            self.nodes.push(node);
        }
        output
    }

    /// From the gradients of some outputs to those of the tracked tensors that no layer made.
    pub fn backward(self, outputs: Vec<(Tensor, Vec<f32>)>) -> Result<Gradients> {
        let mut gradients = Gradients::new();
        outputs.into_iter().for_each(|(output, slopes)| accumulate(&mut gradients, &output, slopes));
        for Node { inputs, output, backward } in self.nodes.into_iter().rev() {
            let Some(gradient) = gradients.remove(&output.id()) else { continue };
            let needed: Vec<bool> = inputs.iter().map(|input| self.tracked.contains(&input.id())).collect();
            for ((input, part), _) in inputs
                .iter()
                .zip(backward(&inputs, &output, gradient, &needed)?)
                .zip(&needed)
                .filter(|(_, needed)| **needed)
            {
                part.into_iter().for_each(|part| accumulate(&mut gradients, input, part));
            }
        }
        Ok(gradients)
    }
}
