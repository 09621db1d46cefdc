mod cross;
mod score;

use std::process::ExitCode;

use clap::Parser;

/// Evaluate predictions, and cross-validate a trainer
#[derive(Parser)]
#[command(name = "cv-eval", version, propagate_version = true)]
enum Arguments {
    Score(Box<score::Score>),
    Split(cross::Split),
    Run(cross::Run),
    Search(cross::Search),
}

fn main() -> ExitCode {
    methyra::run(|arguments| match arguments {
        Arguments::Score(arguments) => arguments.run(),
        Arguments::Split(arguments) => arguments.run(),
        Arguments::Run(arguments) => arguments.run(),
        Arguments::Search(arguments) => arguments.run(),
    })
}
