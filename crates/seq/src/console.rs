//! Notes and progress on standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

static QUIET: AtomicBool = AtomicBool::new(false);

pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

pub fn note(text: impl Display) {
    if !is_quiet() {
        // A log that cannot be written is no reason to lose the result.
        let _ = writeln!(stderr(), "{text}");
    }
}

/// A bar on a terminal. A log gets only the lines.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(steps: usize) -> Self {
        if is_quiet() || !stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {eta} left").expect("a valid template");
        Self(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn line(&self, text: impl Display) {
        self.0.suspend(|| note(text));
    }
}
