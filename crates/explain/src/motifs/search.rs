//! Finds motifs by enrichment, one at a time, each among the sites that the earlier ones leave.
//!
//! A motif first grows to a pure core: the most enriched base is fixed, again and again, while one stands out. Each
//! position is then judged anew with the others in place, and allows every base under which sites are modified about as
//! often. Widening only by that local test keeps two motifs from merging into one vague one. Positions are independent,
//! so a gap costs nothing, and two-part motifs need no case of their own.

use anyhow::Result;
use methyra_seq::parallel;

use super::pattern::{ANY, Bases, Pattern, Planes, Subset};

/// The log-likelihood ratio that a position must bring. About 600 choices are tried at each step.
const EVIDENCE: f64 = 6.5;
/// A base is ruled out where its sites are modified less than this share as often as those of the allowed bases.
const CONTRAST: f64 = 0.35;
/// A motif's odds of modification are at least this many times those of the sites that are left.
const ENRICHMENT: f64 = 3.0;
const FEWEST_SITES: f64 = 10.0;
const STARTS: usize = 6;
const MOST_ROUNDS: usize = 40;

pub struct Search {
    /// Unmodified and modified windows.
    pub classes: [Planes; 2],
    /// The sites that each window of a class stands for.
    pub weights: [f64; 2],
    /// Whether the weighted classes are in their true proportion.
    pub is_representative: bool,
    /// The pattern of the modified base alone.
    pub bare: Pattern,
    /// The lowest share of modified sites in a motif that is reported.
    pub least_fraction: f64,
    pub threads: usize,
}

/// A pattern, and the counts of unmodified and modified windows by position and base.
pub struct Counted {
    pub pattern: Pattern,
    pub counts: [Vec<[f64; 4]>; 2],
}

impl Counted {
    /// The unmodified and modified windows that match.
    pub fn matches(&self) -> [f64; 2] {
        self.counts.each_ref().map(|counts| counts[self.pattern.middle()].iter().sum())
    }
}

/// The log-likelihood ratio for a higher share of modified windows `inside` than `outside`.
fn evidence(inside: [f64; 2], outside: [f64; 2]) -> f64 {
    let likelihood =
        |[no, yes]: [f64; 2]| [no, yes].iter().filter(|&&n| n > 0.0).map(|n| n * (n / (no + yes)).ln()).sum::<f64>();
    if inside[1] * outside[0] <= inside[0] * outside[1] {
        return 0.0;
    }
    likelihood(inside) + likelihood(outside) - likelihood([inside[0] + outside[0], inside[1] + outside[1]])
}

/// The windows that are not yet explained.
struct Remainder<'a> {
    search: &'a Search,
    subsets: [Subset; 2],
    /// The counts for the modified base alone.
    all: Counted,
}

impl Search {
    fn count(&self, pattern: Pattern, subsets: &[Subset; 2]) -> Counted {
        Counted { counts: [0, 1].map(|class| self.classes[class].count(&pattern, &subsets[class])), pattern }
    }

    fn without<'a>(&self, patterns: impl Iterator<Item = &'a Pattern> + Clone) -> Remainder<'_> {
        let subsets = self.classes.each_ref().map(|planes| planes.outside(patterns.clone()));
        Remainder { search: self, all: self.count(self.bare.clone(), &subsets), subsets }
    }

    pub fn fraction(&self, [no, yes]: [f64; 2]) -> f64 {
        self.weights[1] * yes / (self.weights[1] * yes + self.weights[0] * no).max(f64::MIN_POSITIVE)
    }

    /// The motifs with their counts among all windows, from the most modified sites down, and those of the bare base.
    pub fn run(&self) -> Result<(Vec<Counted>, Counted)> {
        let (mut explained, mut reported) = (Vec::new(), Vec::new());
        while explained.len() < MOST_ROUNDS {
            let Some(best) = self.without(explained.iter()).best_motif()? else { break };
            // A weak motif, such as a kinetic echo of a real one, is set aside so that it hides no other.
            if self.fraction(best.matches()) >= self.least_fraction {
                reported.push(best.pattern.clone());
            }
            explained.push(best.pattern);
        }
        // An early motif was judged with the later ones as noise.
        for index in (0..reported.len()).rev() {
            let own = reported.remove(index);
            let rest = self.without(reported.iter());
            let polished = rest.polish(rest.count(own));
            if rest.worth(&polished) > 0.0 && self.fraction(polished.matches()) >= self.least_fraction {
                reported.insert(index, polished.pattern);
            }
        }
        let everything = self.without([].iter());
        let mut motifs: Vec<Counted> = reported.into_iter().map(|pattern| everything.count(pattern)).collect();
        motifs.sort_by(|a, b| b.matches()[1].total_cmp(&a.matches()[1]));
        Ok((motifs, everything.all))
    }
}

impl Remainder<'_> {
    fn count(&self, pattern: Pattern) -> Counted {
        self.search.count(pattern, &self.subsets)
    }

    fn with(&self, counted: &Counted, position: usize, bases: Bases) -> Counted {
        let mut pattern = counted.pattern.clone();
        pattern.0[position] = bases;
        self.count(pattern)
    }

    /// The unmodified and modified windows that have one of `bases` at `position`.
    fn having(&self, counted: &Counted, position: usize, bases: Bases) -> [f64; 2] {
        // A balanced table has too few negatives to show a long motif's near misses, so the composition stands in.
        let imagined = if self.search.is_representative { 2.0 } else { 30.0 };
        let sum = |counts: &[[f64; 4]]| {
            (0..4).filter(|base| bases >> base & 1 == 1).map(|base| counts[position][base]).sum::<f64>()
        };
        let share = (sum(&self.all.counts[0]) + f64::from(bases.count_ones())) / (self.all.matches()[0] + 4.0);
        [sum(&counted.counts[0]) + imagined * share, sum(&counted.counts[1])]
    }

    fn split(&self, counted: &Counted, position: usize, bases: Bases) -> f64 {
        evidence(self.having(counted, position, bases), self.having(counted, position, ANY ^ bases))
    }

    /// The single bases that could be fixed next, the best first.
    fn next_bases(&self, counted: &Counted) -> Vec<(f64, usize, Bases)> {
        let free = (0..counted.pattern.0.len()).filter(|&position| counted.pattern.0[position] == ANY);
        let steps =
            free.flat_map(|position| [1, 2, 4, 8].map(|base| (self.split(counted, position, base), position, base)));
        let mut steps: Vec<_> = steps.collect();
        steps.sort_by(|a, b| b.0.total_cmp(&a.0));
        steps
    }

    fn best_motif(&self) -> Result<Option<Counted>> {
        let from = |(_, position, base): (f64, usize, Bases)| {
            let mut core = self.with(&self.all, position, base);
            while let Some(&(_, position, base)) = self.next_bases(&core).first().filter(|step| step.0 >= EVIDENCE) {
                core = self.with(&core, position, base);
            }
            Ok(self.polish(core))
        };
        let found = parallel::map(self.search.threads, self.next_bases(&self.all).into_iter().take(STARTS), from)?;
        let worthy = found.into_iter().filter(|motif| self.worth(motif) > 0.0);
        Ok(worthy.max_by(|a, b| self.worth(a).total_cmp(&self.worth(b))))
    }

    /// The bases that `position` should allow, given the others, and the evidence for ruling out the rest.
    fn allowed(&self, counted: &Counted, position: usize) -> (Bases, f64) {
        let rate = |bases: Bases| {
            let [no, yes] = self.having(counted, position, bases);
            // Where the true share is unknown, modified sites are taken to be rare.
            if self.search.is_representative { self.search.fraction([no, yes]) } else { yes / no }
        };
        let is_sharp = |&bases: &Bases| {
            let (kept, mut singles) = (CONTRAST * rate(bases), [1, 2, 4, 8].into_iter());
            singles.all(|base| (rate(base) >= kept) == (bases & base != 0))
        };
        let choices = (1..ANY).filter(is_sharp).map(|bases| (bases, self.split(counted, position, bases)));
        choices.chain([(ANY, EVIDENCE)]).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((ANY, 0.0))
    }

    fn polish(&self, mut counted: Counted) -> Counted {
        let mut seen = Vec::new();
        while !seen.contains(&counted.pattern) && seen.len() < 100 {
            let pattern = &counted.pattern;
            let positions = (0..pattern.0.len()).filter(|&position| position != pattern.middle());
            let changes = positions.map(|position| (position, self.allowed(&counted, position)));
            let changes = changes.filter(|&(position, (bases, _))| bases != pattern.0[position]);
            // Widening comes first, since it brings in the windows by which the other positions are judged.
            let urgency = |&(position, (bases, evidence)): &(usize, (Bases, f64))| {
                (bases & !pattern.0[position] != 0, evidence as u64)
            };
            let Some((position, (bases, _))) = changes.max_by_key(urgency) else { break };
            seen.push(pattern.clone());
            counted = self.with(&counted, position, bases);
        }
        counted
    }

    /// The evidence for a motif beyond what searching for it would give by chance. Positive if it is to be believed.
    fn worth(&self, motif: &Counted) -> f64 {
        let (inside, all) = (motif.matches(), self.subsets.each_ref().map(Subset::count));
        let outside = [all[0] - inside[0], all[1] - inside[1]];
        if inside[1] < FEWEST_SITES || inside[1] * outside[0] < ENRICHMENT * inside[0] * outside[1] {
            return 0.0;
        }
        evidence(inside, outside) - EVIDENCE * (motif.pattern.fixed().count() + 1) as f64
    }
}
