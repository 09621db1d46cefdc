//! An organism in words, for the end of a language model's sentence.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lineage, Rank};
use crate::Modification;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Template {
    /// The k-mers alone.
    None,
    /// MuLan-Methyl's sentence, from the species up to the domain.
    Paper,
    /// A word for the modification and for each rank, from the domain down.
    Compact,
}

pub const OPENING: &str = "For this organism,";

impl Template {
    /// Each word, with the rank that it names.
    pub fn words(self, lineage: &Lineage, modification: Option<Modification>) -> Vec<(String, Option<Rank>)> {
        let plain = |text: &str, rank| text.split_whitespace().map(|word| (word.to_owned(), rank)).collect::<Vec<_>>();
        match self {
            Self::None => Vec::new(),
            Self::Paper => {
                let clause = |rank: Rank| {
                    let name = format!(
                        "{}{}",
                        lineage.get(rank).unwrap_or("unknown"),
                        if rank == Rank::Domain { '.' } else { ',' }
                    );
                    [plain(&format!("its {} is", rank.name()), None), plain(&name, Some(rank))].concat()
                };
                plain(OPENING, None).into_iter().chain(Rank::ALL.into_iter().rev().flat_map(clause)).collect()
            }
            Self::Compact => {
                // Letters and digits alone, since a tokenizer splits at anything else.
                let word = |rank: Rank| match lineage.get(rank) {
                    Some(name) => (name.chars().filter(|c| c.is_alphanumeric()).collect(), Some(rank)),
                    None => ("unknown".into(), Some(rank)),
                };
                plain(modification.map_or("unknown", Modification::name), None)
                    .into_iter()
                    .chain(Rank::ALL.map(word))
                    .collect()
            }
        }
    }

    pub fn text(self, lineage: &Lineage, modification: Option<Modification>) -> String {
        self.words(lineage, modification).into_iter().map(|(word, _)| word).collect::<Vec<_>>().join(" ")
    }
}
