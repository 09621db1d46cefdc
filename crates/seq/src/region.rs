//! Parts of an input: regions of a genome, and shards.

use std::ops::Range;
use std::str::FromStr;

use anyhow::Result;

use crate::error::{fault, list, quote};

/// `contig`, `contig:start` or `contig:start-end`: 1-based and inclusive, as in samtools.
#[derive(Clone, Debug)]
pub struct Region {
    text: String,
    /// The contig and the 0-based, half-open range, if the text ends in coordinates.
    part: Option<(String, Range<usize>)>,
}

impl FromStr for Region {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |digits: &str| digits.replace(',', "").parse::<usize>().ok();
        let coordinates = text.rsplit_once(':').and_then(|(contig, range)| match range.split_once('-') {
            Some((start, end)) if !end.is_empty() => Some((contig, number(start)?, number(end)?)),
            _ => Some((contig, number(range.trim_end_matches('-'))?, usize::MAX)),
        });
        let part = match coordinates {
            Some((_, start, end)) if start == 0 || end < start => {
                let cause = format!("the region {} starts at 0 or after its end", quote(text));
                return Err(fault(cause, "write CONTIG:START-END, counted from 1, with both ends included"));
            }
            other => other.map(|(contig, start, end)| (contig.into(), start - 1..end)),
        };
        Ok(Self { text: text.into(), part })
    }
}

/// Applies regions to contigs as they go by, and then tells whether each region found its contig.
pub struct Selection<'a> {
    regions: &'a [Region],
    found: Vec<bool>,
    first_contigs: Vec<Vec<u8>>,
}

impl<'a> Selection<'a> {
    /// No regions select everything.
    pub fn new(regions: &'a [Region]) -> Self {
        Self { regions, found: vec![false; regions.len()], first_contigs: Vec::new() }
    }

    /// The selected ranges of a contig, in order and without overlaps.
    pub fn ranges(&mut self, contig: &[u8], length: usize) -> Result<Vec<Range<usize>>> {
        if self.first_contigs.len() < 6 {
            self.first_contigs.push(contig.into());
        }
        let mut ranges = Vec::new();
        if self.regions.is_empty() {
            ranges.push(0..length);
        }
        for (region, found) in self.regions.iter().zip(&mut self.found) {
            // A contig's own name may look like coordinates.
            let range = match &region.part {
                _ if region.text.as_bytes() == contig => 0..length,
                Some((name, range)) if name.as_bytes() == contig && range.start >= length => {
                    let cause = format!("the region {} starts past the contig's {length} bases", quote(&region.text));
                    return Err(fault(cause, "check that the coordinates belong to this assembly"));
                }
                Some((name, range)) if name.as_bytes() == contig => range.start..range.end.min(length),
                _ => continue,
            };
            *found = true;
            ranges.push(range);
        }
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = if touches { kept.end.max(next.end) } else { kept.end };
            touches
        });
        Ok(ranges)
    }

    pub fn finish(self, file: &str) -> Result<()> {
        let Some(missing) = self.found.iter().position(|found| !found) else { return Ok(()) };
        let (region, contigs) = (quote(&self.regions[missing].text), list(&self.first_contigs, 5));
        Err(fault(
            format!("the region {region} names no contig of {file}, which has {contigs}"),
            "write CONTIG or CONTIG:START-END, with the contig's name as it is in the file",
        ))
    }
}

/// `I/N`: the I-th of N consecutive, equal parts, counted from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    pub fn is_first(self) -> bool {
        self.index == 1
    }

    /// This shard's share of `total` items.
    pub fn share(self, total: u64) -> Range<u64> {
        let boundary = |index: u32| (u128::from(total) * u128::from(index) / u128::from(self.count)) as u64;
        boundary(self.index - 1)..boundary(self.index)
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parsed = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match parsed {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err(fault(format!("{} is not a shard", quote(text)), "write I/N with I from 1 to N, as in 2/8")),
        }
    }
}
