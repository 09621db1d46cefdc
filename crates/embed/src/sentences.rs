//! DNA as sentences of overlapping k-mers.

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::{self, SEQUENCE};
use methyra_seq::{base, console, fasta, window};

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

    /// A record is cut into consecutive sentences of `length` bases. So is a table's row, if a length is given.
    pub fn add_file(&mut self, mut input: Input, length: Option<usize>) -> Result<()> {
        let mut codes = Vec::new();
        if !input.holds_records()? {
            let mut reader = table::Reader::windows(input)?;
            let sequence = reader.header.require(&SEQUENCE)?;
            return reader.for_each(|row| {
                row.bases(sequence, &mut codes)?;
                codes.chunks(length.unwrap_or(usize::MAX)).try_for_each(|sentence| self.add(sentence, ""))
            });
        }
        let mut reader = fasta::Reader::new(input)?;
        while let Some(record) = reader.read()? {
            let mut bases = record.bases();
            loop {
                codes.clear();
                bases.read(length.unwrap_or(window::DEFAULT_LENGTH), &mut codes)?;
                if codes.is_empty() {
                    break;
                }
                self.add(&codes, "")?;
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
