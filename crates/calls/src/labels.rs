//! The label of every site of a genome, from a stream of calls. It takes two bits a base, however long the stream.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use methyra_seq::error::{fault, list, quote};
use methyra_seq::fields::Separator;
use methyra_seq::genome::Genome;
use methyra_seq::input::Input;
use methyra_seq::region::Region;
use methyra_seq::window::Strand;
use methyra_seq::{Modification, base, console};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Filters;
use crate::row::{Format, Mark, Row};

/// More mismatches than this among the confident calls mean another reference. The right one gives a few percent.
const MOST_MISMATCHES: f64 = 0.2;
/// A contig without a row, where this many would be expected, was not sequenced.
const EXPECTED_ROWS: f64 = 20.0;
/// Lines that may stand above the first call.
const LONGEST_TITLE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Label {
    Unknown,
    Negative,
    Positive,
    Doubtful,
}

/// What became of the rows of a file of calls.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Tally {
    pub format: Option<Format>,
    /// The filters as they were applied.
    pub filters: String,
    pub rows: u64,
    /// Of another modification or base.
    pub other: u64,
    /// On a reference base that is not the one called.
    pub mismatches: u64,
    /// Those of the mismatches that passed the filters.
    pub confident_mismatches: u64,
    pub low_coverage: u64,
    /// Neither positive nor negative.
    pub doubtful: u64,
    pub positive: u64,
    pub negative: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub contig: usize,
    pub position: usize,
    pub strand: Strand,
    pub label: bool,
}

pub struct Labels<'a> {
    pub genome: &'a Genome,
    pub modification: Modification,
    pub file: String,
    pub tally: Tally,
    /// Four labels a byte. A base can carry the modification on one strand only.
    packed: Vec<Vec<u8>>,
    /// For each contig, the label of a site that no row lists.
    unlisted: Vec<Option<bool>>,
    selected: Vec<Vec<Range<usize>>>,
}

impl<'a> Labels<'a> {
    pub fn read(
        input: Input,
        genome: &'a Genome,
        modification: Modification,
        filters: Filters,
        regions: &[Region],
    ) -> Result<Self> {
        let mut labels = Self {
            genome,
            modification,
            file: input.name.clone(),
            tally: Tally::default(),
            packed: genome.contigs.iter().map(|contig| vec![0; contig.bases.len().div_ceil(4)]).collect(),
            unlisted: vec![None; genome.contigs.len()],
            selected: genome.select(regions)?,
        };
        let (mut layout, mut title) = (None::<(Format, Separator)>, Vec::<Vec<u8>>::new());
        let (mut contig, mut codes, mut ended) = (0, BTreeSet::new(), false);
        input.for_each_line(|_, line| {
            // In GFF3, a record of FASTA ends the features even without the directive.
            ended |= line == b"##FASTA" || (line.starts_with(b">") && matches!(layout, Some((Format::Gff, _))));
            let is_remark = [&b"#"[..], b"track ", b"browser "].iter().any(|start| line.starts_with(start));
            if ended || is_remark || line.iter().all(|byte| b",;\"".contains(byte)) {
                return Ok(());
            }
            if layout.is_none() {
                layout = Format::detect(line);
            }
            let Some((format, separator)) = layout else {
                title.push(line.into());
                return if title.len() > LONGEST_TITLE { Err(no_calls(&title[0])) } else { Ok(()) };
            };
            // Files that were joined repeat their header.
            if title.last().is_some_and(|header| header == line) {
                return Ok(());
            }
            let Some(row) = Row::parse(line, format, separator)? else { return Ok(()) };
            if genome.contigs[contig].name != row.contig {
                contig = locate(genome, row.contig)?;
            }
            if codes.len() < 8 && !codes.contains(row.code) {
                codes.insert(row.code.to_vec());
            }
            labels.add(&row, contig, filters.judge(&row, format), format)
        })?;

        let Some((format, _)) = layout else {
            return Err(no_calls(title.first().map_or(b"", Vec::as_slice)).context(labels.file));
        };
        (labels.tally.format, labels.tally.filters) = (Some(format), filters.describe(format));
        console::note(format!("{} is {}: {}", labels.file, format.name(), labels.tally.filters));
        for flag in filters.idle(format) {
            console::note(format!("{flag} has no effect, since {} has no such measure", format.name()));
        }
        labels.settle_unlisted(format);
        labels.check(&codes)?;
        Ok(labels)
    }

    fn add(&mut self, row: &Row, contig: usize, label: Label, format: Format) -> Result<()> {
        let (bases, wanted) = (&self.genome.contigs[contig].bases, self.modification);
        let Some(&reference) = bases.get(row.position) else {
            let (name, length, file) = (quote(row.contig), bases.len(), &self.genome.file);
            let cause =
                format!("position {} is past the end of {name}, which has {length} bases in {file}", row.position + 1);
            return Err(fault(cause, "use the reference that the reads were aligned to"));
        };
        self.tally.rows += 1;
        self.unlisted[contig] = Some(false);
        let is_site = wanted.strand_of(reference).is_some_and(|own| row.strand.is_none_or(|strand| strand == own));
        let is_wanted = match row.mark {
            Mark::Known(modification) => modification == wanted,
            Mark::Unstated => true,
            // Polymerase kinetics alone do not show 5hmC.
            Mark::Unidentified if wanted == Modification::HydroxymethylC => false,
            Mark::Unidentified => {
                row.base.filter(|&seen| seen <= base::T).map_or(is_site, |seen| seen == wanted.base())
            }
            Mark::Other => false,
        };
        *match label {
            _ if !is_wanted => &mut self.tally.other,
            _ if !is_site => &mut self.tally.mismatches,
            Label::Unknown => &mut self.tally.low_coverage,
            Label::Negative => &mut self.tally.negative,
            Label::Positive => &mut self.tally.positive,
            Label::Doubtful => &mut self.tally.doubtful,
        } += 1;
        self.tally.confident_mismatches += u64::from(is_wanted && !is_site && label == Label::Positive);

        if is_site && is_wanted {
            self.merge(contig, row.position, label, format);
            let partner = row.partner.and_then(|offset| row.position.checked_add_signed(offset));
            if let Some(partner) = partner.filter(|&at| bases.get(at) == Some(&base::complement(reference))) {
                self.merge(contig, partner, label, format);
            }
        } else if is_site && format == Format::Gff {
            // Something is there, and ipdSummary often mistakes one modification of a base for another.
            self.merge(contig, row.position, Label::Doubtful, format);
        }
        Ok(())
    }

    /// Rows of a pileup that disagree make their site doubtful. In a list of calls, one sure row is enough.
    fn merge(&mut self, contig: usize, position: usize, new: Label, format: Format) {
        let merged = match (self.stored(contig, position), new) {
            (Label::Unknown, only) | (only, Label::Unknown) => only,
            (old, new) if old == new => old,
            (Label::Positive, _) | (_, Label::Positive) if format != Format::BedMethyl => Label::Positive,
            _ => Label::Doubtful,
        };
        self.store(contig, position, merged);
    }

    fn stored(&self, contig: usize, position: usize) -> Label {
        let bits = self.packed[contig][position / 4] >> (position % 4 * 2) & 3;
        [Label::Unknown, Label::Negative, Label::Positive, Label::Doubtful][usize::from(bits)]
    }

    fn store(&mut self, contig: usize, position: usize, label: Label) {
        let (byte, shift) = (&mut self.packed[contig][position / 4], position % 4 * 2);
        *byte = *byte & !(3 << shift) | (label as u8) << shift;
    }

    /// A pileup lists its negatives. A list of calls leaves them out, along with whatever was not sequenced.
    fn settle_unlisted(&mut self, format: Format) {
        if format == Format::BedMethyl {
            return self.unlisted.fill(None);
        }
        let contigs = &self.genome.contigs;
        let listed = contigs.iter().zip(&self.unlisted).filter(|(_, unlisted)| unlisted.is_some());
        let density = self.tally.rows as f64 / listed.map(|(contig, _)| contig.bases.len() as f64).sum::<f64>();
        let mut silent = Vec::new();
        for (contig, unlisted) in contigs.iter().zip(&mut self.unlisted).filter(|(_, unlisted)| unlisted.is_none()) {
            match density * contig.bases.len() as f64 {
                ..EXPECTED_ROWS => *unlisted = Some(false),
                _ => silent.push(&contig.name),
            }
        }
        if !silent.is_empty() {
            let names = list(&silent, 5);
            console::note(format!("{} contig(s) have no row at all, and are left unlabelled: {names}", silent.len()));
        }
    }

    fn check(&self, codes: &BTreeSet<Vec<u8>>) -> Result<()> {
        let Tally { rows, other, mismatches, confident_mismatches, low_coverage, doubtful, positive, negative, .. } =
            self.tally;
        let (file, modification, confident) = (&self.file, self.modification, positive + confident_mismatches);
        let letter = base::letter(modification.base()) as char;
        console::note(format!(
            "{rows} row(s): {positive} positive, {negative} negative, {doubtful} doubtful, {low_coverage} of low coverage, \
             {other} of another modification, {mismatches} on a reference base that is not {letter} \
             ({confident_mismatches} of them confident)"
        ));
        if confident_mismatches >= confident.clamp(1, 5)
            && confident_mismatches as f64 > MOST_MISMATCHES * confident as f64
        {
            return Err(fault(
                format!(
                    "{confident_mismatches} of the {confident} confident calls in {file} are not on a base {letter} of {}",
                    self.genome.file
                ),
                "use the reference that the reads were aligned to; in BED, check that starts count from 0",
            ));
        }
        if other == rows {
            let cause = format!("{file} has no row of {modification}, only of {}", list(codes, 8));
            return Err(fault(cause, "check --modification; modkit writes a for 6mA, 21839 for 4mC and h for 5hmC"));
        }
        Ok(())
    }

    fn label(&self, contig: usize, position: usize) -> Option<bool> {
        match self.stored(contig, position) {
            Label::Unknown => self.unlisted[contig],
            Label::Doubtful => None,
            label => Some(label == Label::Positive),
        }
    }

    /// The label of a site within the regions. The site then has none, so that it counts once.
    pub fn take(&mut self, contig: usize, position: usize) -> Option<bool> {
        let ranges = &self.selected[contig];
        let range = ranges.get(ranges.partition_point(|range| range.end <= position))?;
        let label = self.label(contig, position).filter(|_| range.contains(&position))?;
        self.store(contig, position, Label::Doubtful);
        Some(label)
    }

    /// The labelled sites within the regions, in the genome's order.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        self.selected.iter().enumerate().flat_map(move |(contig, ranges)| {
            let bases = &self.genome.contigs[contig].bases;
            ranges.iter().cloned().flatten().filter_map(move |position| {
                let strand = self.modification.strand_of(bases[position])?;
                Some(Site { contig, position, strand, label: self.label(contig, position)? })
            })
        })
    }
}

/// GFF3 escapes some characters of a name.
fn locate(genome: &Genome, name: &[u8]) -> Result<usize> {
    let unescaped = || {
        let whole: Vec<u8> = percent_encoding::percent_decode(name).collect();
        genome.find(whole.split(u8::is_ascii_whitespace).next()?)
    };
    let found = genome.find(name).or_else(unescaped);
    found.ok_or_else(|| fault(genome.lacks(name), "use the reference that the reads were aligned to"))
}

fn no_calls(first_line: &[u8]) -> anyhow::Error {
    let start =
        if first_line.is_empty() { String::new() } else { format!("; the file starts with {}", quote(first_line)) };
    fault(format!("found no row of calls{start}"), "give modkit's bedMethyl, ipdSummary's GFF3, or BED")
}
