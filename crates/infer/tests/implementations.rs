//! candle and the exported graph give the same values for every layer, at any batch size and length.
#![cfg(feature = "candle")]

use methyra_autograd::{Ids, Mode, Tape};
use methyra_infer::{Device, onnx};
use methyra_model::onnx::{Axis, Builder};
use methyra_model::ops::{Dim, Ops};
use methyra_model::specimens::Specimen;
use methyra_seq::Random;
use rand::{RngExt, SeedableRng};

#[test]
fn the_exported_graph_agrees_with_candle() {
    let mut random = Random::seed_from_u64(3);
    for specimen in Specimen::all() {
        let weights = specimen.weights(&mut random).unwrap();
        let rows: Vec<u32> = (0..5 * 6).map(|_| random.random_range(0..4)).collect();
        let widen = |ids: &[u32]| ids.iter().map(|&id| i64::from(id)).collect::<Vec<_>>();
        let mut graph = Builder::new(&weights);
        let bases = graph.input_ids("bases", &[Axis::Named("batch"), Axis::Named("length")]);
        let (target, table) =
            (graph.input_ids("target", &[Axis::Named("batch")]), graph.constant_ids(&[5, 6], &widen(&rows)));
        let conditions = graph.embed(&table, &target).unwrap();
        let output = specimen.forward(&mut graph, &bases, &conditions).unwrap();
        let flat = graph.reshape(&output, &[Dim::Rest]).unwrap();
        graph.output("output", &flat, &[Axis::Named("values")]);
        let graph = onnx::Graph::new(graph.encode(&[]), Device::Cpu).unwrap();

        for (batch, &length) in [1, 5].into_iter().zip(specimen.lengths().iter().cycle()) {
            let bases: Vec<u32> = (0..batch * length).map(|_| random.random_range(0..4)).collect();
            let exported =
                graph.run(("bases", widen(&bases)), ("target", (0..batch as i64).collect()), "output").unwrap();
            let (bases, conditions) =
                (Ids::new(&[batch, length], bases), Ids::new(&[batch, 6], rows[..batch * 6].into()));
            let direct =
                Tape::values(&specimen.forward(&mut Tape::new(&weights, Mode::Predict), &bases, &conditions).unwrap())
                    .unwrap();
            assert_eq!(exported.len(), direct.len(), "{specimen:?}");
            for (exported, direct) in exported.iter().zip(direct) {
                assert!((exported - direct).abs() < 1e-5, "{specimen:?}: {exported} against {direct}");
            }
        }
    }
}
