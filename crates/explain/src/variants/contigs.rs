//! Which contig of the genome each name in a VCF file stands for. The REF alleles have the last word.

use std::path::Path;

use anyhow::Result;
use methyra_seq::console;
use methyra_seq::error::{fault, list, quote};
use methyra_seq::fields::Separator;
use methyra_seq::genome::{Contig, Genome};
use methyra_seq::input::Input;
use rustc_hash::FxHashMap;

use super::vcf::{self, Record};

/// A wrong contig agrees with a quarter of the REF alleles, and the right one with nearly all.
const MOST_MISMATCHES: f64 = 0.2;
const REMEDY: &str = "give the genome that the variants were called on, or say which contig is meant with \
                      --contig-map VCF_NAME=GENOME_NAME; VCF_NAME=. leaves its variants out";

/// A name's contig, or `None` if its variants are left out.
pub type Contigs = FxHashMap<Vec<u8>, Option<usize>>;

/// Each entry is `VCF_NAME=GENOME_NAME`, or a file with the two names on each line.
pub fn stated(entries: &[impl AsRef<Path>], genome: &Genome) -> Result<Contigs> {
    let mut contigs = Contigs::default();
    let mut add = |from: &[u8], to: &[u8]| {
        let find = || {
            genome.find(to).ok_or_else(|| fault(genome.lacks(to), "put the VCF's name first, and the genome's second"))
        };
        let contig = (to != b".").then(find).transpose()?;
        match contigs.insert(from.into(), contig) {
            Some(other) if other != contig => Err(fault(format!("{} is mapped twice", quote(from)), "keep one")),
            _ => Ok(()),
        }
    };
    for entry in entries.iter().map(AsRef::as_ref) {
        if let Some((from, to)) = entry.to_str().and_then(|text| text.split_once('=')).filter(|_| !entry.exists()) {
            add(from.as_bytes(), to.as_bytes())?;
            continue;
        }
        Input::open(entry)?.for_each_line(|_, line| {
            match Separator::ALL.into_iter().map(|by| by.split::<3>(line)).find(|(_, count)| *count == 2) {
                _ if line.starts_with(b"#") => Ok(()),
                Some(([from, to, _], _)) => add(from, to),
                None => Err(fault("not a pair of names", "write the VCF's name, a tab, and the genome's")),
            }
        })?;
    }
    Ok(contigs)
}

/// A name without `chr`, in lower case, and with one spelling for the mitochondrion.
fn stem(name: &[u8]) -> Vec<u8> {
    let lower = name.to_ascii_lowercase();
    match lower.strip_prefix(b"chr").unwrap_or(&lower) {
        b"m" | b"mt" | b"mito" | b"mtdna" | b"mitochondrion" | b"mitochondria" => b"mt".into(),
        rest => rest.into(),
    }
}

pub fn agrees(record: &Record, contig: &Contig) -> bool {
    let own =
        usize::try_from(record.start).ok().and_then(|start| contig.bases.get(start..)?.get(..record.reference.len()));
    own.is_some() && own == vcf::bases(record.reference).as_deref()
}

/// Reads the variants once, to match their contigs to the genome's before anything is written.
pub fn confirm(variants: Input, genome: &Genome, mut contigs: Contigs) -> Result<Contigs> {
    let (file, mut by_stem) = (variants.name.clone(), FxHashMap::default());
    for (number, contig) in genome.contigs.iter().enumerate() {
        by_stem.entry(stem(&contig.name)).and_modify(|shared| *shared = None).or_insert(Some(number));
    }
    // The records and the mismatches: in all, and for each name that was guessed.
    let (mut all, mut guessed) = ([0u64; 2], std::collections::BTreeMap::new());
    vcf::for_each(variants, |record| {
        if !contigs.contains_key(record.contig) {
            let exact = genome.find(record.contig);
            let found = exact.or_else(|| *by_stem.get(&stem(record.contig))?);
            let found = found.ok_or_else(|| fault(genome.lacks(record.contig), REMEDY))?;
            contigs.insert(record.contig.into(), Some(found));
            guessed.extend(exact.is_none().then(|| (record.contig.to_vec(), (found, [0u64; 2]))));
        }
        if let Some(contig) = contigs[record.contig] {
            let is_wrong = !agrees(&record, &genome.contigs[contig]);
            for counts in [&mut all].into_iter().chain(guessed.get_mut(record.contig).map(|(_, counts)| counts)) {
                *counts = [counts[0] + 1, counts[1] + u64::from(is_wrong)];
            }
        }
        Ok(())
    })?;
    let is_refuted = |[records, wrong]: [u64; 2]| wrong as f64 > MOST_MISMATCHES * records as f64;
    if let Some((name, (contig, [records, wrong]))) = guessed.iter().find(|(_, (_, counts))| is_refuted(*counts)) {
        let (name, other) = (quote(name), quote(&genome.contigs[*contig].name));
        let cause = format!(
            "{name} of {file} may be {other} of {}, but {wrong} of its {records} REF alleles disagree",
            genome.file
        );
        return Err(fault(cause, REMEDY));
    }
    if is_refuted(all) && all[1] >= 10 {
        let cause = format!("{} of the {} REF alleles of {file} disagree with {}", all[1], all[0], genome.file);
        return Err(fault(cause, "give the genome that the variants were called on"));
    }
    if !guessed.is_empty() {
        let others = list(guessed.values().map(|(contig, _)| &genome.contigs[*contig].name), 3);
        console::note(format!("the REF alleles confirm that {} are the genome's {others}", list(guessed.keys(), 3)));
    }
    Ok(contigs)
}
