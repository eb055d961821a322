//! The samples in front of a legend's entry. Each is drawn just as it is in the plot.

use super::series;
use crate::color::Rgb;
use crate::geometry::Rect;
use crate::marker::Marker;
use crate::scene::{Item, Pen, Scene};

const WIDE: f64 = 17.0;
const PATCH_SIDE: f64 = 7.0;
const LINE_GAP: f64 = 1.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Sample {
    Line(Pen),
    /// A vertical or horizontal line.
    Guide(Pen),
    Marker(Marker, Rgb),
    Shade(Rgb),
    /// A region of a map.
    Patch(Rgb),
}

#[derive(Default)]
pub struct Key {
    pens: Vec<Pen>,
    markers: Vec<(Marker, Rgb)>,
    shade: Option<Rgb>,
    patch: Option<Rgb>,
}

impl Key {
    /// For series that share a name: up to three of their lines, one over the other, and of their markers.
    pub fn of_series(samples: &[Sample]) -> Self {
        let all = Self::of(samples);
        Self { pens: first_middle_last(all.pens), markers: first_middle_last(all.markers), ..all }
    }

    /// For all that has one colour: the first line and the first marker.
    pub fn of_color(samples: &[Sample]) -> Self {
        let curves: Vec<_> = samples.iter().copied().filter(|it| !matches!(it, Sample::Guide(_))).collect();
        let mut key = Self::of(if curves.is_empty() { samples } else { &curves });
        key.pens.truncate(1);
        key.markers.truncate(1);
        key
    }

    fn of(samples: &[Sample]) -> Self {
        let mut key = Self::default();
        for &sample in samples {
            match sample {
                Sample::Line(pen) | Sample::Guide(pen) => key.pens.push(pen),
                Sample::Marker(marker, color) => key.markers.push((marker, color)),
                Sample::Shade(color) => key.shade = key.shade.or(Some(color)),
                Sample::Patch(color) => key.patch = Some(color),
            }
        }
        key
    }

    pub fn width(&self) -> f64 {
        let least = if self.pens.is_empty() && self.markers.len() < 2 { PATCH_SIDE } else { WIDE };
        least.max(self.width_of_markers())
    }

    /// Side by side. One that surrounds others in the plot is larger than the rest.
    fn width_of_markers(&self) -> f64 {
        self.markers.iter().map(|(marker, _)| 2.0 * marker.reach()).sum()
    }

    /// From x = 0, centred on y = 0.
    pub fn draw(&self, width: f64) -> Scene {
        let mut scene = Scene::default();
        if let Some(color) = self.patch {
            let area = Rect::at([width / 2.0, 0.0]).grown(PATCH_SIDE / 2.0);
            scene.push(Item::Fill { area, color });
            scene.outline(area, Pen { width: 0.4, ..Pen::RULE });
        }
        if let Some(color) = self.shade.filter(|_| self.pens.len() == 1) {
            let area = Rect::sized(width, PATCH_SIDE).shifted([0.0, -PATCH_SIDE / 2.0]);
            scene.push(Item::Shade { corners: area.outline(), color });
        }
        let mut top = -self.pens.iter().map(|pen| pen.width + LINE_GAP).sum::<f64>() / 2.0;
        for &pen in &self.pens {
            let y = top + (pen.width + LINE_GAP) / 2.0;
            scene.push(Item::Lines { lines: vec![vec![[0.0, y], [width, y]]], pen });
            top += pen.width + LINE_GAP;
        }
        let mut left = (width - self.width_of_markers()) / 2.0;
        for &(marker, color) in &self.markers {
            scene.push(series::markers(vec![[left + marker.reach(), 0.0]], marker, color));
            left += 2.0 * marker.reach();
        }
        scene
    }
}

fn first_middle_last<T: Copy>(all: Vec<T>) -> Vec<T> {
    if all.len() <= 3 { all } else { vec![all[0], all[all.len() / 2], all[all.len() - 1]] }
}
