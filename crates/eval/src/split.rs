//! Splits that keep related windows together, stratified by organism and label.
//!
//! Rows with coordinates go in blocks of the genome, and a window that reaches into a block of another part is
//! dropped. Other rows stay together when they share a 25-mer on either strand. (Grouping a dense table by
//! overlap, or any table by 16-mers, makes one giant group.)

use std::collections::BTreeMap;

use methyra_seq::labelled::{Labelled, Locus};
use methyra_seq::{Random, base};
use rand::seq::SliceRandom;

pub const SHARED_KMER: usize = 25;
/// Enough blocks for each part to get its share of every class.
const BLOCKS: u64 = 200;

/// The part of each example, or `None` if it is dropped. `shares` gives the parts' relative sizes.
pub fn assign(data: &Labelled, shares: &[f64], random: &mut Random) -> Vec<Option<usize>> {
    let size = block_size(data);
    let block = |locus: Locus, position: u64| (locus.contig, position / size);
    let mut groups = Groups((0..data.len()).collect());
    let mut first_in_block = BTreeMap::new();
    for (index, example) in data.examples.iter().enumerate() {
        if let Some(locus) = example.locus {
            groups.join(index, *first_in_block.entry(block(locus, locus.start)).or_insert(index));
        }
    }
    if data.examples.iter().any(|example| example.locus.is_none()) {
        join_by_kmers(data, &mut groups);
    }

    let parts = deal(data, &groups.members(), shares, random);
    let flank = data.window as u64 / 2;

    let crosses = |index: usize, locus: Locus| {
        let ends = [locus.start.saturating_sub(flank), locus.start + flank];
        ends.iter()
            .any(|&end| first_in_block.get(&block(locus, end)).is_some_and(|&other| parts[other] != parts[index]))
    };
    let kept = |index: usize| !data.examples[index].locus.is_some_and(|locus| crosses(index, locus));
    (0..data.len()).map(|index| kept(index).then_some(parts[index])).collect()
}

/// Joins the rows that share a k-mer with a row that has no coordinates.
fn join_by_kmers(data: &Labelled, groups: &mut Groups) {
    // Buckets of a fixed size are sorted within the processor's cache, however large the table is.
    const BUCKET: usize = 1 << 15;
    let k = SHARED_KMER.min(data.window);
    let count = (data.len() * (data.window + 1 - k)).div_ceil(BUCKET);
    let mut buckets: Vec<_> = (0..count).map(|_| Vec::with_capacity(BUCKET + BUCKET / 16)).collect();
    for index in 0..data.len() {
        for kmer in base::canonical_kmers(data.bases(index), k) {
            let bucket = ((kmer.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * count as u64) >> 32;
            buckets[bucket as usize].push(([kmer as u32, (kmer >> 32) as u32], index as u32));
        }
    }
    for mut kmers in buckets {
        kmers.sort_unstable_by_key(|([low, high], _)| u64::from(*high) << 32 | u64::from(*low));
        for sharing in kmers.chunk_by(|a, b| a.0 == b.0).filter(|sharing| sharing.len() > 1) {
            let rows = sharing.iter().map(|(_, index)| *index as usize);
            if let Some(unplaced) = rows.clone().find(|&index| data.examples[index].locus.is_none()) {
                rows.for_each(|index| groups.join(index, unplaced));
            }
        }
    }
}

/// The examples in part `part`, and those in the other parts.
pub fn hold_out(parts: &[Option<usize>], part: usize) -> (Vec<usize>, Vec<usize>) {
    (0..parts.len()).filter(|&index| parts[index].is_some()).partition(|&index| parts[index] == Some(part))
}

fn block_size(data: &Labelled) -> u64 {
    let mut spans: BTreeMap<u32, (u64, u64)> = BTreeMap::new();
    for locus in data.examples.iter().filter_map(|example| example.locus) {
        let span = spans.entry(locus.contig).or_insert((locus.start, locus.start));
        *span = (span.0.min(locus.start), span.1.max(locus.start));
    }
    let covered = spans.values().fold(0u64, |sum, (first, last)| sum.saturating_add(last - first));
    (covered / BLOCKS).min(100_000).max(10 * data.window as u64)
}

/// Gives each group, largest first, to the part that most lacks what it holds.
fn deal(data: &Labelled, members: &[(u32, u32)], shares: &[f64], random: &mut Random) -> Vec<usize> {
    let stratum = |index: usize| 2 * data.examples[index].organism + usize::from(data.examples[index].label);
    let mut totals = vec![0.0f64; 2 * data.organisms.len()];
    (0..data.len()).for_each(|index| totals[stratum(index)] += 1.0);
    let mut groups: Vec<_> = members.chunk_by(|a, b| a.0 == b.0).collect();
    groups.shuffle(random);
    groups.sort_by_key(|group| std::cmp::Reverse(group.len().ilog2()));

    let (mut held, mut parts) = (vec![vec![0.0; totals.len()]; shares.len()], vec![0; data.len()]);
    // Looked up in a loop of their own, so that the processor can wait for many at once.
    let mut strata: Vec<usize> =
        groups.iter().flat_map(|group| *group).map(|&(_, index)| stratum(index as usize)).collect();
    let (mut strata, mut dealt) = (&mut strata[..], Vec::with_capacity(groups.len()));
    for group in &groups {
        let own = strata.split_off_mut(..group.len()).unwrap_or_default();
        own.sort_unstable();
        let counts = own.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f64));
        // How full the part would be halfway through taking the group, with rare strata weighing as much as common ones.
        let fullness = |part: &usize| -> f64 {
            let term =
                |(stratum, count): (usize, f64)| count * (held[*part][stratum] + count / 2.0) / totals[stratum].powi(2);
            counts.clone().map(term).sum::<f64>() / shares[*part]
        };
        let part = (0..shares.len()).min_by(|a, b| fullness(a).total_cmp(&fullness(b))).unwrap_or_default();
        counts.for_each(|(stratum, count)| held[part][stratum] += count);
        dealt.push(part);
    }
    for (group, part) in groups.into_iter().zip(dealt) {
        group.iter().for_each(|&(_, index)| parts[index as usize] = part);
    }
    parts
}

/// Disjoint sets, each named by its first member.
struct Groups(Vec<usize>);

impl Groups {
    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// Each set's name with each of its members, in order.
    fn members(mut self) -> Vec<(u32, u32)> {
        let mut members: Vec<_> = (0..self.0.len()).map(|index| (self.root(index) as u32, index as u32)).collect();
        members.sort();
        members
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use methyra_seq::Modification;
    use methyra_seq::labelled::{Example, Organism};
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// Windows at random places on either strand of one random contig. A fifth are positive.
    fn windows(count: usize, length: usize, placed: bool, random: &mut Random) -> Labelled {
        let genome: Vec<u8> = (0..length).map(|_| random.random_range(0..4)).collect();
        let organism = Organism { modification: Modification::SixMethylA, species: "A b".into(), prevalence: None };
        let mut data = Labelled { window: 41, organisms: vec![organism], ..Labelled::default() };
        for row in 0..count {
            let start = random.random_range(20..length - 20);
            let window = &genome[start - 20..=start + 20];
            if random.random_bool(0.5) {
                data.bases.extend(window)
            } else {
                data.bases.extend(base::reverse_complement(window))
            }
            let locus = placed.then_some(Locus { contig: 0, start: start as u64 });
            data.examples.push(Example { label: random.random_bool(0.2), organism: 0, locus, row });
        }
        data
    }

    fn assert_stratified(data: &Labelled, parts: &[Option<usize>]) {
        let (held, rest) = hold_out(parts, 1);
        for (held, rest) in data.by_class(held)[0].iter().zip(&data.by_class(rest)[0]) {
            let share = held.len() as f64 / (held.len() + rest.len()) as f64;
            assert!((share - 0.2).abs() < 0.03, "{share}");
        }
    }

    #[test]
    fn no_25_mer_is_in_two_parts() {
        for seed in 0..5 {
            let mut random = Random::seed_from_u64(seed);
            let data = windows(3000, 100_000, false, &mut random);
            let parts = assign(&data, &[0.8, 0.2], &mut random);
            let mut seen = HashMap::new();
            for (index, part) in parts.iter().enumerate() {
                let window = data.bases(index);
                let reverse: Vec<u8> = base::reverse_complement(window).collect();
                for kmer in window.windows(25).chain(reverse.windows(25)) {
                    assert_eq!(*seen.entry(kmer.to_vec()).or_insert(part), part);
                }
            }
            assert!(parts.iter().all(Option::is_some));
            assert_stratified(&data, &parts);
        }
    }

    #[test]
    fn windows_of_a_dense_table_overlap_only_within_a_part() {
        for seed in 0..5 {
            let mut random = Random::seed_from_u64(seed);
            let data = windows(30_000, 60_000, true, &mut random);
            let parts = assign(&data, &[0.8, 0.2], &mut random);
            let mut kept: Vec<_> = data
                .examples
                .iter()
                .zip(&parts)
                .filter_map(|(example, part)| Some((example.locus?.start, (*part)?)))
                .collect();
            kept.sort_unstable();
            assert!(kept.windows(2).all(|pair| pair[0].1 == pair[1].1 || pair[1].0 - pair[0].0 >= 41));
            assert!(kept.len() > data.len() * 9 / 10);
            assert_stratified(&data, &parts);
        }
    }
}
