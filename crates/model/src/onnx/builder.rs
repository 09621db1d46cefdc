//! Runs an architecture symbolically, and writes what it does as an ONNX graph.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use methyra_seq::Random;
use prost::Message;

use super::proto::{self, Attribute, FLOAT, INT8, INT64};
use crate::ops::Ops;
use crate::{Array, Weights};

/// Opset 17 and IR version 8 run in ONNX Runtime 1.13 and later.
const OPSET: i64 = 17;
const IR_VERSION: i64 = 8;

/// The name of a value in the graph.
#[derive(Clone, Debug)]
pub struct Value(pub(super) String);

/// One axis of an input or an output.
#[derive(Clone, Copy)]
pub enum Axis {
    Named(&'static str),
    Fixed(usize),
}

pub struct Builder<'a> {
    pub(super) weights: Cow<'a, Weights>,
    /// Draws the weights that are missing. Without it, they are an error.
    pub(super) random: Option<&'a mut Random>,
    pub(super) used: BTreeSet<String>,
    graph: proto::Graph,
    /// Whether linear layers round their weights and inputs to 8 bits.
    pub int8: bool,
}

impl<'a> Builder<'a> {
    pub fn new(weights: &'a Weights) -> Self {
        Self {
            weights: Cow::Borrowed(weights),
            random: None,
            used: BTreeSet::new(),
            graph: proto::Graph::default(),
            int8: false,
        }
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

    /// Makes the file hold every weight, used or not.
    pub fn keep_all_weights(&mut self) {
        self.used.extend(self.weights.0.keys().cloned());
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
    pub(super) fn node(&mut self, operator: &str, inputs: &[&Value], attribute: Vec<Attribute>) -> Value {
        let name = format!("{operator}_{}", self.graph.node.len());
        let input = inputs.iter().map(|value| value.0.clone()).collect();
        self.graph.node.push(proto::Node { input, output: vec![name.clone()], op_type: operator.into(), attribute });
        Value(name)
    }
    pub(super) fn plain(&mut self, operator: &str, inputs: &[&Value]) -> Value {
        self.node(operator, inputs, Vec::new())
    }
    pub(super) fn scalar(&mut self, value: f32) -> Result<Value> {
        self.constant(Array::new(&[], vec![value]))
    }

    /// `x W`, with each column of `W` and the whole of `x` in 8 bits. ONNX Runtime rounds the weights once, as it loads.
    pub(super) fn rounded_product(&mut self, x: &Value, weight: &Value) -> Result<Value> {
        // Seven bits, since AVX2's sums of pairs would saturate with eight.
        let (steps, least, sizes) = (self.scalar(63.0)?, self.scalar(1e-12)?, self.plain("Abs", &[weight]));
        let largest =
            self.node("ReduceMax", &[&sizes], vec![Attribute::ints("axes", &[0]), Attribute::int("keepdims", 0)]);
        let largest = self.add(&largest, &least)?;
        let step = self.plain("Div", &[&largest, &steps]);
        let scaled = self.plain("Div", &[weight, &step]);
        let whole = self.plain("Round", &[&scaled]);
        let whole = self.node("Cast", &[&whole], vec![Attribute::int("to", INT8.into())]);

        let rounded = self.plain("DynamicQuantizeLinear", &[x]);
        let [scale, zero] = ["scale", "zero"].map(|part| Value(format!("{}_{part}", rounded.0)));
        self.graph.node.last_mut().into_iter().for_each(|node| node.output.extend([scale.0.clone(), zero.0.clone()]));
        let sums = self.plain("MatMulInteger", &[&rounded, &whole, &zero]);
        let (sums, step) =
            (self.node("Cast", &[&sums], vec![Attribute::int("to", FLOAT.into())]), self.mul(&scale, &step)?);
        self.mul(&sums, &step)
    }

    /// The size of an axis, as a list of one number.
    pub(super) fn size(&mut self, x: &Value, axis: i64) -> Value {
        self.node("Shape", &[x], vec![Attribute::int("start", axis), Attribute::int("end", axis + 1)])
    }

    /// A negative `end` counts from the end of the axis.
    pub(super) fn slice(&mut self, x: &Value, axis: usize, start: usize, end: i64) -> Value {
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
