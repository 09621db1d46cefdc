//! Opening a file or standard input as text, gzipped or not.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use sha2::{Digest, Sha256};

use crate::error::{at, fault};

const BUFFER: usize = 1 << 16;

/// Text, positioned at its first character that is not white space.
pub struct Input {
    /// What messages call it.
    pub name: String,
    /// The lines that lie before the reader's position.
    pub lines_before: u64,
    pub reader: Box<dyn BufRead + Send>,
}

impl Input {
    /// Opens `path`, or standard input for `-`. An input with no text is an error.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(name(path), open_bytes(path)?)
    }

    pub fn new(name: String, mut bytes: impl Read + Send + 'static) -> Result<Self> {
        let mut magic = Vec::new();
        bytes.by_ref().take(2).read_to_end(&mut magic).map_err(|error| unreadable(&name, error))?;
        let is_gzip = magic == [0x1f, 0x8b];
        let bytes = BufReader::with_capacity(BUFFER, Cursor::new(magic).chain(bytes));
        let bytes: Box<dyn Read + Send> = if is_gzip { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut input = Self { name, lines_before: 0, reader: Box::new(BufReader::with_capacity(BUFFER, text)) };
        loop {
            match input.first_byte()? {
                None => return Err(fault(format!("{} is empty", input.name), "check the step that wrote it")),
                Some(byte) if byte.is_ascii_whitespace() => {
                    input.lines_before += u64::from(byte == b'\n');
                    input.reader.consume(1);
                }
                Some(_) => return Ok(input),
            }
        }
    }

    fn first_byte(&mut self) -> Result<Option<u8>> {
        Ok(self.reader.fill_buf().map_err(|error| unreadable(&self.name, error))?.first().copied())
    }

    /// Whether this is FASTA or FASTQ.
    pub fn holds_records(&mut self) -> Result<bool> {
        Ok(matches!(self.first_byte()?, Some(b'>' | b'@')))
    }

    /// Up to `most` bytes from the reader's position, which stays where it is.
    pub fn peek(&mut self, most: usize) -> Result<Vec<u8>> {
        let mut head = Vec::new();
        self.reader.by_ref().take(most as u64).read_to_end(&mut head).map_err(|error| unreadable(&self.name, error))?;
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(Cursor::new(head.clone()).chain(rest));
        Ok(head)
    }

    /// Calls `visit` with the number and the trimmed text of each line that is not blank, and adds the place to its errors.
    pub fn for_each_line(mut self, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        const LONGEST_LINE: u64 = 1 << 28;
        let mut line = Vec::new();
        for number in self.lines_before + 1.. {
            line.clear();
            let read = self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line);
            let placed = |error| at(&self.name, number, error);
            match read.map_err(|error| unreadable(&self.name, error))? as u64 {
                0 => break,
                LONGEST_LINE => return Err(placed(fault("longer than 256 MB", "check that this is the right file"))),
                _ if number == self.lines_before + 1 && line.trim_ascii().contains(&b'\r') => {
                    return Err(carriage_returns(&self.name));
                }
                _ if line.trim_ascii().is_empty() => {}
                _ => visit(number, line.trim_ascii()).map_err(placed)?,
            }
        }
        Ok(())
    }
}

/// An input that can be read more than once. A pipe is first copied to a temporary file.
pub struct Rereadable {
    path: PathBuf,
    copy: Option<File>,
}

impl Rereadable {
    pub fn new(path: &Path) -> Result<Self> {
        let mut copy = None;
        if is_stream(path) || !path.is_file() {
            let mut bytes = open_bytes(path)?;
            let copied = tempfile::tempfile().and_then(|mut file| io::copy(&mut bytes, &mut file).map(|_| file));
            let remedy = "give a regular file, or set TMPDIR to a folder with room";
            copy =
                Some(copied.map_err(|error| fault(format!("cannot keep a copy of {}: {error}", name(path)), remedy))?);
        }
        Ok(Self { path: path.into(), copy })
    }

    fn bytes(&self) -> Result<Box<dyn Read + Send>> {
        let Some(copy) = &self.copy else { return open_bytes(&self.path) };
        let mut file = copy.try_clone()?;
        file.rewind()?;
        Ok(Box::new(file))
    }

    pub fn open(&self) -> Result<Input> {
        Input::new(name(&self.path), self.bytes()?)
    }

    /// The checksum that `sha256sum` gives.
    pub fn sha256(&self) -> Result<String> {
        let mut reader = BufReader::with_capacity(BUFFER, self.bytes()?);
        let blocks = std::iter::from_fn(|| {
            let block = reader.fill_buf().map(<[u8]>::to_vec).ok().filter(|block| !block.is_empty())?;
            reader.consume(block.len());
            Some(block)
        });
        Ok(sha256(blocks))
    }

    /// The file's name without its folder, which a model may carry to other people.
    pub fn file_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

pub fn sha256<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let digest = parts.into_iter().fold(Sha256::new(), Sha256::chain_update).finalize();
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Whether `path` is `-`, which stands for standard input or output.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn name(path: &Path) -> String {
    if is_stream(path) { "standard input".into() } else { path.display().to_string() }
}

pub fn open_bytes(path: &Path) -> Result<Box<dyn Read + Send>> {
    if is_stream(path) {
        return Ok(Box::new(io::stdin()));
    }
    let cannot =
        |cause: &dyn std::fmt::Display| fault(format!("cannot open {}: {cause}", path.display()), "check the path");
    if path.is_dir() {
        return Err(cannot(&"it is a folder"));
    }
    Ok(Box::new(File::open(path).map_err(|error| cannot(&error))?))
}

pub fn unreadable(name: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    fault(format!("cannot read {name}: {cause}"), "the file is cut short or damaged: copy or download it again")
}

pub(crate) fn carriage_returns(name: &str) -> anyhow::Error {
    fault(format!("{name} line 1: the lines end in carriage returns alone"), r"convert the file with: tr '\r' '\n'")
}
