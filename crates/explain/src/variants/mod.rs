//! The sites that each allele of a VCF file makes or destroys, on its own.

mod contigs;
mod edit;
mod vcf;

use std::path::PathBuf;

use anyhow::Result;
use edit::{Edit, Score};
use methyra_infer::Predictor;
use methyra_seq::error::quote;
use methyra_seq::genome::Genome;
use methyra_seq::input::Rereadable;
use methyra_seq::output::Output;
use methyra_seq::table::{self, Column, Format, Kind};
use methyra_seq::window::{Candidates, Skipped, Strand};
use methyra_seq::{Probability, base, console, parallel};
use schemars::JsonSchema;
use serde::Serialize;

pub const FORMAT: Format = Format {
    name: "variant-effects",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("chrom", Kind::Text, "As in the VCF file, as are the next four."),
        Column::new("pos", Kind::Integer, "The variant's position, from 1."),
        Column::new("id", Kind::Text, "The variant's name."),
        Column::new("ref", Kind::Text, "The reference allele."),
        Column::new("alt", Kind::Text, "One alternative allele."),
        Column::new("modification", Kind::Text, "6mA, 4mC or 5hmC."),
        Column::new("start", Kind::Integer, "The site's position in the reference, from 0. NA for an inserted base."),
        Column::new("alt_start", Kind::Integer, "Its position once this allele is put in. NA for a deleted base."),
        Column::new("strand", Kind::Text, "+ or -."),
        Column::new("ref_probability", Kind::Number, "0 where the reference has no base that could be modified."),
        Column::new("alt_probability", Kind::Number, "0 where the allele leaves none."),
        Column::new("effect", Kind::Text, "gained, lost or, with --all, none."),
    ],
};

const BASES_A_JOB: usize = 1 << 16;
/// A site is gained or lost only if its probability moves by this much, or by half the threshold if that is less.
const LEAST_CHANGE: f64 = 0.2;

pub struct Job<'a> {
    pub predictor: &'a Predictor<'a>,
    pub genome: &'a Genome,
    pub contig_map: &'a [PathBuf],
    pub threshold: Option<Probability>,
    pub least_change: Option<f64>,
    /// Whether sites that are neither gained nor lost are written too.
    pub all: bool,
    pub circular: bool,
    pub threads: usize,
}

/// What a run of `mutagenesis --vcf` did.
#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    pub schema_version: u32,
    pub threshold: f64,
    pub min_change: f64,
    /// Alternative alleles that were scored.
    pub alleles: u64,
    pub gained: u64,
    pub lost: u64,
    /// Records left out because REF is not what the genome has there.
    pub ref_mismatches: u64,
    /// Alleles left out because they give no sequence: symbolic ones, breakends, `*` and `.`.
    pub alleles_without_sequence: u64,
    /// Records left out because `--contig-map` says so.
    pub unmapped: u64,
    /// Windows near a variant that could not be scored.
    pub skipped: Skipped,
}

struct Allele {
    /// The first five cells of its rows.
    cells: Vec<u8>,
    contig_length: isize,
    edit: Edit,
}

impl Job<'_> {
    fn limits(&self) -> (Probability, f64) {
        let threshold = self.threshold.unwrap_or_else(|| self.predictor.stored_threshold());
        (threshold, self.least_change.unwrap_or(LEAST_CHANGE.min(threshold.value() / 2.0)))
    }

    pub fn run(&self, variants: &Rereadable, output: &mut Output) -> Result<Summary> {
        let contigs = contigs::confirm(variants.open()?, self.genome, contigs::stated(self.contig_map, self.genome)?)?;
        let (threshold, min_change) = self.limits();
        let mut summary = Summary { schema_version: 1, threshold: threshold.value(), min_change, ..Summary::default() };
        let (input, flank, packing) = (variants.open()?, self.predictor.window() / 2, output.packing());
        output.write(FORMAT.header_line())?;

        let read = |submit: &mut dyn FnMut(Vec<Allele>) -> Result<()>| {
            let (file, mut job, mut bases) = (input.name.clone(), Vec::new(), 0);
            vcf::for_each(input, |record| {
                let Some(contig) = contigs[record.contig].map(|number| &self.genome.contigs[number]) else {
                    summary.unmapped += 1;
                    return Ok(());
                };
                if !contigs::agrees(&record, contig) {
                    summary.ref_mismatches += 1;
                    if summary.ref_mismatches <= 10 {
                        let (mut own, end) = (Vec::new(), record.start + record.reference.len() as isize);
                        contig.stretch(record.start..end, false, &mut own);
                        let (line, stated, own) = (record.line, quote(record.reference), quote(base::text(&own)));
                        console::note(format!(
                            "{file} line {line}: REF is {stated}, but the genome has {own}; left out"
                        ));
                    }
                    return Ok(());
                }
                let reference = &contig.bases[record.start as usize..][..record.reference.len()];
                for letters in record.alternatives() {
                    let Some(alternative) = vcf::bases(letters) else {
                        summary.alleles_without_sequence += 1;
                        continue;
                    };
                    let (mut cells, position) = (Vec::new(), (record.start + 1).to_string());
                    table::write_fields(
                        [record.contig, position.as_bytes(), record.id, record.reference, letters],
                        &mut cells,
                    );
                    let edit = Edit::new(contig, record.start, [reference, &alternative], flank, self.circular);
                    (summary.alleles, bases) =
                        (summary.alleles + 1, bases + edit.stretches[0].len() + edit.stretches[1].len());
                    job.push(Allele { cells, contig_length: contig.bases.len() as isize, edit });
                }
                if bases < BASES_A_JOB {
                    return Ok(());
                }
                bases = 0;
                submit(std::mem::take(&mut job))
            })?;
            submit(job)
        };
        let work = |alleles: Vec<Allele>| {
            let (scores, skipped) = self.score(&alleles)?;
            let (mut text, mut counts, mut rest) = (Vec::new(), [0; 2], &scores[..]);
            for allele in &alleles {
                let own =
                    allele.edit.stretches.each_ref().map(|stretch| rest.split_off(..stretch.len()).unwrap_or_default());
                self.write(allele, own, &mut text, &mut counts);
            }
            Ok((packing.pack(text)?, counts, skipped))
        };
        parallel::ordered(self.threads, read, work, |(text, [gained, lost], skipped)| {
            (summary.gained, summary.lost) = (summary.gained + gained, summary.lost + lost);
            summary.skipped += skipped;
            output.write_packed(text)
        })?;
        summary.report();
        Ok(summary)
    }

    /// What lies at each position of the alleles' stretches, laid end to end.
    fn score(&self, alleles: &[Allele]) -> Result<(Vec<Score>, Skipped)> {
        let (mut bases, mut zones, modification) = (Vec::new(), Vec::new(), self.predictor.modification);
        for (edit, side) in alleles.iter().flat_map(|allele| [(&allele.edit, 0), (&allele.edit, 1)]) {
            zones.push(bases.len() + edit.zone(side).start..bases.len() + edit.zone(side).end);
            bases.extend_from_slice(&edit.stretches[side]);
        }
        let mut scores: Vec<_> =
            bases.iter().map(|&code| modification.strand_of(code).map_or(Score::NoSite, Score::Unscorable)).collect();
        let candidates = Candidates::find(bases, zones, self.predictor.window(), modification);
        for (index, probability) in self.predictor.probabilities(&candidates.batch)?.into_iter().enumerate() {
            let (at, strand) = candidates.place(index);
            scores[at] = Score::Site(strand, probability);
        }
        Ok((scores, candidates.skipped))
    }

    /// Appends an allele's rows, and counts the sites gained and lost.
    fn write(&self, allele: &Allele, scores: [&[Score]; 2], text: &mut Vec<u8>, counts: &mut [u64; 2]) {
        let ((threshold, least_change), edit) = (self.limits(), &allele.edit);
        let growth = edit.stretches[1].len() as isize - edit.stretches[0].len() as isize;
        for (pair, strand) in edit.pairs(scores).flat_map(|pair| [(pair, Strand::Forward), (pair, Strand::Reverse)]) {
            let found = [0, 1].map(|side| pair[side].map_or(Score::NoSite, |at| scores[side][at]));
            let is_site = found.iter().any(|score| score.strand() == Some(strand));
            let (true, Some(before), Some(after)) = (is_site, found[0].on(strand), found[1].on(strand)) else {
                continue;
            };
            let is_real = f64::from(before.millionths().abs_diff(after.millionths())) / 1e6 >= least_change;
            let effect = match (before >= threshold, after >= threshold) {
                (false, true) if is_real => Some(0),
                (true, false) if is_real => Some(1),
                _ if self.all => None,
                _ => continue,
            };
            effect.inspect(|&effect| counts[effect] += 1);
            // Only on a circle does a site lie outside its contig.
            let place = |side: usize, length: isize| {
                pair[side].map_or("NA".into(), |at| (edit.origin + at as isize).rem_euclid(length).to_string())
            };
            let (start, alt_start) = (place(0, allele.contig_length), place(1, allele.contig_length + growth));
            let (modification, strand) = (self.predictor.modification, strand.symbol() as char);
            let effect = effect.map_or("none", |effect| ["gained", "lost"][effect]);
            text.extend_from_slice(&allele.cells);
            text.extend(
                format!("\t{modification}\t{start}\t{alt_start}\t{strand}\t{before}\t{after}\t{effect}\n").bytes(),
            );
        }
    }
}

impl Summary {
    fn report(&self) {
        let Self { alleles, gained, lost, threshold, min_change, .. } = self;
        console::note(format!(
            "{alleles} allele(s): {gained} site(s) gained and {lost} lost, at threshold {threshold:.6} and a change of {min_change:.3} or more"
        ));
        let left_out = [
            (self.ref_mismatches, "record(s) whose REF disagrees with the genome"),
            (self.alleles_without_sequence, "allele(s) that give no sequence"),
            (self.unmapped, "record(s) on contigs that --contig-map drops"),
        ];
        left_out
            .iter()
            .filter(|(count, _)| *count > 0)
            .for_each(|(count, what)| console::note(format!("left out {count} {what}")));
        self.skipped.report("not scored");
    }
}
