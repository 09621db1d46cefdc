//! How well scores separate two classes. The definitions are scikit-learn's.

/// Sites that pass a threshold and sites that do not, by class. Weighted, so not always whole.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub true_positives: f64,
    pub false_positives: f64,
    pub positives: f64,
    pub negatives: f64,
}

/// 0 where the denominator is 0, as in scikit-learn.
fn ratio(numerator: f64, denominator: f64) -> f64 {
    if denominator > 0.0 { numerator / denominator } else { 0.0 }
}

impl Counts {
    fn called(&self) -> f64 {
        self.true_positives + self.false_positives
    }

    pub fn total(&self) -> f64 {
        self.positives + self.negatives
    }

    pub fn accuracy(&self) -> f64 {
        ratio(self.true_positives + self.negatives - self.false_positives, self.total())
    }

    pub fn sensitivity(&self) -> f64 {
        ratio(self.true_positives, self.positives)
    }

    pub fn false_positive_rate(&self) -> f64 {
        ratio(self.false_positives, self.negatives)
    }

    pub fn specificity(&self) -> f64 {
        ratio(self.negatives - self.false_positives, self.negatives)
    }

    pub fn precision(&self) -> f64 {
        ratio(self.true_positives, self.called())
    }

    /// The precision if this share of all sites were positive. `None` unless both classes are there.
    pub fn precision_at(&self, prevalence: f64) -> Option<f64> {
        let (right, wrong) = (prevalence * self.sensitivity(), (1.0 - prevalence) * self.false_positive_rate());
        (self.positives > 0.0 && self.negatives > 0.0).then(|| ratio(right, right + wrong))
    }

    pub fn f1(&self) -> f64 {
        ratio(2.0 * self.true_positives, self.called() + self.positives)
    }

    pub fn mcc(&self) -> f64 {
        let spread = self.called() * (self.total() - self.called()) * self.positives * self.negatives;
        ratio(self.true_positives * self.negatives - self.false_positives * self.positives, spread.sqrt())
    }
}

/// A distinct score, with the positives and negatives that have it or a higher one.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub score: f64,
    pub positives: f64,
    pub negatives: f64,
}

/// Sites of about one probability: their mean probability, and the share of them that is positive.
pub struct Bin {
    pub sites: f64,
    pub probability: f64,
    pub fraction: f64,
}

/// Labelled scores, from the highest down, with ties taken together.
#[derive(Clone, Debug, Default)]
pub struct Curve {
    pub steps: Vec<Step>,
}

impl Curve {
    pub fn new(scores: impl IntoIterator<Item = (f64, bool)>) -> Self {
        let mut scores: Vec<(f64, bool)> = scores.into_iter().collect();
        scores.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        Self::from_descending(scores.into_iter().map(|(score, label)| (score, f64::from(label), f64::from(!label))))
    }

    /// From scores in descending order, each with its weight as a positive and as a negative.
    pub fn from_descending(scores: impl Iterator<Item = (f64, f64, f64)>) -> Self {
        let (mut steps, mut positives, mut negatives) = (Vec::<Step>::new(), 0.0, 0.0);
        for (score, positive, negative) in scores.filter(|(_, positive, negative)| positive + negative > 0.0) {
            (positives, negatives) = (positives + positive, negatives + negative);
            steps.pop_if(|last| last.score == score);
            steps.push(Step { score, positives, negatives });
        }
        Self { steps }
    }

    /// The same curve with the negatives weighted so that this share of all sites is positive.
    pub fn at_prevalence(mut self, prevalence: f64) -> Self {
        let all = self.counts(None);
        let weight = negative_weight(all.positives, all.negatives, prevalence);
        self.steps.iter_mut().for_each(|step| step.negatives *= weight);
        self
    }

    pub fn counts(&self, step: Option<&Step>) -> Counts {
        let sums = |step: Option<&Step>| step.map_or((0.0, 0.0), |step| (step.positives, step.negatives));
        let ((true_positives, false_positives), (positives, negatives)) = (sums(step), sums(self.steps.last()));
        Counts { true_positives, false_positives, positives, negatives }
    }

    /// The counts when scores from `threshold` up are called.
    pub fn at(&self, threshold: f64) -> Counts {
        self.counts(self.steps[..self.steps.partition_point(|step| step.score >= threshold)].last())
    }

    /// The sum of `term(previous, step)` over the steps, and the totals. `None` unless both classes are there.
    fn sum(&self, term: impl Fn(&Step, &Step) -> f64) -> Option<(f64, &Step)> {
        let all = self.steps.last().filter(|all| all.positives > 0.0 && all.negatives > 0.0)?;
        let previous =
            std::iter::once(&Step { score: f64::INFINITY, positives: 0.0, negatives: 0.0 }).chain(&self.steps);
        Some((previous.zip(&self.steps).map(|(previous, step)| term(previous, step)).sum(), all))
    }

    /// The sites in each tenth of the range of probabilities that has any.
    pub fn calibration(&self) -> Vec<Bin> {
        let (mut sums, mut before) = ([[0.0; 3]; 10], (0.0, 0.0));
        for step in &self.steps {
            let (positives, negatives) = (step.positives - before.0, step.negatives - before.1);
            let [sites, scores, modified] = &mut sums[((step.score * 10.0) as usize).min(9)];
            (*sites, *scores, *modified) =
                (*sites + positives + negatives, *scores + step.score * (positives + negatives), *modified + positives);
            before = (step.positives, step.negatives);
        }
        let bin = |[sites, scores, modified]: [f64; 3]| Bin {
            sites,
            probability: scores / sites,
            fraction: modified / sites,
        };
        sums.into_iter().filter(|[sites, ..]| *sites > 0.0).map(bin).collect()
    }

    /// The mean distance, over the sites, between their bin's probability and its share of positives.
    pub fn calibration_error(&self) -> f64 {
        ratio(
            self.calibration().iter().map(|bin| bin.sites * (bin.probability - bin.fraction).abs()).sum(),
            self.counts(None).total(),
        )
    }

    pub fn auc(&self) -> Option<f64> {
        let (area, all) = self.sum(|previous, step| {
            (step.negatives - previous.negatives) * (step.positives + previous.positives) / 2.0
        })?;
        Some(area / (all.positives * all.negatives))
    }

    pub fn average_precision(&self) -> Option<f64> {
        let (area, all) = self.sum(|previous, step| {
            (step.positives - previous.positives) * step.positives / (step.positives + step.negatives)
        })?;
        Some(area / all.positives)
    }
}

/// What each negative must weigh, beside positives of weight 1, for the positives to make up `prevalence`.
pub fn negative_weight(positives: f64, negatives: f64, prevalence: f64) -> f64 {
    if positives > 0.0 && negatives > 0.0 { positives * (1.0 - prevalence) / (prevalence * negatives) } else { 1.0 }
}
