//! How much each k-mer of a window weighs in a prediction.

mod plots;

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use methyra_infer::importance::Method;
use methyra_infer::rows::Group;
use methyra_seq::base;
use methyra_seq::output::Output;
use methyra_seq::table::{Column, Format, Kind, MODIFICATION, SPECIES};
use methyra_seq::taxonomy::Rank;
use rustc_hash::FxHashMap;

use crate::profile::{Each, Mean, Profile, Table};

pub const AVERAGED: Format = Format {
    name: "saliency",
    version: 1,
    has_header: true,
    columns: &[
        MODIFICATION,
        SPECIES,
        Column::new(
            "position",
            Kind::Integer,
            "In the model's window, from 0: of the base, or of the k-mer's first. NA with --by kmer.",
        ),
        Column::new("kmer", Kind::Text, "NA with --by position. With --by rank, the rank."),
        Column::new("count", Kind::Integer, "The values that are averaged."),
        Column::new("saliency", Kind::Number, "Their mean."),
        Column::new("absolute_saliency", Kind::Number, "The mean of their size."),
    ],
};

pub const EACH: Format = Format {
    name: "saliency-each",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("id", Kind::Text, "The row's id, or its number from 1."),
        Column::new("position", Kind::Integer, "In the model's window, from 0: of the base, or of the k-mer's first."),
        Column::new("kmer", Kind::Text, "With --by position, the base. With --by rank, the rank."),
        Column::new("saliency", Kind::Number, "The members' mean."),
    ],
};

/// Bins for each doubling of a value, from which a box plot is drawn.
const LEVELS: f64 = 16.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Token,
    Position,
    Kmer,
    Rank,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key {
    Position(usize),
    /// A position, and the k-mer that starts there.
    Token(usize, Kmer),
    /// Attention from a position to a rank's name.
    Rank(Rank, usize),
    /// A bin of a k-mer's values.
    Level(Kmer, i16),
}

/// Its length and its number.
type Kmer = (usize, u64);

fn letters((k, number): Kmer) -> String {
    base::kmer_bases(number as usize, k).map(|code| base::letter(code) as char).collect()
}

#[derive(Clone, Copy)]
pub struct Saliency {
    pub method: Method,
    pub by: By,
}

impl Saliency {
    fn explain(self, group: &Group, mut each: Option<&mut Each>) -> Result<Vec<(Key, Mean)>> {
        let (length, mut means) = (group.predictor.window(), FxHashMap::<Key, Mean>::default());
        for (index, importance) in group.predictor.importance(&group.batch, self.method)?.into_iter().enumerate() {
            let (window, row) = (group.batch.window(index, length), group.rows[index]);
            let mut keep = |by: By, key: Key, value: f64| {
                means.entry(key).or_default().add(value);
                let (Some(Each { ids, texts }), true) = (&mut each, by == self.by) else { return Ok(()) };
                let (position, what) = match key {
                    Key::Position(position) => (position, base::text(&window[position..=position])),
                    Key::Token(position, kmer) => (position, letters(kmer)),
                    Key::Rank(rank, position) => (position, rank.name().into()),
                    Key::Level(..) => return Ok(()),
                };
                texts[row].extend_from_slice(&ids[row]);
                writeln!(texts[row], "\t{position}\t{what}\t{value:.6}")
            };
            for (&k, values) in &importance.kmers {
                for (position, (number, &value)) in base::kmers(window, k).zip(values).enumerate() {
                    keep(By::Token, Key::Token(position, (k, number)), value)?;
                    if self.method != Method::Gradient {
                        keep(
                            By::Kmer,
                            Key::Level((k, number), (value.max(1e-9).log2() * LEVELS).round() as i16),
                            value,
                        )?;
                    }
                }
            }
            for (position, value) in importance.by_position().into_iter().enumerate() {
                keep(By::Position, Key::Position(position), value)?;
            }
            for (rank, values) in &importance.ranks {
                values
                    .iter()
                    .enumerate()
                    .try_for_each(|(position, &value)| keep(By::Rank, Key::Rank(*rank, position), value))?;
            }
        }
        Ok(means.into_iter().collect())
    }

    pub fn run(self, table: Table, output: &mut Output, plot: Option<&mut Output>) -> Result<()> {
        let each = table.each;
        output.write(if each { EACH } else { AVERAGED }.header_line())?;
        let (profiles, mut text) = (table.explain(output, |group, each| self.explain(group, each))?, Vec::new());
        for profile in profiles.iter().filter(|_| !each) {
            let rows: Vec<(Option<usize>, Option<String>, Mean)> = match self.by {
                By::Token => {
                    tokens(profile).map(|(position, kmer, mean)| (Some(position), Some(letters(kmer)), mean)).collect()
                }
                By::Position => positions(profile).map(|(position, mean)| (Some(position), None, mean)).collect(),
                By::Kmer => kmers(profile).into_iter().map(|(kmer, mean)| (None, Some(letters(kmer)), mean)).collect(),
                By::Rank => ranks(profile)
                    .map(|(rank, position, mean)| (Some(position), Some(rank.name().into()), mean))
                    .collect(),
            };
            for (position, kmer, mean) in rows {
                let [position, kmer] =
                    [position.map(|at| at.to_string()), kmer].map(|cell| cell.unwrap_or("NA".into()));
                let [signed, absolute] = [mean.signed(), mean.absolute()].map(|value| format!("{value:.6}"));
                profile.write_row([position, kmer, mean.count.to_string(), signed, absolute], &mut text);
            }
        }
        output.write(text)?;
        plot.map_or(Ok(()), |plot| plot.write(plots::draw(&profiles, self.method)?))
    }
}

fn ranks(profile: &Profile<Key>) -> impl Iterator<Item = (Rank, usize, Mean)> {
    profile.means.iter().filter_map(|(key, mean)| {
        if let Key::Rank(rank, position) = key { Some((*rank, *position, *mean)) } else { None }
    })
}

fn tokens(profile: &Profile<Key>) -> impl Iterator<Item = (usize, Kmer, Mean)> {
    profile.means.iter().filter_map(|(key, mean)| {
        if let Key::Token(position, kmer) = key { Some((*position, *kmer, *mean)) } else { None }
    })
}

fn positions(profile: &Profile<Key>) -> impl Iterator<Item = (usize, Mean)> {
    profile
        .means
        .iter()
        .filter_map(|(key, mean)| if let Key::Position(position) = key { Some((*position, *mean)) } else { None })
}

/// Over all positions, the most salient first.
fn kmers(profile: &Profile<Key>) -> Vec<(Kmer, Mean)> {
    let mut means = BTreeMap::<Kmer, Mean>::new();
    tokens(profile).for_each(|(_, kmer, mean)| means.entry(kmer).or_default().join(mean));
    let mut means: Vec<_> = means.into_iter().collect();
    means.sort_by(|a, b| b.1.absolute().total_cmp(&a.1.absolute()));
    means
}
