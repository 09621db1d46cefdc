//! The state from which a killed run goes on: a line of JSON, and then the arrays' bytes.
//!
//! The generator's state is the number of steps taken. A resumed run replays its draws, which costs no arithmetic.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use methyra_model::{Array, Weights};
use methyra_seq::console;
use methyra_seq::error::fault;
use methyra_seq::input::sha256;
use methyra_seq::output::Output;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Where checkpoints go, and how often.
#[derive(Clone)]
pub struct Checkpoints {
    pub path: PathBuf,
    pub interval: Duration,
}

impl Checkpoints {
    /// Call this once the model is written.
    pub fn discard(&self) {
        // A checkpoint that stays does no harm.
        let _ = std::fs::remove_file(&self.path);
    }
}

const MAGIC: &str = "methyra checkpoint";
type Shapes = Vec<Vec<(String, Vec<usize>)>>;

pub struct Keeper<'a> {
    place: Option<&'a Checkpoints>,
    /// Stands for all that shapes the run.
    key: String,
    saved: Instant,
}

impl<'a> Keeper<'a> {
    pub fn new(place: Option<&'a Checkpoints>, run: &impl Serialize) -> Result<Self> {
        Ok(Self { place, key: sha256([serde_json::to_vec(run)?]), saved: Instant::now() })
    }

    /// The state and the sets of arrays that this same run last saved.
    pub fn load<State: DeserializeOwned, const N: usize>(&self) -> Result<Option<(State, [Weights; N])>> {
        let Some((path, Ok(file))) = self.place.map(|place| (&place.path, std::fs::File::open(&place.path))) else {
            return Ok(None);
        };
        let (mut file, mut line) = (BufReader::new(file), Vec::new());
        let unusable = || {
            fault(
                format!("{} is damaged, or is the checkpoint of another run", path.display()),
                "remove it, or give another --checkpoint",
            )
        };
        file.by_ref().take(1 << 28).read_until(b'\n', &mut line).map_err(|_| unusable())?;
        let header = serde_json::from_slice::<(String, String, State, Shapes)>(&line).ok();
        let (_, _, state, shapes) =
            header.filter(|(magic, key, ..)| magic == MAGIC && *key == self.key).ok_or_else(unusable)?;
        let mut sets = [(); N].map(|()| Weights::default());
        for (set, shapes) in sets.iter_mut().zip(shapes) {
            for (name, shape) in shapes {
                let (size, mut bytes) =
                    (shape.iter().fold(4, |bytes: usize, size| bytes.saturating_mul(*size)), Vec::new());
                file.by_ref()
                    .take(size as u64)
                    .read_to_end(&mut bytes)
                    .ok()
                    .filter(|read| *read == size)
                    .ok_or_else(unusable)?;
                set.0.insert(name, Array::from_bytes(&shape, &bytes));
            }
        }
        console::note(format!("resuming from {}", path.display()));
        Ok(Some((state, sets)))
    }

    pub fn save_if_due(&mut self, state: &impl Serialize, sets: &[&Weights]) -> Result<()> {
        let Some(place) = self.place.filter(|place| self.saved.elapsed() >= place.interval) else { return Ok(()) };
        let shapes: Shapes = sets
            .iter()
            .map(|set| set.0.iter().map(|(name, array)| (name.clone(), array.shape.clone())).collect())
            .collect();
        let mut file = Output::create(&place.path)?;
        file.expect_binary("a checkpoint", "--checkpoint run.checkpoint")?;
        file.write(serde_json::to_string(&(MAGIC, &self.key, state, shapes))? + "\n")?;
        sets.iter().flat_map(|set| set.0.values()).try_for_each(|array| file.write(array.bytes()))?;
        Output::finish([file])?;
        self.saved = Instant::now();
        Ok(())
    }
}
