//! Outputs that appear whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use atomic_write_file::AtomicWriteFile;
use noodles_bgzf as bgzf;
use serde::Serialize;

use crate::error::{fault, usage};
use crate::input::is_stream;

const STANDARD_OUTPUT: &str = "standard output";

/// The reader of a pipe has gone, which ends a tool quietly.
#[derive(Debug)]
pub struct ClosedPipe;

impl std::fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the output pipe was closed")
    }
}

impl std::error::Error for ClosedPipe {}

enum Sink {
    /// Standard output, a pipe or a device.
    Stream(Box<dyn Write + Send>),
    File(AtomicWriteFile),
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(file) => file,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// How an output stores its text. Worker threads pack their own blocks, so compression runs on all of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Plain,
    /// Blocked gzip, which gzip and tabix both read.
    Bgzf,
}

pub struct Packed(Vec<u8>);

impl Packing {
    pub fn pack(self, text: Vec<u8>) -> Result<Packed> {
        if self == Self::Plain || text.is_empty() {
            return Ok(Packed(text));
        }
        let level = bgzf::io::writer::CompressionLevel::try_from(2)?;
        let mut writer =
            bgzf::io::writer::Builder::default().set_compression_level(level).build_from_writer(Vec::new());
        writer.write_all(&text)?;
        writer.flush()?;
        Ok(Packed(writer.into_inner()))
    }
}

/// A file takes its name only in [`Output::finish`]. Until then, a file of that name stays as it was.
pub struct Output {
    name: String,
    sink: BufWriter<Sink>,
    packing: Packing,
    pending: Vec<u8>,
    outlasts_reader: bool,
}

impl Output {
    /// Opens `path`, or standard output for `-`. A name that ends in `.gz` or `.bgz` is compressed.
    pub fn create(path: &Path) -> Result<Self> {
        let name = if is_stream(path) { STANDARD_OUTPUT.into() } else { path.display().to_string() };
        let sink = open(path).map_err(|error| {
            fault(
                format!("cannot create {name}: {error}"),
                "name a file in a folder that exists and that you may write to",
            )
        })?;
        let compressed = path.extension().is_some_and(|extension| extension == "gz" || extension == "bgz");
        let packing = if compressed { Packing::Bgzf } else { Packing::Plain };
        Ok(Self { name, sink: BufWriter::new(sink), packing, pending: Vec::new(), outlasts_reader: false })
    }

    pub fn optional(path: Option<&Path>) -> Result<Option<Self>> {
        path.map(Self::create).transpose()
    }

    /// Refuses a terminal or a compressed name, for a file that is neither text nor usable in gzip.
    pub fn expect_binary(&self, what: &str, example: &str) -> Result<()> {
        let cause = match self.packing {
            Packing::Bgzf => "cannot be gzipped",
            _ if self.name == STANDARD_OUTPUT && io::stdout().is_terminal() => {
                "is not text, and standard output is a terminal"
            }
            _ => return Ok(()),
        };
        Err(usage(format!("{what} {cause}"), format!("give {example}")))
    }

    /// Whether this is a regular file, and not a pipe or a device.
    pub fn is_file(&self) -> bool {
        matches!(self.sink.get_ref(), Sink::File(_))
    }

    pub fn packing(&self) -> Packing {
        self.packing
    }

    pub fn write(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        self.pending.extend_from_slice(text.as_ref());
        if self.pending.len() >= 1 << 18 { self.write_pending() } else { Ok(()) }
    }

    pub fn write_json(&mut self, value: &impl Serialize) -> Result<()> {
        self.write(serde_json::to_string_pretty(value)? + "\n")
    }

    pub fn write_packed(&mut self, block: Packed) -> Result<()> {
        self.write_pending()?;
        self.put(&block.0)
    }

    fn write_pending(&mut self) -> Result<()> {
        let block = self.packing.pack(std::mem::take(&mut self.pending))?;
        self.put(&block.0)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        let written = self.sink.write_all(bytes);
        self.check(written)
    }

    /// Lets the run go on when the reader of this pipe has gone, for the sake of its other outputs.
    pub fn outlast_reader(&mut self) {
        self.outlasts_reader = true;
    }

    fn check(&self, written: io::Result<()>) -> Result<()> {
        match written {
            Err(error) if !(self.outlasts_reader && error.kind() == io::ErrorKind::BrokenPipe) => {
                Err(unwritable(&self.name, error))
            }
            _ => Ok(()),
        }
    }

    /// Writes all of `outputs` out before any takes its name, so that a full disk spoils none.
    pub fn finish(outputs: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut outputs: Vec<Self> = outputs.into_iter().collect();
        for output in &mut outputs {
            output.write_pending()?;
            if output.packing == Packing::Bgzf {
                output.put(&bgzf::io::Writer::new(Vec::new()).finish()?)?;
            }
            let flushed = output.sink.flush();
            output.check(flushed)?;
        }
        for output in outputs {
            if let (Sink::File(file), _) = output.sink.into_parts() {
                file.commit().map_err(|error| unwritable(&output.name, error))?;
            }
        }
        Ok(())
    }
}

fn open(path: &Path) -> io::Result<Sink> {
    if is_stream(path) || path == Path::new("/dev/stdout") {
        return Ok(Sink::Stream(Box::new(io::stdout())));
    }
    let is_descriptor = path == Path::new("/dev/stderr") || path.starts_with("/dev/fd");
    if is_descriptor || fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Ok(Sink::Stream(Box::new(OpenOptions::new().append(true).open(path)?)));
    }
    Ok(Sink::File(AtomicWriteFile::open(resolve(path))?))
}

/// The file that `path` names, through any links, whether or not it exists yet.
fn resolve(path: &Path) -> PathBuf {
    let in_real_folder =
        || Some(std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or_else(|| path.into())
}

fn unwritable(name: &str, error: io::Error) -> anyhow::Error {
    if error.kind() == io::ErrorKind::BrokenPipe {
        return ClosedPipe.into();
    }
    fault(format!("cannot write {name}: {error}"), "free some space, or write to another disk")
}

/// Refuses a command whose outputs would replace an input or each other.
pub fn check_distinct(inputs: &[&Path], outputs: &[&Path]) -> Result<()> {
    for (role, paths) in [("input", inputs), ("output", outputs)] {
        if paths.iter().filter(|path| is_stream(path)).count() > 1 {
            return Err(usage(format!("two {role}s would share standard {role}"), "name a file for one of them"));
        }
    }
    let is_file = |path: &&&Path| !is_stream(path) && (path.is_file() || !path.exists());
    let mut taken: Vec<PathBuf> = inputs.iter().filter(is_file).map(|path| resolve(path)).collect();
    for path in outputs.iter().filter(is_file) {
        let file = resolve(path);
        if taken.contains(&file) {
            let cause = format!("the output {} is also an input or another output", path.display());
            return Err(usage(cause, "give each output a name of its own"));
        }
        taken.push(file);
    }
    Ok(())
}
