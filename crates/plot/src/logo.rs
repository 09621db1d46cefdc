//! Sequence logos: at each position the letters stack up to its information, each as tall as its share.

use anyhow::Result;
use plotters::prelude::*;

use crate::page::{Axis, COLOURS, chart, page, plain};

pub struct Logo {
    pub title: String,
    /// The shares of A, C, G and T at each position.
    pub shares: Vec<[f64; 4]>,
    /// The index of the modified base.
    pub site: usize,
}

type Outline = Vec<(f64, f64)>;

/// The polygons of a letter in the unit square.
fn letter(base: usize) -> Vec<Outline> {
    let ring = |from: f64, to: f64| -> Outline {
        let at = |step: usize, radius: (f64, f64)| {
            let (sine, cosine) = (from + (to - from) * step as f64 / 32.0).to_radians().sin_cos();
            (0.5 + radius.0 * cosine, 0.5 + radius.1 * sine)
        };
        (0..=32).map(|step| at(step, (0.5, 0.5))).chain((0..=32).rev().map(|step| at(step, (0.29, 0.34)))).collect()
    };
    let bar = |x: (f64, f64), y: (f64, f64)| vec![(x.0, y.0), (x.1, y.0), (x.1, y.1), (x.0, y.1)];
    match base {
        0 => {
            let legs = vec![(0.0, 0.0), (0.38, 1.0), (0.62, 1.0), (1.0, 0.0), (0.79, 0.0), (0.5, 0.8), (0.21, 0.0)];
            vec![legs, bar((0.22, 0.78), (0.22, 0.38))]
        }
        1 => vec![ring(35.0, 325.0)],
        2 => vec![ring(35.0, 355.0), bar((0.52, 1.0), (0.36, 0.52))],
        _ => vec![bar((0.0, 1.0), (0.84, 1.0)), bar((0.39, 0.61), (0.0, 0.9))],
    }
}

pub fn logos(logos: &[Logo]) -> Result<String> {
    // One scale for all, with the sites above each other.
    let before = logos.iter().map(|logo| logo.site).fold(4, usize::max);
    let after = logos.iter().map(|logo| logo.shares.len() - 1 - logo.site).fold(4, usize::max);
    let positions = before + 1 + after;
    page(logos, ((80 + 30 * positions as u32).max(560), 170), 1, |logo, panel| {
        let range = -(before as f64) - 0.6..after as f64 + 0.6;
        let x = Axis { title: "position from the modified base", range, ticks: positions + 1, label: &plain };
        let mut chart = chart(panel, &logo.title, x, Axis { title: "bits", range: 0.0..2.0, ticks: 3, label: &plain })?;
        chart.draw_series([Rectangle::new([(-0.5, 0.01), (0.5, 2.0)], BLACK.mix(0.08).filled())])?;
        for (index, shares) in logo.shares.iter().enumerate() {
            let bits = 2.0 + shares.iter().map(|share| share * share.max(1e-12).log2()).sum::<f64>();
            let (mut order, mut bottom, middle) = ([0, 1, 2, 3], 0.0, index as f64 - logo.site as f64);
            order.sort_by(|&a, &b| shares[a].total_cmp(&shares[b]));
            for base in order {
                let height = bits * shares[base];
                let place = move |(x, y): (f64, f64)| (middle + 0.9 * (x - 0.5), bottom + height * y);
                let outlines =
                    letter(base).into_iter().map(|outline| outline.into_iter().map(place).collect::<Outline>());
                chart.draw_series(
                    outlines.filter(|_| height > 0.01).map(|points| Polygon::new(points, COLOURS[base])),
                )?;
                bottom += height;
            }
        }
        Ok(())
    })
}
