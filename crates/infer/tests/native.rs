//! The native kernel on networks of other shapes than the bundled one, with weights large enough to overflow a careless sum.
#![cfg(feature = "candle")]

use methyra_autograd::{Ids, Mode, Tape};
use methyra_infer::native::{self, Folded, Instructions};
use methyra_model::Weights;
use methyra_model::architecture::scanner::Scanner;
use methyra_model::architecture::{Architecture, Network};
use methyra_seq::Random;
use methyra_seq::window::Batch;
use rand::{RngExt, SeedableRng};

#[test]
fn every_instruction_set_gives_the_same_bits_and_follows_the_network() {
    let mut random = Random::seed_from_u64(5);
    for (window, channels, hidden, all_positive) in
        [(5, 3, 64, false), (41, 32, 128, false), (41, 16, 64, true), (1001, 4, 64, true)]
    {
        let architecture = Architecture::Scanner(Scanner { channels, hidden, dropout: 0.0 });
        let network = Network { architecture: &architecture, window, condition_rows: 3 };
        let mut weights = network.initial_weights(&Weights::default(), &mut random).unwrap();
        for value in weights.0.values_mut().flat_map(|array| &mut array.values) {
            *value = 3.0 * if all_positive { value.abs() } else { *value };
        }
        let conditions = [1, 2, 0, 0, 1, 0];
        let scales = native::scales(network, &weights, &conditions).unwrap();
        let folded = Folded::new(network, &weights, &conditions, &scales).unwrap();

        // Not a whole number of tiles, and with the four homopolymers, which reach furthest.
        const COUNT: usize = 203;
        let base = |index: usize| if index < 4 * window { (index / window) as u8 } else { random.random_range(0..4) };
        let bases: Vec<u8> = (0..COUNT * window).map(base).collect();
        let batch: Batch = bases.chunks(window).collect();
        let plain = folded.logits(&batch, Instructions::choose(Some("portable")).unwrap());
        for instructions in Instructions::available() {
            assert_eq!(folded.logits(&batch, instructions), plain, "{}", instructions.name);
        }
        let inputs = Ids::encoded(bases.iter().map(|&base| base.into()).collect(), &[conditions; COUNT]);
        let exact =
            Tape::values(&network.forward(&mut Tape::new(&weights, Mode::Predict), &inputs).unwrap().logit).unwrap();
        let largest = exact.iter().fold(0.0, |largest, logit| logit.abs().max(largest));
        assert_eq!(plain.len(), COUNT);
        for (rounded, exact) in plain.iter().zip(&exact) {
            assert!((rounded - exact).abs() < 0.03 * largest, "window {window}: {rounded} against {exact}");
        }
    }
}
