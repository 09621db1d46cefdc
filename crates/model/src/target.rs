//! What a model can be asked for: a modification in a species, or in a wider group to fall back on.

use methyra_seq::Modification;
use methyra_seq::taxonomy::{Lineage, Rank};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The ranks that an untrained organism can fall back on, widest first.
pub const FALLBACK_RANKS: [Rank; 3] = [Rank::Kingdom, Rank::Class, Rank::Family];

/// The learnt vectors that make up a target: the modification, the modification with each fallback
/// rank, the species, and the modification with the species.
pub const CONDITION_SLOTS: usize = 6;

/// Rows of the condition table. Row 0 stands for a slot that is empty.
pub type Conditions = [u32; CONDITION_SLOTS];

/// A modification in a species, in a group of species, or in any organism.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub modification: Modification,
    /// Ends at the subject's rank. Empty for any organism.
    pub lineage: Lineage,
}

impl Subject {
    /// `None` for any organism.
    pub fn rank(&self) -> Option<Rank> {
        self.lineage.ranks().next_back().map(|(rank, _)| rank)
    }

    pub fn rank_name(&self) -> &'static str {
        self.rank().map_or("any", Rank::name)
    }

    pub fn name(&self) -> &str {
        self.lineage.deepest().unwrap_or("any organism")
    }

    pub fn species(&self) -> Option<&str> {
        self.lineage.get(Rank::Species)
    }

    /// The wider subjects that this one belongs to, widest first.
    pub fn fallbacks(&self) -> impl Iterator<Item = Self> {
        let ranks = FALLBACK_RANKS.into_iter().filter(|&rank| self.lineage.get(rank).is_some());
        // Only the ranks that condition the network, so that two sources for one group give one subject.
        let group = |last: Rank| {
            let is_kept = |rank: Rank| rank <= last && (rank == Rank::Domain || FALLBACK_RANKS.contains(&rank));
            self.lineage.ranks().filter(|(rank, _)| is_kept(*rank)).collect()
        };
        let lineages = std::iter::once(Lineage::default()).chain(ranks.map(group));
        lineages.map(|lineage| Self { modification: self.modification, lineage })
    }

    /// The subject's rows in a table whose names are `vocabulary`. Names that it lacks are added.
    pub fn conditions(&self, vocabulary: &mut Vec<String>) -> Conditions {
        let modification = self.modification;
        let with = |rank: Rank| self.lineage.get(rank).map(|name| format!("{modification} in {} {name}", rank.name()));
        let [kingdom, class, family] = FALLBACK_RANKS.map(with);
        let names = [
            Some(modification.to_string()),
            kingdom,
            class,
            family,
            self.species().map(String::from),
            with(Rank::Species),
        ];
        names.map(|name| {
            name.map_or(0, |name| {
                let row = vocabulary.iter().position(|known| *known == name).unwrap_or_else(|| {
                    vocabulary.push(name);
                    vocabulary.len() - 1
                });
                row as u32 + 1
            })
        })
    }
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in {}", self.modification, self.name())
    }
}

/// `probability = sigmoid(slope × logit + intercept)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Calibration {
    pub slope: f32,
    pub intercept: f32,
    /// The share of modified sites that the probabilities assume.
    pub prevalence: f64,
    /// Whether that is the share in the genome. If not, it is only the share in the training table.
    pub prevalence_is_true: bool,
}

impl Calibration {
    /// The same bits on every processor, which the system's `exp` does not promise.
    #[inline]
    pub fn probability(&self, logit: f32) -> f32 {
        1.0 / (1.0 + libm::expf(-(self.slope * logit + self.intercept)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    /// The best F1 on held-out sites, at the true prevalence.
    BestF1,
    /// At most 1% of held-out negatives pass, and at most 1% of background.
    OnePercent,
    /// The same, with the negatives of other organisms pooled in, since this one has too few.
    OnePercentPooled,
}

/// The shares of held-out sites that pass a threshold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rates {
    pub sensitivity: f64,
    pub false_positive_rate: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Threshold {
    /// A site is called from this probability on.
    pub probability: f64,
    pub rule: Rule,
    pub held_out: Rates,
    /// The share of background sites that pass, where the rule uses background.
    pub background_rate: Option<f64>,
}

/// Figures on windows that the weights were not fitted to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldOut {
    pub positives: usize,
    pub negatives: usize,
    /// Missing unless both classes were held out.
    pub auc: Option<f64>,
    /// Average precision, at the calibration's prevalence.
    pub aupr: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub species: String,
    /// The rank that predicted it: the fallback's own or, if the species is alone there, the nearest wider one.
    pub rank: String,
    pub auc: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    #[serde(flatten)]
    pub subject: Subject,
    pub conditions: Conditions,
    pub calibration: Calibration,
    pub threshold: Threshold,
    pub held_out: HeldOut,
    /// For a fallback: how each of its species fared under a network that had not seen that species.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<LeftOut>,
    /// For the native kernel: the value of one int8 step in each hidden unit's tables.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub int8_scales: Vec<f32>,
}

impl Target {
    /// The mean over the species that were left out, if any were.
    pub fn left_out_auc(&self) -> Option<f64> {
        (!self.left_out.is_empty())
            .then(|| self.left_out.iter().map(|own| own.auc).sum::<f64>() / self.left_out.len() as f64)
    }

    /// A target that passes the network's output through and calls nothing, until it is calibrated.
    pub fn uncalibrated(subject: Subject, conditions: Conditions) -> Self {
        Self {
            subject,
            conditions,
            calibration: Calibration { slope: 1.0, intercept: 0.0, prevalence: 0.5, prevalence_is_true: false },
            threshold: Threshold {
                probability: 1.0,
                rule: Rule::OnePercent,
                held_out: Rates::default(),
                background_rate: None,
            },
            held_out: HeldOut { positives: 0, negatives: 0, auc: None, aupr: None },
            left_out: Vec::new(),
            int8_scales: Vec::new(),
        }
    }
}
