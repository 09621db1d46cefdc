//! Labelled windows in memory, for training and for splitting.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::error::{fault, usage};
use crate::table::{CHROM, LABEL, MODIFICATION, PREVALENCE, Reader, SEQUENCE, SPECIES, START};
use crate::taxonomy::name;
use crate::window::{self, Skipped};
use crate::{Modification, base, console};

/// The species of rows that name none.
pub const UNNAMED: &str = "Unnamed organism";

#[derive(Clone, Debug, PartialEq)]
pub struct Organism {
    pub modification: Modification,
    pub species: String,
    /// The true share of modified sites, if the table gives it.
    pub prevalence: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Locus {
    /// Numbered across species.
    pub contig: u32,
    pub start: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Example {
    pub label: bool,
    /// An index into [`Labelled::organisms`].
    pub organism: usize,
    pub locus: Option<Locus>,
    /// The row's number in the tables, counted from 0 and including the rows that were skipped.
    pub row: usize,
}

#[derive(Default)]
pub struct Labelled {
    pub window: usize,
    /// The windows, end to end.
    pub bases: Vec<u8>,
    pub examples: Vec<Example>,
    /// In order of modification and species.
    pub organisms: Vec<Organism>,
    pub skipped: Skipped,
}

/// What the command line says about the rows. The species comes before their own, and the modification selects.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    pub species: Option<&'a str>,
    pub modification: Option<Modification>,
    /// By default, the commonest length. Longer windows are trimmed.
    pub window: Option<usize>,
}

struct Raw {
    end: usize,
    label: bool,
    species: usize,
    modification: Option<Modification>,
    prevalence: Option<f64>,
    /// The contig's number among the names, and the position.
    locus: Option<(usize, u64)>,
}

#[derive(Default)]
struct Numbering(FxHashMap<Vec<u8>, usize>);

impl Numbering {
    fn number(&mut self, name: &[u8]) -> usize {
        let next = self.0.len();
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next))
    }

    fn names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.0.len()];
        self.0.iter().for_each(|(name, &number)| names[number] = String::from_utf8_lossy(name).into_owned());
        names
    }
}

impl Labelled {
    pub fn len(&self) -> usize {
        self.examples.len()
    }

    pub fn is_empty(&self) -> bool {
        self.examples.is_empty()
    }

    pub fn bases(&self, example: usize) -> &[u8] {
        &self.bases[example * self.window..][..self.window]
    }

    /// Those of `examples` that belong to each organism, as its negatives and its positives.
    pub fn by_class(&self, examples: impl IntoIterator<Item = usize>) -> Vec<[Vec<usize>; 2]> {
        let mut classes = vec![[Vec::new(), Vec::new()]; self.organisms.len()];
        for index in examples {
            let example = self.examples[index];
            classes[example.organism][usize::from(example.label)].push(index);
        }
        classes
    }

    pub fn read(tables: impl IntoIterator<Item = Result<Reader>>, given: Given) -> Result<Self> {
        let mut data = Self::read_all(tables, given)?;
        data.select(given.modification).map(|_| data)
    }

    /// Keeps the examples of one modification, if one is named, and returns where they were.
    pub fn select(&mut self, modification: Option<Modification>) -> Result<Vec<usize>> {
        let is_kept = |organism: &Organism| modification.is_none_or(|wanted| organism.modification == wanted);
        let kept: Vec<usize> =
            (0..self.len()).filter(|&index| is_kept(&self.organisms[self.examples[index].organism])).collect();
        let (Some(first), Some(wanted)) = (self.organisms.iter().position(is_kept), modification) else {
            return modification.map_or(Ok(kept), |wanted| {
                Err(fault(format!("the windows hold no {wanted}"), "check --modification"))
            });
        };
        if kept.len() < self.len() {
            console::note(format!(
                "{} window(s) of other modifications than {wanted} are left out",
                self.len() - kept.len()
            ));
        }
        self.bases = kept.iter().flat_map(|&index| self.bases(index)).copied().collect();
        self.examples = kept
            .iter()
            .map(|&index| Example { organism: self.examples[index].organism - first, ..self.examples[index] })
            .collect();
        self.organisms.retain(is_kept);
        Ok(kept)
    }

    /// Reads the rows of every modification. The one that is given is only that of rows which name none.
    pub fn read_all(tables: impl IntoIterator<Item = Result<Reader>>, given: Given) -> Result<Self> {
        let (mut bases, mut codes, mut rows, mut files) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut species_names, mut contigs) = (Numbering::default(), Numbering::default());
        for table in tables {
            let mut table = table?;
            let header = &table.header;
            let (sequence, label) = (header.require(&SEQUENCE)?, header.require(&LABEL)?);
            let (species, modification) = (header.find(&SPECIES)?, header.find(&MODIFICATION)?);
            let (chrom, prevalence) = (header.find(&CHROM)?, header.find(&PREVALENCE)?);
            let start = chrom.and(header.find(&START)?);
            files.push(header.file.clone());
            table.for_each(|row| {
                row.bases(sequence, &mut codes)?;
                bases.extend_from_slice(&codes);
                let name = given.species.map(str::as_bytes).or(row.value(species)).unwrap_or(UNNAMED.as_bytes());
                rows.push(Raw {
                    end: bases.len(),
                    label: row.label(label)?,
                    species: species_names.number(name),
                    modification: row.modification(modification)?.or(given.modification),
                    prevalence: row.fraction(prevalence)?.filter(|share| *share > 0.0 && *share < 1.0),
                    locus: row.value(chrom).map(|chrom| contigs.number(chrom)).zip(row.whole_number(start)?),
                });
                Ok(())
            })?;
        }
        Self::assemble(&bases, &rows, &name::unify(&species_names.names()), given.window, &files.join(", "))
    }

    fn assemble(bases: &[u8], rows: &[Raw], species: &[String], window: Option<usize>, files: &str) -> Result<Self> {
        let starts = std::iter::once(0).chain(rows.iter().map(|row| row.end));
        let windows = starts.zip(rows).map(|(start, row)| &bases[start..row.end]);
        let Some(usual) = commonest(windows.clone().map(<[u8]>::len)) else {
            return Err(fault(format!("{files} has a header and no rows"), "check the step that wrote it"));
        };
        let window = window.unwrap_or(usual);
        if window.is_multiple_of(2) || !(window::SHORTEST..=window::LONGEST).contains(&window) {
            let remedy = format!(
                "give windows of odd length, from {} to {} bases, with the site in the middle",
                window::SHORTEST,
                window::LONGEST
            );
            return Err(fault(format!("the windows of {files} are {window} bases long"), remedy));
        }
        let unstated = windows.clone().zip(rows).filter(|(_, row)| row.modification.is_none());
        if commonest(unstated.filter_map(|(codes, _)| codes.get(codes.len() / 2)))
            .is_some_and(|&middle| middle != base::A)
        {
            return Err(usage(
                format!("{files} does not say which modification it holds"),
                "give --modification 6mA, 4mC or 5hmC",
            ));
        }

        let mut data = Self { window, ..Self::default() };
        // Each organism's number in order of appearance, and the sum and count of its prevalences.
        let mut organisms: BTreeMap<(Modification, &str), (usize, f64, usize)> = BTreeMap::new();
        let mut contigs: FxHashMap<(&str, usize), u32> = FxHashMap::default();
        for (row, (codes, raw)) in windows.zip(rows).enumerate() {
            let (modification, species) =
                (raw.modification.unwrap_or(Modification::SixMethylA), species[raw.species].as_str());
            match window::middle(codes, window, modification) {
                Ok(codes) => data.bases.extend_from_slice(codes),
                Err(defect) => {
                    data.skipped.count(defect);
                    continue;
                }
            }
            let (next_organism, next_contig) = (organisms.len(), contigs.len() as u32);
            let (organism, sum, count) = organisms.entry((modification, species)).or_insert((next_organism, 0.0, 0));
            (*sum, *count) = (*sum + raw.prevalence.unwrap_or(0.0), *count + usize::from(raw.prevalence.is_some()));
            let locus = raw
                .locus
                .map(|(name, start)| Locus { contig: *contigs.entry((species, name)).or_insert(next_contig), start });
            data.examples.push(Example { label: raw.label, organism: *organism, locus, row });
        }
        let mut sorted = vec![0; organisms.len()];
        for ((modification, species), (number, sum, count)) in organisms {
            sorted[number] = data.organisms.len();
            data.organisms.push(Organism {
                modification,
                species: species.into(),
                prevalence: (count > 0).then(|| sum / count as f64),
            });
        }
        data.examples.iter_mut().for_each(|example| example.organism = sorted[example.organism]);
        data.skipped.report("left out");
        if data.is_empty() {
            let remedy = format!("give {window}-base windows of A, C, G and T, with the modified base in the middle");
            return Err(fault(format!("no row of {files} holds a usable window"), remedy));
        }
        Ok(data)
    }
}

fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0usize) += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}
