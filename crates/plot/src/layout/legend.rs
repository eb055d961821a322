//! The figure's one legend. It lies under the panels, where it cannot cover data.

use super::{SMALL_SIZE, series};
use crate::color::Rgb;
use crate::figure::{Dash, Shape};
use crate::geometry::Rect;
use crate::marker::Marker;
use crate::scene::{Item, Pen, Scene};
use crate::text::{CAP_HEIGHT, Paragraph};

const LINE_LENGTH: f64 = 18.0;
const PATCH_SIDE: f64 = 8.0;
const TEXT_GAP: f64 = 4.0;
const COLUMN_GAP: f64 = 12.0;
const ROW_HEIGHT: f64 = 12.0;
const NARROWEST: f64 = 150.0;
const WIDEST_ENTRY: f64 = 260.0;

#[derive(Default)]
pub struct Legend {
    entries: Vec<Entry>,
}

struct Entry {
    label: String,
    color: Rgb,
    symbol: Symbol,
}

#[derive(Clone, Copy, Default)]
pub struct Symbol {
    dash: Option<Dash>,
    marker: Option<Marker>,
    patch: bool,
}

impl Symbol {
    pub const PATCH: Self = Self { dash: None, marker: None, patch: true };

    pub fn of(shape: &Shape) -> Self {
        match *shape {
            Shape::Points { marker, .. } => Self { marker: Some(Marker::nth(marker)), ..Self::default() },
            Shape::Line { dash, .. }
            | Shape::VerticalLine { dash, .. }
            | Shape::HorizontalLine { dash, .. } => Self { dash: Some(dash), ..Self::default() },
        }
    }

    /// One symbol that shows both, if there is such.
    fn merged(self, other: Self) -> Option<Self> {
        let clash = self.dash.zip(other.dash).is_some_and(|(a, b)| a != b)
            || self.marker.zip(other.marker).is_some_and(|(a, b)| a != b)
            || self.patch != other.patch;
        (!clash).then_some(Self {
            dash: self.dash.or(other.dash),
            marker: self.marker.or(other.marker),
            ..self
        })
    }
}

impl Legend {
    pub fn insert(&mut self, label: &str, color: Rgb, symbol: Symbol) {
        for entry in self.entries.iter_mut().filter(|entry| entry.label == label && entry.color == color) {
            if let Some(merged) = entry.symbol.merged(symbol) {
                entry.symbol = merged;
                return;
            }
        }
        if !label.trim().is_empty() {
            self.entries.push(Entry { label: label.into(), color, symbol });
        }
    }

    /// In as few rows as fit the width, read down each column in turn.
    pub fn draw(&self, width: f64) -> Scene {
        let width = width.max(NARROWEST);
        let has_lines = self.entries.iter().any(|entry| entry.symbol.dash.is_some());
        let symbol_width = if has_lines { LINE_LENGTH } else { PATCH_SIDE };
        let drawn: Vec<Scene> =
            self.entries.iter().map(|entry| entry.draw(symbol_width, width.min(WIDEST_ENTRY))).collect();
        let bounds: Vec<Rect> = drawn.iter().map(Scene::bounds).collect();
        let column_width =
            |column: &[Rect]| column.iter().map(|it| it.right).fold(0.0, f64::max) + COLUMN_GAP;
        let fits = |&rows: &usize| bounds.chunks(rows).map(column_width).sum::<f64>() - COLUMN_GAP <= width;
        let rows = (1..bounds.len()).find(fits).unwrap_or(bounds.len().max(1));

        let row_bounds = |row| bounds.iter().copied().skip(row).step_by(rows).reduce(Rect::union);
        let row_bounds: Vec<Rect> = (0..rows).filter_map(row_bounds).collect();
        let mut scene = Scene::default();
        let [mut x, mut y] = [0.0, 0.0];
        for (index, entry) in drawn.into_iter().enumerate() {
            let row = index % rows;
            if row > 0 {
                y += ROW_HEIGHT.max(row_bounds[row - 1].bottom - row_bounds[row].top + 2.0);
            } else if index > 0 {
                [x, y] = [x + column_width(&bounds[index - rows..index]), 0.0];
            }
            scene.add(entry.shifted([x, y]));
        }
        scene
    }
}

impl Entry {
    /// From x = 0, with the symbol on y = 0.
    fn draw(&self, symbol_width: f64, width: f64) -> Scene {
        let center = [symbol_width / 2.0, 0.0];
        let mut scene = Scene::default();
        if self.symbol.patch {
            let area = Rect::at(center).grown(PATCH_SIDE / 2.0);
            scene.push(Item::Fill { area, color: self.color });
            scene.outline(area, Pen { width: 0.4, ..Pen::RULE });
        }
        if let Some(dash) = self.symbol.dash {
            let lines = vec![vec![[0.0, 0.0], [symbol_width, 0.0]]];
            scene.push(Item::Lines { lines, pen: series::curve_pen(self.color, dash) });
        }
        if let Some(marker) = self.symbol.marker {
            scene.push(series::markers(vec![center], marker, self.color));
        }
        let start = symbol_width + TEXT_GAP;
        let label = Paragraph::new(&self.label, SMALL_SIZE, width - start).aligned(0.0);
        scene.add(label.shifted([start, CAP_HEIGHT * SMALL_SIZE / 2.0]));
        scene
    }
}
