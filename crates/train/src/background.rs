//! Background sequence, of which a threshold may pass at most 1%: a sample of the organism's genome, or
//! generated sequence of its composition.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::Result;
use methyra_eval::split::SHARED_KMER;
use methyra_seq::error::{fault, list, quote};
use methyra_seq::input::{self, Rereadable};
use methyra_seq::labelled::{Labelled, Organism};
use methyra_seq::taxonomy::name;
use methyra_seq::window::{Batch, Candidates};
use methyra_seq::{Random, base, console, fasta};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

/// The bases of background for each organism.
const BASES: usize = 1 << 18;
/// A genome is sampled in pieces with this many possible sites, so that no one repeat weighs much.
const PIECE: usize = 16;
/// Generated sequence has the organism's frequencies of k-mers this long.
const ORDER: usize = 4;

/// `GENOME`, or `SPECIES=GENOME`.
#[derive(Clone, Debug)]
pub struct Genome {
    species: Option<String>,
    pub path: PathBuf,
}

impl FromStr for Genome {
    type Err = std::convert::Infallible;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = text.split_once('=').filter(|_| !std::path::Path::new(text).exists());
        Ok(Self {
            species: named.map(|(species, _)| species.into()),
            path: named.map_or(text, |(_, path)| path).into(),
        })
    }
}

/// Evenly drawn pieces of one species' genome, each with its flanks.
#[derive(Default)]
struct Sample {
    pieces: Vec<Vec<u8>>,
    seen: usize,
}

#[derive(Default)]
pub struct Backgrounds(FxHashMap<String, Sample>);

impl Backgrounds {
    pub fn add(&mut self, genome: &Genome, source: &Rereadable, data: &Labelled, random: &mut Random) -> Result<()> {
        let species = owner(genome, source, data)?;
        console::note(format!("{} is the background of {species}", input::name(&genome.path)));
        let (sample, length) = (self.0.entry(species.into()).or_default(), PIECE + data.window - 1);
        let mut reader = fasta::Reader::new(source.open()?)?;
        while let Some(record) = reader.read()? {
            for piece in
                record.codes()?.windows(length).step_by(PIECE).filter(|piece| !piece.contains(&base::AMBIGUOUS))
            {
                sample.seen += 1;
                if sample.pieces.len() < BASES / PIECE {
                    sample.pieces.push(piece.into());
                } else if let Some(slot) = sample.pieces.get_mut(random.random_range(0..sample.seen)) {
                    slot.copy_from_slice(piece);
                }
            }
        }
        if sample.seen == 0 {
            return Err(fault(
                format!("{} has no {length} bases of A, C, G and T in a row", reader.name),
                "give the organism's genome",
            ));
        }
        Ok(())
    }

    /// Background sites for an organism with these negative windows.
    pub fn sites(&self, organism: &Organism, data: &Labelled, negatives: &[usize], random: &mut Random) -> Batch {
        let flank = data.window / 2;
        let (bases, length) = match self.0.get(&organism.species) {
            Some(sample) => {
                // In random order, so that any part of the sites is a fair sample.
                let mut pieces: Vec<&[u8]> = sample.pieces.iter().map(Vec::as_slice).collect();
                pieces.shuffle(&mut Random::seed_from_u64(1));
                (pieces.concat(), PIECE + 2 * flank)
            }
            None => (generate(data, negatives, BASES + 2 * flank, random), BASES + 2 * flank),
        };
        let spans = (0..bases.len()).step_by(length).map(|start| start + flank..start + length - flank);
        Candidates::find(bases, spans, data.window, organism.modification).batch
    }
}

/// The species whose genome this is: the one named, the only one, or the one whose windows are found in it.
fn owner<'a>(genome: &Genome, source: &Rereadable, data: &'a Labelled) -> Result<&'a str> {
    let mut all: Vec<&str> = data.organisms.iter().map(|organism| organism.species.as_str()).collect();
    all.sort_unstable();
    all.dedup();
    let remedy = format!("write --background SPECIES=GENOME, with one of {}", list(&all, 20));
    match (&genome.species, &all[..]) {
        (None, [only]) => return Ok(only),
        (None, _) => {}
        (Some(named), _) => {
            let [only] = name::meant(named, all.iter().copied())[..] else {
                return Err(fault(format!("{} is not a species of the training tables", quote(named)), remedy));
            };
            return Ok(only);
        }
    }
    let k = SHARED_KMER.min(data.window);
    let middle =
        |index: usize| base::canonical_kmers(&data.bases(index)[(data.window - k) / 2..], k).next().unwrap_or_default();
    let mut unseen: FxHashSet<u64> = (0..data.len()).map(middle).collect();
    let mut reader = fasta::Reader::new(source.open()?)?;
    while let Some(record) = reader.read()? {
        base::canonical_kmers(&record.codes()?, k).for_each(|kmer| _ = unseen.remove(&kmer));
    }
    let share_found = |species: &str| {
        let own = (0..data.len()).filter(|&index| data.organisms[data.examples[index].organism].species == species);
        own.clone().filter(|&index| !unseen.contains(&middle(index))).count() as f64 / own.count() as f64
    };
    let mut shares: Vec<(f64, &str)> = all.iter().map(|&species| (share_found(species), species)).collect();
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    if shares[0].0 >= 0.02 && shares[0].0 > 4.0 * shares[1].0 {
        return Ok(shares[0].1);
    }
    Err(fault(format!("cannot tell which species' windows come from {}", reader.name), remedy))
}

/// A Markov chain with the k-mer counts of both strands of the windows, away from the fixed middle base.
fn generate(data: &Labelled, windows: &[usize], length: usize, random: &mut Random) -> Vec<u8> {
    let mut counts = [[1u64; 4]; 1 << (2 * (ORDER - 1))];
    for &index in windows {
        let forward = data.bases(index);
        let reverse: Vec<u8> = base::reverse_complement(forward).collect();
        for flank in [forward, &reverse]
            .into_iter()
            .flat_map(|strand| [&strand[..data.window / 2], &strand[data.window / 2 + 1..]])
        {
            base::kmers(flank, ORDER).for_each(|kmer| counts.as_flattened_mut()[kmer as usize] += 1);
        }
    }
    let mut context = 0;
    let next = |_| {
        let [a, c, g, t] = counts[context];
        let draw = random.random_range(0..a + c + g + t);
        let code = u8::from(draw >= a) + u8::from(draw >= a + c) + u8::from(draw >= a + c + g);
        context = (context * 4 + usize::from(code)) % counts.len();
        code
    };
    (0..length).map(next).collect()
}
