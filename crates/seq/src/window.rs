//! Windows of odd length with a site in the middle, and the reasons why one cannot be scored.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Modification, base};

pub const DEFAULT_LENGTH: usize = 41;
pub const SHORTEST: usize = 5;
pub const LONGEST: usize = 1001;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    AmbiguousBase,
    OffContigEnd,
    WrongMiddleBase,
    WrongLength,
}

/// Windows that were left out, by reason.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Skipped {
    /// With a base other than A, C, G or T.
    pub ambiguous_base: u64,
    /// Reaching past the end of a contig.
    pub off_contig_end: u64,
    /// With a middle base that cannot carry the modification.
    pub wrong_middle_base: u64,
    /// Of even length, or shorter than the model's window.
    pub wrong_length: u64,
}

impl Skipped {
    pub fn count(&mut self, defect: Defect) {
        *match defect {
            Defect::AmbiguousBase => &mut self.ambiguous_base,
            Defect::OffContigEnd => &mut self.off_contig_end,
            Defect::WrongMiddleBase => &mut self.wrong_middle_base,
            Defect::WrongLength => &mut self.wrong_length,
        } += 1;
    }

    pub fn total(&self) -> u64 {
        self.ambiguous_base + self.off_contig_end + self.wrong_middle_base + self.wrong_length
    }

    /// Says on standard error what was left out, if anything was. `fate` completes "N windows …".
    pub fn report(&self, fate: &str) {
        let reasons = [
            (self.ambiguous_base, "with a base other than A, C, G or T"),
            (self.off_contig_end, "off a contig's end"),
            (self.wrong_middle_base, "with the wrong middle base"),
            (self.wrong_length, "too short or of even length"),
        ];
        let parts: Vec<_> = reasons.iter().filter(|(n, _)| *n > 0).map(|(n, why)| format!("{n} {why}")).collect();
        if !parts.is_empty() {
            crate::console::note(format!("{} window(s) {fate}: {}", self.total(), parts.join(", ")));
        }
    }
}

impl AddAssign for Skipped {
    fn add_assign(&mut self, other: Self) {
        self.ambiguous_base += other.ambiguous_base;
        self.off_contig_end += other.off_contig_end;
        self.wrong_middle_base += other.wrong_middle_base;
        self.wrong_length += other.wrong_length;
    }
}

/// The middle `length` bases of `codes`, if they make a window for `modification`.
pub fn middle(codes: &[u8], length: usize, modification: Modification) -> Result<&[u8], Defect> {
    if codes.len() < length || codes.len().is_multiple_of(2) {
        return Err(Defect::WrongLength);
    }
    let window = &codes[(codes.len() - length) / 2..][..length];
    match window.iter().fold(0, |worst, &code| code.max(worst)) {
        base::OUTSIDE => Err(Defect::OffContigEnd),
        base::AMBIGUOUS => Err(Defect::AmbiguousBase),
        _ if window[length / 2] != modification.base() => Err(Defect::WrongMiddleBase),
        _ => Ok(window),
    }
}

/// Windows to score, as places in one buffer, so that neighbouring sites share their bases.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub bases: Vec<u8>,
    /// The index in `bases` of each window's middle.
    pub middles: Vec<u32>,
}

impl Batch {
    pub fn push(&mut self, window: &[u8]) {
        self.middles.push((self.bases.len() + window.len() / 2) as u32);
        self.bases.extend_from_slice(window);
    }

    pub fn len(&self) -> usize {
        self.middles.len()
    }

    pub fn is_empty(&self) -> bool {
        self.middles.is_empty()
    }

    pub fn window(&self, index: usize, length: usize) -> &[u8] {
        &self.bases[self.middles[index] as usize - length / 2..][..length]
    }
}

impl<'a> FromIterator<&'a [u8]> for Batch {
    fn from_iter<I: IntoIterator<Item = &'a [u8]>>(windows: I) -> Self {
        let mut batch = Self::default();
        windows.into_iter().for_each(|window| batch.push(window));
        batch
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Strand {
    Forward,
    Reverse,
}

impl Strand {
    pub fn named(symbol: &[u8]) -> Option<Self> {
        [Self::Forward, Self::Reverse].into_iter().find(|own| [own.symbol()] == symbol)
    }

    pub fn symbol(self) -> u8 {
        if self == Self::Forward { b'+' } else { b'-' }
    }
}

/// Every site of a stretch of DNA, on both strands, in order of position.
pub struct Candidates {
    /// The stretch followed by its reverse complement.
    pub batch: Batch,
    pub skipped: Skipped,
    stretch: usize,
}

impl Candidates {
    /// Finds the sites within `spans` of `bases`. Each span needs `length / 2` bases on either side of it.
    pub fn find(
        mut bases: Vec<u8>,
        spans: impl IntoIterator<Item = std::ops::Range<usize>>,
        length: usize,
        modification: Modification,
    ) -> Self {
        let (stretch, flank) = (bases.len(), length / 2);
        bases.extend_from_within(..);
        let (forward, reverse) = bases.split_at_mut(stretch);
        reverse.iter_mut().zip(base::reverse_complement(forward)).for_each(|(to, code)| *to = code);

        let (plus, minus) = (modification.base(), base::complement(modification.base()));
        let mut middles = vec![0; stretch + 1];
        let (mut found, mut skipped) = (0, Skipped::default());
        for span in spans {
            let mut at = span.start;
            // The first base at or after `at - flank` that spoils a window.
            let spoiler = |from: usize| from + first_spoiler(&forward[from..span.end + flank]);
            let mut next_spoiler = spoiler(at - flank);
            while at < span.end {
                if next_spoiler + flank < at {
                    next_spoiler = spoiler(at - flank);
                }
                let clean_end = next_spoiler.saturating_sub(flank).max(at);
                // No branch on the base, which the processor could not predict.
                for (position, &code) in (at..).zip(&forward[at..clean_end]) {
                    middles[found] = if code == plus { position } else { 2 * stretch - 1 - position } as u32;
                    found += usize::from((code == plus) | (code == minus));
                }
                if clean_end < span.end && [plus, minus].contains(&forward[clean_end]) {
                    let ends = [forward[clean_end - flank], forward[clean_end + flank]];
                    skipped.count(if ends.contains(&base::OUTSIDE) {
                        Defect::OffContigEnd
                    } else {
                        Defect::AmbiguousBase
                    });
                }
                at = clean_end + 1;
            }
        }
        middles.truncate(found);
        Self { batch: Batch { bases, middles }, skipped, stretch }
    }

    /// Where in the stretch the site with this index lies.
    #[inline]
    pub fn place(&self, index: usize) -> (usize, Strand) {
        let middle = self.batch.middles[index] as usize;
        if middle < self.stretch { (middle, Strand::Forward) } else { (2 * self.stretch - 1 - middle, Strand::Reverse) }
    }
}

fn first_spoiler(codes: &[u8]) -> usize {
    memchr::memchr2(base::AMBIGUOUS, base::OUTSIDE, codes).unwrap_or(codes.len())
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn candidates_are_the_windows_that_pass_one_by_one() {
        let mut random = crate::Random::seed_from_u64(1);
        for _ in 0..300 {
            let inner = random.random_range(1..60);
            let mut bases = vec![base::OUTSIDE; 3];
            bases.extend(
                (0..inner).map(|_| if random.random_bool(0.05) { base::AMBIGUOUS } else { random.random_range(0..4) }),
            );
            bases.extend([base::OUTSIDE; 3]);
            let start = random.random_range(3..3 + inner);
            let span = start..random.random_range(start..=3 + inner);

            let (mut expected, mut skipped) = (Vec::new(), Skipped::default());
            for at in span.clone().filter(|&at| [base::A, base::T].contains(&bases[at])) {
                let forward = &bases[at - 3..=at + 3];
                let (strand, window): (_, Vec<u8>) = match bases[at] {
                    base::A => (Strand::Forward, forward.to_vec()),
                    _ => (Strand::Reverse, base::reverse_complement(forward).collect()),
                };
                match middle(&window, 7, Modification::SixMethylA) {
                    Ok(_) => expected.push(((at, strand), window)),
                    Err(defect) => skipped.count(defect),
                }
            }
            let found = Candidates::find(bases, [span], 7, Modification::SixMethylA);
            let actual: Vec<_> =
                (0..found.batch.len()).map(|i| (found.place(i), found.batch.window(i, 7).to_vec())).collect();
            assert_eq!(actual, expected);
            assert_eq!(format!("{:?}", found.skipped), format!("{skipped:?}"));
        }
    }
}
