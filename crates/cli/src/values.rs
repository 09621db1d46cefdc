//! Parsers for the values of flags.

use std::fmt::Display;
use std::str::FromStr;

use methyra_seq::taxonomy::template::Template;
use methyra_seq::window;

/// Any type of the libraries, with its remedy kept in clap's message.
pub fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error| format!("{error}"))
}

fn number(text: &str, is_valid: impl Fn(f64) -> bool, expected: &str) -> Result<f64, String> {
    text.parse().ok().filter(|&value| is_valid(value)).ok_or_else(|| format!("expected {expected}"))
}

pub fn probability(text: &str) -> Result<f64, String> {
    number(text, |value| (0.0..=1.0).contains(&value), "a number from 0 to 1")
}

pub fn proper_fraction(text: &str) -> Result<f64, String> {
    number(text, |value| value > 0.0 && value < 1.0, "a number above 0 and below 1")
}

pub fn rate(text: &str) -> Result<f64, String> {
    number(text, |value| (0.0..=0.99).contains(&value), "a number from 0 to 0.99")
}

pub fn non_negative(text: &str) -> Result<f64, String> {
    number(text, |value| value >= 0.0 && value.is_finite(), "a number that is not negative")
}

/// A whole number from 1 to `MOST`.
pub fn count<const MOST: usize>(text: &str) -> Result<usize, String> {
    text.parse()
        .ok()
        .filter(|value| (1..=MOST).contains(value))
        .ok_or_else(|| format!("expected a whole number from 1 to {MOST}"))
}

pub fn template(text: &str) -> Result<Template, String> {
    match text {
        "paper" => Ok(Template::Paper),
        "compact" => Ok(Template::Compact),
        "none" => Ok(Template::None),
        _ => Err("expected paper, compact or none".into()),
    }
}

pub fn window_length(text: &str) -> Result<usize, String> {
    let is_valid = |length: &usize| length % 2 == 1 && (window::SHORTEST..=window::LONGEST).contains(length);
    text.parse()
        .ok()
        .filter(is_valid)
        .ok_or_else(|| format!("expected an odd number from {} to {}", window::SHORTEST, window::LONGEST))
}

pub const BILLION: usize = 1_000_000_000;
