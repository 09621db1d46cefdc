//! From an input of any kind to its answer: sites for a genome, predictions for windows.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use methyra_seq::error::usage;
use methyra_seq::input::{Input, Rereadable};
use methyra_seq::output::Output;
use methyra_seq::region::Shard;
use methyra_seq::{Probability, fasta, table};

use crate::scan::{Extent, Keep, Scan, Tracks};
use crate::summary::Summary;
use crate::{Ensemble, Query, predict};

pub struct Request<'a> {
    pub input: &'a Path,
    /// Whether a FASTA file holds ready-cut windows.
    pub windows: bool,
    pub threshold: Option<Probability>,
    pub top: Option<usize>,
    pub all: bool,
    pub peaks: bool,
    /// For a table: whether each member's probability is added, and where the networks' last vectors go.
    pub members: bool,
    pub vectors: Option<&'a mut Output>,
    pub extent: Extent,
    pub shard: Option<Shard>,
    pub threads: usize,
}

impl Request<'_> {
    pub fn answer(
        mut self,
        ensemble: &Ensemble,
        query: &Query,
        output: &mut Output,
        tracks: &mut Tracks,
    ) -> Result<Summary> {
        let started = Instant::now();
        // Equal shares need the total first, so a shard reads its input twice.
        let sharded = self.shard.map(|shard| Rereadable::new(self.input).map(|source| (shard, source))).transpose()?;
        let mut input = sharded.as_ref().map_or_else(|| Input::open(self.input), |(_, source)| source.open())?;
        let summary = if input.holds_records()? && !self.windows {
            if self.members || self.vectors.is_some() {
                return Err(usage(
                    "--members and --vectors are for tables of windows",
                    "leave the flag out, or give --windows",
                ));
            }
            let predictor = ensemble.predictor(query, None, None)?;
            ensemble.explain(&predictor);
            if let Some((shard, source)) = &sharded {
                self.extent.share = shard.share(self.extent.count_bases(fasta::Reader::new(input)?)?);
                input = source.open()?;
            }
            let least = if self.all {
                Probability::ZERO
            } else {
                self.threshold.unwrap_or_else(|| predictor.stored_threshold())
            };
            let keep = self.top.map_or(Keep::From(least), Keep::Top);
            Scan { predictor: &predictor, extent: self.extent, keep, peaks: self.peaks, threads: self.threads }
                .write_bed(fasta::Reader::new(input)?, output, tracks)?
        } else {
            let reader = table::Reader::windows(input)?;
            if self.top.is_some()
                || self.extent.circular
                || !self.extent.regions.is_empty()
                || !tracks.is_empty()
                || self.peaks
            {
                let cause = format!(
                    "--top, --region, --circular, --peaks and tracks are for genomes, and {} holds windows",
                    reader.header.file
                );
                return Err(usage(cause, "leave the flag out: every row of a table is answered"));
            }
            let mut options = predict::Options {
                threshold: self.threshold,
                rows: None,
                header: true,
                members: self.members,
                threads: self.threads,
            };
            let reader = match &sharded {
                None => reader,
                Some((shard, source)) => {
                    (options.rows, options.header) =
                        (Some(shard.share(predict::count_rows(reader)?)), shard.is_first());
                    table::Reader::windows(source.open()?)?
                }
            };
            predict::table(reader, ensemble, query, &options, output, self.vectors)?
        };
        summary.report();
        Ok(Summary { seconds: started.elapsed().as_secs_f64(), ..summary })
    }
}
