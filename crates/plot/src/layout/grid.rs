//! Puts panels in rows and columns, with their frames in line and their titles over them.

use super::Lettering;
use crate::figure::{Axis, Figure, Panel, Plot};
use crate::geometry::Rect;
use crate::scene::{Item, Scene};
use crate::text::{Paragraph, Text, TextStyle};

const COLUMN_GAP: f64 = 11.0;
/// Added before a column with labels on its left, so that they clearly belong to it.
const LABEL_GAP: f64 = 7.0;
const ROW_GAP: f64 = 9.0;
const TITLE_GAP: f64 = 6.0;

pub struct Grid<'a> {
    pub figure: &'a Figure,
    pub columns: usize,
    pub lettering: Lettering,
    /// The size of every plot's frame.
    pub frame: Rect,
}

/// A drawn panel.
pub struct Tile<'a> {
    pub scene: Scene,
    /// The part that lines up with other panels. It starts at the origin.
    pub area: Rect,
    pub title: &'a str,
}

/// Which axes a plot labels itself, having no neighbour that does.
#[derive(Clone, Copy)]
pub struct Labels {
    pub x: bool,
    pub y: bool,
    pub color: bool,
}

impl<'a> Grid<'a> {
    /// `usual_columns` holds unless the figure names its own. The frame has no size yet.
    pub fn new(figure: &'a Figure, usual_columns: usize) -> Self {
        let columns = figure.columns.unwrap_or(usual_columns).clamp(1, figure.panels.len().max(1));
        Self { figure, columns, lettering: Lettering::of(figure), frame: Rect::default() }
    }

    pub fn rows(&self) -> usize {
        self.figure.panels.len().div_ceil(self.columns).max(1)
    }

    pub fn labels(&self, index: usize, plot: &Plot) -> Labels {
        let column = index % self.columns;
        let left = (column > 0).then(|| index - 1);
        let right = (column + 1 < self.columns).then_some(index + 1);
        let neighbor = |index: Option<usize>| match self.figure.panels.get(index?)? {
            Panel::Plot(other) => Some(other),
            Panel::Images(_) => None,
        };
        let repeats = |other: Option<&Plot>, axis: fn(&Plot) -> &Axis| {
            other.is_some_and(|other| axis(other) == axis(plot))
        };
        let same_bar = neighbor(right).filter(|other| other.ramp_end() == plot.ramp_end());
        Labels {
            x: !(self.figure.share_x && repeats(neighbor(Some(index + self.columns)), |plot| &plot.x)),
            y: !(self.figure.share_y && repeats(neighbor(left), |plot| &plot.y)),
            color: !(self.figure.share_color && repeats(same_bar, |plot| &plot.color)),
        }
    }

    /// Returns the whole, and the box round its frames.
    pub fn arrange(&self, mut tiles: Vec<Tile>) -> (Scene, Rect) {
        let tagged = tiles.len() > 1;
        for (index, tile) in tiles.iter_mut().enumerate() {
            tile.add_heading(&if tagged { tag(index) } else { String::new() }, self.lettering.label);
        }
        let bounds: Vec<Rect> = tiles.iter().map(|tile| tile.scene.bounds()).collect();
        let columns = (0..self.columns).filter_map(|column| {
            bounds.iter().copied().skip(column).step_by(self.columns).reduce(Rect::union)
        });
        let rows = bounds.chunks(self.columns).filter_map(|row| row.iter().copied().reduce(Rect::union));
        let start = |column: Rect| column.left - if column.left < -COLUMN_GAP { LABEL_GAP } else { 0.0 };
        let xs = origins(columns.map(|column| [start(column), column.right]), COLUMN_GAP);
        let ys = origins(rows.map(|row| [row.top, row.bottom]), ROW_GAP);

        let mut scene = Scene::default();
        let mut frames = None;
        for (index, tile) in tiles.into_iter().enumerate() {
            let origin = [xs[index % self.columns], ys[index / self.columns]];
            frames = frames.into_iter().chain([tile.area.shifted(origin)]).reduce(Rect::union);
            scene.add(tile.scene.shifted(origin));
        }
        (scene, frames.unwrap_or_default())
    }
}

impl Tile<'_> {
    /// The tag goes at the left and the title in the middle, or as near it as the tag allows.
    fn add_heading(&mut self, tag: &str, style: TextStyle) {
        let beside_frame = |text: &Text| text.bounds().right < 0.0 || text.bounds().left > self.area.right;
        let over_frame = self.scene.texts().filter(|text| !beside_frame(text));
        let baseline = over_frame.map(|text| text.bounds().top).fold(0.0, f64::min) - TITLE_GAP;

        let tag = Text::new(tag, style).at([0.0, baseline]);
        let start = if tag.glyphs.is_empty() { 0.0 } else { tag.bounds().right + 5.0 };
        let title = Paragraph::new(self.title, style, self.area.right - start).standing();
        let center = self.area.center()[0].max(start + title.bounds().width() / 2.0);
        let lift = (title.bounds().bottom + 2.0 - TITLE_GAP).max(0.0);
        self.scene.push(Item::Text(tag));
        self.scene.add(title.shifted([center, baseline - lift]));
    }
}

/// Where to put the origins of things with these extents, so that they follow each other.
fn origins(extents: impl Iterator<Item = [f64; 2]>, gap: f64) -> Vec<f64> {
    let mut edge = 0.0;
    extents
        .map(|[start, end]| {
            let origin = edge - start;
            edge = origin + end + gap;
            origin
        })
        .collect()
}

/// (a) to (z), then (aa), (bb), …
fn tag(index: usize) -> String {
    format!("({})", char::from(b'a' + (index % 26) as u8).to_string().repeat(index / 26 + 1))
}
