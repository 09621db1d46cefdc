use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use methyra::flags::{OrganismFlags, OutputFlags, SeedFlag, ThreadsFlag};
use methyra::values::count;
use methyra_eval::cross::search::{self, Grid};
use methyra_eval::cross::{Folds, Runner};
use methyra_model::Model;
use methyra_seq::error::{fault, usage};
use methyra_seq::output::{self, Output};

#[derive(Args)]
struct Table {
    /// A window table with labels; - for standard input
    windows: PathBuf,

    /// The number of folds; related windows stay in one, and each gets its share of every organism and label
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..=1000), default_value_t = 5)]
    folds: u16,

    #[command(flatten)]
    organism: OrganismFlags,

    #[command(flatten)]
    output: OutputFlags,

    #[command(flatten)]
    seed: SeedFlag,
}

impl Table {
    fn folds(&self) -> Result<Folds> {
        Folds::new(&self.windows, self.organism.given(), self.folds.into(), self.seed.seed)
    }
}

/// Add a `fold` column to a window table
#[derive(Args)]
pub struct Split {
    /// Also write foldI.train.tsv and foldI.test.tsv for each fold into this folder
    #[arg(long, value_name = "FOLDER")]
    directory: Option<PathBuf>,

    #[command(flatten)]
    table: Table,
}

impl Split {
    pub fn run(self) -> Result<()> {
        let mut outputs = vec![self.table.output.open([&self.table.windows], &self.directory)?];
        let folds = self.table.folds()?;
        folds.write(&mut outputs[0])?;
        for (folder, fold) in self.directory.iter().flat_map(|folder| (1..=folds.count).map(move |fold| (folder, fold)))
        {
            std::fs::create_dir_all(folder)
                .map_err(|error| fault(format!("cannot create {}: {error}", folder.display()), "check the path"))?;
            for (name, own) in [("train", folds.except(&[fold])), ("test", vec![fold])] {
                let path = folder.join(format!("fold{fold}.{name}.tsv"));
                output::check_distinct(&[&self.table.windows], &[&path, &self.table.output.output])?;
                outputs.push(folds.part(&own, &path)?);
            }
        }
        Output::finish(outputs)
    }
}

/// Predict each fold with a fresh model of the others, and write the table with its predictions
#[derive(Args)]
#[command(
    after_help = "Example:\n  cv-eval run windows.tsv --folds 3 -o predictions.tsv -- cnn-train --architecture residual"
)]
pub struct Run {
    /// Where finished folds are kept, so that a killed run resumes [default: OUTPUT.work, removed at the end]
    #[arg(long = "work", value_name = "FOLDER")]
    directory: Option<PathBuf>,

    #[command(flatten)]
    table: Table,

    #[command(flatten)]
    threads: ThreadsFlag,

    /// The trainer and its flags, without a table or an output
    #[arg(last = true, required = true, value_name = "TRAINER", help_heading = "Arguments")]
    command: Vec<String>,
}

impl Run {
    pub fn run(self) -> Result<()> {
        self.with_runner(None, |runner, output| runner.cross_validate(output))
    }

    fn with_runner(&self, grid: Option<&PathBuf>, job: impl FnOnce(&Runner, &mut Output) -> Result<()>) -> Result<()> {
        let (table, target) = (&self.table, &self.table.output.output);
        let named: Vec<PathBuf> = self.command[1..].iter().map(PathBuf::from).filter(|path| path.is_file()).collect();
        let mut output = table.output.open([&table.windows].into_iter().chain(grid).chain(&named), [])?;
        let (folds, temporary) = (&table.folds()?, tempfile::tempdir()?);
        self.refuse_leak(folds)?;
        let beside = output.is_file().then(|| target.with_added_extension("work"));
        let folder = self.directory.as_deref().or(beside.as_deref()).unwrap_or(temporary.path());
        let given = [
            ("--species", table.organism.species.clone()),
            ("--modification", table.organism.modification.map(|own| own.to_string())),
        ];
        let organism = given.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect();
        let done = job(
            &Runner {
                folds,
                command: &self.command,
                organism,
                folder,
                seed: table.seed.seed,
                threads: self.threads.count(),
            },
            &mut output,
        );
        if done.is_err() {
            // Only an empty folder goes: finished folds are kept for the next run.
            beside.inspect(|folder| _ = std::fs::remove_dir(folder));
            return done;
        }
        Output::finish([output])?;
        beside.filter(|_| self.directory.is_none()).inspect(|folder| Runner::clear(folder));
        Ok(())
    }

    /// A model that has seen the table would pass its test folds on to every fold's model.
    fn refuse_leak(&self, folds: &Folds) -> Result<()> {
        let words: Vec<&str> = self.command.iter().flat_map(|word| word.splitn(2, '=')).collect();
        for pair in
            words.windows(2).filter(|pair| ["--from", "--teacher"].contains(&pair[0]) && !Path::new(pair[1]).is_dir())
        {
            let model = Model::open(Path::new(pair[1]))?;
            if model.manifest.training.inputs.iter().any(|source| source.sha256 == folds.sha256) {
                return Err(usage(
                    format!("{} was trained on this table, so no fold would be unseen", model.name),
                    "start from a model of other data",
                ));
            }
        }
        Ok(())
    }
}

/// Find a trainer's best flags on validation folds, and score them once on a fold that was set aside
#[derive(Args)]
#[command(
    after_help = "Example:\n  cv-eval search windows.tsv --grid grid.json --random 20 -o search.tsv -- cnn-train"
)]
pub struct Search {
    /// JSON from flags to their values, as in {"dropout": [0.2, 0.3], "filters": [[32, 32, 16], 64]}
    #[arg(long, value_name = "FILE")]
    grid: PathBuf,

    /// Try this many combinations, drawn at random, and not all
    #[arg(long, value_name = "N", value_parser = count::<10_000>)]
    random: Option<usize>,

    /// The fold to set aside
    #[arg(long, value_name = "I", value_parser = count::<1000>, default_value_t = 1)]
    test_fold: usize,

    /// How many of the other folds each candidate is scored on, in turn
    #[arg(long, value_name = "N", value_parser = count::<1000>, default_value_t = 1)]
    validation_folds: usize,

    #[command(flatten)]
    run: Run,
}

impl Search {
    pub fn run(self) -> Result<()> {
        let candidates = Grid::read(&self.grid)?.candidates(self.random, self.run.table.seed.seed)?;
        self.run.with_runner(Some(&self.grid), |runner, output| {
            search::run(runner, &candidates, self.test_fold, self.validation_folds, output)
        })
    }
}
