//! Runs a trainer and `ensemble-predict` as a workflow engine would: as processes, on files.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use methyra_seq::error::{fault, usage};
use methyra_seq::input::{Rereadable, sha256};
use methyra_seq::output::Output;
use methyra_seq::{console, parallel};

use super::Folds;

pub struct Runner<'a> {
    pub folds: &'a Folds,
    /// The trainer and its flags.
    pub command: &'a [String],
    /// `--species` and `--modification`, which the trainer and the predictor both need.
    pub organism: Vec<String>,
    /// Holds each finished trial's predictions, under a name that stands for all that went into them.
    pub folder: &'a Path,
    pub seed: u64,
    pub threads: usize,
}

/// One model: the folds that it learns from, the fold that it predicts, and further flags for the trainer.
pub struct Trial {
    pub training: Vec<usize>,
    pub test: usize,
    pub flags: Vec<String>,
}

/// A tool of this installation, or else one on the path.
fn tool(name: &str) -> OsString {
    let beside = std::env::current_exe()
        .ok()
        .map(|own| own.with_file_name(name))
        .filter(|path| path.is_file() && !name.contains('/'));
    beside.map_or_else(|| name.into(), PathBuf::into_os_string)
}

fn execute(name: &str, command: &mut Command) -> Result<()> {
    let done = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| usage(format!("cannot run {name}: {error}"), "name cnn-train or lm-finetune after --"))?;
    let log = String::from_utf8_lossy(&done.stderr);
    let said = log.split_once("error: ").map_or(log.trim(), |(_, said)| said.trim());
    let (cause, remedy) =
        said.split_once("\nhelp: ").unwrap_or((said, "run it alone on the table, and see its --help"));
    match done.status.code() {
        Some(0) => Ok(()),
        Some(2) => Err(usage(format!("{name}: {cause}"), remedy)),
        _ => Err(fault(format!("{name} failed ({}): {cause}", done.status), remedy)),
    }
}

fn has_flag(words: &[String], spellings: &[&str]) -> bool {
    let is_it = |word: &String, flag: &&str| {
        word.strip_prefix(flag).is_some_and(|rest| rest.is_empty() || rest.starts_with('=') || flag.len() == 2)
    };
    words.iter().any(|word| spellings.iter().any(|flag| is_it(word, flag)))
}

impl Runner<'_> {
    /// The trainer's flags. Those that the trial sets replace the command's own.
    fn flags(&self, trial: &Trial) -> Result<Vec<String>> {
        let mut flags = [&self.command[1..], &trial.flags].concat();
        if has_flag(&flags, &["-o", "--output", "--summary", "--checkpoint"]) {
            return Err(usage(
                "each fold has its own model",
                "leave the trainer's output flags out; cv-eval's -o goes before --",
            ));
        }
        // One thread a model, so that the result does not depend on how many run at once.
        for (spellings, value) in [(&["--threads", "-t"][..], 1), (&["--seed"], self.seed)] {
            if !has_flag(&flags, spellings) {
                flags.extend([spellings[0].into(), value.to_string()]);
            }
        }
        flags.extend(
            self.organism.chunks(2).filter(|pair| !has_flag(&self.command[1..], &[&pair[0]])).flatten().cloned(),
        );
        Ok(flags)
    }

    /// The file with the trial's predictions, which an earlier run may have left.
    fn predictions(&self, trial: &Trial) -> Result<PathBuf> {
        let flags = self.flags(trial)?;
        let files =
            flags.iter().map(|word| Path::new(word.rsplit('=').next().unwrap_or(word))).filter(|path| path.is_file());
        let files = files.map(|path| Rereadable::new(path)?.sha256()).collect::<Result<Vec<_>>>()?;
        let split = (&self.folds.sha256, self.folds.count, self.seed, &trial.training, trial.test);
        let key = sha256([format!("{:?}", (env!("CARGO_PKG_VERSION"), split, &self.command[0], &flags, files))]);
        let predictions = self.folder.join(format!("{}.predictions.tsv", &key[..24]));
        if predictions.exists() {
            console::note(format!("fold {}: taken from an earlier run", trial.test));
            return Ok(predictions);
        }
        let unusable =
            |error| fault(format!("cannot work in {}: {error}", self.folder.display()), "give another --work");
        let scratch = fs::create_dir_all(self.folder)
            .and_then(|()| tempfile::Builder::new().prefix("trial-").tempdir_in(self.folder))
            .map_err(unusable)?;
        let [training, test, model] = ["training.tsv", "test.tsv", "model.onnx"].map(|name| scratch.path().join(name));
        Output::finish([self.folds.part(&trial.training, &training)?, self.folds.part(&[trial.test], &test)?])?;
        let trainer = &self.command[0];
        execute(trainer, Command::new(tool(trainer)).arg(training).args(&flags).arg("-o").arg(&model))?;
        let mut predict = Command::new(tool("ensemble-predict"));
        predict.arg(test).arg("--model").arg(model).args(&self.organism).args(["-t", "1", "-o"]).arg(&predictions);
        execute("ensemble-predict", &mut predict)?;
        console::note(format!("fold {}: done {}", trial.test, trial.flags.join(" ")).trim_end());
        Ok(predictions)
    }

    /// Runs trials side by side. One whose flags the trainer refuses gives its error, and stops no other.
    pub fn run(&self, trials: &[Trial]) -> Result<Vec<Result<PathBuf>>> {
        parallel::map(self.threads, trials, |trial| match self.predictions(trial) {
            Err(error) if !error.is::<methyra_seq::error::Usage>() => Err(error),
            result => Ok(result),
        })
    }

    /// Predicts each fold with a fresh model of the others.
    pub fn cross_validate(&self, output: &mut Output) -> Result<()> {
        let trial = |test: usize| Trial { training: self.folds.except(&[test]), test, flags: Vec::new() };
        let files = self.run(&(1..=self.folds.count).map(trial).collect::<Vec<_>>())?;
        self.folds.write_predictions(&files.into_iter().collect::<Result<Vec<_>>>()?, output)
    }

    /// Removes what runs have left in the folder, and the folder if that was all.
    pub fn clear(folder: &Path) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            // What cannot be removed does no harm, and the result is already written.
            if name.starts_with("trial-") && name.len() == 12 {
                let _ = fs::remove_dir_all(entry.path());
            } else if name.strip_suffix(".predictions.tsv").is_some_and(|key| key.len() == 24) {
                let _ = fs::remove_file(entry.path());
            }
        }
        let _ = fs::remove_dir(folder);
    }
}
