use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base;
use crate::error::{fault, quote};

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
        match text.trim().to_ascii_lowercase().replace('-', "").as_str() {
            "6ma" | "m6a" | "n6ma" | "6mda" | "m6da" => Ok(Self::SixMethylA),
            "4mc" | "m4c" | "n4mc" => Ok(Self::FourMethylC),
            "5hmc" | "hm5c" => Ok(Self::HydroxymethylC),
            _ => Err(fault(
                format!("{} is not a modification that Methyra predicts", quote(text)),
                "use 6mA, 4mC or 5hmC",
            )),
        }
    }
}
