//! One forward pass, and the backward pass from it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
pub use candle_core::Tensor;
use candle_core::Var;
use methyra_model::architecture::Inputs;
use methyra_model::ops::{Activation, Dim, Ops, Taps};
use methyra_model::target::{CONDITION_SLOTS, Conditions};
use methyra_model::{Array, Init, Weights, composed};
use methyra_seq::Random;

use crate::{Backend, fused, plain};

/// Calls the backend's form of a layer.
macro_rules! layer {
    ($tape:expr, $name:ident($($argument:expr),*)) => {
        Ok(if $tape.is_fused() { $tape.record.add(fused::$name($($argument),*)?) } else { plain::$name($($argument),*)? })
    };
}

/// Indices need no gradient, so they stay outside candle.
#[derive(Clone)]
pub struct Ids {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Arc<Vec<u32>>,
}

impl Ids {
    pub fn new(shape: &[usize], values: Vec<u32>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len(), "ids for the shape {shape:?}");
        Self { shape: shape.into(), values: Arc::new(values) }
    }

    /// A network's inputs, from encoded windows of one length and the conditions of each.
    pub fn encoded(ids: Vec<u32>, conditions: &[Conditions]) -> Inputs<Self> {
        let batch = conditions.len();
        Inputs {
            bases: Self::new(&[batch, ids.len() / batch], ids),
            conditions: Self::new(&[batch, CONDITION_SLOTS], conditions.as_flattened().into()),
        }
    }
}

pub enum Mode {
    Predict,
    /// Weights get gradients, and dropout draws from this generator.
    Train(Random),
    /// As in prediction, but the input's tokens get gradients.
    Explain,
}

pub struct Tape<'a> {
    weights: &'a Weights,
    mode: Mode,
    backend: Backend,
    tensors: BTreeMap<String, Tensor>,
    /// In [`Mode::Explain`]: `[batch, length, 1]` ones, by which the tokens' vectors are multiplied.
    probe: Option<Tensor>,
    rounding: Option<Array>,
    /// Empty unless the layers are fused.
    record: fused::Record,
}

impl<'a> Tape<'a> {
    pub fn new(weights: &'a Weights, mode: Mode) -> Self {
        Self::on(Backend::current(), weights, mode)
    }

    pub fn on(backend: Backend, weights: &'a Weights, mode: Mode) -> Self {
        Self {
            weights,
            mode,
            backend,
            tensors: BTreeMap::new(),
            probe: None,
            rounding: None,
            record: fused::Record::default(),
        }
    }

    /// Sets what [`Ops::rounded`] adds.
    pub fn with_rounding(self, errors: Array) -> Self {
        Self { rounding: Some(errors), ..self }
    }

    fn is_fused(&self) -> bool {
        matches!(self.backend, Backend::Fused)
    }

    pub fn values(tensor: &Tensor) -> Result<Vec<f32>> {
        Ok(tensor.flatten_all()?.to_vec1()?)
    }

    /// The gradient of `Σ output × slopes` for each weight that it depends on.
    pub fn gradients(self, output: &Tensor, slopes: Vec<f32>) -> Result<Weights> {
        self.joint_gradients(vec![(output.clone(), slopes)])
    }

    /// The same for the sum over several outputs.
    pub fn joint_gradients(mut self, outputs: Vec<(Tensor, Vec<f32>)>) -> Result<Weights> {
        let (names, tensors): (Vec<_>, Vec<_>) = std::mem::take(&mut self.tensors).into_iter().unzip();
        let gradients = self.backward(outputs, &tensors)?.into_iter().zip(&tensors);
        let arrays = gradients.map(|(values, tensor)| values.map(|values| Array::new(tensor.dims(), values)));
        Ok(Weights(names.into_iter().zip(arrays).filter_map(|(name, array)| Some((name, array?))).collect()))
    }

    /// Gradient × input, summed over each token's vector: `[batch, length]`, for a `[batch]` output.
    pub fn saliency(mut self, output: &Tensor) -> Result<Vec<f32>> {
        let probe = self.probe.take();
        let mut gradients = self.backward(vec![(output.clone(), vec![1.0; output.elem_count()])], probe.as_slice())?;
        gradients.pop().flatten().context("the network has no tokens")
    }

    fn backward(self, outputs: Vec<(Tensor, Vec<f32>)>, wanted: &[Tensor]) -> Result<Vec<Option<Vec<f32>>>> {
        if self.is_fused() {
            let mut gradients = self.record.backward(outputs)?;
            return Ok(wanted.iter().map(|tensor| gradients.remove(&tensor.id())).collect());
        }
        let mut sum = Tensor::new(0f32, self.backend.device())?;
        for (output, slopes) in outputs {
            sum = (sum + (Tensor::from_vec(slopes, output.shape(), self.backend.device())? * output)?.sum_all()?)?;
        }
        let store = sum.backward()?;
        wanted.iter().map(|tensor| store.get(tensor).map(Self::values).transpose()).collect()
    }

    /// A tensor that gets a gradient.
    fn variable(&mut self, values: &[f32], shape: &[usize]) -> Result<Tensor> {
        if !self.is_fused() {
            return Ok(Var::from_slice(values, shape, self.backend.device())?.into_inner());
        }
        let tensor = Tensor::from_slice(values, shape, self.backend.device())?;
        self.record.track(&tensor);
        Ok(tensor)
    }

    fn probe(&mut self, ids: &Ids) -> Result<Option<Tensor>> {
        if matches!(self.mode, Mode::Explain) {
            self.probe = Some(self.variable(&vec![1.0; ids.values.len()], &[ids.shape[0], ids.shape[1], 1])?);
        }
        Ok(self.probe.clone())
    }

    fn mask(&mut self, count: usize, rate: f32) -> Option<fused::Mask> {
        match &mut self.mode {
            Mode::Train(random) if rate > 0.0 => Some(fused::Mask::draw(count, rate, random)),
            _ => None,
        }
    }
}

impl Ops for Tape<'_> {
    type Tensor = Tensor;
    type Ids = Ids;

    fn weight(&mut self, name: &str, shape: &[usize], _init: Init) -> Result<Tensor> {
        if let Some(tensor) = self.tensors.get(name) {
            return Ok(tensor.clone());
        }
        let values = &self.weights.get(name, shape)?.values;
        let tensor = match self.mode {
            Mode::Train(_) => self.variable(values, shape)?,
            _ => Tensor::from_slice(values, shape, self.backend.device())?,
        };
        self.tensors.insert(name.into(), tensor.clone());
        Ok(tensor)
    }

    fn fixed(&mut self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(Tensor::from_slice(&self.weights.get(name, shape)?.values, shape, self.backend.device())?)
    }

    fn constant(&mut self, array: Array) -> Result<Tensor> {
        Ok(Tensor::from_vec(array.values, array.shape, self.backend.device())?)
    }

    fn kmers(&mut self, bases: &Ids, k: usize) -> Result<Ids> {
        let (batch, length) = (bases.shape[0], bases.shape[1]);
        ensure!(length >= k, "{length} bases hold no {k}-mer");
        let mut numbers = Vec::with_capacity(bases.values.len());
        for window in bases.values.chunks_exact(length) {
            numbers.extend(window.windows(k).map(|kmer| kmer.iter().fold(0, |number, base| number * 4 + base)));
        }
        Ok(Ids::new(&[batch, length - k + 1], numbers))
    }

    fn positions(&mut self, ids: &Ids) -> Result<Ids> {
        Ok(Ids::new(&ids.shape[1..2], (0..ids.shape[1] as u32).collect()))
    }

    fn embed(&mut self, table: &Tensor, ids: &Ids) -> Result<Tensor> {
        self.embed_sum(table, &Ids { shape: [&ids.shape[..], &[1]].concat(), values: ids.values.clone() })
    }

    fn embed_sum(&mut self, table: &Tensor, ids: &Ids) -> Result<Tensor> {
        layer!(self, embed_sum(table, ids))
    }

    fn embed_tokens(&mut self, table: &Tensor, ids: &Ids) -> Result<Tensor> {
        let vectors = self.embed(table, ids)?;
        self.probe(ids)?.map_or(Ok(vectors.clone()), |probe| self.mul(&vectors, &probe))
    }

    fn embed_taps(&mut self, [table, bias]: [&Tensor; 2], ids: &Ids, taps: Taps, padding: usize) -> Result<Tensor> {
        let (sources, mut rows) = (taps.sources(), Vec::with_capacity(ids.values.len() * taps.kernel));
        for (tokens, sources) in ids
            .values
            .chunks_exact(taps.length)
            .flat_map(|tokens| sources.chunks_exact(taps.kernel).map(move |own| (tokens, own)))
        {
            let row = |(source, tap): (&Option<usize>, u32)| {
                source.map_or(padding as u32, |at| tokens[at]) * taps.kernel as u32 + tap
            };
            rows.extend(sources.iter().zip(0..).map(row));
        }
        let rows = Ids::new(&[ids.shape[0], taps.outputs(), taps.kernel], rows);
        let sums = match self.probe(ids)? {
            Some(probe) => {
                let (parts, probes) = (self.embed(table, &rows)?, self.unfold(&probe, taps)?);
                let probes = self.reshape(&probes, &[Dim::Same, Dim::Same, Dim::Is(1), Dim::Rest])?;
                let sums = self.matmul(&probes, &parts)?;
                self.reshape(&sums, &[Dim::Same, Dim::Same, Dim::Rest])?
            }
            None => self.embed_sum(table, &rows)?,
        };
        self.add_bias(&sums, bias)
    }

    fn unfold(&mut self, x: &Tensor, taps: Taps) -> Result<Tensor> {
        layer!(self, unfold(x, taps))
    }

    fn max_pool(&mut self, x: &Tensor, _length: usize, size: usize, stride: usize) -> Result<Tensor> {
        layer!(self, max_pool(x, size, stride))
    }

    fn group_norm(
        &mut self,
        x: &Tensor,
        weights: [&Tensor; 2],
        shape: [usize; 2],
        groups: usize,
        epsilon: f32,
    ) -> Result<Tensor> {
        layer!(self, normalise(x, weights[0], weights[1], fused::Norm { positions: shape[0], groups, epsilon }))
    }

    fn distances(&mut self, ids: &Ids, most: usize) -> Result<Ids> {
        let length = ids.shape[1];
        ensure!(length <= most, "a sentence of {length} tokens is longer than {most}");
        Ok(Ids::new(&[2 * length], ((most - length) as u32..(most + length) as u32).collect()))
    }

    fn by_key(&mut self, x: &Tensor) -> Result<Tensor> {
        layer!(self, by_key(x))
    }

    fn last(&mut self, x: &Tensor) -> Result<Tensor> {
        self.narrow(x, 1, x.dim(1)? - 1, 1)
    }

    fn cached(&mut self, name: &str, shape: &[usize], make: &dyn Fn() -> Array) -> Result<Tensor> {
        static KEPT: Mutex<BTreeMap<String, Tensor>> = Mutex::new(BTreeMap::new());
        Ok(match KEPT.lock().unwrap_or_else(PoisonError::into_inner).entry(format!("{name}{shape:?}")) {
            Entry::Occupied(kept) => kept.get().clone(),
            Entry::Vacant(place) => place.insert(self.constant(make())?).clone(),
        })
    }

    fn scores(&mut self, queries: &Tensor, keys: &Tensor, heads: usize, width: usize) -> Result<Tensor> {
        if self.is_fused() {
            Ok(self.record.add(fused::scores(queries, keys, heads)?))
        } else {
            composed::scores(self, queries, keys, heads, width)
        }
    }

    fn mix(&mut self, weights: &Tensor, values: &Tensor, heads: usize) -> Result<Tensor> {
        if self.is_fused() {
            Ok(self.record.add(fused::mix(weights, values)?))
        } else {
            composed::mix(self, weights, values, heads)
        }
    }

    fn rounded(&mut self, film: &Tensor) -> Result<Tensor> {
        let Some(errors) = self.rounding.take() else { return Ok(film.clone()) };
        self.constant(errors).and_then(|errors| self.add(film, &errors))
    }

    fn add_bias(&mut self, x: &Tensor, bias: &Tensor) -> Result<Tensor> {
        layer!(self, add_bias(x, bias))
    }

    fn linear(&mut self, x: &Tensor, weight: &Tensor, bias: &Tensor) -> Result<Tensor> {
        layer!(self, linear(x, weight, bias))
    }

    fn matmul(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        layer!(self, matmul(a, b))
    }

    fn add(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        layer!(self, add(a, b))
    }

    fn mul(&mut self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        layer!(self, mul(a, b))
    }

    fn activate(&mut self, x: &Tensor, activation: Activation) -> Result<Tensor> {
        layer!(self, activate(x, activation))
    }

    fn softmax(&mut self, x: &Tensor) -> Result<Tensor> {
        layer!(self, softmax(x))
    }

    fn layer_norm(&mut self, x: &Tensor, gain: &Tensor, bias: &Tensor, epsilon: f32) -> Result<Tensor> {
        layer!(self, normalise(x, gain, bias, fused::Norm { positions: 1, groups: 1, epsilon }))
    }

    fn dropout(&mut self, x: &Tensor, rate: f32) -> Result<Tensor> {
        let Some(mask) = self.mask(x.elem_count(), rate) else { return Ok(x.clone()) };
        layer!(self, dropout(x, mask))
    }

    fn reshape(&mut self, x: &Tensor, shape: &[Dim]) -> Result<Tensor> {
        let size = |(axis, dim): (usize, &Dim)| match dim {
            Dim::Same => x.dims().get(axis).copied(),
            Dim::Is(size) => Some(*size),
            Dim::Rest => None,
        };
        let sizes: Vec<Option<usize>> = shape.iter().enumerate().map(size).collect();
        let rest = x.elem_count() / sizes.iter().flatten().product::<usize>();
        layer!(self, reshape(x, sizes.iter().map(|size| size.unwrap_or(rest)).collect()))
    }

    fn permute(&mut self, x: &Tensor, axes: &[usize]) -> Result<Tensor> {
        layer!(self, permute(x, axes))
    }

    fn narrow(&mut self, x: &Tensor, axis: usize, start: usize, length: usize) -> Result<Tensor> {
        layer!(self, narrow(x, axis, start, length))
    }

    fn conditioned_relu(&mut self, x: &Tensor, film: &Tensor, channels: usize, dropout: f32) -> Result<Tensor> {
        if !self.is_fused() {
            return composed::conditioned_relu(self, x, film, channels, dropout);
        }
        let mask = self.mask(x.elem_count(), dropout);
        Ok(self.record.add(fused::conditioned_relu(x, film, channels, mask)?))
    }
}
