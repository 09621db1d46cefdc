//! The window table of labelled sites.

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::output::Output;
use methyra_seq::table::{self, WINDOWS};
use methyra_seq::window::Skipped;
use methyra_seq::{Random, base, console};
use rand::{RngExt, SeedableRng};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Labels, Site, Tally};

/// Enough that the near misses of a long motif are among them.
const NEGATIVES: u64 = 500_000;

pub struct Options<'a> {
    pub species: &'a str,
    pub length: usize,
    pub circular: bool,
    /// The most negatives to write.
    pub negatives: Option<u64>,
    pub seed: u64,
}

/// What a run of `site-windows` did.
#[derive(Default, Serialize, JsonSchema)]
pub struct Summary {
    pub schema_version: u32,
    /// Rows written.
    pub positives: u64,
    pub negatives: u64,
    /// The negatives from which those were drawn.
    pub all_negatives: u64,
    /// The share of positives among the labelled sites. Missing for ready-cut windows.
    pub prevalence: Option<f64>,
    pub skipped: Skipped,
    /// Missing for ready-cut windows.
    pub calls: Option<Tally>,
}

/// Writes every positive, and an even sample of the negatives, in the genome's order.
pub fn write(labels: &Labels, options: &Options, output: &mut Output) -> Result<Summary> {
    let (contigs, flank) = (&labels.genome.contigs, options.length / 2);
    let defect = |site: &Site| contigs[site.contig].defect(site.position, flank, options.circular);
    let (mut counts, mut skipped) = ([0u64; 2], Skipped::default());
    labels.sites().for_each(|site| match defect(&site) {
        Some(defect) => skipped.count(defect),
        None => counts[usize::from(site.label)] += 1,
    });
    skipped.report("left out");
    let [all_negatives, positives] = counts;
    if positives == 0 || all_negatives == 0 {
        let (file, modification) = (&labels.file, labels.modification);
        let cause = format!("{file} gives {positives} positive and {all_negatives} negative windows of {modification}");
        let remedy = "a table needs both: check --modification and --region, loosen the filters, and give a pileup \
                      with its unmodified rows";
        return Err(fault(cause, remedy));
    }
    let prevalence = positives as f64 / (positives + all_negatives) as f64;
    let negatives = options.negatives.unwrap_or(NEGATIVES.max(2 * positives)).min(all_negatives);

    output.write(WINDOWS.header_line())?;
    let (mut random, mut text) = (Random::seed_from_u64(options.seed), Vec::new());
    let (share, mut unseen, mut wanted) = (format!("{prevalence:.10}"), all_negatives, negatives);
    for site in labels.sites().filter(|site| defect(site).is_none()) {
        if !site.label {
            let is_drawn = random.random_range(0..unseen) < wanted;
            (unseen, wanted) = (unseen - 1, wanted - u64::from(is_drawn));
            if !is_drawn {
                continue;
            }
        }
        let (contig, strand) = (&contigs[site.contig], [site.strand.symbol()]);
        let id = [&contig.name[..], format!(":{}:", site.position + 1).as_bytes(), &strand].concat();
        let sequence = base::text(&contig.window(site.position, site.strand, flank, options.circular));
        let (label, start) = ([b'0' + u8::from(site.label)], site.position.to_string());
        let (modification, species) = (labels.modification.name().as_bytes(), options.species.as_bytes());
        let window = [&id[..], sequence.as_bytes(), &label, modification, species];
        text.clear();
        table::write_row(
            window.into_iter().chain([&contig.name, start.as_bytes(), &strand, share.as_bytes()]),
            &mut text,
        );
        output.write(&text)?;
    }
    console::note(format!(
        "wrote {positives} positive windows, and {negatives} of {all_negatives} negative ones; the prevalence is {prevalence:.6}"
    ));
    let (prevalence, calls) = (Some(prevalence), Some(labels.tally.clone()));
    Ok(Summary { schema_version: 1, positives, negatives, all_negatives, prevalence, skipped, calls })
}
