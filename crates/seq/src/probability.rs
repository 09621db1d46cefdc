use std::fmt;

const MILLION: u32 = 1_000_000;

/// A probability in millionths, as it is printed. Thresholds compare this value, so that a filter on
/// the printed column gives the same calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Probability(u32);

impl Probability {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(MILLION);

    #[inline]
    pub fn nearest(value: f64) -> Self {
        Self(((value * f64::from(MILLION) + 0.5) as u32).min(MILLION))
    }

    /// The smallest printed value that is not below `threshold`.
    pub fn at_least(threshold: f64) -> Self {
        let nearest = Self::nearest(threshold);
        if nearest.value() < threshold { nearest.next() } else { nearest }
    }

    /// The next printed value. Above 1 it is a threshold that nothing passes.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn value(self) -> f64 {
        f64::from(self.0) / f64::from(MILLION)
    }

    pub fn millionths(self) -> u32 {
        self.0
    }

    /// BED's score, 0 to 1000.
    pub fn score(self) -> u32 {
        (self.0 + 500) / 1000
    }

    #[inline]
    pub fn digits(self) -> [u8; 8] {
        let digit = |place: u32| b'0' + (self.0 / place % 10) as u8;
        [digit(MILLION), b'.', digit(100_000), digit(10_000), digit(1000), digit(100), digit(10), digit(1)]
    }
}

impl fmt::Display for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.digits()))
    }
}
