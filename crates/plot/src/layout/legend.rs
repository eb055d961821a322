//! The legend's entries, and the forms in which they can be set.

use super::key::{Key, Sample};
use crate::figure::Color;
use crate::geometry::Rect;
use crate::scene::Scene;
use crate::text::{Paragraph, TextStyle};

const TEXT_GAP: f64 = 4.0;
const COLUMN_GAP: f64 = 10.0;
/// In ems.
const ROW_HEIGHT: f64 = 1.3;
const WIDEST_ENTRY: f64 = 36.0;

/// What is still to be explained.
#[derive(Default)]
pub struct Legend {
    entries: Vec<Entry>,
}

pub struct Entry {
    label: String,
    /// If it explains a colour, and not a series.
    pub color: Option<Color>,
    /// Each with the panel that has it.
    samples: Vec<(usize, Sample)>,
}

/// What one series asks of the legend.
pub struct Request {
    pub label: String,
    pub color: Option<Color>,
    pub samples: Vec<Sample>,
}

impl Legend {
    pub fn extend(&mut self, panel: usize, requests: Vec<Request>) {
        for Request { label, color, samples } in requests {
            let samples = samples.into_iter().map(|sample| (panel, sample));
            match self.entries.iter_mut().find(|entry| entry.label == label && entry.color == color) {
                Some(entry) => entry.samples.extend(samples),
                None if label.trim().is_empty() => {}
                None => self.entries.push(Entry { label, color, samples: samples.collect() }),
            }
        }
    }

    /// Colours come first, in the palette's order.
    pub fn entries(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<&Entry> {
        let mut wanted: Vec<_> = self.entries.iter().filter(|entry| is_wanted(entry)).collect();
        wanted.sort_by_key(|entry| match entry.color {
            Some(Color::Index(index)) => (0, index),
            Some(_) => (1, 0),
            None => (2, 0),
        });
        wanted
    }

    pub fn remove(&mut self, is_done: impl Fn(&Entry) -> bool) {
        self.entries.retain(|entry| !is_done(entry));
    }
}

impl Entry {
    pub fn is_in(&self, panel: usize) -> bool {
        self.samples.iter().any(|(own, _)| *own == panel)
    }

    /// Inside a panel, it shows only what that panel has.
    fn key(&self, panel: Option<usize>) -> Key {
        let mut samples = Vec::new();
        for &(own, sample) in &self.samples {
            if panel.is_none_or(|panel| panel == own) && !samples.contains(&sample) {
                samples.push(sample);
            }
        }
        if self.color.is_some() { Key::of_color(&samples) } else { Key::of_series(&samples) }
    }
}

/// Entries that are drawn, each from x = 0 with its key on y = 0, and not yet arranged.
pub struct Block {
    entries: Vec<Scene>,
    row_height: f64,
    /// Whether no word was broken or left out.
    pub intact: bool,
}

impl Block {
    /// Labels wrap so that no entry is wider than `width`.
    pub fn new(entries: &[&Entry], panel: Option<usize>, style: TextStyle, width: f64) -> Self {
        let keys: Vec<_> = entries.iter().map(|entry| entry.key(panel)).collect();
        let key_width = keys.iter().map(Key::width).fold(0.0, f64::max);
        let start = key_width + TEXT_GAP;
        let mut block = Self { entries: Vec::new(), row_height: ROW_HEIGHT * style.size, intact: true };
        for (entry, key) in entries.iter().zip(keys) {
            let room = width.min(WIDEST_ENTRY * style.size) - start - TEXT_GAP;
            let label = Paragraph::new(&entry.label, style, room);
            block.intact &= label.intact;
            let mut scene = key.draw(key_width);
            scene.add(label.aligned(0.0).shifted([start, style.cap_height() / 2.0]));
            block.entries.push(scene);
        }
        block
    }

    fn widths(&self) -> Vec<f64> {
        self.entries.iter().map(|entry| entry.bounds().right + COLUMN_GAP).collect()
    }

    /// In columns of so many rows, read down each in turn.
    pub fn table(self, rows: usize) -> Scene {
        let mut places = Vec::new();
        let mut x = 0.0;
        for column in self.widths().chunks(rows) {
            places.extend((0..column.len()).map(|row| (x, row)));
            x += column.iter().copied().fold(0.0, f64::max);
        }
        self.arranged(&places)
    }

    /// Each entry has its x and its row.
    fn arranged(self, places: &[(f64, usize)]) -> Scene {
        let mut rows = vec![Rect::default(); places.iter().map(|(_, row)| row + 1).max().unwrap_or(0)];
        for (entry, &(_, row)) in self.entries.iter().zip(places) {
            rows[row] = rows[row].union(entry.bounds());
        }
        let mut levels = vec![0.0];
        for pair in rows.windows(2) {
            levels.push(levels[levels.len() - 1] + self.row_height.max(pair[0].bottom - pair[1].top + 2.5));
        }
        let mut scene = Scene::default();
        for (entry, &(x, row)) in self.entries.into_iter().zip(places) {
            scene.add(entry.shifted([x, levels[row]]));
        }
        scene
    }
}

/// In as few rows as fit the width: as a table, unless running on like text takes fewer.
pub fn compact(entries: &[&Entry], style: TextStyle, width: f64) -> Scene {
    let block = Block::new(entries, None, style, width);
    let widths = block.widths();
    let room = width + COLUMN_GAP - TEXT_GAP;
    let widest = |column: &[f64]| column.iter().copied().fold(0.0, f64::max);
    let rows = (1..widths.len()).find(|&rows| widths.chunks(rows).map(widest).sum::<f64>() <= room);
    let rows = rows.unwrap_or(widths.len().max(1));

    let mut running = Vec::new();
    let mut x = 0.0;
    let mut row = 0;
    for own in widths {
        if x > 0.0 && x + own > room {
            x = 0.0;
            row += 1;
        }
        running.push((x, row));
        x += own;
    }
    if row + 1 < rows { block.arranged(&running) } else { block.table(rows) }
}
