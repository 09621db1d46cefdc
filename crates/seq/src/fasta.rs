//! FASTA and FASTQ records, encoded a stretch at a time so that a chromosome is held only once.

use std::io::Read;

use anyhow::Result;
use needletail::errors::{ParseError, ParseErrorKind};
use needletail::parser::{FastaReader, FastqReader, FastxReader, SequenceRecord};

use crate::base;
use crate::error::fault;
use crate::input::{Input, carriage_returns, unreadable};

pub struct Reader {
    pub name: String,
    lines_before: u64,
    records: Box<dyn FastxReader>,
}

impl Reader {
    pub fn new(mut input: Input) -> Result<Self> {
        let records: Box<dyn FastxReader> = match input.peek(1)?[..] {
            // The line ends let the parser accept a last record that is only a header.
            [b'>'] => Box::new(FastaReader::new(input.reader.chain(&b"\n\n"[..]))),
            [b'@'] => Box::new(FastqReader::new(input.reader)),
            _ => {
                let cause = format!("{} line {}: not FASTA, which starts with '>'", input.name, input.lines_before + 1);
                return Err(fault(cause, "give a FASTA file, plain or gzipped"));
            }
        };
        Ok(Self { name: input.name, lines_before: input.lines_before, records })
    }

    pub fn read(&mut self) -> Result<Option<Record<'_>>> {
        let Some(parsed) = self.records.next() else { return Ok(None) };
        let parsed = parsed.map_err(|error| malformed(&self.name, self.lines_before, &error))?;
        let record = Record { file: &self.name, line: self.lines_before + parsed.start_line_number(), parsed };
        if record.name().is_empty() {
            return Err(fault(format!("{}: the record has no name", record.place()), "put a name after the '>'"));
        }
        if record.header().contains(&b'\r') {
            return Err(carriage_returns(record.file));
        }
        Ok(Some(record))
    }
}

fn malformed(name: &str, lines_before: u64, error: &ParseError) -> anyhow::Error {
    let cause = match error.kind {
        ParseErrorKind::Io => return unreadable(name, &error.msg),
        ParseErrorKind::UnexpectedEnd => "the last record is incomplete",
        _ => &error.msg,
    };
    fault(format!("{name} line {}: {cause}", lines_before + error.position.line), "give a whole FASTA or FASTQ file")
}

pub struct Record<'a> {
    file: &'a str,
    pub line: u64,
    parsed: SequenceRecord<'a>,
}

impl Record<'_> {
    pub fn header(&self) -> &[u8] {
        self.parsed.id().trim_ascii()
    }

    /// The header's first word.
    pub fn name(&self) -> &[u8] {
        self.header().split(u8::is_ascii_whitespace).next().unwrap_or_default()
    }

    pub fn place(&self) -> String {
        format!("{} line {}", self.file, self.line)
    }

    /// The sequence as it stands in the file, line ends included.
    pub fn letters(&self) -> &[u8] {
        self.parsed.raw_seq()
    }

    /// The number of bases.
    pub fn length(&self) -> usize {
        let is_base = |&letter: &u8| u8::from(!matches!(letter, b' ' | b'\t' | b'\r' | b'\n'));
        // Byte-wide sums let the compiler count a vector at a time.
        self.letters().chunks(224).map(|block| usize::from(block.iter().map(is_base).sum::<u8>())).sum()
    }

    /// The codes of the last `count` bases, or of all if there are fewer.
    pub fn tail(&self, count: usize) -> Vec<u8> {
        let codes = self.letters().iter().rev().map(|&letter| base::code(letter)).filter(|&code| code != base::BLANK);
        let mut tail: Vec<u8> = codes.take(count).map(|code| code.min(base::AMBIGUOUS)).collect();
        tail.reverse();
        tail
    }

    pub fn bases(&self) -> Bases<'_> {
        Bases { record: self, offset: 0 }
    }

    pub fn codes(&self) -> Result<Vec<u8>> {
        let mut codes = Vec::with_capacity(self.letters().len());
        self.bases().read(usize::MAX, &mut codes)?;
        Ok(codes)
    }
}

/// A place in a record's sequence.
pub struct Bases<'a> {
    record: &'a Record<'a>,
    offset: usize,
}

impl Bases<'_> {
    /// Appends the codes of the next `count` bases, or of as many as are left.
    pub fn read(&mut self, count: usize, codes: &mut Vec<u8>) -> Result<()> {
        let letters = self.record.letters();
        let goal = codes.len().saturating_add(count);
        while codes.len() < goal && self.offset < letters.len() {
            let ahead = &letters[self.offset..];
            let ahead = &ahead[..ahead.len().min(goal - codes.len())];
            let line_end = memchr::memchr2(b'\n', b'\r', ahead);
            if let Err(index) = base::encode(&ahead[..line_end.unwrap_or(ahead.len())], codes) {
                let lines = memchr::memchr_iter(b'\n', &letters[..self.offset]).count() as u64;
                let place = format!("{} line {}", self.record.file, self.record.line + 1 + lines);
                return Err(base::foreign(place, ahead[index]));
            }
            self.offset += line_end.map_or(ahead.len(), |end| end + 1);
        }
        Ok(())
    }
}
