//! Scores every site of a genome, on both strands, as a stream.

mod chunk;
mod top;
mod tracks;

use std::ops::Range;

use anyhow::Result;
pub use chunk::{Chunk, Extent};
use methyra_seq::fasta::Reader;
use methyra_seq::output::Output;
use methyra_seq::sites::Site;
use methyra_seq::window::{Candidates, Skipped};
use methyra_seq::{Probability, parallel};

use crate::Predictor;
use crate::summary::{Mode, Summary, TargetSummary};

use top::Top;
pub use tracks::Tracks;

/// Which of the scored sites are reported.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    From(Probability),
    /// The most probable. Of equals, the earlier.
    Top(usize),
}

/// The sites that one job reports, in order.
pub struct Found {
    names: Vec<u8>,
    /// Each contig's number, name and length, and its sites.
    runs: Vec<(usize, Range<usize>, u64, Vec<Site>)>,
}

impl Found {
    /// The name, the length and the sites of each contig.
    pub fn contigs(&self) -> impl Iterator<Item = (&[u8], u64, &[Site])> {
        self.runs.iter().map(|(_, name, length, sites)| (&self.names[name.clone()], *length, &sites[..]))
    }

    /// The number of each of those contigs in the input, from 0.
    pub fn records(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().map(|(record, ..)| *record)
    }

    fn count(&self) -> u64 {
        self.runs.iter().map(|(.., sites)| sites.len() as u64).sum()
    }
}

pub struct Scan<'a> {
    pub predictor: &'a Predictor<'a>,
    pub extent: Extent,
    pub keep: Keep,
    /// Whether a site is kept only if attention peaks at the middle of its window.
    pub peaks: bool,
    pub threads: usize,
}

impl Scan<'_> {
    pub fn write_bed(&self, genome: Reader, output: &mut Output, tracks: &mut Tracks) -> Result<Summary> {
        let (packing, renderer) = (output.packing(), tracks.renderer());
        let render = |found: Found| {
            let mut text = Vec::with_capacity(48 * found.count() as usize);
            for (name, _, sites) in found.contigs() {
                sites.iter().for_each(|site| site.write_bed(name, self.predictor.modification, &mut text));
            }
            Ok((packing.pack(text)?, renderer.render(found)?))
        };
        self.run(genome, render, |(text, rendered)| output.write_packed(text).and_then(|()| tracks.add(rendered)))
    }

    /// Passes the reported sites through `render` on any thread, and its results to `consume` in order.
    pub fn run<Rendered: Send>(
        &self,
        genome: Reader,
        render: impl Fn(Found) -> Result<Rendered> + Sync,
        mut consume: impl FnMut(Rendered) -> Result<()>,
    ) -> Result<Summary> {
        let input = genome.name.clone();
        let (threshold, reported, (scored, skipped));
        match self.keep {
            Keep::From(least) => {
                let mut count = 0;
                let counted = |found: Found| Ok((found.count(), render(found)?));
                (scored, skipped) = self.stream(
                    genome,
                    || least,
                    counted,
                    |(sites, rendered)| {
                        count += sites;
                        consume(rendered)
                    },
                )?;
                (threshold, reported) = (least, count);
            }
            Keep::Top(count) => {
                let (mut top, floor) = Top::new(count);
                (scored, skipped) = self.stream(
                    genome,
                    || floor.get(),
                    Ok,
                    |found| {
                        top.add(found);
                        Ok(())
                    },
                )?;
                let kept;
                (threshold, kept) = top.finish();
                reported = kept.iter().map(Found::count).sum();
                parallel::ordered(self.threads, |submit| kept.into_iter().try_for_each(submit), render, consume)?;
            }
        }
        let mut target = TargetSummary::new(self.predictor, threshold, scored, reported);
        if self.peaks {
            // The held-out rates are those of the threshold alone.
            (target.held_out, target.expected_false_positives) = (None, None);
        }
        Ok(Summary::new(input, Mode::Scan, vec![target], skipped))
    }

    /// Returns the numbers of sites scored and skipped.
    fn stream<Rendered: Send>(
        &self,
        genome: Reader,
        least: impl Fn() -> Probability + Sync,
        render: impl Fn(Found) -> Result<Rendered> + Sync,
        mut consume: impl FnMut(Rendered) -> Result<()>,
    ) -> Result<(u64, Skipped)> {
        let window = self.predictor.window();
        let score = |chunk: Chunk| {
            let spans = chunk.pieces.iter().map(|piece| piece.span.clone());
            let candidates = Candidates::find(chunk.bases, spans, window, self.predictor.modification);
            let (probabilities, least) = (self.predictor.probabilities(&candidates.batch)?, least());
            let mut passing: Vec<_> =
                probabilities.iter().enumerate().filter(|(_, probability)| **probability >= least).collect();
            if self.peaks {
                let windows = passing.iter().map(|(index, _)| candidates.batch.window(*index, window)).collect();
                let mut peaks = self.predictor.peaks_at_middle(&windows)?.into_iter();
                passing.retain(|_| peaks.next().unwrap_or_default());
            }
            let mut passing =
                passing.into_iter().map(|(index, &probability)| (candidates.place(index), probability)).peekable();
            let mut runs = Vec::with_capacity(chunk.pieces.len());
            for piece in chunk.pieces {
                let within = std::iter::from_fn(|| passing.next_if(|((at, _), _)| *at < piece.span.end));
                let start = |at: usize| piece.start + (at - piece.span.start) as u64;
                let sites =
                    within.map(|((at, strand), probability)| Site { start: start(at), strand, probability }).collect();
                runs.push((piece.record, piece.name, piece.contig_length, sites));
            }
            Ok((render(Found { names: chunk.names, runs })?, probabilities.len() as u64, candidates.skipped))
        };
        let (mut scored, mut skipped) = (0, Skipped::default());
        parallel::ordered(
            self.threads,
            |submit| self.extent.cut(genome, window / 2, submit),
            score,
            |(rendered, count, left_out)| {
                scored += count;
                skipped += left_out;
                consume(rendered)
            },
        )?;
        Ok((scored, skipped))
    }
}
