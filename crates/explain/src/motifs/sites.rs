//! The windows in which motifs are looked for, labelled by a table or by a model's calls.

use std::collections::BTreeMap;
use std::io::Cursor;

use anyhow::Result;
use methyra_infer::rows::Router;
use methyra_infer::scan::{Chunk, Extent};
use methyra_infer::{Ensemble, Predictor, Query};
use methyra_seq::input::Input;
use methyra_seq::labelled::Labelled;
use methyra_seq::window::{Batch, Candidates, Skipped};
use methyra_seq::{Modification, Probability, Random, base, fasta, parallel, table};
use rand::{RngExt, SeedableRng};

/// How far from the modified base a motif may reach. Known ones stay within 15.
const REACH: usize = 20;
/// The most windows of a class that are kept. More would not change a motif.
const MOST: usize = 1 << 20;
const GENERATED_BASES: usize = 1 << 22;

/// An even sample of one organism's unmodified and modified windows.
pub struct Sites {
    pub modification: Modification,
    pub species: String,
    pub width: usize,
    pub windows: [Vec<u8>; 2],
    /// The windows of each class that were offered.
    pub seen: [usize; 2],
    /// The true share of modified sites, where it is known.
    pub prevalence: Option<f64>,
    random: Random,
}

impl Sites {
    fn new(modification: Modification, species: &str, window: usize, seed: u64) -> Self {
        let (width, random) = (window.min(2 * REACH + 1), Random::seed_from_u64(seed));
        Self {
            modification,
            species: species.into(),
            width,
            windows: Default::default(),
            seen: [0; 2],
            prevalence: None,
            random,
        }
    }

    fn add(&mut self, window: &[u8], label: bool) {
        let (class, window) = (usize::from(label), &window[(window.len() - self.width) / 2..][..self.width]);
        self.seen[class] += 1;
        if self.seen[class] <= MOST {
            self.windows[class].extend_from_slice(window);
        } else if let slot @ ..MOST = self.random.random_range(0..self.seen[class]) {
            self.windows[class][slot * self.width..][..self.width].copy_from_slice(window);
        }
    }

    pub fn from_labels(data: &Labelled, examples: impl Iterator<Item = usize>, seed: u64) -> Vec<Self> {
        let new = |organism: &methyra_seq::labelled::Organism| Self {
            prevalence: organism.prevalence,
            ..Self::new(organism.modification, &organism.species, data.window, seed)
        };
        let mut all: Vec<Self> = data.organisms.iter().map(new).collect();
        examples
            .for_each(|index| all[data.examples[index].organism].add(data.bases(index), data.examples[index].label));
        all
    }
}

/// Labels windows with a model's calls.
pub struct Caller<'a> {
    pub ensemble: &'a Ensemble,
    pub query: &'a Query,
    pub threshold: Option<Probability>,
    pub seed: u64,
    pub threads: usize,
}

impl Caller<'_> {
    fn calls(&self, predictor: &Predictor, batch: &Batch) -> Result<Vec<bool>> {
        let threshold = self.threshold.unwrap_or_else(|| predictor.stored_threshold());
        Ok(predictor.probabilities(batch)?.into_iter().map(|probability| probability >= threshold).collect())
    }

    pub fn table(&self, mut reader: table::Reader) -> Result<Vec<Sites>> {
        let router = Router::new(self.ensemble, self.query, &reader.header)?;
        let (mut all, mut skipped) = (BTreeMap::new(), Skipped::default());
        while let Some(rows) = reader.read(4096)? {
            let (groups, left_out) = router.route(&rows)?;
            skipped += left_out;
            for group in groups {
                let (modification, species, window) =
                    (group.predictor.modification, &group.predictor.species, group.predictor.window());
                let sites = all
                    .entry((modification, species.clone()))
                    .or_insert_with(|| Sites::new(modification, species, window, self.seed));
                let calls = self.calls(&group.predictor, &group.batch)?;
                calls
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, call)| sites.add(group.batch.window(index, window), call));
            }
        }
        skipped.report("left out");
        Ok(all.into_values().collect())
    }

    pub fn scan(&self, genome: Input, extent: Extent) -> Result<Vec<Sites>> {
        let (predictor, genome) = (self.ensemble.predictor(self.query, None, None)?, fasta::Reader::new(genome)?);
        self.ensemble.explain(&predictor);
        let (window, modification) = (predictor.window(), predictor.modification);
        let (mut sites, mut skipped) =
            (Sites::new(modification, &predictor.species, window, self.seed), Skipped::default());
        let call = |chunk: Chunk| {
            let found =
                Candidates::find(chunk.bases, chunk.pieces.into_iter().map(|piece| piece.span), window, modification);
            Ok((self.calls(&predictor, &found.batch)?, found))
        };
        parallel::ordered(
            self.threads,
            |submit| extent.cut(genome, window / 2, submit),
            call,
            |(calls, found)| {
                calls
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, call)| sites.add(found.batch.window(index, window), call));
                skipped += found.skipped;
                Ok(())
            },
        )?;
        skipped.report("left out");
        sites.prevalence = Some(sites.seen[1] as f64 / (sites.seen[0] + sites.seen[1]).max(1) as f64);
        Ok(vec![sites])
    }

    /// Calls on random sequence, which shows what the model itself has learnt.
    pub fn generated(&self) -> Result<Vec<Sites>> {
        let mut random = Random::seed_from_u64(self.seed);
        let letters = (0..GENERATED_BASES).map(|_| base::letter(random.random_range(0..4)));
        let text: Vec<u8> = b">generated\n".iter().copied().chain(letters).collect();
        self.scan(
            Input::new("generated sequence".into(), Cursor::new(text))?,
            Extent { circular: true, ..Extent::default() },
        )
    }
}
