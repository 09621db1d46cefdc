//! A corpus as numbers in a temporary file, so that its text is parsed once and memory does not grow with it.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::input::Input;
use rustc_hash::FxHashMap;

/// Ends a sentence.
pub const END: u32 = u32::MAX;
/// 4¹⁰ k-mers, and some to spare.
const MOST_WORDS: usize = 1 << 21;

pub struct Corpus {
    pub name: String,
    /// Each word and its count, in the order of their numbers.
    pub words: Vec<(Vec<u8>, u64)>,
    /// The numbers in the file, with the ends of sentences.
    pub length: u64,
    file: File,
}

fn no_room(error: std::io::Error) -> anyhow::Error {
    fault(
        format!("cannot keep the corpus in a temporary file: {error}"),
        "set TMPDIR to a folder with room for 4 bytes a word",
    )
}

impl Corpus {
    pub fn read(input: Input) -> Result<Self> {
        let (name, mut words, mut length) = (input.name.clone(), Vec::<(Vec<u8>, u64)>::new(), 0);
        let mut file = BufWriter::with_capacity(1 << 18, tempfile::tempfile().map_err(no_room)?);
        let (mut numbers, mut sentence) = (FxHashMap::<Vec<u8>, u32>::default(), Vec::new());
        input.for_each_line(|_, line| {
            if length == 0 && (line.starts_with(b">") || line.contains(&0)) {
                return Err(fault("not a corpus", "give a sentence a line, as kmerize writes them"));
            }
            sentence.clear();
            for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()) {
                let number = numbers.get(word).copied().unwrap_or_else(|| {
                    words.push((word.into(), 0));
                    *numbers.entry(word.into()).or_insert(words.len() as u32 - 1)
                });
                words[number as usize].1 += 1;
                sentence.push(number);
            }
            if words.len() > MOST_WORDS {
                return Err(fault(format!("more than {MOST_WORDS} different words"), "use k-mers of at most 10 bases"));
            }
            sentence.push(END);
            length += sentence.len() as u64;
            file.write_all(bytemuck::cast_slice(&sentence)).map_err(no_room)
        })?;
        Ok(Self { name, words, length, file: file.into_inner().map_err(|error| no_room(error.into_error()))? })
    }

    /// The numbers from `start` on, up to `count` of them.
    pub fn part(&mut self, start: u64, count: usize) -> Result<Vec<u32>> {
        let mut numbers = vec![0; self.length.saturating_sub(start).min(count as u64) as usize];
        self.file.seek(std::io::SeekFrom::Start(4 * start))?;
        self.file.read_exact(bytemuck::cast_slice_mut(&mut numbers))?;
        Ok(numbers)
    }
}
