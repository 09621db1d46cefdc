//! How much each k-mer of a window weighs in a prediction.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use methyra_infer::importance::Method;
use methyra_infer::rows::Group;
use methyra_plot::{Boxes, Figure, HeatMap, Line, Lines};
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

/// The rows of a heat map, of the most salient k-mers if there are more.
const MOST_KMERS: usize = 64;
/// Bins for each doubling of a value, from which a box plot is drawn.
const LEVELS: f64 = 16.0;
const FEWEST_IN_A_BOX: f64 = 10.0;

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

type Drawing = fn(&Profile<Key>) -> Figure;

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
        let Some(plot) = plot else { return Ok(()) };
        let (drawings, size): (&[Drawing], _) = match self.method {
            Method::Gradient => (&[heat_map, by_position], (660, 800)),
            _ => (&[top_kmers, by_position, by_rank], (620, 320)),
        };
        let figures: Vec<_> =
            profiles.iter().flat_map(|profile| drawings.iter().map(move |draw| draw(profile))).collect();
        plot.write(methyra_plot::figures(&figures, size, drawings.len())?)
    }
}

fn ranks(profile: &Profile<Key>) -> impl Iterator<Item = (Rank, usize, Mean)> {
    profile.means.iter().filter_map(|(key, mean)| {
        if let Key::Rank(rank, position) = key { Some((*rank, *position, *mean)) } else { None }
    })
}

/// The spread of the ten k-mers with the most attention, of those that came often enough to have one.
fn top_kmers(profile: &Profile<Key>) -> Figure {
    let all = kmers(profile);
    let least = all.iter().map(|(_, mean)| mean.count).fold(0.0, f64::max).min(FEWEST_IN_A_BOX);
    let spread = |(kmer, whole): (Kmer, Mean)| {
        let quantile = |share: f64| {
            let (mut seen, mut levels) =
                (0.0, profile.means.range(Key::Level(kmer, i16::MIN)..=Key::Level(kmer, i16::MAX)));
            levels
                .find(|(_, level)| {
                    seen += level.count;
                    seen >= share * whole.count
                })
                .map_or(0.0, |(_, level)| level.signed())
        };
        (letters(kmer), [0.05, 0.25, 0.5, 0.75, 0.95].map(quantile))
    };
    let boxes = all.into_iter().filter(|(_, mean)| mean.count >= least).take(10).map(spread).collect();
    Figure::Boxes(Boxes { title: profile.title(), y_title: "attention from [CLS]", boxes })
}

fn by_rank(profile: &Profile<Key>) -> Figure {
    let row = |own: Rank| {
        (
            own.name().into(),
            (0..profile.window)
                .map(|at| profile.means.get(&Key::Rank(own, at)).map_or(f64::NAN, |mean| mean.signed()))
                .collect(),
        )
    };
    Figure::HeatMap(HeatMap {
        title: profile.title(),
        x_title: "position from the site",
        first: -((profile.window / 2) as f64),
        y_title: "",
        rows: Rank::ALL.map(row).into(),
        unit: "attention to the rank",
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

fn heat_map(profile: &Profile<Key>) -> Figure {
    let mut shown: Vec<Kmer> = kmers(profile).into_iter().take(MOST_KMERS).map(|(kmer, _)| kmer).collect();
    shown.sort();
    let cell = |position: usize, kmer: Kmer| {
        profile.means.get(&Key::Token(position, kmer)).map_or(f64::NAN, |mean| mean.signed())
    };
    let starts = profile.window + 1 - shown.first().map_or(1, |(k, _)| *k);
    Figure::HeatMap(HeatMap {
        title: profile.title(),
        x_title: "the k-mer's first base, from the site",
        first: -((profile.window / 2) as f64),
        y_title: "k-mer",
        rows: shown
            .into_iter()
            .map(|kmer| (letters(kmer), (0..starts).map(|position| cell(position, kmer)).collect()))
            .collect(),
        unit: "mean saliency",
    })
}

fn by_position(profile: &Profile<Key>) -> Figure {
    let flank = (profile.window / 2) as f64;
    let points: Vec<_> =
        positions(profile).map(|(position, mean)| (position as f64 - flank, mean.absolute())).collect();
    Figure::Lines(Lines {
        title: profile.title(),
        x: ("position from the site", [-flank, flank]),
        y: ("mean |saliency|", [0.0, 1.05 * points.iter().fold(0.0, |most, point| point.1.max(most))]),
        lines: vec![Line { name: String::new(), points }],
        diagonal: false,
        legend_at_top: false,
    })
}
