//! From an organism's name to its lineage.

mod bundled;
mod lineage;
pub mod name;
mod taxdump;
pub mod template;

use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
pub use lineage::{Lineage, Rank};

use crate::error::{fault, list, quote, shell_word};
use taxdump::Taxdump;

/// Where lineages come from: those that the user wrote, then an NCBI dump, then the bundled tables.
#[derive(Default)]
pub struct Taxonomy {
    stated: Vec<Lineage>,
    taxdump_folder: Option<PathBuf>,
    taxdump: OnceLock<Result<Taxdump, String>>,
}

/// What a name stands for.
pub enum Lookup {
    Found(Lineage),
    /// Unrelated organisms share the name.
    Ambiguous(Vec<Lineage>),
    Unknown,
}

impl Taxonomy {
    pub fn new(stated: Vec<Lineage>, taxdump_folder: Option<PathBuf>) -> Result<Self> {
        if let Some(folder) = &taxdump_folder {
            Taxdump::check(folder)?;
        }
        Ok(Self {
            stated: stated.into_iter().map(bundled::complete).collect(),
            taxdump_folder,
            taxdump: OnceLock::new(),
        })
    }

    /// Every species of the NCBI dump, in the order of their numbers.
    pub fn all_species(&self) -> Result<Vec<Lineage>> {
        Ok(self.taxdump()?.map(Taxdump::species).unwrap_or_default())
    }

    /// The organism that a lone `--lineage` names.
    pub fn stated_organism(&self) -> Option<&str> {
        if let [only] = &self.stated[..] { only.deepest() } else { None }
    }

    /// The lineage that the user gave for `species`. One that stops above the genus fits any name, if it is the only one.
    fn stated(&self, species: &str) -> Option<&Lineage> {
        let is_named =
            |lineage: &&Lineage| lineage.get(Rank::Species).is_some_and(|known| name::matches(species, known));
        let covers = |lineage: &&Lineage| match lineage.get(Rank::Genus) {
            Some(genus) => name::genus(species) == name::key(genus),
            None => self.stated.len() == 1 && lineage.get(Rank::Species).is_none(),
        };
        self.stated.iter().find(is_named).or_else(|| self.stated.iter().find(covers))
    }

    /// Whether a source has this very species, and not only its genus.
    pub fn vouches_for(&self, species: &str) -> Result<bool> {
        let is_bundled = !name::meant(species, bundled::species_names()).is_empty();
        Ok(self.stated(species).is_some() || is_bundled || self.taxdump()?.is_some_and(|dump| dump.has_name(species)))
    }

    fn taxdump(&self) -> Result<Option<&Taxdump>> {
        let Some(folder) = &self.taxdump_folder else { return Ok(None) };
        let dump = self.taxdump.get_or_init(|| Taxdump::read(folder).map_err(|error| format!("{error:#}")));
        dump.as_ref().map(Some).map_err(|message| anyhow::anyhow!("{message}"))
    }

    pub fn look_up(&self, species: &str) -> Result<Lookup> {
        let named = |lineage: Lineage| lineage.with_species(&name::tidy(species));
        if let Some(stated) = self.stated(species) {
            return Ok(Lookup::Found(named(stated.clone())));
        }
        let mut choices = self.taxdump()?.map(|dump| dump.lineages(species)).unwrap_or_default();
        if choices.is_empty() {
            choices = bundled::lineages(species);
        }
        let mut choices: Vec<Lineage> = choices.into_iter().map(named).collect();
        if choices.iter().any(|choice| !choice.shares_kingdom(&choices[0])) {
            return Ok(Lookup::Ambiguous(choices));
        }
        Ok(choices.pop().map_or(Lookup::Unknown, |last| Lookup::Found(choices.iter().fold(last, Lineage::common))))
    }

    /// The lineage of `species`, or an error that offers the nearest of `known` and of the bundled names.
    pub fn lineage(&self, species: &str, known: &[&str]) -> Result<Lineage> {
        match self.look_up(species)? {
            Lookup::Found(lineage) => Ok(lineage),
            Lookup::Ambiguous(choices) => {
                let flags: String =
                    choices.iter().map(|choice| format!("\n  --lineage {}", shell_word(&choice.to_string()))).collect();
                Err(fault(
                    format!("{} names organisms in different kingdoms", quote(species)),
                    format!("choose one:{flags}"),
                ))
            }
            Lookup::Unknown => {
                let mut nearest = name::nearest(species, known.iter().copied().chain(bundled::species_names()));
                if nearest.is_empty() {
                    nearest = bundled::nearest_genera(species);
                }
                let hint = if nearest.is_empty() {
                    String::new()
                } else {
                    format!("; the nearest names are {}", list(&nearest, 3))
                };
                Err(fault(
                    format!("unknown species {}{hint}", quote(species)),
                    "give the scientific name with its genus in full, or --lineage, or --taxdump",
                ))
            }
        }
    }
}
