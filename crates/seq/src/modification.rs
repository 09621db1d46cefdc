use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base;
use crate::error::{fault, quote};
use crate::window::Strand;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Modification {
    #[serde(rename = "4mC")]
    FourMethylC,
    #[serde(rename = "5hmC")]
    HydroxymethylC,
    #[serde(rename = "6mA")]
    SixMethylA,
}

impl Modification {
    pub fn name(self) -> &'static str {
        match self {
            Self::FourMethylC => "4mC",
            Self::HydroxymethylC => "5hmC",
            Self::SixMethylA => "6mA",
        }
    }

    /// The modification with this name, in any of its spellings.
    pub fn named(name: &[u8]) -> Option<Self> {
        let letters = || name.trim_ascii().iter().filter(|&&c| c != b'-').map(u8::to_ascii_lowercase);
        let spellings = [
            (Self::SixMethylA, &["6ma", "m6a", "n6ma", "6mda", "m6da"][..]),
            (Self::FourMethylC, &["4mc", "m4c", "n4mc"]),
            (Self::HydroxymethylC, &["5hmc", "hm5c"]),
        ];
        spellings
            .into_iter()
            .find(|(_, names)| names.iter().any(|name| letters().eq(name.bytes())))
            .map(|(found, _)| found)
    }

    /// The strand on which a forward base with this code could carry it.
    pub fn strand_of(self, code: u8) -> Option<Strand> {
        [(self.base(), Strand::Forward), (base::complement(self.base()), Strand::Reverse)]
            .into_iter()
            .find(|(own, _)| *own == code)
            .map(|(_, strand)| strand)
    }

    /// The code of the base that carries it.
    pub fn base(self) -> u8 {
        if self == Self::SixMethylA { base::A } else { base::C }
    }
}

impl fmt::Display for Modification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Modification {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Self::named(text.as_bytes()).ok_or_else(|| {
            fault(format!("{} is not a modification that Methyra predicts", quote(text)), "use 6mA, 4mC or 5hmC")
        })
    }
}
