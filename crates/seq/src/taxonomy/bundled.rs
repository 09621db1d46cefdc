//! Lineages from NCBI Taxonomy (public domain, September 2024): every genus, and some well-known species.

use std::io::Read;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Lineage, Rank, name};

const SPECIES: &str = include_str!("../../data/species.tsv");

static GENERA: LazyLock<String> = LazyLock::new(|| {
    let mut text = String::new();
    let packed = include_bytes!("../../data/genera.tsv.gz");
    flate2::bufread::GzDecoder::new(&packed[..]).read_to_string(&mut text).expect("the bundled table is gzipped text");
    text
});

/// The rows of the genus table by their first letter and length, which needs no lower-case copy of each name.
static GENUS_ROWS: LazyLock<FxHashMap<(u8, usize), Vec<&'static str>>> = LazyLock::new(|| {
    let mut index: FxHashMap<_, Vec<_>> = FxHashMap::default();
    rows(&GENERA).for_each(|row| index.entry(bucket(last_cell(row))).or_default().push(row));
    index
});

fn bucket(name: &str) -> (u8, usize) {
    (name.bytes().next().unwrap_or_default().to_ascii_lowercase(), name.len())
}

fn rows(table: &str) -> impl Iterator<Item = &str> + Clone {
    table.lines().skip(1)
}

fn last_cell(row: &str) -> &str {
    row.rsplit('\t').next().unwrap_or_default()
}

fn parse(row: &str) -> Lineage {
    Rank::ALL.into_iter().zip(row.split('\t')).collect()
}

pub fn species_names<'a>() -> impl Iterator<Item = &'a str> + Clone {
    rows(SPECIES).map(last_cell)
}

/// Every lineage that the name could stand for.
pub fn lineages(species: &str) -> Vec<Lineage> {
    let meant = name::meant(species, species_names());
    if !meant.is_empty() {
        return rows(SPECIES).filter(|row| meant.contains(&last_cell(row))).map(parse).collect();
    }
    let genus = name::genus(species);
    let candidates = GENUS_ROWS.get(&bucket(&genus)).into_iter().flatten();
    candidates.filter(|row| last_cell(row).eq_ignore_ascii_case(&genus)).map(|row| parse(row)).collect()
}

pub fn nearest_genera(species: &str) -> Vec<String> {
    let genus = name::genus(species);
    if genus.len() < 4 { Vec::new() } else { name::nearest(&genus, rows(&GENERA).map(last_cell)) }
}

/// Fills in the domain and kingdom, which GTDB's style has no place for, where the other ranks settle them.
pub fn complete(lineage: Lineage) -> Lineage {
    if lineage.is_prokaryote() || (lineage.get(Rank::Domain).is_some() && lineage.get(Rank::Kingdom).is_some()) {
        return lineage;
    }
    let mut settled = None;
    for (rank, name) in lineage.ranks().filter(|(rank, _)| *rank > Rank::Domain) {
        let names_it =
            |row: &&str| row.split('\t').nth(rank as usize).is_some_and(|cell| cell.eq_ignore_ascii_case(name));
        let mut tops = rows(&GENERA).filter(names_it).map(|row| parse(row).down_to(Rank::Kingdom));
        settled = tops.next().filter(|first| tops.all(|top| top == *first));
        if settled.is_some() {
            break;
        }
    }
    settled.unwrap_or_default().ranks().chain(lineage.ranks()).collect()
}
