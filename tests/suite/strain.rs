//! A generated strain, and its calls in each format.

use std::sync::LazyLock;

use rand::RngExt;

use crate::fixtures::{dna, fasta, random, reverse_complement};
use crate::harness::{Folder, assert_generated};

/// Its 6mA motifs, each with the place of the modified base.
pub const MOTIFS: [(&str, usize); 3] = [("GATC", 1), ("CAYNNNNNRTG", 1), ("GGRAG", 3)];

pub struct Site {
    pub contig: &'static str,
    pub start: usize,
    pub strand: char,
    pub window: String,
    pub modified: bool,
}

pub struct Strain {
    pub contigs: [(&'static str, String); 2],
    /// Every adenine with a whole window.
    pub sites: Vec<Site>,
}

pub fn is_modified(window: &str) -> bool {
    let fits =
        |(letter, base)| letter == base || matches!((letter, base), ('N', _) | ('R', 'A' | 'G') | ('Y', 'C' | 'T'));
    MOTIFS.iter().any(|(motif, at)| motif.chars().zip(window[window.len() / 2 - at..].chars()).all(fits))
}

impl Strain {
    pub fn new(length: usize, seed: u64) -> Self {
        let mut random = random(seed);
        let contigs = [("chromosome", dna(length, &mut random)), ("plasmid", dna(length / 5, &mut random))];
        let mut sites = Vec::new();
        for (contig, dna) in &contigs {
            for start in 20..dna.len() - 20 {
                let (strand, window) = match (dna.as_bytes()[start], &dna[start - 20..=start + 20]) {
                    (b'A', window) => ('+', window.into()),
                    (b'T', window) => ('-', reverse_complement(window)),
                    _ => continue,
                };
                sites.push(Site { contig, start, strand, modified: is_modified(&window), window });
            }
        }
        Self { contigs, sites }
    }

    pub fn fasta(&self) -> String {
        fasta(&self.contigs)
    }

    pub fn modified(&self) -> impl Iterator<Item = &Site> {
        self.sites.iter().filter(|site| site.modified)
    }

    pub fn pileup(&self) -> String {
        let mut random = random(1);
        let row = |site: &Site| {
            let modified = random.random_range(if site.modified { 16..=20 } else { 0..=1 });
            pileup_row(site.contig, site.start, "a", site.strand, 20, modified)
        };
        self.sites.iter().map(row).collect()
    }

    pub fn gff(&self) -> String {
        "##gff-version 3\n".to_owned() + &self.modified().map(|site| gff_row(site, "m6A", 31, 2.5)).collect::<String>()
    }

    pub fn bed(&self) -> String {
        self.modified().map(|site| format!("{}\t{}\t{}\n", site.contig, site.start, site.start + 1)).collect()
    }
}

/// A scanner that has learnt [`MOTIFS`].
pub static STRAIN_MODEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (folder, strain) = (Folder::new(), Strain::new(80_000, 7));
    folder.write("ref.fa", strain.fasta()).write("calls", strain.bed());
    folder.run("site-windows --genome ref.fa --calls calls --modification 6mA --species Strain -o w.tsv");
    folder.run("cnn-train w.tsv --epochs 10 -t 1 -o model.onnx");
    folder.bytes("model.onnx")
});

pub fn pileup_row(contig: &str, start: usize, code: &str, strand: char, coverage: u32, modified: u32) -> String {
    let (end, percent, rest) = (start + 1, 100.0 * f64::from(modified) / f64::from(coverage), coverage - modified);
    let bed = format!("{contig}\t{start}\t{end}\t{code}\t{coverage}\t{strand}\t{start}\t{end}\t255,0,0");
    format!("{bed}\t{coverage}\t{percent:.2}\t{modified}\t{rest}\t0\t0\t0\t0\t0\n")
}

pub fn gff_row(Site { contig, start, strand, window, .. }: &Site, kind: &str, score: u32, ratio: f64) -> String {
    let at = start + 1;
    format!(
        "{contig}\tkinModCall\t{kind}\t{at}\t{at}\t{score}\t{strand}\t.\tcoverage=25;context={window};IPDRatio={ratio}\n"
    )
}

#[test]
fn the_example_strain_is_what_its_generator_gives() {
    let strain = Strain::new(20_000, 1);
    assert_generated("test-data/strain.fa", &strain.fasta());
    assert_generated("test-data/strain-pileup.bed", &strain.pileup());
    let site = strain.modified().find(|site| site.contig == "plasmid" && site.strand == '+').unwrap();
    let header = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n";
    assert_generated("test-data/strain.vcf", &format!("{header}plasmid\t{}\t.\tA\tC,G\t.\t.\t.\n", site.start + 1));
}
