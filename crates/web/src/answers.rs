//! What the endpoints answer, from the same calls as the command line.

use std::io::{Cursor, Read};
use std::time::Instant;

use anyhow::Result;
use methyra_explain::mutagenesis;
use methyra_infer::scan::{Extent, Keep, Scan};
use methyra_infer::summary::Summary;
use methyra_infer::{Ensemble, Predictor};
use methyra_seq::error::fault;
use methyra_seq::input::{Input, unreadable};
use methyra_seq::{Modification, Probability, base, fasta, window};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Limits;

const NAME: &str = "the input";

/// The answer of `GET /api/v1/models`.
#[derive(Serialize, JsonSchema)]
pub struct Models {
    pub methyra_version: &'static str,
    /// The pairs that a model was trained on.
    pub organisms: Vec<Organism>,
    pub limits: Limits,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Organism {
    pub species: String,
    pub modification: Modification,
}

impl Models {
    pub fn new(ensemble: &Ensemble, limits: Limits) -> Self {
        let subjects =
            ensemble.engines.iter().flat_map(|engine| &engine.model.manifest.targets).map(|target| &target.subject);
        let organisms = subjects
            .filter_map(|own| Some(Organism { species: own.species()?.into(), modification: own.modification }));
        let organisms = Vec::from_iter(std::collections::BTreeSet::from_iter(organisms));
        Self { methyra_version: env!("CARGO_PKG_VERSION"), organisms, limits }
    }
}

/// The answer of `POST /api/v1/sites`.
#[derive(Serialize, JsonSchema)]
pub struct Sites {
    /// As `ensemble-predict --summary` writes it.
    pub summary: Summary,
    /// The bases in a window.
    pub window: usize,
    /// In the order of the input.
    pub records: Vec<Record>,
}

#[derive(Serialize, JsonSchema)]
pub struct Record {
    pub name: String,
    pub length: usize,
    /// With `sequences=true`. Any base other than A, C, G or T is N.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sequence: Option<String>,
    pub sites: Vec<Site>,
}

#[derive(Serialize, JsonSchema)]
pub struct Site {
    /// From 0.
    pub start: u64,
    pub strand: char,
    pub probability: f64,
}

/// The text of an upload, with a name in front if it is a bare sequence. `None` if it is too large.
pub fn text(upload: impl AsRef<[u8]> + Send + 'static, limits: Limits) -> Result<Option<Vec<u8>>> {
    if upload.as_ref().trim_ascii().is_empty() {
        return Err(fault("there is no sequence", "paste DNA, or choose a FASTA file"));
    }
    let mut input = Input::new(NAME.into(), Cursor::new(upload))?;
    // Blank lines keep the numbers in a message true.
    let mut text = vec![b'\n'; (input.lines_before as usize).min(limits.bytes())];
    let is_bare = !input.holds_records()?;
    input.reader.take(limits.bytes() as u64 + 1).read_to_end(&mut text).map_err(|error| unreadable(NAME, error))?;
    if text.len() > limits.bytes() {
        return Ok(None);
    }
    if is_bare {
        for (line, letters) in (1..).zip(text.split(|&byte| byte == b'\n')) {
            base::encode(letters, &mut Vec::new())
                .map_err(|at| base::foreign(format!("{NAME} line {line}"), letters[at]))?;
        }
        text.splice(..0, *b">sequence\n");
    }
    Ok(Some(text))
}

pub struct Job<'a> {
    pub predictor: &'a Predictor<'a>,
    pub text: axum::body::Bytes,
    pub threshold: Option<Probability>,
    pub limits: Limits,
    pub threads: usize,
    pub is_awaited: &'a dyn Fn() -> bool,
}

impl Job<'_> {
    fn reader(&self) -> Result<fasta::Reader> {
        fasta::Reader::new(Input::new(NAME.into(), Cursor::new(self.text.clone()))?)
    }

    /// Gives `visit` the number, the name and some sites of a record, in order.
    fn scan(&self, mut visit: impl FnMut(usize, &[u8], &[methyra_seq::sites::Site])) -> Result<Summary> {
        let (started, mut count, limits) = (Instant::now(), 0, self.limits);
        let keep = Keep::From(self.threshold.unwrap_or_else(|| self.predictor.stored_threshold()));
        // Short jobs let a slow network stop soon after its time is up.
        let extent = Extent { chunk_size: 1 << 13, ..Extent::default() };
        let scan = Scan { predictor: self.predictor, extent, keep, peaks: false, threads: self.threads };
        let summary = scan.run(self.reader()?, Ok, |found| {
            for (record, (name, _, sites)) in found.records().zip(found.contigs()) {
                count += sites.len();
                visit(record, name, sites);
            }
            if count > limits.sites {
                return Err(fault(
                    format!("there are more than {} sites", limits.sites),
                    "raise the threshold, or use ensemble-predict",
                ));
            }
            if started.elapsed().as_secs() >= limits.seconds || !(self.is_awaited)() {
                return Err(fault(
                    format!("the scan takes more than {} s", limits.seconds),
                    "send less sequence, or use ensemble-predict",
                ));
            }
            Ok(())
        })?;
        Ok(Summary { seconds: started.elapsed().as_secs_f64(), ..summary })
    }

    pub fn bed(&self) -> Result<Vec<u8>> {
        let (mut text, modification) = (Vec::new(), self.predictor.modification);
        self.records(false)?;
        self.scan(|_, name, sites| sites.iter().for_each(|site| site.write_bed(name, modification, &mut text)))?;
        Ok(text)
    }

    pub fn sites(&self, with_sequences: bool) -> Result<Sites> {
        let mut records = self.records(with_sequences)?;
        let summary = self.scan(|record, _, sites| {
            records[record].sites.extend(sites.iter().map(|site| Site {
                start: site.start,
                strand: site.strand.symbol().into(),
                probability: site.probability.value(),
            }));
        })?;
        Ok(Sites { summary, window: self.predictor.window(), records })
    }

    /// The records, without their sites, if they are within the limits.
    fn records(&self, with_sequences: bool) -> Result<Vec<Record>> {
        // BED repeats a name for each site.
        const LONGEST_NAME: usize = 250;
        let (mut reader, mut records) = (self.reader()?, Vec::new());
        while let Some(record) = reader.read()? {
            if records.len() == self.limits.sites || record.name().len() > LONGEST_NAME {
                let cause = format!(
                    "{}: more than {} records, or a name of more than {LONGEST_NAME} letters",
                    record.place(),
                    self.limits.sites
                );
                return Err(fault(cause, "use ensemble-predict"));
            }
            let sequence = with_sequences.then(|| record.codes()).transpose()?.map(|codes| base::text(&codes));
            records.push(Record {
                name: String::from_utf8_lossy(record.name()).into(),
                length: record.length(),
                sequence,
                sites: Vec::new(),
            });
        }
        Ok(records)
    }

    /// Of the first record, which is one window.
    pub fn mutagenesis(&self) -> Result<Mutagenesis> {
        let (length, modification) = (self.predictor.window(), self.predictor.modification);
        let codes = self.reader()?.read()?.map(|record| record.codes()).transpose()?.unwrap_or_default();
        let window = window::middle(&codes, length, modification).map_err(|_| {
            let middle = base::text(&[modification.base()]);
            fault(
                "that is not a window that the model can read",
                format!("give {length} bases of A, C, G and T, with {middle} in the middle"),
            )
        })?;
        let mut answer = Mutagenesis { sequence: base::text(window), probability: 0.0, changes: Vec::new() };
        mutagenesis::changes(self.predictor, &[window], |_, probability, changes| {
            answer.probability = probability.value();
            answer.changes = changes.iter().map(|own| own.map(|change| (change * 1e6).round() / 1e6)).collect();
            Ok(())
        })?;
        Ok(answer)
    }
}

/// The answer of `POST /api/v1/mutagenesis`.
#[derive(Serialize, JsonSchema)]
pub struct Mutagenesis {
    /// The window, cut to the model's length.
    pub sequence: String,
    pub probability: f64,
    /// For each position, the change in probability if A, C, G or T is put there.
    pub changes: Vec<[f64; 4]>,
}
