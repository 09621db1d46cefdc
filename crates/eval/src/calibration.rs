//! From logits to probabilities, and from probabilities to a threshold.

use methyra_seq::Probability;

use crate::metrics::{Curve, negative_weight};

/// How firmly a fit is held to the network's own scale. About what 50 held-out windows weigh.
const PRIOR_STRENGTH: f64 = 10.0;

pub fn logit(probability: f64) -> f64 {
    (probability / (1.0 - probability)).ln()
}

pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The cross-entropy of one logit, without overflow.
pub fn log_loss(logit: f64, label: bool) -> f64 {
    let margin = if label { logit } else { -logit };
    (-margin).max(0.0) + (-margin.abs()).exp().ln_1p()
}

/// Platt scaling: the slope and intercept that make `sigmoid(slope × logit + intercept)` the probability at
/// `prevalence`, for a network that saw `trained_at`. With few logits they stay near Bayes' correction alone.
pub fn platt(logits: &[(f64, bool)], trained_at: f64, prevalence: f64) -> (f64, f64) {
    let positives = logits.iter().filter(|(_, label)| *label).count() as f64;
    let negative = negative_weight(positives, logits.len() as f64 - positives, prevalence);
    let weight = |label: bool| if label { 1.0 } else { negative };
    let prior = [1.0, logit(prevalence) - logit(trained_at)];
    let loss = |[a, b]: [f64; 2]| {
        let penalty = PRIOR_STRENGTH / 2.0 * ((a - prior[0]).powi(2) + (b - prior[1]).powi(2));
        penalty + logits.iter().map(|&(x, label)| weight(label) * log_loss(a * x + b, label)).sum::<f64>()
    };
    let mut fit = prior;
    for _ in 0..50 {
        let mut gradient = [0, 1].map(|i| PRIOR_STRENGTH * (fit[i] - prior[i]));
        let (mut aa, mut ab, mut bb) = (PRIOR_STRENGTH, 0.0, PRIOR_STRENGTH);
        for &(x, label) in logits {
            let p = sigmoid(fit[0] * x + fit[1]);
            let (error, curvature) = (weight(label) * (p - f64::from(label)), weight(label) * p * (1.0 - p));
            gradient = [gradient[0] + error * x, gradient[1] + error];
            (aa, ab, bb) = (aa + curvature * x * x, ab + curvature * x, bb + curvature);
        }
        // Newton's step, halved until it helps.
        let step = [bb * gradient[0] - ab * gradient[1], aa * gradient[1] - ab * gradient[0]]
            .map(|part| part / (aa * bb - ab * ab));
        let enough = loss(fit) - 1e-7;
        let tries = (0..12).map(|halvings| [0, 1].map(|i| fit[i] - step[i] / f64::from(1 << halvings)));
        let Some(better) = tries.into_iter().find(|candidate| loss(*candidate) < enough) else { break };
        fit = better;
    }
    // A slope of zero or less would erase or reverse the ranking.
    (fit[0].max(0.05), fit[1])
}

/// The lowest threshold that at most `allowed` of `probabilities` pass.
pub fn passing_at_most(allowed: usize, probabilities: &[Probability]) -> Probability {
    if allowed >= probabilities.len() {
        return Probability::ZERO;
    }
    probabilities.to_vec().select_nth_unstable_by(allowed, |a, b| b.cmp(a)).1.next()
}

/// The threshold with the best F1. It lies midway, in log odds, between the last score that passes and the
/// first that does not, since new sites fall into that gap.
pub fn best_f1(curve: &Curve) -> Probability {
    let f1 = |index: &usize| curve.counts(curve.steps.get(*index)).f1();
    let Some(best) = (0..curve.steps.len()).max_by(|a, b| f1(a).total_cmp(&f1(b))) else {
        return Probability::nearest(0.5);
    };
    let (last, next) = (curve.steps[best].score, curve.steps.get(best + 1).map_or(0.0, |step| step.score));
    let odds = |score: f64| logit(score.clamp(1e-6, 1.0 - 1e-6));
    let middle = Probability::nearest(sigmoid((odds(last) + odds(next)) / 2.0));
    middle.max(Probability::nearest(next).next()).min(Probability::nearest(last))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn platt_recovers_the_true_curve_from_sampled_negatives() {
        let mut random = methyra_seq::Random::seed_from_u64(1);
        let all: Vec<(f64, bool)> = (0..400_000)
            .map(|_| {
                let x = random.random_range(-8.0..2.0);
                (x, random.random_bool(sigmoid(1.5 * x - 3.0)))
            })
            .collect();
        let prevalence = all.iter().filter(|(_, label)| *label).count() as f64 / all.len() as f64;
        let sampled: Vec<_> = all.into_iter().filter(|(_, label)| *label || random.random_bool(0.1)).collect();
        let (slope, intercept) = platt(&sampled, 0.5, prevalence);
        assert!((slope - 1.5).abs() < 0.05 && (intercept + 3.0).abs() < 0.08, "{slope} {intercept}");
    }

    #[test]
    fn a_tie_at_the_limit_does_not_pass() {
        let probabilities = [0.9, 0.8, 0.8, 0.1].map(Probability::nearest);
        assert_eq!(passing_at_most(2, &probabilities), Probability::nearest(0.800001));
    }
}
