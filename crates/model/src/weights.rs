use std::collections::BTreeMap;

use anyhow::{Result, bail};
use methyra_seq::Random;
use rand::RngExt;

/// Values in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

impl Array {
    pub fn new(shape: &[usize], values: Vec<f32>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "values for the shape {shape:?}");
        Self { shape: shape.into(), values }
    }

    pub fn from_bytes(shape: &[usize], bytes: &[u8]) -> Self {
        Self::new(shape, bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.values.iter().flat_map(|value| value.to_le_bytes()).collect()
    }
}

/// A weight's values before training.
#[derive(Clone, Copy, Debug)]
pub enum Init {
    Constant(f32),
    /// Between minus and plus this bound.
    Uniform(f32),
}

impl Init {
    pub fn draw(self, shape: &[usize], random: &mut Random) -> Array {
        let value = |_| match self {
            Self::Constant(value) => value,
            Self::Uniform(bound) => random.random_range(-bound..bound),
        };
        Array::new(shape, (0..shape.iter().product()).map(value).collect())
    }
}

/// A network's weights by name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Weights(pub BTreeMap<String, Array>);

impl Weights {
    pub fn get(&self, name: &str, shape: &[usize]) -> Result<&Array> {
        match self.0.get(name) {
            Some(array) if array.shape == shape => Ok(array),
            Some(array) => bail!("the weight {name} has the shape {:?} where {shape:?} is expected", array.shape),
            None => bail!("the weight {name} is missing"),
        }
    }

    pub fn count(&self) -> usize {
        self.0.values().map(|array| array.values.len()).sum()
    }

    pub fn sha256(&self) -> String {
        methyra_seq::input::sha256(self.0.values().map(Array::bytes))
    }
}
