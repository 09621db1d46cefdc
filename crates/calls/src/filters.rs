//! Which rows are sure enough to label their site.

use methyra_seq::error::usage;

use crate::labels::Label;
use crate::row::{Format, Mark, Row};

const COVERAGE: f64 = 10.0;
const POSITIVE_FRACTION: f64 = 0.7;
const NEGATIVE_FRACTION: f64 = 0.1;
/// For `modified_base` rows, most of which are noise.
const SCORE: f64 = 50.0;
const IPD_RATIO: f64 = 3.5;

/// The filters that the user set. Each holds for every row that has its measure.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filters {
    pub min_coverage: Option<f64>,
    pub min_fraction: Option<f64>,
    pub max_negative_fraction: Option<f64>,
    pub min_score: Option<f64>,
    pub min_ipd_ratio: Option<f64>,
}

impl Filters {
    pub fn checked(self) -> anyhow::Result<Self> {
        let pileup = self.for_rows(Format::BedMethyl, Mark::Unstated);
        if pileup.max_negative_fraction > pileup.min_fraction {
            return Err(usage(
                "a site could be both positive and negative",
                "give a --max-negative-fraction that is not above --min-fraction",
            ));
        }
        Ok(self)
    }

    /// These filters, with the defaults for such a row in place of those that are not set.
    fn for_rows(self, format: Format, mark: Mark) -> Self {
        match (format, mark) {
            (Format::BedMethyl, _) => {
                let positive = self.min_fraction.unwrap_or(POSITIVE_FRACTION);
                Self {
                    min_coverage: self.min_coverage.or(Some(COVERAGE)),
                    min_fraction: Some(positive),
                    max_negative_fraction: self.max_negative_fraction.or(Some(NEGATIVE_FRACTION.min(positive))),
                    ..Self::default()
                }
            }
            (Format::Gff, Mark::Unidentified) => Self {
                min_score: self.min_score.or(Some(SCORE)),
                min_ipd_ratio: self.min_ipd_ratio.or(Some(IPD_RATIO)),
                ..self.for_rows(format, Mark::Unstated)
            },
            (Format::Gff, _) => Self { max_negative_fraction: None, ..self },
            (Format::Bed, _) => Self { min_score: self.min_score, ..Self::default() },
        }
    }

    pub(crate) fn judge(self, row: &Row, format: Format) -> Label {
        let filters = self.for_rows(format, row.mark);
        // A percentage divided by 100 may fall a hair short of the same fraction.
        let reaches =
            |value: Option<f64>, least: Option<f64>| value.zip(least).is_none_or(|(v, least)| v + 1e-9 >= least);
        match row {
            _ if !reaches(row.coverage, filters.min_coverage) && format == Format::BedMethyl => Label::Unknown,
            _ if !reaches(row.fraction, filters.max_negative_fraction) => Label::Negative,
            _ if reaches(row.coverage, filters.min_coverage)
                && reaches(row.fraction, filters.min_fraction)
                && reaches(row.score, filters.min_score)
                && reaches(row.ipd_ratio, filters.min_ipd_ratio) =>
            {
                Label::Positive
            }
            _ => Label::Doubtful,
        }
    }

    /// The filters as they are applied to a file of this format.
    pub(crate) fn describe(self, format: Format) -> String {
        let needs = |mark: Mark| {
            let filters = self.for_rows(format, mark);
            let named = [
                ("coverage", filters.min_coverage),
                ("fraction", filters.min_fraction),
                ("score", filters.min_score),
                ("IPD ratio", filters.min_ipd_ratio),
            ];
            let parts: Vec<_> =
                named.iter().filter_map(|(name, least)| Some(format!("{name} >= {}", (*least)?))).collect();
            if parts.is_empty() { "are trusted".into() } else { format!("need {}", parts.join(" and ")) }
        };
        let usual = needs(Mark::Unstated);
        match (format, self.for_rows(format, Mark::Unstated).max_negative_fraction) {
            (_, Some(most)) => format!("positives {usual}; negatives need that coverage and fraction < {most}"),
            (Format::Gff, _) => {
                format!(
                    "typed rows {usual}; modified_base rows {}; unlisted sites are negative",
                    needs(Mark::Unidentified)
                )
            }
            _ => format!("rows {usual}; unlisted sites are negative"),
        }
    }

    /// The flags that are set and have nothing to act on in this format.
    pub(crate) fn idle(self, format: Format) -> Vec<&'static str> {
        let set = |f: Self| [f.min_coverage, f.min_fraction, f.max_negative_fraction, f.min_score, f.min_ipd_ratio];
        let flags = ["--min-coverage", "--min-fraction", "--max-negative-fraction", "--min-score", "--min-ipd-ratio"];
        let (given, applied) = (set(self), set(self.for_rows(format, Mark::Unstated)));
        (0..flags.len()).filter(|&i| given[i].is_some() && applied[i].is_none()).map(|i| flags[i]).collect()
    }
}
