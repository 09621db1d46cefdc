//! A scan, scored against experimental calls at the true prevalence.

use anyhow::Result;
use methyra_calls::{Filters, Labels};
use methyra_seq::error::{fault, usage};
use methyra_seq::fields::{Separator, number, whole_number};
use methyra_seq::genome::Genome;
use methyra_seq::input::Input;
use methyra_seq::region::Region;
use methyra_seq::window::{self, Strand};
use methyra_seq::{Modification, Probability, console};

use crate::metrics::Curve;
use crate::score::Set;

pub struct Truth<'a> {
    pub calls: Input,
    pub genome: &'a Genome,
    pub filters: Filters,
    pub regions: &'a [Region],
    /// By default, that of the scan's first site.
    pub modification: Option<Modification>,
    pub species: Option<String>,
}

struct Site<'a> {
    contig: &'a [u8],
    position: usize,
    modification: Modification,
    strand: Strand,
    probability: Probability,
}

impl<'a> Site<'a> {
    fn parse(line: &'a [u8], separator: Separator) -> Option<Self> {
        let ([contig, start, _, modification, _, strand, probability], _) = separator.split(line);
        Some(Self {
            contig,
            position: whole_number(start)? as usize,
            modification: Modification::named(modification)?,
            strand: Strand::named(strand)?,
            probability: Probability::nearest(number(probability).filter(|value| (0.0..=1.0).contains(value))?),
        })
    }
}

impl Truth<'_> {
    pub fn score(self, mut scan: Input) -> Result<Set> {
        let (file, genome, head) = (scan.name.clone(), self.genome, scan.peek(1 << 16)?);
        let not_a_site =
            || fault("not a site of a scan", "give the BED file that ensemble-predict wrote, with its 7 columns");
        let mut lines = head.split(|&byte| byte == b'\n').zip(scan.lines_before + 1..);
        let layout =
            |(line, number)| Separator::ALL.into_iter().find_map(|by| Some((number, by, Site::parse(line, by)?)));
        let (first_line, separator, first) =
            lines.find_map(layout).ok_or_else(|| not_a_site().context(file.clone()))?;
        let modification = self.modification.unwrap_or(first.modification);
        let mut labels = Labels::read(self.calls, genome, modification, self.filters, self.regions)?;

        // The negatives and positives at each printed probability.
        let mut counts = vec![[0u64; 2]; Probability::ONE.millionths() as usize + 1];
        // The longest flank that every site of the scan has room for.
        let (mut flank, mut own_rows) = (window::LONGEST / 2, 0u64);
        scan.for_each_line(|number, line| {
            if number < first_line || line.starts_with(b"#") {
                return Ok(());
            }
            let site = Site::parse(line, separator).ok_or_else(not_a_site)?;
            if site.modification != modification {
                let several = || usage("the scan holds several modifications", "choose one with --modification");
                return self.modification.map(|_| ()).ok_or_else(several);
            }
            let remedy = "give the genome that was scanned";
            let contig = genome.find(site.contig).ok_or_else(|| fault(genome.lacks(site.contig), remedy))?;
            let own = &genome.contigs[contig];
            if own.bases.get(site.position).and_then(|&code| modification.strand_of(code)) != Some(site.strand) {
                return Err(fault(
                    format!("{} has no base there that could carry {modification}", genome.file),
                    remedy,
                ));
            }
            while flank > 0 && own.defect(site.position, flank, false).is_some() {
                flank -= 1;
            }
            if let Some(label) = labels.take(contig, site.position) {
                counts[site.probability.millionths() as usize][usize::from(label)] += 1;
            }
            own_rows += 1;
            Ok(())
        })?;
        if own_rows == 0 {
            return Err(fault(format!("{file} has no site of {modification}"), "check --modification"));
        }

        // A scan of every site lacks only those whose windows are spoilt. One that reaches a contig's end is circular.
        let (mut absent, mut unscorable, mut is_whole) = ([0u64; 2], 0, true);
        let (usual, circular) = (window::DEFAULT_LENGTH / 2, flank < window::SHORTEST / 2);
        for site in labels.sites() {
            let is_spoilt = |flank| genome.contigs[site.contig].defect(site.position, flank, circular).is_some();
            is_whole = is_whole && is_spoilt(flank.max(usual));
            match is_spoilt(usual) {
                true => unscorable += 1,
                false => absent[usize::from(site.label)] += 1,
            }
        }
        let scored: u64 = counts.as_flattened().iter().sum();
        if is_whole && scored > 0 {
            (unscorable, absent) = (unscorable + absent[0] + absent[1], [0, 0]);
        }
        if unscorable > 0 {
            console::note(format!("{unscorable} labelled site(s) have no window that can be scored, and are left out"));
        }
        let total = scored + absent[0] + absent[1];
        if total == 0 {
            return Err(fault(format!("{} labels no site to score", labels.file), "check --region and the filters"));
        }
        if total > scored {
            console::note(format!(
                "{file} holds {scored} of the {total} labelled sites, and the rest count as not called. AUC and average \
                 precision need a scan with --all, of the same regions"
            ));
        }
        let steps = counts.iter().enumerate().rev().map(|(millionths, counts)| (millionths as f64 / 1e6, *counts));
        let steps = steps.chain([(-1.0, absent)]).map(|(score, [no, yes])| (score, yes as f64, no as f64));
        let (modification, curve) = (Some(modification), Curve::from_descending(steps));
        Ok(Set { modification, species: self.species, curve, scores: Vec::new(), is_ranked: total == scored })
    }
}
