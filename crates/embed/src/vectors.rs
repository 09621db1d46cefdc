//! word2vec's text format: the counts of words and dimensions, then a word and its values on each line.

use std::io::Write;

use anyhow::Result;
use methyra_seq::error::fault;
use methyra_seq::fields::{number, whole_number};
use methyra_seq::input::Input;
use methyra_seq::output::Output;

#[derive(Default)]
pub struct Vectors {
    pub words: Vec<Vec<u8>>,
    pub dimensions: usize,
    pub values: Vec<f32>,
}

impl Vectors {
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[f32])> {
        self.words.iter().map(Vec::as_slice).zip(self.values.chunks_exact(self.dimensions))
    }

    /// The first line may be missing, as it is in GloVe's files.
    pub fn read(input: Input) -> Result<Self> {
        const REMEDY: &str = "give text from w2v-train, or from gensim's save_word2vec_format(path, binary=False)";
        let (file, mut vectors, mut stated) = (input.name.clone(), Self::default(), None);
        input.for_each_line(|_, line| {
            let fields: Vec<&[u8]> = line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty()).collect();
            if vectors.dimensions == 0 {
                if let [Some(words), Some(dimensions @ 1..)] =
                    fields.iter().map(|field| whole_number(field)).collect::<Vec<_>>()[..]
                {
                    (stated, vectors.dimensions) = (Some(words), dimensions as usize);
                    return Ok(());
                }
                vectors.dimensions = (fields.len() - 1).max(1);
            }
            let value = |field: &&[u8]| number(field).map(|value| value as f32).filter(|value| value.is_finite());
            let values: Option<Vec<f32>> = fields[1..].iter().map(value).collect();
            let values = values.filter(|values| values.len() == vectors.dimensions);
            vectors
                .values
                .extend(values.ok_or_else(|| fault(format!("not a word and {} numbers", vectors.dimensions), REMEDY))?);
            vectors.words.push(fields[0].into());
            Ok(())
        })?;
        match stated {
            Some(words) if words != vectors.words.len() as u64 => Err(fault(
                format!("{file} announces {words} words, and holds {}", vectors.words.len()),
                "check that it is not cut short",
            )),
            _ => Ok(vectors),
        }
    }

    pub fn write(&self, output: &mut Output) -> Result<()> {
        output.write(format!("{} {}\n", self.words.len(), self.dimensions))?;
        self.iter().try_for_each(|(word, values)| {
            let mut line = word.to_vec();
            values.iter().try_for_each(|value| write!(line, " {value}"))?;
            line.push(b'\n');
            output.write(line)
        })
    }
}
