//! One allele as two stretches of sequence, and the pairing of their sites.

use std::ops::Range;

use methyra_seq::Probability;
use methyra_seq::genome::Contig;
use methyra_seq::window::Strand;

/// The reference and the edited sequence around an allele, each with two flanks on either side: one of sites whose
/// windows change, and one for those windows.
pub struct Edit {
    /// Where in the contig both stretches start.
    pub origin: isize,
    pub stretches: [Vec<u8>; 2],
    flank: usize,
}

/// What lies at a position of a stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    NoSite,
    Unscorable(Strand),
    Site(Strand, Probability),
}

impl Score {
    pub fn strand(self) -> Option<Strand> {
        match self {
            Self::NoSite => None,
            Self::Unscorable(strand) | Self::Site(strand, _) => Some(strand),
        }
    }

    /// The probability on `strand`, which is zero where the base cannot carry the modification.
    pub fn on(self, strand: Strand) -> Option<Probability> {
        match self {
            Self::Site(own, probability) if own == strand => Some(probability),
            Self::Unscorable(own) if own == strand => None,
            _ => Some(Probability::ZERO),
        }
    }
}

/// A base's place in the reference's stretch and in the edited one. A deleted or inserted base has only one.
pub type Pair = [Option<usize>; 2];

fn shared<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

impl Edit {
    pub fn new(contig: &Contig, start: isize, alleles: [&[u8]; 2], flank: usize, circular: bool) -> Self {
        let prefix = shared(alleles[0].iter(), alleles[1].iter());
        let suffix = shared(alleles[0][prefix..].iter().rev(), alleles[1][prefix..].iter().rev());
        let (start, end) = (start + prefix as isize, start + (alleles[0].len() - suffix) as isize);
        let margin = 2 * flank as isize;
        let stretches = alleles.map(|allele| {
            let mut codes = Vec::with_capacity(allele.len() + 4 * flank);
            contig.stretch(start - margin..start, circular, &mut codes);
            codes.extend_from_slice(&allele[prefix..allele.len() - suffix]);
            contig.stretch(end..end + margin, circular, &mut codes);
            codes
        });
        Self { origin: start - margin, stretches, flank }
    }

    /// The positions of a stretch whose windows the allele changes.
    pub fn zone(&self, side: usize) -> Range<usize> {
        self.flank..self.stretches[side].len() - self.flank
    }

    /// The bases before `cut` keep their places, and those after the inserted or deleted ones shift.
    fn pairs_at(&self, cut: usize) -> impl Iterator<Item = Pair> {
        let ends = [self.zone(0).end, self.zone(1).end];
        let after = ends[0].min(ends[1]) - cut;
        let alone =
            move |side: usize| (cut..ends[side] - after).map(move |at| [0, 1].map(|own| (own == side).then_some(at)));
        let shifted = (1..=after).rev().map(move |back| ends.map(|end| Some(end - back)));
        (self.flank..cut).map(|at| [Some(at); 2]).chain(alone(0)).chain(alone(1)).chain(shifted)
    }

    /// Pairs the bases of the two zones, given what lies at each position of the stretches.
    ///
    /// Within a repeat, an indel could stand at several places with the same result. It is put where it changes the
    /// least, or a site that merely moves along a run would be both lost and gained.
    pub fn pairs(&self, scores: [&[Score]; 2]) -> impl Iterator<Item = Pair> {
        let [reference, edited] = &self.stretches;
        let shorter = reference.len().min(edited.len());
        let stated = shorter - 2 * self.flank;
        let first = shorter - shared(reference.iter().rev(), edited.iter().rev()).min(shorter - self.flank);
        let last = shared(reference.iter(), edited.iter()).min(shorter - self.flank);
        let change = |cut: usize| -> u64 {
            let of_pair = |pair: Pair, strand: Strand| {
                let probability =
                    |side: usize| pair[side].and_then(|at| scores[side][at].on(strand)).unwrap_or_default();
                u64::from(probability(0).millionths().abs_diff(probability(1).millionths()))
            };
            self.pairs_at(cut).map(|pair| of_pair(pair, Strand::Forward) + of_pair(pair, Strand::Reverse)).sum()
        };
        let equivalent = (first..=last).filter(|_| reference.len() != edited.len() && first < last);
        self.pairs_at(equivalent.min_by_key(|&cut| (change(cut), cut.abs_diff(stated))).unwrap_or(stated))
    }
}
