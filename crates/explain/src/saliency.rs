//! How much each k-mer of a window weighs in a prediction.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use methyra_infer::rows::Group;
use methyra_plot::{Figure, HeatMap, Line, Lines};
use methyra_seq::base;
use methyra_seq::output::Output;
use methyra_seq::table::{Column, Format, Kind, MODIFICATION, SPECIES};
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
        Column::new("kmer", Kind::Text, "NA with --by position."),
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
        Column::new("kmer", Kind::Text, "With --by position, the base."),
        Column::new("saliency", Kind::Number, "The members' mean."),
    ],
};

/// The rows of a heat map, of the most salient k-mers if there are more.
const MOST_KMERS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum By {
    Token,
    Position,
    Kmer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key {
    Position(usize),
    /// A position, and the k-mer that starts there.
    Token(usize, Kmer),
}

/// Its length and its number.
type Kmer = (usize, u64);

fn letters((k, number): Kmer) -> String {
    base::kmer_bases(number as usize, k).map(|code| base::letter(code) as char).collect()
}

#[derive(Clone, Copy)]
pub struct Saliency {
    pub by: By,
}

impl Saliency {
    /// For each k among the members: `[windows, window]` values, at the first base of each k-mer. Each member has an
    /// equal share in their sum.
    fn values(self, group: &Group) -> Result<BTreeMap<usize, Vec<f64>>> {
        let (window, members, mut all) = (group.predictor.window(), &group.predictor.members, BTreeMap::new());
        for &(engine, target) in members {
            let (own, k) = (engine.model.manifest.window, engine.model.manifest.tokenizer.k());
            let sums: &mut Vec<f64> = all.entry(k).or_insert_with(|| vec![0.0; group.rows.len() * window]);
            for (sums, values) in
                sums.chunks_exact_mut(window).zip(engine.saliency(&group.batch, target)?.chunks_exact(own - k + 1))
            {
                let pairs = sums[(window - own) / 2..].iter_mut().zip(values);
                pairs.for_each(|(sum, value)| *sum += f64::from(*value) / members.len() as f64);
            }
        }
        Ok(all)
    }

    fn explain(self, group: &Group, mut each: Option<&mut Each>) -> Result<Vec<(Key, Mean)>> {
        let (length, all, mut means) =
            (group.predictor.window(), self.values(group)?, FxHashMap::<Key, Mean>::default());
        for (index, &row) in group.rows.iter().enumerate() {
            let (window, mut bases) = (group.batch.window(index, length), vec![0.0; length]);
            let mut keep = |key: Key, value: f64| {
                means.entry(key).or_default().add(value);
                let (Some(Each { ids, texts }), true) =
                    (&mut each, matches!(key, Key::Position(_)) == (self.by == By::Position))
                else {
                    return Ok(());
                };
                let (Key::Position(position) | Key::Token(position, _)) = key;
                let kmer = if let Key::Token(_, kmer) = key { kmer } else { (1, window[position].into()) };
                texts[row].extend_from_slice(&ids[row]);
                writeln!(texts[row], "\t{position}\t{}\t{value:.6}", letters(kmer))
            };
            for (&k, values) in &all {
                for (position, (number, &value)) in base::kmers(window, k).zip(&values[index * length..]).enumerate() {
                    keep(Key::Token(position, (k, number)), value)?;
                    bases[position..position + k].iter_mut().for_each(|sum| *sum += value / k as f64);
                }
            }
            bases.into_iter().enumerate().try_for_each(|(position, value)| keep(Key::Position(position), value))?;
        }
        Ok(means.into_iter().collect())
    }

    pub fn run(self, table: Table, output: &mut Output, plot: Option<&mut Output>) -> Result<()> {
        let each = table.each;
        output.write(if each { EACH } else { AVERAGED }.header_line())?;
        let (profiles, mut text) = (table.explain(output, |group, each| self.explain(group, each))?, Vec::new());
        for profile in profiles.iter().filter(|_| !each) {
            let rows: Vec<(Option<usize>, Option<Kmer>, Mean)> = match self.by {
                By::Token => tokens(profile).map(|(position, kmer, mean)| (Some(position), Some(kmer), mean)).collect(),
                By::Position => positions(profile).map(|(position, mean)| (Some(position), None, mean)).collect(),
                By::Kmer => kmers(profile).into_iter().map(|(kmer, mean)| (None, Some(kmer), mean)).collect(),
            };
            for (position, kmer, mean) in rows {
                let [position, kmer] =
                    [position.map(|at| at.to_string()), kmer.map(letters)].map(|cell| cell.unwrap_or("NA".into()));
                let [signed, absolute] = [mean.signed(), mean.absolute()].map(|value| format!("{value:.6}"));
                profile.write_row([position, kmer, mean.count.to_string(), signed, absolute], &mut text);
            }
        }
        output.write(text)?;
        let figures: Vec<_> = profiles.iter().flat_map(|profile| [heat_map(profile), by_position(profile)]).collect();
        plot.map_or(Ok(()), |plot| plot.write(methyra_plot::figures(&figures, (660, 800), 2)?))
    }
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
