use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{fault, quote};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rank {
    Domain,
    Kingdom,
    Phylum,
    Class,
    Order,
    Family,
    Genus,
    Species,
}

impl Rank {
    pub const ALL: [Self; 8] =
        [Self::Domain, Self::Kingdom, Self::Phylum, Self::Class, Self::Order, Self::Family, Self::Genus, Self::Species];

    pub fn name(self) -> &'static str {
        ["domain", "kingdom", "phylum", "class", "order", "family", "genus", "species"][self as usize]
    }
}

/// The names of an organism's ranks. Any may be missing: ciliates, for one, have no kingdom.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Lineage(BTreeMap<Rank, String>);

impl Lineage {
    pub fn get(&self, rank: Rank) -> Option<&str> {
        self.0.get(&rank).map(String::as_str)
    }

    pub fn deepest(&self) -> Option<&str> {
        self.0.values().next_back().map(String::as_str)
    }

    pub fn ranks(&self) -> impl DoubleEndedIterator<Item = (Rank, &str)> {
        self.0.iter().map(|(rank, name)| (*rank, name.as_str()))
    }

    /// The lineage with this species, unless it already has one.
    pub fn with_species(mut self, species: &str) -> Self {
        self.0.entry(Rank::Species).or_insert_with(|| species.into());
        self
    }

    pub fn down_to(&self, last: Rank) -> Self {
        self.ranks().filter(|(rank, _)| *rank <= last).collect()
    }

    /// Whether both have the same name at `rank`.
    pub fn shares(&self, other: &Self, rank: Rank) -> bool {
        self.get(rank).zip(other.get(rank)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    /// Whether both are in one kingdom, or in one domain and in no kingdom.
    pub fn shares_kingdom(&self, other: &Self) -> bool {
        let has_none = self.get(Rank::Kingdom).or(other.get(Rank::Kingdom)).is_none();
        self.shares(other, if has_none { Rank::Domain } else { Rank::Kingdom })
    }

    pub fn is_prokaryote(&self) -> bool {
        self.get(Rank::Domain).is_some_and(is_prokaryote)
    }

    pub fn is_eukaryote(&self) -> bool {
        self.get(Rank::Domain).is_some_and(|domain| domain.eq_ignore_ascii_case("Eukaryota"))
    }

    /// The ranks on which both agree.
    pub fn common(self, other: &Self) -> Self {
        self.ranks().filter(|(rank, _)| self.shares(other, *rank)).collect()
    }
}

fn is_prokaryote(domain: &str) -> bool {
    domain.eq_ignore_ascii_case("Bacteria") || domain.eq_ignore_ascii_case("Archaea")
}

impl<'a> FromIterator<(Rank, &'a str)> for Lineage {
    fn from_iter<I: IntoIterator<Item = (Rank, &'a str)>>(ranks: I) -> Self {
        let named = ranks.into_iter().filter(|(_, name)| !name.is_empty());
        let mut lineage = Self(named.map(|(rank, name)| (rank, name.into())).collect());
        // NCBI's newer dumps give prokaryotes kingdoms, and GTDB has none. Leaving them out makes all sources agree.
        if lineage.is_prokaryote() {
            lineage.0.remove(&Rank::Kingdom);
        }
        lineage
    }
}

/// GTDB's style: `d__Bacteria;p__…;s__…`, with `k__` for a kingdom.
impl FromStr for Lineage {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let invalid = |cause: String| {
            fault(
                cause,
                "write it like 'd__Eukaryota;k__Fungi;p__Ascomycota;c__…;o__…;f__…;g__…;s__…'; ranks may be left out",
            )
        };
        let mut ranks: Vec<(Rank, &str)> = Vec::new();
        for part in text.split([';', '|']).map(str::trim).filter(|part| !part.is_empty()) {
            let parsed = part.split_once("__").and_then(|(initial, name)| {
                let rank = Rank::ALL.into_iter().find(|rank| rank.name()[..1].eq_ignore_ascii_case(initial))?;
                // Greengenes and MetaPhlAn write the domain as k__.
                let is_domain = is_prokaryote(name) || name.eq_ignore_ascii_case("Eukaryota");
                Some((if rank == Rank::Kingdom && is_domain { Rank::Domain } else { rank }, name.trim()))
            });
            let (rank, name) = parsed.ok_or_else(|| invalid(format!("{} is not a rank of a lineage", quote(part))))?;
            if ranks.iter().any(|(seen, other)| *seen == rank && *other != name) {
                return Err(invalid(format!("the lineage has two names for its {}", rank.name())));
            }
            ranks.push((rank, name));
        }
        let lineage: Self = ranks.into_iter().collect();
        if lineage.0.is_empty() { Err(invalid("the lineage is empty".into())) } else { Ok(lineage) }
    }
}

impl fmt::Display for Lineage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.ranks().map(|(rank, name)| format!("{}__{name}", &rank.name()[..1])).collect();
        f.write_str(&parts.join(";"))
    }
}
