//! How far the metrics would move on other sites of the same kind: a bootstrap within each class.

use anyhow::Result;
use methyra_seq::{Random, parallel};
use rand::{Rng, SeedableRng};

use crate::metrics::Curve;
use crate::score::{Figures, Scoring, Set};

/// The sites of one set, as one or more predictors rank them.
pub struct Ranked<'a> {
    sets: Vec<&'a Set>,
    /// For each class and predictor, the step of each site.
    steps: [Vec<Vec<u32>>; 2],
}

impl<'a> Ranked<'a> {
    pub fn one(set: &'a Set) -> Self {
        let mut steps = [Vec::new(), Vec::new()];
        for (index, step) in set.curve.steps.iter().enumerate() {
            steps[0].resize(step.negatives as usize, index as u32);
            steps[1].resize(step.positives as usize, index as u32);
        }
        Self { sets: vec![set], steps: steps.map(|own| vec![own]) }
    }

    /// Both sets hold the same sites in the same order.
    pub fn paired(sets: [&'a Set; 2]) -> Self {
        let steps = |set: &Set, class: bool| {
            let own = set.scores.iter().filter(|(_, label)| *label == class);
            own.map(|(score, _)| set.curve.steps.partition_point(|step| step.score > *score) as u32).collect()
        };
        Self { sets: sets.into(), steps: [false, true].map(|class| sets.iter().map(|set| steps(set, class)).collect()) }
    }

    /// Each predictor's figures on one draw of the sites.
    fn draw(&self, scoring: Scoring, random: &mut Random) -> Vec<Figures> {
        let mut counts: Vec<_> = self.sets.iter().map(|set| vec![[0u32; 2]; set.curve.steps.len()]).collect();
        for (class, steps) in self.steps.iter().enumerate() {
            for _ in 0..steps[0].len() {
                let site = ((u128::from(random.next_u64()) * steps[0].len() as u128) >> 64) as usize;
                counts.iter_mut().zip(steps).for_each(|(counts, steps)| counts[steps[site] as usize][class] += 1);
            }
        }
        let figures = |(set, counts): (&&Set, Vec<[u32; 2]>)| {
            let steps = set.curve.steps.iter().zip(counts).map(|(step, [no, yes])| (step.score, yes.into(), no.into()));
            scoring.figures(&Curve::from_descending(steps), set.is_ranked)
        };
        self.sets.iter().zip(counts).map(figures).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Bootstrap {
    pub draws: usize,
    pub seed: u64,
    pub threads: usize,
}

impl Bootstrap {
    /// For each draw: what `reduce` makes of the predictors' figures, for each set and then for their mean.
    pub fn run(
        self,
        sets: &[Ranked],
        scoring: Scoring,
        reduce: impl Fn(&[Figures]) -> Figures + Sync,
    ) -> Result<Vec<Vec<Figures>>> {
        let mut random = Random::seed_from_u64(self.seed);
        let generators = (0..self.draws).map(|_| Random::from_rng(&mut random));
        parallel::map(self.threads, generators, |mut random| {
            Ok(crate::score::with_mean(sets.iter().map(|set| reduce(&set.draw(scoring, &mut random))).collect()))
        })
    }
}

/// The values that one figure of one row takes over the draws, in order.
pub fn spread(draws: &[Vec<Figures>], row: usize, column: usize) -> Vec<f64> {
    let mut values: Vec<f64> = draws.iter().filter_map(|draw| draw[row][column]).collect();
    values.sort_by(f64::total_cmp);
    values
}

/// The middle 95% of a spread.
pub fn interval(spread: &[f64]) -> [Option<f64>; 2] {
    [0.025, 0.975].map(|share| spread.get((share * spread.len().saturating_sub(1) as f64).round() as usize).copied())
}
