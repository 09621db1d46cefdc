//! The effect of every substitution in a window, its middle base included.

use std::io::Write;

use anyhow::Result;
use methyra_infer::Predictor;
use methyra_infer::rows::Group;
use methyra_plot::{Figure, HeatMap};
use methyra_seq::Probability;
use methyra_seq::base;
use methyra_seq::output::Output;
use methyra_seq::table::{Column, Format, Kind, MODIFICATION, SPECIES};
use methyra_seq::window::Batch;

use crate::profile::{Each, Mean, Profile, Table};

pub const AVERAGED: Format = Format {
    name: "mutagenesis",
    version: 1,
    has_header: true,
    columns: &[
        MODIFICATION,
        SPECIES,
        Column::new("position", Kind::Integer, "In the model's window, from 0."),
        Column::new("base", Kind::Text, "The base that is put there."),
        Column::new("windows", Kind::Integer, "Those that had another base there."),
        Column::new("change", Kind::Number, "The mean change in their probability."),
        Column::new("absolute_change", Kind::Number, "The mean of its size."),
    ],
};

pub const EACH: Format = Format {
    name: "mutagenesis-each",
    version: 1,
    has_header: true,
    columns: &[
        Column::new("id", Kind::Text, "The row's id, or its number from 1."),
        Column::new("position", Kind::Integer, "In the model's window, from 0."),
        Column::new("base", Kind::Text, "The window's own base there."),
        Column::new("probability", Kind::Number, "Of the window as it is."),
        Column::new("A", Kind::Number, "The change in probability if A is put there."),
        Column::new("C", Kind::Number, "Likewise."),
        Column::new("G", Kind::Number, "Likewise."),
        Column::new("T", Kind::Number, "Likewise."),
    ],
};

/// A position, and the base that is put there.
type Key = (usize, u8);

/// Gives `visit` each window's index, its probability, and for each position the change if A, C, G or T is put there.
pub fn changes(
    predictor: &Predictor,
    windows: &[&[u8]],
    mut visit: impl FnMut(usize, Probability, &[[f64; 4]]) -> Result<()>,
) -> Result<()> {
    let (length, mut batch) = (predictor.window(), Batch::default());
    // A few windows at a time keep their mutants in the processor's cache.
    let (step, mut changes) = ((8192 / (3 * length)).max(1), vec![[0.0; 4]; length]);
    for (first, windows) in (0..).step_by(step).zip(windows.chunks(step)) {
        batch.bases.clear();
        batch.middles.clear();
        for window in windows {
            batch.push(window);
            for (position, shift) in (0..length).flat_map(|position| (1..4).map(move |shift| (position, shift))) {
                let at = batch.bases.len() + position;
                batch.push(window);
                batch.bases[at] = (window[position] + shift) % 4;
            }
        }
        let probabilities = predictor.probabilities(&batch)?;
        for ((index, window), own) in (first..).zip(windows).zip(probabilities.chunks_exact(1 + 3 * length)) {
            for ((changes, &code), mutants) in changes.iter_mut().zip(*window).zip(own[1..].chunks_exact(3)) {
                *changes = [0.0; 4];
                for (mutant, new) in mutants.iter().zip(usize::from(code) + 1..) {
                    changes[new % 4] = (f64::from(mutant.millionths()) - f64::from(own[0].millionths())) * 1e-6;
                }
            }
            visit(index, own[0], &changes)?;
        }
    }
    Ok(())
}

fn substitute(group: &Group, mut each: Option<&mut Each>) -> Result<Vec<(Key, Mean)>> {
    let length = group.predictor.window();
    let windows: Vec<_> = (0..group.rows.len()).map(|index| group.batch.window(index, length)).collect();
    let mut means = vec![[Mean::default(); 4]; length];
    changes(&group.predictor, &windows, |index, probability, changes| {
        for (position, (&code, changes)) in windows[index].iter().zip(changes).enumerate() {
            (1..4).map(|shift| usize::from(code + shift) % 4).for_each(|new| means[position][new].add(changes[new]));
            let Some(Each { ids, texts }) = &mut each else { continue };
            let text = &mut texts[group.rows[index]];
            text.extend_from_slice(&ids[group.rows[index]]);
            write!(text, "\t{position}\t{}\t{probability}", base::letter(code) as char)?;
            for &change in changes {
                text.extend_from_slice(if change < 0.0 { b"\t-" } else { b"\t" });
                text.extend_from_slice(&Probability::nearest(change.abs()).digits());
            }
            text.push(b'\n');
        }
        Ok(())
    })?;
    let keyed = means
        .into_iter()
        .enumerate()
        .flat_map(|(position, means)| (0..4).zip(means).map(move |(code, mean)| ((position, code), mean)));
    Ok(keyed.filter(|(_, mean)| mean.count > 0.0).collect())
}

pub fn run(table: Table, output: &mut Output, plot: Option<&mut Output>) -> Result<()> {
    let each = table.each;
    output.write(if each { EACH } else { AVERAGED }.header_line())?;
    let (profiles, mut text) = (table.explain(output, substitute)?, Vec::new());
    for profile in profiles.iter().filter(|_| !each) {
        for (&(position, code), mean) in &profile.means {
            let figures = [mean.signed(), mean.absolute()].map(|value| format!("{value:.6}"));
            let [change, absolute] = figures;
            profile.write_row(
                [position.to_string(), base::text(&[code]), mean.count.to_string(), change, absolute],
                &mut text,
            );
        }
    }
    output.write(text)?;
    let maps = |profile: &Profile<Key>| {
        [heat_map(profile, "mean |change|", Mean::absolute), heat_map(profile, "mean change", Mean::signed)]
    };
    plot.map_or(Ok(()), |plot| {
        plot.write(methyra_plot::figures(&profiles.iter().flat_map(maps).collect::<Vec<_>>(), (680, 190), 2)?)
    })
}

fn heat_map(profile: &Profile<Key>, unit: &'static str, value: fn(Mean) -> f64) -> Figure {
    let cell = |position: usize, code: u8| profile.means.get(&(position, code)).copied().map_or(f64::NAN, value);
    Figure::HeatMap(HeatMap {
        title: profile.title(),
        x_title: "position from the site",
        first: -((profile.window / 2) as f64),
        y_title: "new base",
        rows: (0..4)
            .map(|code| (base::text(&[code]), (0..profile.window).map(|position| cell(position, code)).collect()))
            .collect(),
        unit,
    })
}
