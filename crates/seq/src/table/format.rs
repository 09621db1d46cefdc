//! The columns of each table, from which `schemas/` is generated.

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[serde(rename = "string")]
    Text,
    Integer,
    Number,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Column {
    pub name: &'static str,
    #[serde(rename = "type")]
    kind: Kind,
    description: &'static str,
    /// Other names that a header may use, in order of preference.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub synonyms: &'static [&'static str],
}

impl Column {
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, description, synonyms: &[] }
    }

    const fn or(self, synonyms: &'static [&'static str]) -> Self {
        Self { synonyms, ..self }
    }
}

pub struct Format {
    pub name: &'static str,
    pub version: u32,
    pub has_header: bool,
    pub columns: &'static [Column],
}

impl Format {
    pub fn header_line(&self) -> String {
        self.columns.iter().map(|column| column.name).collect::<Vec<_>>().join("\t") + "\n"
    }

    /// The format as a Frictionless Table Schema.
    pub fn schema(&self) -> Value {
        json!({
            "name": self.name,
            "version": self.version,
            "dialect": {"delimiter": "\t", "header": self.has_header},
            "missingValues": ["", "NA"],
            "fields": self.columns,
        })
    }
}

pub const ID: Column = Column::new("id", Kind::Text, "Any name for the row.");
pub const SEQUENCE: Column = Column::new(
    "sequence",
    Kind::Text,
    "A window of odd length with the site in the middle. The only column always needed.",
)
.or(&["seq", "sequences", "text", "data", "window", "dna"]);
pub const LABEL: Column =
    Column::new("label", Kind::Integer, "1 for modified, 0 for unmodified.").or(&["labels", "class", "target", "y"]);
pub const MODIFICATION: Column = Column::new("modification", Kind::Text, "6mA, 4mC or 5hmC.").or(&[
    "mod",
    "mod_type",
    "modification_type",
    "methyl_type",
]);
pub const SPECIES: Column =
    Column::new("species", Kind::Text, "The organism's name.").or(&["organism", "species_name"]);
pub const CHROM: Column = Column::new("chrom", Kind::Text, "The contig. With start, it makes splits go by locus.")
    .or(&["chr", "contig", "chromosome"]);
pub const START: Column = Column::new("start", Kind::Integer, "The site's position, from 0.").or(&["position", "pos"]);
pub const STRAND: Column = Column::new("strand", Kind::Text, "+ or -.");
pub const PREVALENCE: Column =
    Column::new("prevalence", Kind::Number, "The true share of modified sites, from before negatives were sampled.");
pub const PROBABILITY: Column =
    Column::new("probability", Kind::Number, "0 to 1, with six decimals. NA if the window cannot be scored.")
        .or(&["prob"]);
pub const CALL: Column =
    Column::new("call", Kind::Integer, "1 if the probability reaches the threshold, else 0, or NA.");

pub const WINDOWS: Format = Format {
    name: "windows",
    version: 1,
    has_header: true,
    columns: &[ID, SEQUENCE, LABEL, MODIFICATION, SPECIES, CHROM, START, STRAND, PREVALENCE],
};

/// The columns that are added to the input table.
pub const PREDICTIONS: Format =
    Format { name: "predictions", version: 1, has_header: true, columns: &[PROBABILITY, CALL] };
