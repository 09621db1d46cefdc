//! A scan's probabilities as bedGraph and bigWig, for genome browsers. Neither has strands, so each gets a file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use anyhow::Result;
use bigtools::beddata::BedParserStreamingIterator;
use bigtools::{BigWigWrite, InputSortType};
use methyra_seq::error::{fault, quote};
use methyra_seq::output::{Output, Packed, Packing};
use methyra_seq::window::Strand;

use super::Found;

/// bigtools writes the contigs as one node, whose size is a 16-bit number.
const MOST_CONTIGS: usize = u16::MAX as usize;

/// A bigWig needs its contigs' lengths before its values, so the values wait in a temporary bedGraph file.
struct BigWig {
    output: Output,
    waiting: BufWriter<File>,
    is_empty: bool,
}

/// Each list is empty, or holds the plus and the minus strand.
#[derive(Default)]
pub struct Tracks {
    bedgraphs: Vec<Output>,
    bigwigs: Vec<BigWig>,
    lengths: HashMap<String, u32>,
    /// The contig that is being written, and the position of its last site.
    last: Option<(String, Option<u64>)>,
}

/// Turns sites into the tracks' text, on any thread.
pub(super) struct Renderer {
    packings: Vec<Packing>,
    keeps_text: bool,
}

pub(super) struct Rendered {
    packed: Vec<Packed>,
    /// For the bigWigs.
    plain: Option<(Found, [Vec<u8>; 2])>,
}

impl Renderer {
    pub fn render(&self, found: Found) -> Result<Rendered> {
        let (mut texts, mut number) = ([Vec::new(), Vec::new()], itoa::Buffer::new());
        for (name, _, sites) in found.contigs().filter(|_| self.keeps_text || !self.packings.is_empty()) {
            for site in sites {
                let text = &mut texts[usize::from(site.strand == Strand::Reverse)];
                text.extend_from_slice(name);
                for position in [site.start, site.start + 1] {
                    text.push(b'\t');
                    text.extend_from_slice(number.format(position).as_bytes());
                }
                text.push(b'\t');
                text.extend_from_slice(&site.probability.digits());
                text.push(b'\n');
            }
        }
        let packed = self.packings.iter().zip(&texts).map(|(packing, text)| packing.pack(text.clone()));
        Ok(Rendered { packed: packed.collect::<Result<_>>()?, plain: self.keeps_text.then_some((found, texts)) })
    }
}

fn no_room(error: impl std::fmt::Display) -> anyhow::Error {
    fault(format!("cannot make a bigWig file: {error}"), "check that TMPDIR has room, or use --bedgraph")
}

impl Tracks {
    pub fn create(bedgraphs: &[PathBuf], bigwigs: &[PathBuf]) -> Result<Self> {
        let bigwig = |path: &PathBuf| {
            let output = Output::create(path)?;
            output.expect_binary("a bigWig file", "--bigwig plus.bw minus.bw")?;
            Ok(BigWig { output, waiting: BufWriter::new(tempfile::tempfile().map_err(no_room)?), is_empty: true })
        };
        Ok(Self {
            bedgraphs: bedgraphs.iter().map(|path| Output::create(path)).collect::<Result<_>>()?,
            bigwigs: bigwigs.iter().map(bigwig).collect::<Result<_>>()?,
            ..Self::default()
        })
    }

    pub fn is_empty(&self) -> bool {
        self.bedgraphs.is_empty() && self.bigwigs.is_empty()
    }

    pub(super) fn renderer(&self) -> Renderer {
        Renderer {
            packings: self.bedgraphs.iter().map(Output::packing).collect(),
            keeps_text: !self.bigwigs.is_empty(),
        }
    }

    pub(super) fn add(&mut self, rendered: Rendered) -> Result<()> {
        self.bedgraphs.iter_mut().zip(rendered.packed).try_for_each(|(output, text)| output.write_packed(text))?;
        let Some((found, texts)) = rendered.plain else { return Ok(()) };
        for (name, length, sites) in found.contigs() {
            if sites.is_empty() && self.last.is_some() {
                continue;
            }
            let refuse = |cause: &str| fault(format!("contig {}: {cause}", quote(name)), "use --bedgraph");
            let name = String::from_utf8(name.into()).map_err(|_| refuse("bigWig needs a name in UTF-8"))?;
            let length = u32::try_from(length).map_err(|_| refuse("bigWig holds contigs of up to 4.29 Gb"))?;
            let goes_on = |(last, at): &(String, _)| *last == name && *at < sites.first().map(|site| site.start);
            if self
                .lengths
                .insert(name.clone(), length)
                .is_some_and(|known| known != length || !self.last.iter().any(goes_on))
            {
                return Err(refuse("bigWig cannot hold two contigs of one name"));
            }
            if self.lengths.len() > MOST_CONTIGS {
                return Err(refuse("bigWig is written for up to 65,535 contigs with sites"));
            }
            self.last = Some((name, sites.last().map(|site| site.start)));
        }
        for (bigwig, text) in self.bigwigs.iter_mut().zip(texts) {
            bigwig.is_empty &= text.is_empty();
            bigwig.waiting.write_all(&text).map_err(no_room)?;
        }
        Ok(())
    }

    /// The files, ready for [`Output::finish`].
    pub fn finish(mut self, threads: usize) -> Result<Vec<Output>> {
        for BigWig { mut output, mut waiting, is_empty } in self.bigwigs {
            if is_empty {
                // bigtools needs a value, and never returns from one that covers no base.
                let name = self.last.as_ref().map_or("none", |(name, _)| name);
                self.lengths.entry(name.into()).or_insert(1);
                writeln!(waiting, "{name}\t0\t1\t0").map_err(no_room)?;
            }
            let mut file = convert(waiting, self.lengths.clone(), threads).map_err(no_room)?;
            let mut block = Vec::new();
            while Read::by_ref(&mut file).take(1 << 20).read_to_end(&mut block)? > 0 {
                output.write(std::mem::take(&mut block))?;
            }
            self.bedgraphs.push(output);
        }
        Ok(self.bedgraphs)
    }
}

fn convert(bedgraph: BufWriter<File>, lengths: HashMap<String, u32>, threads: usize) -> Result<File> {
    let (mut bedgraph, mut file) = (bedgraph.into_inner()?, tempfile::tempfile()?);
    bedgraph.rewind()?;
    let mut writer = BigWigWrite::new(file.try_clone()?, lengths);
    writer.options.input_sort_type = InputSortType::START;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).build()?;
    writer.write(BedParserStreamingIterator::from_bedgraph_file(bedgraph, true), runtime)?;
    file.rewind()?;
    Ok(file)
}
