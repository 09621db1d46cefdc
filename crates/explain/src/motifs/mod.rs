//! The IUPAC motifs around a modified base, as a table, in MEME's format, and as logos.

mod pattern;
mod search;
mod sites;

use std::fmt::Write;

use anyhow::Result;
use methyra_plot::Logo;
use methyra_seq::table::{self, Column, Format, Kind};
use methyra_seq::{Modification, console};
use pattern::{ANY, Pattern, Planes};
use search::{Counted, Search};
pub use sites::{Caller, Sites};

pub const FORMAT: Format = Format {
    name: "motifs",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("motif", Kind::Text, "IUPAC letters, as read on the modified strand."),
        Column::new("position", Kind::Integer, "Of the modified base within the motif, from 0."),
        Column::new("modification", Kind::Text, "6mA, 4mC or 5hmC."),
        Column::new("sites", Kind::Integer, "Labelled sites in the motif. An estimate where negatives were sampled."),
        Column::new("fraction_modified", Kind::Number, "The share of them that is modified."),
        Column::new("species", Kind::Text, "The organism. Only there if the input holds several."),
    ],
};

pub struct Motif {
    letters: String,
    position: usize,
    sites: f64,
    fraction: f64,
    /// The modified windows in the motif, and the shares of their bases at each of its positions.
    modified: f64,
    shares: Vec<[f64; 4]>,
}

/// One organism's motifs.
pub struct Found {
    modification: Modification,
    species: String,
    motifs: Vec<Motif>,
    /// The shares of the bases around unmodified sites.
    composition: [f64; 4],
}

fn shares(counts: [f64; 4]) -> [f64; 4] {
    counts.map(|count| count / counts.iter().sum::<f64>())
}

fn search(sites: &Sites, least_fraction: f64, threads: usize) -> Search {
    let kept = sites.windows.each_ref().map(|windows| (windows.len() / sites.width).max(1) as f64);
    let [mut unmodified, modified] = sites.seen.map(|seen| seen as f64);
    if let Some(prevalence) = sites.prevalence.filter(|_| modified > 0.0) {
        unmodified = modified * (1.0 - prevalence) / prevalence;
    }
    let mut bare = Pattern(vec![ANY; sites.width]);
    bare.0[sites.width / 2] = 1 << sites.modification.base();
    Search {
        classes: sites.windows.each_ref().map(|windows| Planes::new(windows, sites.width)),
        weights: [unmodified / kept[0], modified / kept[1]],
        is_representative: sites.prevalence.is_some(),
        bare,
        least_fraction,
        threads,
    }
}

/// Each motif as its fixed positions: the offset from the site, and the allowed bases as bits.
pub fn patterns(sites: &Sites, least_fraction: f64, threads: usize) -> Result<Vec<Vec<(isize, u8)>>> {
    let (motifs, _) = search(sites, least_fraction, threads).run()?;
    let fixed = |pattern: &Pattern| {
        pattern.fixed().map(|(at, bases)| (at as isize - pattern.middle() as isize, bases)).collect()
    };
    Ok(motifs.iter().map(|motif| fixed(&motif.pattern)).collect())
}

pub fn find(sites: Sites, least_fraction: f64, threads: usize) -> Result<Found> {
    let (search, modified) = (search(&sites, least_fraction, threads), sites.seen[1] as f64);
    let (counted, all) = search.run()?;
    let motif = |counted: &Counted| {
        let (pattern, matches) = (&counted.pattern, counted.matches());
        let allowed =
            |at: usize| std::array::from_fn(|base| counted.counts[1][at][base] * f64::from(pattern.0[at] >> base & 1));
        Motif {
            letters: pattern.iupac(),
            position: pattern.middle() - pattern.span().start(),
            sites: matches[0] * search.weights[0] + matches[1] * search.weights[1],
            fraction: search.fraction(matches),
            modified: matches[1],
            shares: pattern.span().map(allowed).map(shares).collect(),
        }
    };
    let left = search.classes[1].outside(counted.iter().map(|motif| &motif.pattern)).count() * search.weights[1];
    console::note(format!(
        "{} in {}: {} motif(s) hold {:.0} of the {modified} modified sites",
        sites.modification,
        sites.species,
        counted.len(),
        modified - left
    ));
    let flanks = all.counts[0].iter().enumerate().filter(|(position, _)| *position != sites.width / 2);
    let composition =
        shares(flanks.fold([1.0; 4], |sums, (_, counts)| std::array::from_fn(|base| sums[base] + counts[base])));
    Ok(Found {
        modification: sites.modification,
        species: sites.species,
        motifs: counted.iter().map(motif).collect(),
        composition,
    })
}

fn each(found: &[Found]) -> impl Iterator<Item = (&Found, &Motif)> {
    found.iter().flat_map(|organism| organism.motifs.iter().map(move |motif| (organism, motif)))
}

fn has_several_species(found: &[Found]) -> bool {
    found.iter().any(|organism| organism.species != found[0].species)
}

pub fn table(found: &[Found]) -> Vec<u8> {
    let (mut text, width) = (Vec::new(), FORMAT.columns.len() - usize::from(!has_several_species(found)));
    table::write_row(FORMAT.columns[..width].iter().map(|column| column.name), &mut text);
    for (organism, Motif { letters, position, sites, fraction, .. }) in each(found) {
        let (modification, species) = (organism.modification.to_string(), organism.species.clone());
        let cells = [
            letters.clone(),
            position.to_string(),
            modification,
            format!("{sites:.0}"),
            format!("{fraction:.4}"),
            species,
        ];
        table::write_row(&cells[..width], &mut text);
    }
    text
}

/// MEME's minimal format. A motif's name is one word, and no two are the same.
pub fn meme(found: &[Found]) -> Result<String> {
    let composition =
        |base: usize| found.iter().map(|organism| organism.composition[base]).sum::<f64>() / found.len() as f64;
    let [a, c, g, t] = [0, 1, 2, 3].map(composition);
    let mut text = format!(
        "MEME version 4\n\nALPHABET= ACGT\n\nstrands: +\n\nBackground letter frequencies\nA {a:.4} C {c:.4} G {g:.4} T {t:.4}\n"
    );
    for (organism, motif) in each(found) {
        let mut name = format!("{}_{}_{}", motif.letters, motif.position, organism.modification);
        if has_several_species(found) {
            name.extend(format!(" {}", organism.species).chars().map(|c| if c.is_alphanumeric() { c } else { '_' }));
        }
        let (width, sites) = (motif.shares.len(), motif.modified);
        writeln!(text, "\nMOTIF {name}\nletter-probability matrix: alength= 4 w= {width} nsites= {sites} E= 0")?;
        motif.shares.iter().try_for_each(|[a, c, g, t]| writeln!(text, " {a:.6} {c:.6} {g:.6} {t:.6}"))?;
    }
    Ok(text)
}

pub fn logos(found: &[Found]) -> Result<String> {
    let logo = |(organism, motif): (&Found, &Motif)| Logo {
        title: format!(
            "{}: {} at {:.0}% of {:.0} sites in {}",
            motif.letters,
            organism.modification,
            100.0 * motif.fraction,
            motif.sites,
            organism.species
        ),
        shares: motif.shares.clone(),
        site: motif.position,
    };
    methyra_plot::logos(&each(found).map(logo).collect::<Vec<_>>())
}
