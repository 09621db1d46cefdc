//! What every plot shares: the page, its panels, and their text.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

/// plotters places everything on whole pixels, so a page is drawn this many times larger than it is shown.
pub const SCALE: u32 = 4;

pub type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Okabe and Ito's colours, which people with a colour deficiency can tell apart. The first four are A, C, G and T.
pub const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 158, 115),
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

pub fn font(points: u32) -> TextStyle<'static> {
    ("sans-serif", points * SCALE * 5 / 4).into_font().color(&BLACK)
}

/// plotters escapes markup, and XML has no place for control characters.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c })
        .take(120)
        .collect()
}

/// A page with a panel of `size` for each of `items`, `columns` abreast.
pub fn page<T>(
    items: &[T],
    size: (u32, u32),
    columns: usize,
    draw: impl Fn(&T, &Panel) -> Result<()>,
) -> Result<String> {
    let (columns, mut svg) = (columns.clamp(1, items.len().max(1)), String::new());
    let rows = items.len().div_ceil(columns).max(1);
    let (width, height) = (size.0 * columns as u32, size.1 * rows as u32);
    {
        let root = SVGBackend::with_string(&mut svg, (width * SCALE, height * SCALE)).into_drawing_area();
        root.fill(&WHITE)?;
        if items.is_empty() {
            root.titled("Nothing to show", font(14))?;
        }
        items.iter().zip(root.split_evenly((rows, columns))).try_for_each(|(item, panel)| draw(item, &panel))?;
        root.present()?;
    }
    let drawn = format!("width=\"{}\" height=\"{}\"", width * SCALE, height * SCALE);
    Ok(svg.replacen(&drawn, &format!("width=\"{width}\" height=\"{height}\""), 1))
}

pub struct Axis<'a> {
    pub title: &'a str,
    pub range: std::ops::Range<f64>,
    /// At most this many ticks.
    pub ticks: usize,
    pub label: &'a dyn Fn(&f64) -> String,
}

/// A number with no more digits than it needs.
pub fn plain(value: &f64) -> String {
    format!("{}", (value * 1e6).round() / 1e6 + 0.0)
}

pub fn chart<'a, 'b>(panel: &'a Panel<'b>, title: &str, x: Axis, y: Axis) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(panel)
        .caption(printable(title), font(13))
        .margin(10 * SCALE)
        .x_label_area_size(40 * SCALE)
        .y_label_area_size(56 * SCALE)
        .build_cartesian_2d(x.range, y.range)?;
    chart
        .configure_mesh()
        .disable_mesh()
        .axis_style(BLACK.stroke_width(SCALE))
        .set_all_tick_mark_size(4 * SCALE)
        .label_style(font(10))
        .axis_desc_style(font(11))
        .x_desc(x.title)
        .y_desc(y.title)
        .x_labels(x.ticks)
        .y_labels(y.ticks)
        .x_label_formatter(x.label)
        .y_label_formatter(y.label)
        .draw()?;
    Ok(chart)
}
