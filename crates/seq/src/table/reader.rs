//! Rows from a delimited table, a FASTA file of windows, or a list with a window a line.

use std::io::{self, BufRead, Read};

use anyhow::Result;
use csv::ByteRecord;

use super::header::{self, Header};
use super::{Column, ID, LABEL, Row, SEQUENCE};
use crate::error::{fault, quote};
use crate::input::{self, Input, unreadable};
use crate::{base, fasta, window};

/// How far into a file its header is looked for.
const HEAD: usize = 1 << 16;

enum Source {
    Delimited { records: csv::Reader<Box<dyn BufRead + Send>>, lines_before: u64, delimiter: u8 },
    Fasta { records: fasta::Reader, labelled: bool },
}

pub struct Reader {
    pub header: Header,
    source: Source,
    record: ByteRecord,
}

/// Rows in one buffer, to be handed to a thread.
#[derive(Default)]
pub struct Rows {
    text: Vec<u8>,
    /// Where each cell starts, and where the last one ends.
    bounds: Vec<usize>,
    lines: Vec<u64>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn iter<'a>(&'a self, header: &'a Header) -> impl Iterator<Item = Row<'a>> {
        let width = header.names.len();
        self.lines.iter().enumerate().map(move |(index, &line)| Row {
            text: &self.text,
            bounds: &self.bounds[index * width..=(index + 1) * width],
            file: &header.file,
            line,
        })
    }
}

impl Reader {
    /// A table of windows in any of its three forms.
    pub fn windows(mut input: Input) -> Result<Self> {
        let head = input.peek(HEAD)?;
        let first_line = head.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default().trim_ascii();
        let header = |columns: &[Column]| Header {
            file: input.name.clone(),
            line: input.lines_before + 1,
            names: columns.iter().map(|column| column.name.into()).collect(),
        };
        if matches!(head[0], b'>' | b'@') {
            let labelled = label_in_header(first_line).is_some();
            let header = header(&[ID, SEQUENCE, LABEL][..2 + usize::from(labelled)]);
            let source = Source::Fasta { records: fasta::Reader::new(input)?, labelled };
            return Ok(Self { header, source, record: ByteRecord::new() });
        }
        let is_window =
            first_line.len() >= window::SHORTEST && first_line.iter().all(|&c| base::code(c) <= base::AMBIGUOUS);
        if is_window && header::locate(&head, &SEQUENCE).is_none() {
            return Ok(Self {
                header: header(&[SEQUENCE]),
                source: delimited(input, b'\t'),
                record: ByteRecord::new(),
            });
        }
        Self::table(input, &SEQUENCE)
    }

    /// Whether a FASTA file's headers carry labels, as only those of ready-cut windows do.
    pub fn has_labelled_records(input: &mut Input) -> Result<bool> {
        Ok(input.peek(HEAD)?.split(|&byte| byte == b'\n').next().and_then(label_in_header).is_some())
    }

    /// A delimited table whose header names `key`.
    pub fn table(mut input: Input, key: &Column) -> Result<Self> {
        let head = input.peek(HEAD)?;
        let Some(found) = header::locate(&head, key) else {
            let first_line = head.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
            let place = format!("{} line {}", input.name, input.lines_before + 1);
            return Err(match head.contains(&0) {
                true => fault(
                    format!("{} is not text", input.name),
                    "give plain or gzipped text; save a spreadsheet as CSV",
                ),
                false => fault(
                    format!(
                        "{place}: found no header with a \"{}\" column; the file starts with {}",
                        key.name,
                        quote(first_line)
                    ),
                    format!(
                        "start a table with a header that names \"{}\", with tabs, commas or semicolons between columns",
                        key.name
                    ),
                ),
            });
        };
        io::copy(&mut input.reader.by_ref().take(found.offset as u64), &mut io::sink())?;
        input.lines_before += memchr::memchr_iter(b'\n', &head[..found.offset]).count() as u64;
        if !head.contains(&b'\n') && head.trim_ascii().contains(&b'\r') {
            return Err(input::carriage_returns(&input.name));
        }
        let header = Header { file: input.name.clone(), line: input.lines_before + 1, names: Vec::new() };
        let mut reader = Self { header, source: delimited(input, found.delimiter), record: ByteRecord::new() };
        reader.read_record()?;
        reader.header.names = reader.record.iter().map(|name| name.trim_ascii().into()).collect();
        Ok(reader)
    }

    /// Up to `most` further rows, or none at the end. Blank rows and repeats of the header are passed over.
    pub fn read(&mut self, most: usize) -> Result<Option<Rows>> {
        const MOST_BYTES: usize = 1 << 22;
        let mut rows = Rows { bounds: vec![0], ..Rows::default() };
        while rows.len() < most && rows.text.len() < MOST_BYTES {
            let Some(line) = self.read_record()? else { break };
            let cells = || self.record.iter().map(<[u8]>::trim_ascii);
            if cells().all(<[u8]>::is_empty) || cells().eq(self.header.names.iter().map(Vec::as_slice)) {
                continue;
            }
            let width = self.header.names.len();
            if self.record.len() != width && self.record[0].starts_with(b"#") {
                continue;
            }
            let lacks_named_cell = self.header.names.iter().skip(self.record.len()).any(|name| !name.is_empty());
            if lacks_named_cell || cells().skip(width).any(|cell| !cell.is_empty()) {
                let cause = format!(
                    "{} line {line}: {} fields, but the header has {width}",
                    self.header.file,
                    self.record.len()
                );
                return Err(fault(cause, "give each row every column, and check for a stray delimiter or quote"));
            }
            for cell in cells().chain(std::iter::repeat(&[][..])).take(width) {
                rows.text.extend_from_slice(cell);
                rows.bounds.push(rows.text.len());
            }
            rows.lines.push(line);
        }
        Ok((!rows.is_empty()).then_some(rows))
    }

    pub fn for_each(&mut self, mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        while let Some(rows) = self.read(4096)? {
            rows.iter(&self.header).try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Reads the next record and returns its line.
    fn read_record(&mut self) -> Result<Option<u64>> {
        match &mut self.source {
            Source::Delimited { records, lines_before, delimiter } => {
                if !records.read_byte_record(&mut self.record).map_err(|error| unreadable(&self.header.file, error))? {
                    return Ok(None);
                }
                let line = *lines_before + line_of(records.position(), &self.record);
                // An unclosed quote would swallow the rows after it.
                let swallows = |cell: &[u8]| {
                    cell.contains(&b'\n') && cell.iter().filter(|c| *c == delimiter).count() + 1 >= self.record.len()
                };
                if self.record.as_slice().contains(&b'\n') && self.record.iter().any(swallows) {
                    // Where it runs to the end of the file, the record's own line end is in the cell.
                    let line = line + u64::from(self.record.as_slice().ends_with(b"\n"));
                    let cause =
                        format!("{} line {line}: a quote opens and does not close on this line", self.header.file);
                    return Err(fault(cause, "close or remove the quote"));
                }
                Ok(Some(line))
            }
            Source::Fasta { records, labelled } => {
                let Some(record) = records.read()? else { return Ok(None) };
                let letters: Vec<u8> =
                    record.letters().iter().copied().filter(|&c| base::code(c) != base::BLANK).collect();
                self.record.clear();
                self.record.extend([record.name(), &letters]);
                if *labelled {
                    self.record.push_field(label_in_header(record.header()).unwrap_or(b"NA"));
                }
                Ok(Some(record.line))
            }
        }
    }
}

/// The line on which a record starts, counted back from its end: the parser's own start lies before any blank lines.
fn line_of(end: &csv::Position, record: &ByteRecord) -> u64 {
    end.line() - 1 - memchr::memchr_iter(b'\n', record.as_slice()).count() as u64
}

fn delimited(input: Input, delimiter: u8) -> Source {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).terminator(csv::Terminator::Any(b'\n'));
    let text: Box<dyn BufRead + Send> = Box::new(input.reader.chain(&b"\n"[..]));
    Source::Delimited { records: builder.from_reader(text), lines_before: input.lines_before, delimiter }
}

/// The label of a header such as `>P1|1` or `>P1|1|training`.
fn label_in_header(header: &[u8]) -> Option<&[u8]> {
    header
        .split(|&byte| byte == b'|')
        .nth(1)?
        .split(u8::is_ascii_whitespace)
        .next()
        .filter(|field| matches!(field, [b'0' | b'1']))
}
