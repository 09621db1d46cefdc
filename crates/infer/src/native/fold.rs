//! From a scanner's weights and one target to the kernel's tables.
//!
//! Every sum here is taken in a fixed order and without fused multiply-add, so the tables are the same everywhere.

use anyhow::{Context, Result};
use methyra_model::Weights;
use methyra_model::architecture::scanner::{self, BLOCK, K, KMER_WIDTH, KMERS, TOP_WIDTH};
use methyra_model::architecture::{CONDITION_TABLE, CONDITION_WIDTH, Network};
use methyra_model::target::Conditions;

/// The bases that pick a row of a table, and the number of rows.
pub(super) const WORD: usize = K + 1;
pub(super) const WORDS: usize = 4 * KMERS;
/// A table's values lie within ± this many steps, and are stored with it added.
const STEPS: f32 = 127.0;

/// A table row for one block of units: unit `i` in the low byte of `[i]`, and unit `32 + i` in the high byte.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line(pub [u16; BLOCK / 2]);

/// The weights from units `2p` and `2p + 1` to each unit of the top layer, in pairs.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct PairWeights(pub [i16; 2 * TOP_WIDTH]);

/// 64 units of the hidden layer.
pub(super) struct Block {
    /// `WORDS` rows for each of the window's bases 0, 2, 4, …
    pub lines: Vec<Line>,
    pub bias: [i16; BLOCK],
    pub top: [PairWeights; BLOCK / 2],
}

pub struct Folded {
    pub(super) window: usize,
    pub(super) blocks: Vec<Block>,
    /// The top layer is `relu(sum × step + bias)`.
    pub(super) top_step: [f32; TOP_WIDTH],
    pub(super) top_bias: [f32; TOP_WIDTH],
    pub(super) logit: Layer,
}

/// A fully connected layer, `[outputs, inputs]`.
pub(super) struct Layer {
    pub weight: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Layer {
    fn read(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weight = weights.get(&format!("{name}.weight"), &[outputs, inputs])?.values.clone();
        Ok(Self { weight, bias: weights.get(&format!("{name}.bias"), &[outputs])?.values.clone() })
    }

    /// The layer with the scale and shift that `condition` gives it folded in.
    fn conditioned(weights: &Weights, name: &str, inputs: usize, outputs: usize, condition: &[f32]) -> Result<Self> {
        let film = Self::read(weights, &format!("{name}.film"), CONDITION_WIDTH, 2 * outputs)?.apply(condition);
        let mut layer = Self::read(weights, name, inputs, outputs)?;
        for (unit, row) in layer.weight.chunks_exact_mut(inputs).enumerate() {
            row.iter_mut().for_each(|weight| *weight *= 1.0 + film[unit]);
            layer.bias[unit] = layer.bias[unit] * (1.0 + film[unit]) + film[outputs + unit];
        }
        Ok(layer)
    }

    fn apply(&self, x: &[f32]) -> Vec<f32> {
        let rows = self.weight.chunks_exact(x.len()).zip(&self.bias);
        rows.map(|(row, bias)| row.iter().zip(x).fold(*bias, |sum, (weight, x)| sum + weight * x)).collect()
    }

    fn rectified(&self, x: &[f32]) -> Vec<f32> {
        self.apply(x).into_iter().map(|value| value.max(0.0)).collect()
    }
}

type Units = [f32; BLOCK];

/// One block of the hidden layer in floating point.
struct Exact {
    /// What each 4-mer at each position adds.
    parts: Vec<[Units; KMERS]>,
    /// The middle of each table's range, which goes into the bias, and half of its width.
    ranges: Vec<(Units, Units)>,
    bias: Units,
}

impl Exact {
    #[inline(always)]
    fn new(hidden: &Layer, block: usize, features: &[Vec<f32>]) -> Self {
        let (channels, inputs) = (features[0].len(), hidden.weight.len() / hidden.bias.len());
        let mut parts = vec![[[0.0; BLOCK]; KMERS]; inputs / channels];
        for (position, part) in parts.iter_mut().enumerate() {
            let column = |channel| {
                std::array::from_fn(|unit| {
                    hidden.weight[(block * BLOCK + unit) * inputs + position * channels + channel]
                })
            };
            let columns: Vec<Units> = (0..channels).map(column).collect();
            for (stored, features) in part.iter_mut().zip(features) {
                let mut sums = [0.0; BLOCK];
                for (column, feature) in columns.iter().zip(features) {
                    for unit in 0..BLOCK {
                        sums[unit] += column[unit] * feature;
                    }
                }
                *stored = sums;
            }
        }
        let mut exact =
            Self { parts, ranges: Vec::new(), bias: std::array::from_fn(|unit| hidden.bias[block * BLOCK + unit]) };
        for table in 0..exact.parts.len() / 2 {
            let (mut low, mut high) = ([f32::MAX; BLOCK], [f32::MIN; BLOCK]);
            for word in 0..WORDS {
                let row = exact.row(table, word);
                for unit in 0..BLOCK {
                    low[unit] = if row[unit] < low[unit] { row[unit] } else { low[unit] };
                    high[unit] = if row[unit] > high[unit] { row[unit] } else { high[unit] };
                }
            }
            let middle: Units = std::array::from_fn(|unit| (low[unit] + high[unit]) / 2.0);
            exact.bias.iter_mut().zip(middle).for_each(|(bias, middle)| *bias += middle);
            exact.ranges.push((middle, std::array::from_fn(|unit| high[unit] - middle[unit])));
        }
        exact
    }

    #[inline(always)]
    fn row(&self, table: usize, word: usize) -> Units {
        let mut row = self.parts[2 * table][word / 4];
        row.iter_mut().zip(&self.parts[2 * table + 1][word % KMERS]).for_each(|(sum, part)| *sum += part);
        row
    }

    /// No window takes the unit further from zero than this.
    fn reach(&self, unit: usize) -> f32 {
        self.bias[unit].abs() + self.ranges.iter().map(|(_, half)| half[unit]).sum::<f32>()
    }

    /// The smallest step at which each table fits int8 and their sum fits int16.
    fn scale(&self, unit: usize) -> f32 {
        let widest = self.ranges.iter().map(|(_, half)| half[unit]).fold(1e-12, f32::max);
        (widest / STEPS).max(self.reach(unit) / 32_000.0)
    }

    #[inline(always)]
    fn lines(&self, scales: &Units) -> Vec<Line> {
        // Adding 2²³ rounds to a whole number, and leaves it in the low bits.
        const ROUNDER: f32 = 8_388_608.0;
        let per_step = scales.map(f32::recip);
        let mut lines = Vec::with_capacity(self.ranges.len() * WORDS);
        for (table, (middle, _)) in self.ranges.iter().enumerate() {
            for word in 0..WORDS {
                let (row, mut line) = (self.row(table, word), Line([0; BLOCK / 2]));
                let byte =
                    |unit: usize| ((row[unit] - middle[unit]) * per_step[unit] + (STEPS + ROUNDER)).to_bits() & 0xff;
                for unit in 0..BLOCK / 2 {
                    line.0[unit] = (byte(unit) | byte(unit + BLOCK / 2) << 8) as u16;
                }
                lines.push(line);
            }
        }
        lines
    }
}

/// The hidden layer's blocks and the top layer, for one target.
fn exact_layers(network: Network, weights: &Weights, conditions: &Conditions) -> Result<(Vec<Exact>, Layer)> {
    let settings = network.architecture.scanner().context("the native kernel runs only the scanner")?;
    let table = &weights.get(CONDITION_TABLE, &[network.condition_rows, CONDITION_WIDTH])?.values;
    let sum = |column| conditions.iter().map(|&row| table[row as usize * CONDITION_WIDTH + column]).sum();
    let condition: Vec<f32> = (0..CONDITION_WIDTH).map(sum).collect();
    let conditioned = |name, inputs, outputs| Layer::conditioned(weights, name, inputs, outputs, &condition);

    let (first, second) =
        (Layer::read(weights, "kmer", 4 * K, KMER_WIDTH)?, conditioned("features", KMER_WIDTH, settings.channels)?);
    let one_hot = scanner::one_hot_kmers().values;
    let features: Vec<_> = one_hot.chunks_exact(4 * K).map(|kmer| second.rectified(&first.rectified(kmer))).collect();
    let hidden = conditioned("hidden", (network.window - K + 1) * settings.channels, settings.hidden)?;
    let block = |block| {
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || Exact::new(&hidden, block, &features),
        )
    };
    Ok(((0..settings.hidden / BLOCK).map(block).collect(), conditioned("top", settings.hidden, TOP_WIDTH)?))
}

/// The int8 step of each hidden unit, which the model stores.
pub fn scales(network: Network, weights: &Weights, conditions: &Conditions) -> Result<Vec<f32>> {
    let (blocks, _) = exact_layers(network, weights, conditions)?;
    Ok(blocks.iter().flat_map(|block| (0..BLOCK).map(|unit| block.scale(unit))).collect())
}

/// In steps: an error drawn evenly from within ± this has the variance of that of a window's rounded rows together.
pub fn rounding(window: usize) -> f32 {
    let tables = (window - WORD) / 2 + 1;
    (tables as f32).sqrt() / 2.0
}

impl Folded {
    pub fn new(network: Network, weights: &Weights, conditions: &Conditions, scales: &[f32]) -> Result<Self> {
        let (exact, top) = exact_layers(network, weights, conditions)?;
        let hidden = scales.len();
        let reach: Vec<f32> = exact.iter().flat_map(|block| (0..BLOCK).map(|unit| block.reach(unit))).collect();
        // The smallest step at which the weights fit int16 and no window overflows an int32 sum.
        let top_step: [f32; TOP_WIDTH] = std::array::from_fn(|output| {
            let row = &top.weight[output * hidden..][..hidden];
            let largest = row.iter().zip(scales).map(|(weight, scale)| (weight * scale).abs()).fold(1e-20, f32::max);
            let worst: f32 = row.iter().zip(&reach).map(|(weight, reach)| weight.abs() * reach).sum();
            (largest / 32_000.0).max(worst / 1e9)
        });
        let block = |(index, (exact, scales)): (usize, (&Exact, &Units))| {
            let weight = |output: usize, unit: usize| {
                top.weight[output * hidden + index * BLOCK + unit] * scales[unit] / top_step[output]
            };
            let offsets = exact.ranges.len() as i32 * STEPS as i32;
            Block {
                lines: pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || exact.lines(scales),
                ),
                // The sums wrap, so the tables' offsets cancel even where they exceed int16.
                bias: std::array::from_fn(|unit| {
                    ((exact.bias[unit] / scales[unit]).round() as i32).wrapping_sub(offsets) as i16
                }),
                top: std::array::from_fn(|pair| {
                    PairWeights(std::array::from_fn(|i| weight(i / 2, 2 * pair + i % 2).round() as i16))
                }),
            }
        };
        Ok(Self {
            window: network.window,
            blocks: exact.iter().zip(scales.as_chunks().0).enumerate().map(block).collect(),
            top_step,
            top_bias: std::array::from_fn(|output| top.bias[output]),
            logit: Layer::read(weights, "logit", TOP_WIDTH, 1)?,
        })
    }
}
