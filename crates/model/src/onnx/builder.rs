//! Runs an architecture symbolically, and writes what it does as an ONNX graph.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use methyra_seq::Random;
use prost::Message;

use super::proto::{self, Attribute, FLOAT, INT64};
use crate::ops::{Activation, Dim, Ops, Taps};
use crate::{Array, Init, Weights};

/// Opset 17 and IR version 8 run in ONNX Runtime 1.13 and later.
const OPSET: i64 = 17;
const IR_VERSION: i64 = 8;

/// The name of a value in the graph.
#[derive(Clone, Debug)]
pub struct Value(String);

/// One axis of an input or an output.
#[derive(Clone, Copy)]
pub enum Axis {
    Named(&'static str),
    Fixed(usize),
}

pub struct Builder<'a> {
    weights: Cow<'a, Weights>,
    /// Draws the weights that are missing. Without it, they are an error.
    random: Option<&'a mut Random>,
    used: BTreeSet<String>,
    graph: proto::Graph,
}

impl<'a> Builder<'a> {
    pub fn new(weights: &'a Weights) -> Self {
        Self { weights: Cow::Borrowed(weights), random: None, used: BTreeSet::new(), graph: proto::Graph::default() }
    }

    /// A builder that draws each weight which `given` lacks, when it is first asked for.
    pub fn initialising(given: &'a Weights, random: &'a mut Random) -> Self {
        Self { random: Some(random), ..Self::new(given) }
    }

    /// The weights that the graph uses.
    pub fn into_weights(self) -> Weights {
        let mut weights = self.weights.into_owned();
        weights.0.retain(|name, _| self.used.contains(name));
        weights
    }

    pub fn input_ids(&mut self, name: &str, shape: &[Axis]) -> Value {
        self.graph.input.push(value_info(name, INT64, shape));
        Value(name.into())
    }

    pub fn output(&mut self, name: &str, value: &Value, shape: &[Axis]) {
        let (input, output) = (vec![value.0.clone()], vec![name.into()]);
        self.graph.node.push(proto::Node { input, output, op_type: "Identity".into(), attribute: Vec::new() });
        self.graph.output.push(value_info(name, FLOAT, shape));
    }

    /// The bytes of an `.onnx` file. The weights are its initializers, and nothing else is.
    pub fn encode(mut self, metadata: &[(&str, String)]) -> Vec<u8> {
        let used = self.weights.0.iter().filter(|(name, _)| self.used.contains(*name));
        self.graph.initializer =
            used.map(|(name, array)| proto::Tensor::new(name, &array.shape, FLOAT, array.bytes())).collect();
        self.graph.name = "methyra".into();
        let model = proto::Model {
            ir_version: IR_VERSION,
            producer_name: "methyra".into(),
            graph: Some(self.graph),
            opset_import: vec![proto::OperatorSet { version: OPSET }],
            metadata_props: metadata
                .iter()
                .map(|(key, value)| proto::Entry { key: (*key).into(), value: value.clone() })
                .collect(),
        };
        model.encode_to_vec()
    }

    pub fn constant_ids(&mut self, shape: &[usize], ids: &[i64]) -> Value {
        let bytes = ids.iter().flat_map(|id| id.to_le_bytes()).collect();
        self.node("Constant", &[], vec![Attribute::tensor("value", proto::Tensor::new("", shape, INT64, bytes))])
    }

    fn node(&mut self, operator: &str, inputs: &[&Value], attribute: Vec<Attribute>) -> Value {
        let name = format!("{operator}_{}", self.graph.node.len());
        let input = inputs.iter().map(|value| value.0.clone()).collect();
        self.graph.node.push(proto::Node { input, output: vec![name.clone()], op_type: operator.into(), attribute });
        Value(name)
    }

    fn plain(&mut self, operator: &str, inputs: &[&Value]) -> Value {
        self.node(operator, inputs, Vec::new())
    }

    fn scalar(&mut self, value: f32) -> Result<Value> {
        self.constant(Array::new(&[], vec![value]))
    }

    /// What the taps read along axis 1 of `x`, which has `rank` axes: `[batch, outputs, kernel, ..]`.
    fn at_taps(&mut self, x: &Value, rank: usize, taps: Taps, padding: &Value) -> Value {
        let pads: Vec<i64> = (0..2 * rank).map(|index| i64::from(index == rank + 1)).collect();
        let sources: Vec<i64> = taps.sources().iter().map(|source| source.unwrap_or(taps.length) as i64).collect();
        let (pads, sources) =
            (self.constant_ids(&[2 * rank], &pads), self.constant_ids(&[taps.outputs(), taps.kernel], &sources));
        let padded = self.plain("Pad", &[x, &pads, padding]);
        self.node("Gather", &[&padded, &sources], vec![Attribute::int("axis", 1)])
    }

    /// A negative `end` counts from the end of the axis.
    fn slice(&mut self, x: &Value, axis: usize, start: usize, end: i64) -> Value {
        let [start, end, axis] = [start as i64, end, axis as i64].map(|id| self.constant_ids(&[1], &[id]));
        self.plain("Slice", &[x, &start, &end, &axis])
    }
}

fn value_info(name: &str, elem_type: i32, shape: &[Axis]) -> proto::ValueInfo {
    let dim = shape.iter().map(|axis| match axis {
        Axis::Named(name) => proto::Dimension { dim_value: None, dim_param: Some((*name).into()) },
        Axis::Fixed(size) => proto::Dimension { dim_value: Some(*size as i64), dim_param: None },
    });
    let tensor_type = Some(proto::TensorType { elem_type, shape: Some(proto::Shape { dim: dim.collect() }) });
    proto::ValueInfo { name: name.into(), r#type: Some(proto::Type { tensor_type }) }
}

impl Ops for Builder<'_> {
    type Tensor = Value;
    type Ids = Value;

    fn weight(&mut self, name: &str, shape: &[usize], init: Init) -> Result<Value> {
        if let Some(random) = self.random.as_mut().filter(|_| !self.weights.0.contains_key(name)) {
            self.weights.to_mut().0.insert(name.into(), init.draw(shape, random));
        }
        self.weights.get(name, shape)?;
        self.used.insert(name.into());
        Ok(Value(name.into()))
    }

    fn fixed(&mut self, name: &str, shape: &[usize]) -> Result<Value> {
        self.weights.get(name, shape)?;
        self.weight(name, shape, Init::Constant(0.0))
    }

    fn constant(&mut self, array: Array) -> Result<Value> {
        let tensor = proto::Tensor::new("", &array.shape, FLOAT, array.bytes());
        Ok(self.node("Constant", &[], vec![Attribute::tensor("value", tensor)]))
    }

    fn kmers(&mut self, bases: &Value, k: usize) -> Result<Value> {
        let end = |place: usize| if place + 1 == k { i64::MAX } else { (place + 1) as i64 - k as i64 };
        let four = self.constant_ids(&[], &[4]);
        let mut numbers = self.slice(bases, 1, 0, end(0));
        for place in 1..k {
            let (shifted, next) = (self.plain("Mul", &[&numbers, &four]), self.slice(bases, 1, place, end(place)));
            numbers = self.plain("Add", &[&shifted, &next]);
        }
        Ok(numbers)
    }

    fn positions(&mut self, ids: &Value) -> Result<Value> {
        let (zero, one, shape) =
            (self.constant_ids(&[], &[0]), self.constant_ids(&[], &[1]), self.plain("Shape", &[ids]));
        let length = self.plain("Gather", &[&shape, &one]);
        Ok(self.plain("Range", &[&zero, &length, &one]))
    }

    fn embed(&mut self, table: &Value, ids: &Value) -> Result<Value> {
        Ok(self.plain("Gather", &[table, ids]))
    }

    fn embed_sum(&mut self, table: &Value, ids: &Value) -> Result<Value> {
        let (rows, axis) = (self.embed(table, ids)?, self.constant_ids(&[1], &[-2]));
        Ok(self.node("ReduceSum", &[&rows, &axis], vec![Attribute::int("keepdims", 0)]))
    }

    fn embed_taps(&mut self, table: &Value, ids: &Value, taps: Taps, padding: usize) -> Result<Value> {
        let [padding, kernel] = [padding, taps.kernel].map(|value| self.constant_ids(&[], &[value as i64]));
        let (tokens, tap) = (
            self.at_taps(ids, 2, taps, &padding),
            self.constant_ids(&[taps.kernel], &(0..taps.kernel as i64).collect::<Vec<_>>()),
        );
        let first = self.mul(&tokens, &kernel)?;
        let rows = self.add(&first, &tap)?;
        self.embed_sum(table, &rows)
    }

    fn unfold(&mut self, x: &Value, taps: Taps) -> Result<Value> {
        let zero = self.scalar(0.0)?;
        let read = self.at_taps(x, 3, taps, &zero);
        self.reshape(&read, &[Dim::Same, Dim::Same, Dim::Rest])
    }

    fn max_pool(&mut self, x: &Value, length: usize, size: usize, stride: usize) -> Result<Value> {
        let outputs = (length - size) / stride + 1;
        let sources: Vec<i64> =
            (0..size * outputs).map(|index| (index / outputs + index % outputs * stride) as i64).collect();
        let sources = self.constant_ids(&[size, outputs], &sources);
        let read = self.node("Gather", &[x, &sources], vec![Attribute::int("axis", 1)]);
        Ok(self.node("ReduceMax", &[&read], vec![Attribute::ints("axes", &[1]), Attribute::int("keepdims", 0)]))
    }

    fn group_norm(
        &mut self,
        x: &Value,
        weights: [&Value; 2],
        shape: [usize; 2],
        groups: usize,
        epsilon: f32,
    ) -> Result<Value> {
        // With the groups in front of the positions, each is a row for the fast layer norm.
        let (length, width) = (shape[0], shape[1] / groups);
        let x = self.reshape(x, &[Dim::Same, Dim::Same, Dim::Is(groups), Dim::Is(width)])?;
        let x = self.permute(&x, &[0, 2, 1, 3])?;
        let ones = self.constant(Array::new(&[length, width], vec![1.0; length * width]))?;
        let x = self.node(
            "LayerNormalization",
            &[&x, &ones],
            vec![Attribute::float("epsilon", epsilon), Attribute::int("axis", 2)],
        );
        let x = self.permute(&x, &[0, 2, 1, 3])?;
        let x = self.reshape(&x, &[Dim::Same, Dim::Same, Dim::Rest])?;
        // Whole rows broadcast several times faster than short ones.
        let whole = self.constant_ids(&[2], &shape.map(|size| size as i64));
        let [gain, bias] = weights.map(|weight| self.plain("Expand", &[weight, &whole]));
        let x = self.mul(&x, &gain)?;
        self.add(&x, &bias)
    }

    fn linear(&mut self, x: &Value, weight: &Value, bias: &Value) -> Result<Value> {
        let transposed = self.permute(weight, &[1, 0])?;
        let product = self.matmul(x, &transposed)?;
        self.add(&product, bias)
    }

    fn matmul(&mut self, a: &Value, b: &Value) -> Result<Value> {
        Ok(self.plain("MatMul", &[a, b]))
    }

    fn add(&mut self, a: &Value, b: &Value) -> Result<Value> {
        Ok(self.plain("Add", &[a, b]))
    }

    fn mul(&mut self, a: &Value, b: &Value) -> Result<Value> {
        Ok(self.plain("Mul", &[a, b]))
    }

    fn activate(&mut self, x: &Value, activation: Activation) -> Result<Value> {
        let operator = match activation {
            Activation::Relu => "Relu",
            Activation::Elu => "Elu",
            Activation::Tanh => "Tanh",
            Activation::Sigmoid => "Sigmoid",
            Activation::Gelu => {
                let (root_two, one, half) =
                    (self.scalar(std::f32::consts::SQRT_2)?, self.scalar(1.0)?, self.scalar(0.5)?);
                let scaled = self.plain("Div", &[x, &root_two]);
                let erf = self.plain("Erf", &[&scaled]);
                let gate = self.add(&erf, &one)?;
                let doubled = self.mul(x, &gate)?;
                return self.mul(&doubled, &half);
            }
        };
        Ok(self.plain(operator, &[x]))
    }

    fn softmax(&mut self, x: &Value) -> Result<Value> {
        Ok(self.plain("Softmax", &[x]))
    }

    fn layer_norm(&mut self, x: &Value, gain: &Value, bias: &Value, epsilon: f32) -> Result<Value> {
        Ok(self.node("LayerNormalization", &[x, gain, bias], vec![Attribute::float("epsilon", epsilon)]))
    }

    fn dropout(&mut self, x: &Value, _rate: f32) -> Result<Value> {
        Ok(x.clone())
    }

    fn reshape(&mut self, x: &Value, shape: &[Dim]) -> Result<Value> {
        let code = |dim: &Dim| match dim {
            Dim::Same => 0,
            Dim::Is(size) => *size as i64,
            Dim::Rest => -1,
        };
        let shape = self.constant_ids(&[shape.len()], &shape.iter().map(code).collect::<Vec<_>>());
        Ok(self.plain("Reshape", &[x, &shape]))
    }

    fn permute(&mut self, x: &Value, axes: &[usize]) -> Result<Value> {
        Ok(self.node("Transpose", &[x], vec![Attribute::ints("perm", axes)]))
    }

    fn narrow(&mut self, x: &Value, axis: usize, start: usize, length: usize) -> Result<Value> {
        Ok(self.slice(x, axis, start, (start + length) as i64))
    }
}
