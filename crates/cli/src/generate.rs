//! A tool's man page and shell completions, from the definition of its arguments.

use std::path::Path;

use anyhow::{Context, Result};
use clap::{Arg, Command};
use clap_complete::Shell;
use methyra_seq::error::fault;

const FLAG: &str = "install-help";

/// Adds the flag to a tool's help.
pub fn with_flag(command: Command) -> Command {
    let help = "Write the man page and the completions for bash, zsh and fish under PREFIX/share, and stop";
    command.arg(
        Arg::new(FLAG)
            .long(FLAG)
            .value_name("PREFIX")
            .help(help)
            .help_heading(None::<&str>)
            .exclusive(true)
            .hide_short_help(true),
    )
}

/// The prefix, if the flag is all that was given. A tool's other arguments are then not required.
pub fn prefix() -> Option<String> {
    with_flag(Command::new("any")).disable_help_flag(true).try_get_matches().ok()?.remove_one(FLAG)
}

pub fn install(mut command: Command, prefix: &Path) -> Result<()> {
    let (name, folder) = (command.get_name().to_owned(), |path: &str| {
        let folder = prefix.join("share").join(path);
        std::fs::create_dir_all(&folder).map(|()| folder)
    });
    let shells = [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Zsh, "zsh/site-functions"),
        (Shell::Fish, "fish/vendor_completions.d"),
    ];
    let written =
        folder("man/man1").and_then(|folder| clap_mangen::generate_to(command.clone(), folder)).and_then(|()| {
            shells.into_iter().try_for_each(|(shell, path)| {
                clap_complete::generate_to(shell, &mut command, &name, folder(path)?).map(drop)
            })
        });
    written
        .map_err(|error| fault(error, "name a folder that you may write to"))
        .with_context(|| format!("cannot write under {}", prefix.display()))
}
