//! Each tensor operation as ONNX operators.

use anyhow::Result;

use super::proto::{self, Attribute, FLOAT};
use super::{Builder, Value};
use crate::ops::{Activation, Dim, Ops, Taps};
use crate::{Array, Init};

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

    fn embed_taps(&mut self, [table, bias]: [&Value; 2], ids: &Value, taps: Taps, padding: usize) -> Result<Value> {
        // A look-up a tap and one Sum are three times as fast as one look-up and a ReduceSum.
        let before = taps.before();
        let (pads, token) = (
            self.constant_ids(&[4], &[0, before as i64, 0, taps.reach() as i64]),
            self.constant_ids(&[], &[padding as i64]),
        );
        let padded = self.plain("Pad", &[ids, &pads, &token]);
        let part = |tap: usize| {
            let rows: Vec<i64> = (0..=padding).map(|token| (token * taps.kernel + tap) as i64).collect();
            let rows = self.constant_ids(&[rows.len()], &rows);
            let (own, tokens) =
                (self.embed(table, &rows)?, self.narrow(&padded, 1, tap * taps.dilation, taps.outputs())?);
            let own = if tap == 0 { self.add(&own, bias)? } else { own };
            self.embed(&own, &tokens)
        };
        let parts = (0..taps.kernel).map(part).collect::<Result<Vec<_>>>()?;
        Ok(self.plain("Sum", &parts.iter().collect::<Vec<_>>()))
    }

    fn unfold(&mut self, x: &Value, taps: Taps) -> Result<Value> {
        let sources: Vec<i64> = taps.sources().iter().map(|source| source.unwrap_or(taps.length) as i64).collect();
        let (pads, sources) =
            (self.constant_ids(&[6], &[0, 0, 0, 0, 1, 0]), self.constant_ids(&[taps.outputs(), taps.kernel], &sources));
        let padded = self.plain("Pad", &[x, &pads]);
        let read = self.node("Gather", &[&padded, &sources], vec![Attribute::int("axis", 1)]);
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
        // ONNX Runtime is slow at transposing and broadcasting short rows, so products gather and spread the moments.
        let (size, whole) = (shape[0] * shape[1], self.constant_ids(&[2], &shape.map(|size| size as i64)));
        let belongs = |index: usize| f32::from(index % shape[1] / (shape[1] / groups) == index / size);
        let (members, share) = (
            self.constant(Array::new(&[groups, size], (0..groups * size).map(belongs).collect()))?,
            self.scalar(groups as f32 / size as f32)?,
        );
        let means = self.permute(&members, &[1, 0]).and_then(|columns| self.mul(&columns, &share))?;
        let [gain, bias] = weights.map(|weight| {
            let rows = self.plain("Expand", &[weight, &whole]);
            self.reshape(&rows, &[Dim::Rest])
        });
        let (x, gains, epsilon) =
            (self.reshape(x, &[Dim::Same, Dim::Rest])?, self.mul(&members, &gain?)?, self.scalar(epsilon)?);
        let spread = self.matmul(&x, &means).and_then(|mean| self.matmul(&mean, &members))?;
        let centred = self.plain("Sub", &[&x, &spread]);
        let variance = self.mul(&centred, &centred).and_then(|squares| self.matmul(&squares, &means))?;
        let variance = self.add(&variance, &epsilon)?;
        let deviation = self.plain("Sqrt", &[&variance]);
        let scale = self.plain("Reciprocal", &[&deviation]);
        let y = self.matmul(&scale, &gains).and_then(|scale| self.mul(&centred, &scale))?;
        let y = self.add(&y, &bias?)?;
        self.reshape(&y, &[Dim::Same, Dim::Is(shape[0]), Dim::Is(shape[1])])
    }

    fn distances(&mut self, ids: &Value, most: usize) -> Result<Value> {
        let ([most, one], shape) =
            ([most as i64, 1].map(|value| self.constant_ids(&[], &[value])), self.plain("Shape", &[ids]));
        let length = self.plain("Gather", &[&shape, &one]);
        let (first, end) = (self.plain("Sub", &[&most, &length]), self.add(&most, &length)?);
        Ok(self.plain("Range", &[&first, &end, &one]))
    }

    fn by_key(&mut self, x: &Value) -> Result<Value> {
        // Read as rows that are one shorter, each row starts one further to the left.
        let [zero, two, three, rest, end] = [0, 2, 3, -1, i64::MAX].map(|value| self.constant_ids(&[1], &[value]));
        let (rows, wide, flat) =
            (self.size(x, 2), self.size(x, 3), self.reshape(x, &[Dim::Same, Dim::Same, Dim::Rest])?);
        let (flat, keys) = (self.plain("Slice", &[&flat, &rows, &end, &two]), self.plain("Div", &[&wide, &two]));
        let shape = self.node("Concat", &[&zero, &zero, &rows, &rest], vec![Attribute::int("axis", 0)]);
        let shifted = self.plain("Reshape", &[&flat, &shape]);
        Ok(self.plain("Slice", &[&shifted, &zero, &keys, &three]))
    }

    fn last(&mut self, x: &Value) -> Result<Value> {
        let index = self.constant_ids(&[1], &[-1]);
        Ok(self.node("Gather", &[x, &index], vec![Attribute::int("axis", 1)]))
    }

    fn linear(&mut self, x: &Value, weight: &Value, bias: &Value) -> Result<Value> {
        let transposed = self.permute(weight, &[1, 0])?;
        let product = if self.int8 { self.rounded_product(x, &transposed) } else { self.matmul(x, &transposed) }?;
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
            Activation::Elu => {
                // These four take half the time of ONNX Runtime's Elu.
                let (none, zero, one) = (Value(String::new()), self.scalar(0.0)?, self.scalar(1.0)?);
                let negative = self.plain("Clip", &[x, &none, &zero]);
                let power = self.plain("Exp", &[&negative]);
                let curve = self.plain("Sub", &[&power, &one]);
                return Ok(self.plain("Max", &[x, &curve]));
            }
            Activation::Tanh => "Tanh",
            Activation::Sigmoid => "Sigmoid",
            Activation::GeluTanh => {
                let [cubic, root, one, half] =
                    [0.044715, (2.0 / std::f32::consts::PI).sqrt(), 1.0, 0.5].map(|value| self.scalar(value));
                let cube = self.mul(x, x).and_then(|square| self.mul(&square, x))?;
                let inner = self.mul(&cube, &cubic?).and_then(|term| self.add(x, &term))?;
                let inner = self.mul(&inner, &root?)?;
                let tanh = self.plain("Tanh", &[&inner]);
                let doubled = self.add(&tanh, &one?).and_then(|gate| self.mul(x, &gate))?;
                return self.mul(&doubled, &half?);
            }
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
