//! The sites file: BED6 plus the probability.

use crate::table::{Column, Format, Kind};
use crate::window::Strand;
use crate::{Modification, Probability};

pub const FORMAT: Format = Format {
    name: "sites",
    version: 1,
    has_header: false,
    columns: &[
        Column::new("chrom", Kind::Text, "The first word of the FASTA header."),
        Column::new("start", Kind::Integer, "The site's position, from 0."),
        Column::new("end", Kind::Integer, "start + 1."),
        Column::new("modification", Kind::Text, "6mA, 4mC or 5hmC."),
        Column::new("score", Kind::Integer, "The probability times 1000, rounded."),
        Column::new("strand", Kind::Text, "+ or -."),
        Column::new("probability", Kind::Number, "0 to 1, with six decimals."),
    ],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// From 0.
    pub start: u64,
    pub strand: Strand,
    pub probability: Probability,
}

impl Site {
    pub fn write_bed(&self, contig: &[u8], modification: Modification, text: &mut Vec<u8>) {
        let mut number = itoa::Buffer::new();
        let mut field = |bytes: &[u8]| {
            text.extend_from_slice(bytes);
            text.push(b'\t');
        };
        field(contig);
        field(number.format(self.start).as_bytes());
        field(number.format(self.start + 1).as_bytes());
        field(modification.name().as_bytes());
        field(number.format(self.probability.score()).as_bytes());
        field(&[self.strand.symbol()]);
        text.extend_from_slice(&self.probability.digits());
        text.push(b'\n');
    }
}
