//! What the executables share: their flags, and how they start and end.

pub mod explaining;
pub mod flags;
mod generate;
#[cfg(feature = "train")]
pub mod network;
#[cfg(feature = "train")]
pub mod training;
pub mod values;

use std::io::Write;
use std::process::ExitCode;

use methyra_seq::error::{Usage, usage};
use methyra_seq::output::ClosedPipe;

// Networks free and take the same large buffers at every step, and the system's allocator would unmap them.
#[cfg(feature = "train")]
pub use mimalloc::MiMalloc as Allocator;

/// Parses the arguments, runs `tool`, and turns its result into a status: 0 done, 1 bad input, 2 bad usage.
pub fn run<Arguments: clap::Parser>(tool: impl FnOnce(Arguments) -> anyhow::Result<()>) -> ExitCode {
    configure_libraries();
    let mut command = generate::with_flag(Arguments::command());
    let done = match generate::prefix() {
        Some(prefix) => generate::install(command, prefix.as_ref()),
        None => tool(
            Arguments::from_arg_matches(&command.get_matches_mut())
                .unwrap_or_else(|error| error.format(&mut command).exit()),
        ),
    };
    match done {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if error.is::<ClosedPipe>() => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error:#}");
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// Refuses the first of `flags` that is set, since it has a meaning only with `needed`.
pub fn only_with<'a>(needed: &str, flags: impl IntoIterator<Item = (&'a str, bool)>) -> anyhow::Result<()> {
    match flags.into_iter().find(|(_, is_set)| *is_set) {
        Some((flag, _)) => Err(usage(format!("{flag} has a meaning only with {needed}"), format!("leave out {flag}"))),
        None => Ok(()),
    }
}

/// candle's threads and ONNX Runtime's telemetry can be turned off only through the environment.
#[allow(unsafe_code)]
fn configure_libraries() {
    let variables = [methyra_infer::onnx::NO_TELEMETRY];
    #[cfg(feature = "train")]
    let variables = variables.into_iter().chain(methyra_train::SINGLE_THREADED);
    for (name, value) in variables {
        // SAFETY: `run` is the first thing that `main` does, so no other thread exists yet.
        unsafe { std::env::set_var(name, value) };
    }
}
