//! Keeps the most probable sites of a stream, in memory that grows with their number and not with the genome.

use std::sync::{Arc, Mutex, PoisonError};

use methyra_seq::Probability;

use super::Found;

/// The probability below which a site can no longer be among the best, so that workers need not pass it on.
#[derive(Clone, Default)]
pub struct Floor(Arc<Mutex<Probability>>);

impl Floor {
    pub fn get(&self) -> Probability {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn set(&self, floor: Probability) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = floor;
    }
}

pub struct Top {
    wanted: usize,
    held: usize,
    found: Vec<Found>,
    floor: Floor,
}

impl Top {
    pub fn new(wanted: usize) -> (Self, Floor) {
        let floor = Floor::default();
        (Self { wanted, held: 0, found: Vec::new(), floor: floor.clone() }, floor)
    }

    pub fn add(&mut self, mut found: Found) {
        found.runs.retain(|(.., sites)| !sites.is_empty());
        if !found.runs.is_empty() {
            self.held += found.count() as usize;
            self.found.push(found);
        }
        if self.held / 2 > self.wanted {
            self.prune();
        }
    }

    /// The lowest probability kept, and the sites in the order in which they came.
    pub fn finish(mut self) -> (Probability, Vec<Found>) {
        self.prune();
        (self.floor.get(), self.found)
    }

    fn prune(&mut self) {
        let sites = self.found.iter().flat_map(|found| found.contigs()).flat_map(|(.., sites)| sites);
        let mut probabilities: Vec<Probability> = sites.map(|site| site.probability).collect();
        self.held = self.wanted.min(probabilities.len());
        let Some(last) = self.held.checked_sub(1) else { return };
        let (better, &mut lowest, _) = probabilities.select_nth_unstable_by(last, |a, b| b.cmp(a));
        let mut ties = 1 + better.iter().filter(|&&probability| probability == lowest).count();
        self.found.retain_mut(|found| {
            found.runs.retain_mut(|(.., sites)| {
                sites.retain(|site| {
                    let is_kept_tie = site.probability == lowest && ties > 0;
                    ties -= usize::from(is_kept_tie);
                    is_kept_tie || site.probability > lowest
                });
                sites.shrink_to_fit();
                !sites.is_empty()
            });
            !found.runs.is_empty()
        });
        self.floor.set(lowest);
    }
}
