//! DNA as sentences of overlapping k-mers.

use std::collections::hash_map::Entry;
use std::path::Path;

use anyhow::{Context, Result};
use methyra_seq::error::{fault, usage};
use methyra_seq::fields::Separator;
use methyra_seq::input::Input;
use methyra_seq::labelled::Given;
use methyra_seq::output::Output;
use methyra_seq::table::{self, MODIFICATION, SEQUENCE, SPECIES};
use methyra_seq::taxonomy::template::Template;
use methyra_seq::taxonomy::{Lineage, Taxonomy};
use methyra_seq::{Modification, base, console, fasta, window};
use rustc_hash::{FxHashMap, FxHashSet};

/// What follows the k-mers of a sentence.
pub struct Organisms<'a> {
    pub template: Template,
    pub given: Given<'a>,
    pub taxonomy: Taxonomy,
}

impl Organisms<'_> {
    fn tail(&self, species: Option<&[u8]>, modification: Option<Modification>) -> Result<String> {
        if self.template == Template::None {
            return Ok(String::new());
        }
        let species = species.map(String::from_utf8_lossy);
        let species = self.given.species.or(species.as_deref()).or(self.taxonomy.stated_organism());
        let lineage =
            self.taxonomy.lineage(species.ok_or_else(|| usage("which organism is this?", "give --species"))?, &[])?;
        Ok(self.template.text(&lineage, modification.or(self.given.modification)))
    }
}

pub struct Sentences<'a> {
    k: usize,
    output: &'a mut Output,
    text: Vec<u8>,
    written: u64,
    /// K-mers that were left out, for a base other than A, C, G or T.
    spoilt: u64,
}

impl<'a> Sentences<'a> {
    pub fn new(k: usize, output: &'a mut Output) -> Self {
        Self { k, output, text: Vec::new(), written: 0, spoilt: 0 }
    }

    /// Writes the k-mers of `codes`, and then `tail`. An ambiguous base ends a sentence, so that no gap is hidden.
    pub fn add(&mut self, codes: &[u8], tail: &str) -> Result<()> {
        self.spoilt += codes.len().saturating_sub(self.k - 1) as u64;
        for run in codes.split(|&code| code > base::T).filter(|run| run.len() >= self.k) {
            self.text.clear();
            for kmer in run.windows(self.k) {
                self.text.extend(kmer.iter().map(|&code| base::letter(code)));
                self.text.push(b' ');
            }
            self.spoilt -= (run.len() + 1 - self.k) as u64;
            self.text.extend_from_slice(tail.as_bytes());
            self.text.truncate(self.text.trim_ascii_end().len());
            self.text.push(b'\n');
            self.output.write(&self.text)?;
            self.written += 1;
        }
        Ok(())
    }

    /// A sentence of the lineage alone.
    fn add_lineage(&mut self, lineage: &Lineage, organisms: &Organisms) -> Result<()> {
        self.written += 1;
        self.output.write(organisms.template.text(lineage, None) + "\n")
    }

    /// A record is cut into consecutive sentences of `length` bases. So is a table's row, if a length is given. With a
    /// template, NCBI's dump and GTDB's table give a sentence for each of their lineages.
    pub fn add_file(&mut self, path: &Path, length: Option<usize>, organisms: &Organisms) -> Result<()> {
        let (mut codes, has_template) = (Vec::new(), organisms.template != Template::None);
        if has_template && path.is_dir() {
            return Taxonomy::new(Vec::new(), Some(path.into()))?
                .all_species()?
                .iter()
                .try_for_each(|own| self.add_lineage(own, organisms));
        }
        let mut input = Input::open(path)?;
        if has_template && input.peek(1 << 16)?.split(|&byte| byte == b'\n').any(|line| gtdb_lineage(line).is_some()) {
            let mut seen = FxHashSet::default();
            return input.for_each_line(|_, line| match gtdb_lineage(line) {
                Some(cell) if seen.insert(cell.to_vec()) => {
                    self.add_lineage(&String::from_utf8_lossy(cell).parse()?, organisms)
                }
                // A title or a header comes before the first lineage.
                None if !seen.is_empty() => Err(fault("the row has no lineage", "give GTDB's taxonomy table")),
                _ => Ok(()),
            });
        }
        if !input.holds_records()? {
            let mut reader = table::Reader::windows(input)?;
            let (sequence, species, modification) =
                (reader.header.require(&SEQUENCE)?, reader.header.find(&SPECIES)?, reader.header.find(&MODIFICATION)?);
            let mut tails = FxHashMap::default();
            return reader.for_each(|row| {
                row.bases(sequence, &mut codes)?;
                let tail = match tails.entry((
                    row.value(species).map(Vec::from),
                    row.modification(modification.filter(|_| has_template))?,
                )) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => {
                        let tail =
                            organisms.tail(place.key().0.as_deref(), place.key().1).with_context(|| row.place())?;
                        place.insert(tail)
                    }
                };
                codes.chunks(length.unwrap_or(usize::MAX)).try_for_each(|sentence| self.add(sentence, tail))
            });
        }
        let tail = organisms.tail(None, None)?;
        let mut reader = fasta::Reader::new(input)?;
        while let Some(record) = reader.read()? {
            let mut bases = record.bases();
            loop {
                codes.clear();
                bases.read(length.unwrap_or(window::DEFAULT_LENGTH), &mut codes)?;
                if codes.is_empty() {
                    break;
                }
                self.add(&codes, &tail)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let Self { k, written, spoilt, .. } = self;
        if written == 0 {
            return Err(fault(
                format!("the input holds no {k}-mer of A, C, G and T"),
                "check the input, -k and --sentence-length",
            ));
        }
        let left_out = if spoilt > 0 {
            format!("; left out {spoilt} {k}-mer(s) with a base other than A, C, G or T")
        } else {
            String::new()
        };
        console::note(format!("wrote {written} sentence(s){left_out}"));
        Ok(())
    }
}

/// The lineage of a row of GTDB's table, which has an accession before it, and no window.
fn gtdb_lineage(line: &[u8]) -> Option<&[u8]> {
    let is_dna = |cell: &[u8]| {
        cell.len() >= window::SHORTEST && cell.iter().all(|&letter| base::code(letter) <= base::AMBIGUOUS)
    };
    b"\t,"
        .map(|by| Separator::Byte(by).split::<8>(line).0)
        .into_iter()
        .filter(|cells| !cells.iter().any(|cell| is_dna(cell)))
        .find_map(|cells| cells.into_iter().take(2).find(|cell| cell.starts_with(b"d__")))
}
