//! Generated DNA, and models trained on it.

use std::sync::LazyLock;

use methyra_seq::Random;
use rand::{RngExt, SeedableRng};

use crate::harness::{Folder, assert_generated};

pub const YEAST: &str = "--species 'Saccharomyces cerevisiae' --modification 6mA";

pub fn random(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

pub fn dna(length: usize, random: &mut Random) -> String {
    (0..length).map(|_| ['A', 'C', 'G', 'T'][random.random_range(0..4)]).collect()
}

pub fn reverse_complement(dna: &str) -> String {
    dna.chars().rev().map(|base| "ACGT".find(base).map_or(base, |index| b"TGCA"[index] as char)).collect()
}

pub fn fasta(records: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let wrapped =
        |dna: &str| dna.as_bytes().chunks(60).map(|line| String::from_utf8_lossy(line) + "\n").collect::<String>();
    records.iter().map(|(name, dna)| format!(">{}\n{}", name.as_ref(), wrapped(dna.as_ref()))).collect()
}

/// Contigs from empty to some thousands of bases, with runs of N.
pub fn ragged_genome(seed: u64) -> Vec<(String, String)> {
    let mut random = random(seed);
    let contig = |(index, length): (usize, usize)| {
        let mut dna = dna(length, &mut random);
        for _ in 0..length / 1000 {
            let (start, run) = (random.random_range(0..length - 50), random.random_range(1..50));
            dna.replace_range(start..start + run, &"N".repeat(run));
        }
        (format!("contig{index}"), dna)
    };
    [3000, 41, 0, 40, 7, 5000, 42, 300].into_iter().enumerate().map(contig).collect()
}

/// A random window with `middle` placed so that its first base is the site.
pub fn window(length: usize, middle: &str, random: &mut Random) -> String {
    dna(length / 2, random) + middle + &dna(length / 2 + 1 - middle.len(), random)
}

/// Rows of a window table. Every second one is positive, and has `motif` from its site on.
pub fn planted_rows(count: usize, motif: &str, modification: &str, species: &str, random: &mut Random) -> String {
    let row = |index: usize| {
        let middle = if index % 2 == 1 { motif } else { &motif[..1] };
        format!("w{index}\t{}\t{}\t{modification}\t{species}\n", window(41, middle, random), index % 2)
    };
    (0..count).map(row).collect()
}

pub const HEADER: &str = "id\tsequence\tlabel\tmodification\tspecies\n";

pub fn planted(count: usize, seed: u64) -> String {
    HEADER.to_owned() + &planted_rows(count, "AGGCT", "6mA", "Saccharomyces cerevisiae", &mut random(seed))
}

/// A scanner that has learnt [`planted`].
pub static PLANTED_MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.write("train.tsv", planted(8000, 1)).run("cnn-train train.tsv --epochs 4 -t 1 -o model.onnx");
    folder.bytes("model.onnx")
});

/// word2vec's vectors of the 3-mers of random DNA.
pub static PAPER_VECTORS: LazyLock<String> = LazyLock::new(|| {
    let folder = Folder::new();
    folder.write("g.fa", fasta(&[("c", dna(50_000, &mut random(1)))])).run("kmerize g.fa -k 3 -o corpus");
    folder.out("w2v-train corpus -t 1")
});

#[test]
fn the_example_files_are_what_their_generator_gives() {
    let mut random = random(2);
    assert_generated(
        "test-data/genome.fa",
        &fasta(&[("chr1", dna(16_000, &mut random)), ("chr2", dna(8000, &mut random))]),
    );
    assert_generated("test-data/windows.tsv", &planted(600, 3));
}
