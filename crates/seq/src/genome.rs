//! A reference genome in memory, for jobs that look positions up in any order.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::error::{fault, list, quote};
use crate::input::Input;
use crate::region::{Region, Selection};
use crate::window::{Defect, Strand};
use crate::{base, fasta};

pub struct Contig {
    pub name: Vec<u8>,
    pub bases: Vec<u8>,
}

pub struct Genome {
    pub file: String,
    pub contigs: Vec<Contig>,
    numbers: FxHashMap<Vec<u8>, usize>,
}

impl Genome {
    pub fn open(path: &Path) -> Result<Self> {
        let mut reader = fasta::Reader::new(Input::open(path)?)?;
        let mut genome = Self { file: reader.name.clone(), contigs: Vec::new(), numbers: FxHashMap::default() };
        while let Some(record) = reader.read()? {
            if genome.numbers.insert(record.name().into(), genome.contigs.len()).is_some() {
                let cause = format!("{}: a second record is named {}", record.place(), quote(record.name()));
                return Err(fault(cause, "give each contig a name of its own"));
            }
            genome.contigs.push(Contig { name: record.name().into(), bases: record.codes()? });
        }
        Ok(genome)
    }

    pub fn find(&self, name: &[u8]) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    /// Says that `name` is none of the contigs, and how they are spelt.
    pub fn lacks(&self, name: &[u8]) -> String {
        let names = list(self.contigs.iter().map(|contig| &contig.name), 5);
        format!("contig {} is not in {}, which has {names}", quote(name), self.file)
    }

    /// The ranges of each contig that `regions` select.
    pub fn select(&self, regions: &[Region]) -> Result<Vec<Vec<Range<usize>>>> {
        let mut selection = Selection::new(regions);
        let ranges = self.contigs.iter().map(|contig| selection.ranges(&contig.name, contig.bases.len()));
        let ranges = ranges.collect::<Result<_>>()?;
        selection.finish(&self.file).map(|()| ranges)
    }
}

impl Contig {
    /// Appends the bases of `range`, which may reach past either end.
    pub fn stretch(&self, range: Range<isize>, circular: bool, codes: &mut Vec<u8>) {
        let length = self.bases.len() as isize;
        if range.start >= 0 && range.end <= length {
            return codes.extend_from_slice(&self.bases[range.start as usize..range.end as usize]);
        }
        let index = |at: isize| if circular { at.checked_rem_euclid(length).unwrap_or(-1) } else { at } as usize;
        codes.extend(range.map(|at| self.bases.get(index(at)).copied().unwrap_or(base::OUTSIDE)));
    }

    /// The window around `position`, as it reads on `strand`.
    pub fn window(&self, position: usize, strand: Strand, flank: usize, circular: bool) -> Vec<u8> {
        let (mut codes, start) = (Vec::with_capacity(2 * flank + 1), position as isize - flank as isize);
        self.stretch(start..start + 2 * flank as isize + 1, circular, &mut codes);
        if strand == Strand::Reverse { base::reverse_complement(&codes).collect() } else { codes }
    }

    /// Why the window around `position` cannot be scored, if it cannot.
    pub fn defect(&self, position: usize, flank: usize, circular: bool) -> Option<Defect> {
        let is_ambiguous = |codes: &[u8]| memchr::memchr(base::AMBIGUOUS, codes).map(|_| Defect::AmbiguousBase);
        match position.checked_sub(flank).and_then(|start| self.bases.get(start..=position + flank)) {
            Some(codes) => is_ambiguous(codes),
            None if circular => is_ambiguous(&self.window(position, Strand::Forward, flank, true)),
            None => Some(Defect::OffContigEnd),
        }
    }
}
