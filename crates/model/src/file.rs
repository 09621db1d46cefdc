//! The model file: one ONNX graph with the manifest in its metadata.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use methyra_seq::error::fault;
use methyra_seq::input;
use prost::Message;
use serde::Deserialize;

use crate::architecture::{Inputs, Outputs, Wanted};
use crate::manifest::{FORMAT_VERSION, Kind, Manifest};
use crate::onnx::{Axis, Builder, Value, proto};
use crate::ops::{Activation, Dim, Ops};
use crate::target::{CONDITION_SLOTS, Target};
use crate::{Array, Weights};

const BATCH: Axis = Axis::Named("batch");
const MANIFEST_KEY: &str = "methyra";
/// The most that a protobuf message can hold.
const LARGEST_FILE: u64 = 2 << 30;

#[derive(Clone, Debug)]
pub struct Model {
    /// What messages call it.
    pub name: String,
    pub manifest: Manifest,
    pub weights: Weights,
}

impl Model {
    pub fn bundled() -> Result<Self> {
        Self::decode("the bundled model", include_bytes!("../data/bundled.onnx"))
    }

    /// The word `bundled` stands for the bundled model, unless a file has that name.
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("bundled") && !path.is_file() {
            return Self::bundled();
        }
        let (name, mut bytes) = (input::name(path), Vec::new());
        input::open_bytes(path)?
            .take(LARGEST_FILE)
            .read_to_end(&mut bytes)
            .map_err(|error| input::unreadable(&name, error))?;
        Self::decode(&name, &bytes)
    }

    /// The models at `paths`, or the bundled one if there are none.
    pub fn open_all(paths: &[impl AsRef<Path>]) -> Result<Vec<Self>> {
        if paths.is_empty() {
            Ok(vec![Self::bundled()?])
        } else {
            paths.iter().map(|path| Self::open(path.as_ref())).collect()
        }
    }

    /// Reads the manifest and the weights. The file's graph is never run: engines build their own from these two.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format_version: u64,
        }
        let damaged = |cause: anyhow::Error| {
            fault(
                format!("{name} is damaged, or is not a Methyra model: {cause:#}"),
                "give an intact .onnx file that Methyra wrote",
            )
        };
        let file = proto::Model::decode(bytes).ok().context("it is not a whole ONNX file").map_err(damaged)?;
        let entry = file.metadata_props.iter().find(|entry| entry.key == MANIFEST_KEY);
        let json = &entry.context("it has no manifest").map_err(damaged)?.value;
        let version = serde_json::from_str::<Version>(json).map_err(|error| damaged(error.into()))?.format_version;
        if version > u64::from(FORMAT_VERSION) {
            let cause = format!("{name} has format version {version}, and this release reads up to {FORMAT_VERSION}");
            return Err(fault(cause, "upgrade Methyra"));
        }
        Self::assemble(name, json, &file.graph.unwrap_or_default().initializer).map_err(damaged)
    }

    fn assemble(name: &str, json: &str, initializers: &[proto::Tensor]) -> Result<Self> {
        let manifest: Manifest = serde_json::from_str(json)?;
        manifest.check()?;
        let mut weights = Weights::default();
        for tensor in initializers {
            let shape: Vec<usize> = tensor.dims.iter().map(|&size| size as usize).collect();
            let size = shape.iter().try_fold(4usize, |bytes, &size| bytes.checked_mul(size));
            ensure!(tensor.data_type == proto::FLOAT && size == Some(tensor.raw_data.len()), "a weight is incomplete");
            let array = Array::from_bytes(&shape, &tensor.raw_data);
            ensure!(array.values.iter().all(|value| value.is_finite()), "a weight is not a number");
            weights.0.insert(tensor.name.clone(), array);
        }
        ensure!(weights.sha256() == manifest.weights_sha256, "its weights do not match their checksum");
        let model = Self { name: name.into(), manifest, weights };
        model.graph()?;
        Ok(model)
    }

    /// Its name without the folder, which another model may carry to other people.
    pub fn file_name(&self) -> String {
        Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        Ok(self.graph()?.encode(&[(MANIFEST_KEY, serde_json::to_string(&self.manifest)?)]))
    }

    /// A graph with the network's input and `target [batch]`, and what the network makes of them.
    fn network_graph(&self, whole: bool, int8: bool) -> Result<(Builder<'_>, Value, Outputs<Value>)> {
        let (mut graph, targets, (name, length)) = (Builder::new(&self.weights), &self.manifest.targets, self.input());
        graph.int8 = int8;
        let (bases, target) = (graph.input_ids(name, &[BATCH, length]), graph.input_ids("target", &[BATCH]));
        let rows: Vec<i64> = targets.iter().flat_map(|target| target.conditions.map(i64::from)).collect();
        let rows = graph.constant_ids(&[targets.len(), CONDITION_SLOTS], &rows);
        let conditions = graph.embed(&rows, &target)?;
        let outputs = self.manifest.network().outputs(&mut graph, &Inputs { bases, conditions }, whole)?;
        Ok((graph, target, outputs))
    }

    /// The name of the graph's first input, and its second axis.
    pub fn input(&self) -> (&'static str, Axis) {
        if self.manifest.architecture.transformer().is_some() {
            ("tokens", Axis::Named("length"))
        } else {
            ("bases", Axis::Fixed(self.manifest.window))
        }
    }

    /// A graph for an engine, whose one output is `values`.
    pub fn encode_for(&self, wanted: Wanted, int8: bool) -> Result<Vec<u8>> {
        let (mut graph, _, outputs) = self.network_graph(wanted == Wanted::Attention, int8)?;
        let values = outputs.take(wanted).and_then(|values| graph.reshape(&values, &[Dim::Rest]))?;
        graph.output("values", &values, &[Axis::Named("values")]);
        Ok(graph.encode(&[]))
    }

    /// A classifier gives `logit [batch]` and `probability [batch]`, and a pretrained model `summary [batch, width]`.
    fn graph(&self) -> Result<Builder<'_>> {
        if let Some(network) =
            self.manifest.architecture.transformer().filter(|_| self.manifest.kind == Kind::Pretrained)
        {
            let (mut graph, (name, length)) = (Builder::new(&self.weights), self.input());
            let tokens = graph.input_ids(name, &[BATCH, length]);
            let (summary, _) = network.summary(&mut graph, &tokens, false)?;
            graph.output("summary", &summary, &[BATCH, Axis::Fixed(network.hidden)]);
            graph.keep_all_weights();
            return Ok(graph);
        }
        let ((mut graph, target, Outputs { logit, .. }), targets) =
            (self.network_graph(false, false)?, &self.manifest.targets);
        graph.output("logit", &logit, &[BATCH]);

        let mut of_target = |value: fn(&Target) -> f32| {
            let table = graph.constant(Array::new(&[targets.len(), 1], targets.iter().map(value).collect()))?;
            let rows = graph.embed(&table, &target)?;
            graph.reshape(&rows, &[Dim::Same])
        };
        let (slope, intercept) =
            (of_target(|target| target.calibration.slope)?, of_target(|target| target.calibration.intercept)?);
        let scaled = graph.mul(&logit, &slope)?;
        let calibrated = graph.add(&scaled, &intercept)?;
        let probability = graph.activate(&calibrated, Activation::Sigmoid)?;
        graph.output("probability", &probability, &[BATCH]);
        Ok(graph)
    }
}
