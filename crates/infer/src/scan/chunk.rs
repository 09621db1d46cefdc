//! Cuts a genome into jobs of even size, however long or short its contigs are.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use anyhow::Result;
use methyra_seq::error::quote;
use methyra_seq::fasta::{Bases, Reader, Record};
use methyra_seq::region::{Region, Selection};
use methyra_seq::{base, console};

/// Which sites of a genome are scanned.
#[derive(Clone, Debug)]
pub struct Extent {
    /// None means everything.
    pub regions: Vec<Region>,
    /// The part of the regions' bases, laid end to end, that a shard takes.
    pub share: Range<u64>,
    /// Whether windows wrap around the ends of contigs.
    pub circular: bool,
    /// The bases in one job.
    pub chunk_size: usize,
}

impl Default for Extent {
    fn default() -> Self {
        Self { regions: Vec::new(), share: 0..u64::MAX, circular: false, chunk_size: 1 << 16 }
    }
}

/// A stretch of one contig.
pub struct Piece {
    /// The number of the contig in the input, from 0.
    pub record: usize,
    /// Where in [`Chunk::names`] the contig's name is.
    pub name: Range<usize>,
    /// The length of the whole contig.
    pub contig_length: u64,
    /// The position in the contig of the first base of `span`.
    pub start: u64,
    /// Where in [`Chunk::bases`] the stretch is. It has a flank on either side.
    pub span: Range<usize>,
}

#[derive(Default)]
pub struct Chunk {
    pub bases: Vec<u8>,
    pub names: Vec<u8>,
    pub pieces: Vec<Piece>,
}

impl Extent {
    /// The number of bases in the regions.
    pub fn count_bases(&self, mut reader: Reader) -> Result<u64> {
        let (mut selection, mut total) = (Selection::new(&self.regions), 0);
        while let Some(record) = reader.read()? {
            total +=
                selection.ranges(record.name(), record.length())?.iter().map(|range| range.len() as u64).sum::<u64>();
        }
        selection.finish(&reader.name).map(|()| total)
    }

    pub fn cut(&self, mut reader: Reader, flank: usize, submit: &mut dyn FnMut(Chunk) -> Result<()>) -> Result<()> {
        let (mut selection, mut chunk, mut passed) = (Selection::new(&self.regions), Chunk::default(), 0);
        let mut names = Names::default();
        for number in 0.. {
            let Some(record) = reader.read()? else { break };
            names.check(&record);
            let length = record.length();
            let mut contig = Flanked::new(&record, length, flank, self.circular)?;
            for range in selection.ranges(record.name(), length)? {
                let within =
                    |boundary: u64| range.start + boundary.saturating_sub(passed).min(range.len() as u64) as usize;
                let (mut start, end) = (within(self.share.start), within(self.share.end));
                passed += range.len() as u64;
                while start < end {
                    let count = (end - start).min(self.chunk_size - chunk.bases.len());
                    let (first, name) = (chunk.bases.len() + flank, chunk.names.len());
                    chunk.bases.extend_from_slice(contig.stretch(start, count + 2 * flank)?);
                    chunk.names.extend_from_slice(record.name());
                    let (name, span) = (name..chunk.names.len(), first..first + count);
                    chunk.pieces.push(Piece {
                        record: number,
                        name,
                        contig_length: length as u64,
                        start: start as u64,
                        span,
                    });
                    start += count;
                    if chunk.bases.len() >= self.chunk_size {
                        submit(std::mem::take(&mut chunk))?;
                    }
                }
            }
        }
        selection.finish(&reader.name)?;
        if chunk.pieces.is_empty() { Ok(()) } else { submit(chunk) }
    }
}

/// Points out the first contig name that comes twice, since its sites cannot be told apart.
#[derive(Default)]
struct Names {
    hasher: RandomState,
    seen: rustc_hash::FxHashSet<u64>,
    done: bool,
}

impl Names {
    /// Past this many records the input is reads, and the check would only cost memory.
    const MOST: usize = 1 << 20;

    fn check(&mut self, record: &Record) {
        if !self.done && !self.seen.insert(self.hasher.hash_one(record.name())) {
            console::note(format!(
                "{}: a second record is named {}; the sites of both get that name",
                record.place(),
                quote(record.name())
            ));
            self.done = true;
        }
        self.done |= self.seen.len() >= Self::MOST;
    }
}

/// A contig with a flank added at each end, read forwards through a sliding buffer.
struct Flanked<'a> {
    bases: Bases<'a>,
    unread: usize,
    /// The flank that follows the contig, until it is in the buffer.
    after: Vec<u8>,
    buffer: Vec<u8>,
    /// The position of the buffer's first base, counted from the start of the first flank.
    position: usize,
}

impl<'a> Flanked<'a> {
    fn new(record: &'a Record<'a>, length: usize, flank: usize, circular: bool) -> Result<Self> {
        let (mut before, mut after) = (vec![base::OUTSIDE; flank], vec![base::OUTSIDE; flank]);
        if circular {
            let mut head = Vec::new();
            record.bases().read(flank, &mut head)?;
            // A contig shorter than the flank goes round more than once.
            after.iter_mut().zip(head.iter().cycle()).for_each(|(to, code)| *to = *code);
            before.iter_mut().rev().zip(record.tail(flank).iter().rev().cycle()).for_each(|(to, code)| *to = *code);
        }
        Ok(Self { bases: record.bases(), unread: length, after, buffer: before, position: 0 })
    }

    /// `count` bases from `start`, which never moves back.
    fn stretch(&mut self, start: usize, count: usize) -> Result<&[u8]> {
        loop {
            let passed = (start - self.position).min(self.buffer.len());
            self.buffer.drain(..passed);
            self.position += passed;
            let missing = (start + count).saturating_sub(self.position + self.buffer.len());
            if missing == 0 {
                return Ok(&self.buffer[..count]);
            }
            let step = missing.min(self.unread).min(1 << 20);
            self.bases.read(step, &mut self.buffer)?;
            self.unread -= step;
            if self.unread == 0 {
                self.buffer.append(&mut self.after);
            }
        }
    }
}
