//! Every layer's gradient against central finite differences.

use methyra_autograd::{Backend, Ids, Mode, Tape};
use methyra_model::Weights;
use methyra_model::architecture::fourmcnlp::VECTORS;
use methyra_model::specimens::Specimen;
use methyra_seq::Random;
use rand::{RngExt, SeedableRng};

const BATCH: usize = 3;

fn check(specimen: Specimen) {
    let mut random = Random::seed_from_u64(7);
    let mut weights = specimen.weights(&mut random).unwrap();
    let length = specimen.lengths()[0];
    let mut ids =
        |shape: &[usize]| Ids::new(shape, (0..shape.iter().product()).map(|_| random.random_range(0..4)).collect());
    let (bases, conditions) = (ids(&[BATCH, length]), ids(&[BATCH, 6]));
    // The same seed gives the same dropout masks in every pass.
    let run = |weights: &Weights, slopes: Option<Vec<f32>>| {
        let mut tape = Tape::new(weights, Mode::Train(Random::seed_from_u64(1)));
        let output = specimen.forward(&mut tape, &bases, &conditions).unwrap();
        (Tape::values(&output).unwrap(), slopes.map(|slopes| tape.gradients(&output, slopes).unwrap()))
    };
    let slopes: Vec<f32> = run(&weights, None).0.iter().map(|_| random.random_range(-1.0..1.0)).collect();
    let gradients = run(&weights, Some(slopes.clone())).1.unwrap();
    assert!(
        gradients.0.keys().eq(weights.0.keys().filter(|name| *name != VECTORS)),
        "{specimen:?}: some weight has no gradient"
    );

    let (mut checked, mut kinked) = (0, 0);
    for (name, gradient) in &gradients.0 {
        let mut steepest: Vec<usize> = (0..gradient.values.len()).collect();
        steepest.sort_by(|&a, &b| gradient.values[b].abs().total_cmp(&gradient.values[a].abs()));
        let any: Vec<usize> = (0..8).map(|_| random.random_range(0..gradient.values.len())).collect();
        for index in steepest.into_iter().take(4).chain(any) {
            let (original, analytic) = (weights.0[name].values[index], f64::from(gradient.values[index]));
            // The error of a central difference, and how much the slopes on its two sides differ.
            let differences = [4e-3, 1e-3].map(|step: f32| {
                let [below, here, above] = [-step, 0.0, step].map(|step| {
                    weights.0.get_mut(name).unwrap().values[index] = original + step;
                    run(&weights, None)
                        .0
                        .iter()
                        .zip(&slopes)
                        .map(|(y, slope)| f64::from(*y) * f64::from(*slope))
                        .sum::<f64>()
                });
                (
                    ((above - below) / f64::from(2.0 * step) - analytic).abs(),
                    (above - 2.0 * here + below).abs() / f64::from(step),
                )
            });
            weights.0.get_mut(name).unwrap().values[index] = original;
            if differences.iter().all(|(error, _)| *error > 1e-3 + 1e-2 * analytic.abs()) {
                // Only a ReLU or a maximum that switches within the step excuses that.
                assert!(
                    differences.iter().any(|(error, kink)| error <= kink),
                    "{specimen:?}: {name}[{index}] is {analytic}: {differences:?}"
                );
                kinked += 1;
            }
            checked += 1;
        }
    }
    assert!(checked > 0 && kinked * 10 <= checked, "{specimen:?}: {kinked} of {checked} differences met a kink");
}

#[test]
fn every_layer_and_network_has_the_gradient_of_its_values() {
    Specimen::all().into_iter().for_each(check);
}

#[test]
fn dropout_keeps_the_mean_and_is_off_in_prediction() {
    use methyra_model::Array;
    use methyra_model::ops::Ops;
    let dropped = |mode| {
        let weights = Weights::default();
        let mut tape = Tape::new(&weights, mode);
        let ones = tape.constant(Array::new(&[100_000], vec![1.0; 100_000])).unwrap();
        Tape::values(&tape.dropout(&ones, 0.25).unwrap()).unwrap()
    };
    let values = dropped(Mode::Train(Random::seed_from_u64(1)));
    assert!((values.iter().filter(|&&value| value == 0.0).count() as f32 - 25_000.0).abs() < 500.0);
    assert!((values.iter().sum::<f32>() / 100_000.0 - 1.0).abs() < 0.01);
    assert!(dropped(Mode::Predict).iter().all(|&value| value == 1.0));
}

#[test]
fn the_layers_for_a_gpu_give_the_values_and_gradients_of_the_fused_ones() {
    let mut random = Random::seed_from_u64(8);
    for specimen in Specimen::all() {
        let weights = specimen.weights(&mut random).unwrap();
        let mut ids =
            |shape: &[usize]| Ids::new(shape, (0..shape.iter().product()).map(|_| random.random_range(0..4)).collect());
        let (bases, conditions) = (ids(&[BATCH, specimen.lengths()[0]]), ids(&[BATCH, 6]));
        let [fused, plain] = [Backend::Fused, Backend::PLAIN_CPU].map(|backend| {
            let mut tape = Tape::on(backend, &weights, Mode::Train(Random::seed_from_u64(1)));
            let output = specimen.forward(&mut tape, &bases, &conditions).unwrap();
            let values = Tape::values(&output).unwrap();
            let gradients =
                tape.gradients(&output, (0..values.len()).map(|index| (index as f32).cos()).collect()).unwrap();
            [values, gradients.0.into_values().flat_map(|array| array.values).collect()].concat()
        });
        assert_eq!(fused.len(), plain.len(), "{specimen:?}");

        let differing = fused.iter().zip(&plain).filter(|(a, b)| (*a - *b).abs() > 1e-4 * (1.0 + a.abs())).count();
        assert!(differing == 0, "{specimen:?}: {differing} of {}", fused.len());
    }
}
