//! Motifs as sets of bases, and counting them in windows 64 at a time.

use std::ops::RangeInclusive;

/// A set of bases, with A, C, G and T as bits 0 to 3.
pub type Bases = u8;
pub const ANY: Bases = 0b1111;

/// The bases allowed at each position of a window. The middle is the modified base.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(pub Vec<Bases>);

impl Pattern {
    pub fn middle(&self) -> usize {
        self.0.len() / 2
    }

    /// The positions that do not allow every base, the middle among them.
    pub fn fixed(&self) -> impl DoubleEndedIterator<Item = (usize, Bases)> {
        self.0.iter().copied().enumerate().filter(|(_, bases)| *bases != ANY)
    }

    pub fn span(&self) -> RangeInclusive<usize> {
        let end = |found: Option<(usize, Bases)>| found.map_or(self.middle(), |(position, _)| position);
        end(self.fixed().next())..=end(self.fixed().next_back())
    }

    pub fn iupac(&self) -> String {
        self.0[self.span()].iter().map(|&bases| b"-ACMGRSVTWYHKDBN"[usize::from(bases)] as char).collect()
    }
}

/// Windows of one class as bit planes: for each 64 windows and each position, which of them have each base.
pub struct Planes {
    width: usize,
    planes: Vec<[u64; 4]>,
    count: usize,
}

/// Some of the windows of a [`Planes`].
#[derive(Clone)]
pub struct Subset(Vec<u64>);

impl Subset {
    pub fn count(&self) -> f64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum::<u64>() as f64
    }
}

#[inline(always)]
fn having(plane: &[u64; 4], bases: Bases) -> u64 {
    (0..4).fold(0, |found, base| found | plane[base] & 0u64.wrapping_sub(u64::from(bases >> base & 1)))
}

impl Planes {
    /// `windows` lie end to end.
    pub fn new(windows: &[u8], width: usize) -> Self {
        let count = windows.len() / width;
        let mut planes = vec![[0; 4]; count.div_ceil(64) * width];
        for (index, window) in windows.chunks_exact(width).enumerate() {
            for (plane, &base) in planes[index / 64 * width..].iter_mut().zip(window) {
                plane[usize::from(base & 3)] |= 1 << (index % 64);
            }
        }
        Self { width, planes, count }
    }

    /// The windows that match none of `patterns`.
    pub fn outside<'a>(&self, patterns: impl Iterator<Item = &'a Pattern>) -> Subset {
        let all = |word: usize| u64::MAX >> (64 * (word + 1)).saturating_sub(self.count);
        let mut subset = Subset((0..self.count.div_ceil(64)).map(all).collect());
        for pattern in patterns {
            let fixed: Vec<_> = pattern.fixed().collect();
            for (word, planes) in subset.0.iter_mut().zip(self.planes.chunks_exact(self.width)) {
                *word &= !fixed.iter().fold(u64::MAX, |all, &(position, bases)| all & having(&planes[position], bases));
            }
        }
        subset
    }

    /// For each position, the count of each base among the windows that match `pattern` at every other position.
    pub fn count(&self, pattern: &Pattern, among: &Subset) -> Vec<[f64; 4]> {
        let (fixed, mut counts) = (pattern.fixed().collect::<Vec<_>>(), vec![[0u32; 4]; self.width]);
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for (&word, planes) in among.0.iter().zip(self.planes.chunks_exact(self.width)) {
                    let (mut exact, mut near) = (word, word);
                    for &(position, bases) in &fixed {
                        let fits = having(&planes[position], bases);
                        (exact, near) = (exact & fits, near & fits | exact);
                    }
                    let mut add = |position: usize, windows: u64| {
                        (0..4)
                            .for_each(|base| counts[position][base] += (planes[position][base] & windows).count_ones());
                    };
                    if exact != 0 {
                        (0..self.width).for_each(|position| add(position, exact));
                    }
                    if near != exact {
                        fixed
                            .iter()
                            .for_each(|&(position, bases)| add(position, near & !having(&planes[position], bases)));
                    }
                }
            },
        );
        counts.into_iter().map(|counts| counts.map(f64::from)).collect()
    }
}
