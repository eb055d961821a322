//! Moves the borders of regions onto the lines drawn over them, so that a coarse map shows no staircase.

use crate::geometry::{Point, Rect, separation};
use crate::scene::{Item, Scene};

pub type Segment = [Point; 2];

pub fn segments(data: &Scene) -> Vec<Segment> {
    let lines = data.items.iter().flat_map(|item| match item {
        Item::Lines { lines, .. } => &lines[..],
        _ => &[],
    });
    lines.flat_map(|line| line.windows(2)).map(|ends| [ends[0], ends[1]]).collect()
}

/// One cell's surroundings: the cells' centres with their pixels, and the lines that pass between them.
pub struct Surroundings {
    centers: Vec<(Point, u8)>,
    walls: Vec<Segment>,
}

impl Surroundings {
    /// None unless a line passes and regions meet.
    pub fn new(centers: Vec<(Point, u8)>, cell: Rect, segments: &[Segment]) -> Option<Self> {
        centers.iter().find(|center| center.1 != centers[0].1)?;
        let reach = centers.iter().map(|center| Rect::at(center.0)).fold(cell, Rect::union);
        let walls: Vec<_> =
            segments.iter().filter_map(|&[from, to]| reach.grown(1.0).clip(from, to)).collect();
        (!walls.is_empty()).then_some(Self { centers, walls })
    }

    /// That of the nearest centre on this side of every line.
    pub fn pixel_at(&self, place: Point) -> Option<u8> {
        let mut best = (f64::INFINITY, None);
        for &(center, pixel) in &self.centers {
            let distance = separation(center, place);
            if distance < best.0 && !self.walls.iter().any(|&wall| meet(wall, [place, center])) {
                best = (distance, Some(pixel));
            }
        }
        best.1
    }
}

fn meet(one: Segment, other: Segment) -> bool {
    let parts = |[from, to]: Segment, ends: Segment| {
        let side = |[x, y]: Point| (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
        side(ends[0]) * side(ends[1]) <= 1e-9
    };
    parts(one, other) && parts(other, one)
}
