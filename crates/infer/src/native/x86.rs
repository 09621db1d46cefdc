//! The kernel compiled for AVX2 and for AVX-512 VNNI. Both multiply int16 pairs into int32 sums, so nothing saturates.
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use methyra_model::architecture::scanner::BLOCK;
use methyra_seq::window::Batch;

use super::fold::Folded;
use super::kernel::{self, Hidden, Instructions, Sums, TILE, TopWeights};

pub(super) fn available() -> Vec<Instructions> {
    let mut sets = Vec::new();
    if is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512vnni")
    {
        // SAFETY: the processor has the features, and the function leaves this module only here.
        sets.push(Instructions { name: "avx512-vnni", logits: |folded, batch| unsafe { vnni(folded, batch) } });
    }
    if is_x86_feature_detected!("avx2") {
        // SAFETY: as above.
        sets.push(Instructions { name: "avx2", logits: |folded, batch| unsafe { avx2(folded, batch) } });
    }
    sets
}

/// Units `2 pair` and `2 pair + 1` as one lane.
#[inline(always)]
fn lane(hidden: &[i16; BLOCK], pair: usize) -> i32 {
    bytemuck::cast([hidden[2 * pair], hidden[2 * pair + 1]])
}

#[target_feature(enable = "avx2")]
fn avx2(folded: &Folded, batch: &Batch) -> Vec<f32> {
    kernel::logits(folded, batch, |hidden, weights, sums| avx2_product(hidden, weights, sums))
}

/// Two sites at a time: their sums fill eight of the sixteen registers.
#[target_feature(enable = "avx2")]
fn avx2_product(hidden: &Hidden, weights: &TopWeights, sums: &mut Sums) {
    for (hidden, sums) in hidden.as_chunks::<2>().0.iter().zip(sums.as_chunks_mut::<2>().0) {
        let mut vectors: [[__m256i; 4]; 2] = bytemuck::cast(*sums);
        for (pair, weights) in weights.iter().enumerate() {
            let weights: [__m256i; 4] = bytemuck::cast(weights.0);
            for (vectors, hidden) in vectors.iter_mut().zip(hidden) {
                let units = _mm256_set1_epi32(lane(hidden, pair));
                for (sum, weights) in vectors.iter_mut().zip(weights) {
                    *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(units, weights));
                }
            }
        }
        *sums = bytemuck::cast(vectors);
    }
}

#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn vnni(folded: &Folded, batch: &Batch) -> Vec<f32> {
    kernel::logits(folded, batch, |hidden, weights, sums| vnni_product(hidden, weights, sums))
}

/// The whole tile at once: eight independent sums hide the instruction's latency.
#[target_feature(enable = "avx512bw,avx512vl,avx512vnni")]
fn vnni_product(hidden: &Hidden, weights: &TopWeights, sums: &mut Sums) {
    let mut vectors: [[__m512i; 2]; TILE] = bytemuck::cast(*sums);
    for (pair, weights) in weights.iter().enumerate() {
        let weights: [__m512i; 2] = bytemuck::cast(weights.0);
        for (vectors, hidden) in vectors.iter_mut().zip(hidden) {
            let units = _mm512_set1_epi32(lane(hidden, pair));
            for (sum, weights) in vectors.iter_mut().zip(weights) {
                *sum = _mm512_dpwssd_epi32(*sum, units, weights);
            }
        }
    }
    *sums = bytemuck::cast(vectors);
}
