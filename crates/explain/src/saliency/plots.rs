//! Saliency as the two papers draw it.

use anyhow::Result;
use methyra_infer::importance::Method;
use methyra_plot::{Boxes, Figure, HeatMap, Line, Lines};
use methyra_seq::taxonomy::Rank;

use super::{Key, Kmer, kmers, letters, positions};
use crate::profile::{Mean, Profile};

/// The rows of a heat map, of the most salient k-mers if there are more.
const MOST_KMERS: usize = 64;

const FEWEST_IN_A_BOX: f64 = 10.0;

type Drawing = fn(&Profile<Key>) -> Figure;

pub(super) fn draw(profiles: &[Profile<Key>], method: Method) -> Result<String> {
    let (drawings, size): (&[Drawing], _) = match method {
        Method::Gradient => (&[heat_map, by_position], (660, 800)),
        _ => (&[top_kmers, by_position, by_rank], (620, 320)),
    };
    let figures: Vec<_> = profiles.iter().flat_map(|profile| drawings.iter().map(move |draw| draw(profile))).collect();
    methyra_plot::figures(&figures, size, drawings.len())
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
