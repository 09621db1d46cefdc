//! Word vectors as the fixed first layer of a network.

use std::path::Path;

use anyhow::Result;
use methyra_embed::Vectors;
use methyra_model::architecture::fourmcnlp::{FourMcNlp, LONGEST_KMER, VECTORS, WIDEST};
use methyra_model::manifest::Source;
use methyra_model::{Array, Weights};
use methyra_seq::error::{fault, quote};
use methyra_seq::input::Rereadable;
use methyra_seq::{base, console};

/// The table of the k-mers in `path`. It sets the network's k and dimensions. Other words are passed over.
pub fn table(path: &Path, network: &mut FourMcNlp) -> Result<(Weights, Source)> {
    let (file, name) = (Rereadable::new(path)?, methyra_seq::input::name(path));
    let vectors = Vectors::read(file.open()?)?;
    let is_kmer = |word: &[u8]| word.iter().all(|&letter| base::code(letter) <= base::T);
    let kmers: Vec<_> = vectors.iter().filter(|(word, _)| is_kmer(word)).collect();
    let remedy = format!("train the vectors on the output of kmerize, with one k from 1 to {LONGEST_KMER}");
    let Some(k) = kmers.first().map(|(word, _)| word.len()).filter(|k| *k <= LONGEST_KMER) else {
        return Err(fault(format!("{name} holds no k-mer of up to {LONGEST_KMER} bases"), remedy));
    };
    (network.k, network.dimensions) = (k, vectors.dimensions);

    if vectors.dimensions > WIDEST {
        return Err(fault(
            format!("{name} has vectors of {} values", vectors.dimensions),
            format!("give ones of at most {WIDEST}"),
        ));
    }
    let words = 1 << (2 * k);
    let (mut values, mut is_set) = (vec![0.0; (words + 1) * vectors.dimensions], vec![false; words]);
    for (word, vector) in kmers {
        let number = word.iter().fold(0, |number, &letter| number % words * 4 + usize::from(base::code(letter)));
        if word.len() != k || std::mem::replace(&mut is_set[number], true) {
            return Err(fault(
                format!("{name}: {} comes twice, or is not a {k}-mer like the first", quote(word)),
                remedy,
            ));
        }
        values[number * vectors.dimensions..][..vectors.dimensions].copy_from_slice(vector);
    }
    if let missing @ 1.. = is_set.iter().filter(|is_set| !**is_set).count() {
        console::note(format!("{name} lacks {missing} of the {words} {k}-mers, which get a vector of zeros"));
    }
    let weights = Weights([(VECTORS.into(), Array::new(&[words + 1, vectors.dimensions], values))].into());
    Ok((weights, Source::of("embeddings", &file)?))
}
