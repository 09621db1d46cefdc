use candle_core::{Result, Tensor};
use methyra_seq::Random;
use rand::Rng;

use super::node::{Node, Values, attach, vectorised};

/// Which values dropout keeps. candle's own generator cannot be seeded on a CPU.
pub struct Mask {
    draws: Vec<u8>,
    /// A value stays if its draw is at least this, so a rate is rounded to 256ths.
    least: u8,
    /// What the kept values are multiplied by.
    pub scale: f32,
}

impl Mask {
    pub fn draw(count: usize, rate: f32, random: &mut Random) -> Self {
        let mut draws = vec![0; count];
        random.fill_bytes(&mut draws);
        let least = (rate * 256.0).round() as u8;
        Self { draws, least, scale: 256.0 / (256.0 - f32::from(least)) }
    }

    pub fn apply(&self, values: &mut [f32]) {
        let (least, scale, draws) = (self.least, self.scale, &self.draws[..]);
        vectorised!(for (value, &draw) in values.iter_mut().zip(draws) {
            *value *= if draw >= least { scale } else { 0.0 };
        });
    }

    fn applied(&self, mut values: Vec<f32>) -> Vec<f32> {
        self.apply(&mut values);
        values
    }
}

pub fn dropout(x: &Tensor, mask: Mask) -> Result<Node> {
    attach([x], mask.applied(Values::of(x)?.to_vec()), x.shape(), move |_, _, gradient| Ok([mask.applied(gradient)]))
}
