//! Errors that name a cause and a remedy.

use std::fmt::{self, Display};

/// Bad input: what is wrong, then what to do about it.
pub fn fault(cause: impl Display, remedy: impl Display) -> anyhow::Error {
    anyhow::anyhow!("{cause}\nhelp: {remedy}")
}

/// A command that cannot work whatever its files hold. It ends the tool with status 2.
#[derive(Debug)]
pub struct Usage(String);

impl Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub fn usage(cause: impl Display, remedy: impl Display) -> anyhow::Error {
    Usage(fault(cause, remedy).to_string()).into()
}

/// The same error with the place in front, as in `calls.bed line 12: …`.
pub fn at(file: &str, line: u64, error: anyhow::Error) -> anyhow::Error {
    error.context(format!("{file} line {line}"))
}

/// A user's text in quotes, cut short and with control characters escaped.
pub fn quote(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(text.as_ref());
    let shown: String = text.chars().take(LONGEST).collect();
    let cut = if shown.len() < text.len() { "…" } else { "" };
    format!("\"{}{cut}\"", shown.escape_debug())
}

/// `"a", "b" and "c"`, naming at most `most`.
pub fn list<T: AsRef<[u8]>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut names: Vec<String> = items.by_ref().take(most).map(quote).collect();
    if items.next().is_some() {
        names.push("others".into());
    }
    match names.split_last() {
        None => "none".into(),
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} and {last}", rest.join(", ")),
    }
}

/// A user's text as one shell word, for a command that a message suggests.
pub fn shell_word(text: &str) -> String {
    let printable: String = text.chars().filter(|c| !c.is_control()).collect();
    format!("'{}'", printable.replace('\'', r"'\''"))
}
