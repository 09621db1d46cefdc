//! Lines, boxes and heat maps.

use anyhow::Result;
use plotters::prelude::*;

use crate::page::{Axis, COLOURS, Panel, SCALE, chart, font, page, plain, printable};

pub struct Line {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// Lines in a box that starts at `x[0]` and `y[0]`.
pub struct Lines {
    pub title: String,
    pub x: (&'static str, [f64; 2]),
    pub y: (&'static str, [f64; 2]),
    pub lines: Vec<Line>,
    /// Whether to draw the line from corner to corner, as what chance or perfection gives.
    pub diagonal: bool,
    pub legend_at_top: bool,
}

pub struct HeatMap {
    pub title: String,
    pub x_title: &'static str,
    /// The first column's place on the x axis.
    pub first: f64,
    pub y_title: &'static str,
    /// From the top down. A value that is not a number leaves its cell grey.
    pub rows: Vec<(String, Vec<f64>)>,
    pub unit: &'static str,
}

/// Each box has a name, and the ends of its whiskers and of itself around its median.
pub struct Boxes {
    pub title: String,
    pub y_title: &'static str,
    pub boxes: Vec<(String, [f64; 5])>,
}

pub enum Figure {
    Boxes(Boxes),
    Lines(Lines),
    HeatMap(HeatMap),
}

/// The most lines that one box can tell apart.
pub const MOST_LINES: usize = COLOURS.len();

pub fn figures(figures: &[Figure], size: (u32, u32), columns: usize) -> Result<String> {
    page(figures, size, columns, |figure, panel| match figure {
        Figure::Boxes(boxes) => boxes.draw(panel),
        Figure::Lines(lines) => lines.draw(panel),
        Figure::HeatMap(map) => map.draw(panel),
    })
}

impl Lines {
    fn draw(&self, panel: &Panel) -> Result<()> {
        let axis = |(title, [from, to]): (&'static str, [f64; 2])| Axis {
            title,
            range: from..to.max(from + 1e-9),
            ticks: 9,
            label: &plain,
        };
        let mut chart = chart(panel, &self.title, axis(self.x), axis(self.y))?;
        if self.diagonal {
            chart.draw_series(LineSeries::new(
                [0, 1].map(|end| (self.x.1[end], self.y.1[end])),
                BLACK.mix(0.25).stroke_width(SCALE),
            ))?;
        }
        for (line, colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
            let style = colour.stroke_width(3 * SCALE / 2);
            let drawn = chart.draw_series(LineSeries::new(line.points.iter().copied(), style))?;
            if !line.name.is_empty() {
                drawn
                    .label(printable(&line.name))
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 12 * SCALE as i32, y)], style));
            }
        }
        let position =
            if self.legend_at_top { SeriesLabelPosition::UpperLeft } else { SeriesLabelPosition::LowerRight };
        Ok(chart
            .configure_series_labels()
            .position(position)
            .background_style(WHITE.mix(0.8))
            .label_font(font(9))
            .legend_area_size(16 * SCALE)
            .margin(6 * SCALE)
            .draw()?)
    }
}

/// The name at a tick, if the tick is a whole number.
fn name_at<'a>(mut names: impl Iterator<Item = &'a String>, tick: f64) -> String {
    names
        .nth(tick.round() as usize)
        .filter(|_| (tick - tick.round()).abs() < 1e-6)
        .map(|name| printable(name))
        .unwrap_or_default()
}

impl Boxes {
    fn draw(&self, panel: &Panel) -> Result<()> {
        let (name, top) = (
            |x: &f64| name_at(self.boxes.iter().map(|(name, _)| name), *x),
            self.boxes.iter().fold(1e-9, |top, (_, own)| own[4].max(top)),
        );
        let x =
            Axis { title: "", range: -0.6..self.boxes.len() as f64 - 0.4, ticks: self.boxes.len() + 1, label: &name };
        let mut chart = chart(
            panel,
            &self.title,
            x,
            Axis { title: self.y_title, range: 0.0..1.05 * top, ticks: 7, label: &plain },
        )?;
        for (x, &(_, [least, low, median, high, most])) in
            self.boxes.iter().enumerate().map(|(index, own)| (index as f64, own))
        {
            chart.draw_series([PathElement::new([(x, least), (x, most)], BLACK.stroke_width(SCALE))])?;
            chart.draw_series([Rectangle::new([(x - 0.3, low), (x + 0.3, high)], COLOURS[5].filled())])?;
            chart.draw_series([PathElement::new(
                [(x - 0.3, median), (x + 0.3, median)],
                BLACK.stroke_width(2 * SCALE),
            )])?;
        }
        Ok(())
    }
}

impl HeatMap {
    fn draw(&self, panel: &Panel) -> Result<()> {
        let values = || self.rows.iter().flat_map(|(_, values)| values).filter(|value| value.is_finite());
        let largest = values().fold(1e-9, |largest, value| value.abs().max(largest));
        let least = if values().any(|value| *value < 0.0) { -largest } else { 0.0 };
        let colour = |value: f64| {
            let (depth, full) =
                ((value.abs() / largest).min(1.0), if value < 0.0 { [33, 102, 172] } else { [178, 24, 43] });
            let [r, g, b] = full.map(|channel| (255.0 - depth * f64::from(255 - channel)) as u8);
            if value.is_finite() { RGBColor(r, g, b) } else { RGBColor(225, 225, 225) }.filled()
        };
        let (map, key) = panel.split_horizontally(panel.dim_in_pixel().0 - 96 * SCALE);
        let (count, width) = (self.rows.len(), self.rows.first().map_or(1, |(_, values)| values.len()));
        let name = |y: &f64| name_at(self.rows.iter().rev().map(|(name, _)| name), *y);
        let x = Axis {
            title: self.x_title,
            range: self.first - 0.5..self.first + width as f64 - 0.5,
            ticks: 12,
            label: &plain,
        };
        let y = Axis { title: self.y_title, range: -0.5..count as f64 - 0.5, ticks: count + 1, label: &name };
        let cells = self.rows.iter().rev().enumerate().flat_map(|(row, (_, values))| {
            let corners = move |x: f64| [(x - 0.5, row as f64 - 0.5), (x + 0.5, row as f64 + 0.5)];
            values
                .iter()
                .enumerate()
                .map(move |(column, &value)| Rectangle::new(corners(self.first + column as f64), colour(value)))
        });
        chart(&map, &self.title, x, y)?.draw_series(cells)?;

        let x = Axis { title: "", range: 0.0..1.0, ticks: 0, label: &plain };
        let step = (largest - least) / 40.0;
        let shades = (0..40).map(|index| least + f64::from(index) * step);
        let shades = shades.map(|low| Rectangle::new([(0.0, low), (1.0, low + step)], colour(low + step / 2.0)));
        chart(&key, " ", x, Axis { title: self.unit, range: least..largest, ticks: 5, label: &plain })?
            .draw_series(shades)?;
        Ok(())
    }
}
