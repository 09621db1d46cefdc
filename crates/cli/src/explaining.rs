//! The flags of the tools that explain a table of windows.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use methyra_explain::profile::Table;
use methyra_seq::input::Input;
use methyra_seq::output::Output;
use methyra_seq::table::Reader;

use crate::flags::{OutputFlags, PlotFlag, PredictorFlags, ThreadsFlag};

#[derive(Args)]
pub struct WindowFlags {
    /// Write each window, and not the average for each organism
    #[arg(long, help_heading = "Windows")]
    pub each: bool,

    /// Take only the rows with the label 1
    #[arg(long, help_heading = "Windows")]
    positives: bool,

    #[command(flatten)]
    plot: PlotFlag,
}

impl WindowFlags {
    pub fn run(
        &self,
        windows: &PathBuf,
        predictor: &PredictorFlags,
        output: &OutputFlags,
        threads: &ThreadsFlag,
        explain: impl FnOnce(Table, &mut Output, Option<&mut Output>) -> Result<()>,
    ) -> Result<()> {
        let mut output = output.open([windows].into_iter().chain(&predictor.models.paths), &self.plot.plot)?;
        let (mut plot, reader) =
            (Output::optional(self.plot.plot.as_deref())?, Reader::windows(Input::open(windows)?)?);
        let (ensemble, query) = (&predictor.models.ensemble()?, &predictor.query()?);
        explain(
            Table { reader, ensemble, query, positives: self.positives, each: self.each, threads: threads.count() },
            &mut output,
            plot.as_mut(),
        )?;
        Output::finish([output].into_iter().chain(plot))
    }
}
