//! Paints a map's cells into a raster. That is far smaller than a shape for each cell, and viewers
//! show no seams in it.

use super::borders::{Segment, Surroundings};
use super::frame::Frame;
use crate::color;
use crate::figure::{Map, Scale};
use crate::geometry::Rect;
use crate::scene::Raster;
use std::ops::Range;

/// On an uneven grid, an edge is off by at most half of such a pixel.
const PIXELS_PER_POINT: f64 = 3.0;
/// On an even grid one pixel to a cell would be exact, but some viewers blur what they enlarge.
const EVEN_PIXELS_PER_POINT: f64 = 1.0;
/// The pixel of a missing cell. Others are one more than their level or region.
const BLANK: u8 = 0;
const TOP_LEVEL: u8 = 254;

/// None for a region beyond what a palette holds.
pub fn region_pixel(region: usize) -> Option<u8> {
    u8::try_from(region).ok()?.checked_add(1)
}

/// The columns or the rows of a map.
pub struct Cuts {
    values: Vec<f64>,
    /// As coordinates: halfway between the values, and as far again outside the first and last.
    pub edges: Vec<f64>,
}

impl Cuts {
    /// Along x if `along` is 0, and along y if it is 1.
    pub fn new(map: &Map, along: usize, scale: Scale) -> Self {
        let mut values: Vec<f64> = match map {
            Map::Heat(cells) => cells.iter().map(|cell| [cell.x, cell.y][along]).collect(),
            Map::Regions { cells, .. } => cells.iter().map(|cell| [cell.x, cell.y][along]).collect(),
        };
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        values.retain(|&value| scale.coordinate(value).is_some());
        let centers: Vec<f64> = values.iter().filter_map(|&value| scale.coordinate(value)).collect();
        let inner: Vec<f64> = centers.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let edges = match centers[..] {
            [] => Vec::new(),
            [only] => {
                let half = if scale == Scale::Log || only == 0.0 { 0.5 } else { 0.1 * only.abs() };
                vec![only - half, only + half]
            }
            [first, .., last] => {
                [&[2.0 * first - inner[0]], &inner[..], &[2.0 * last - inner[inner.len() - 1]]].concat()
            }
        };
        Self { values, edges }
    }

    /// Whether they are 0, 1, 2…
    pub fn are_indices(&self) -> bool {
        self.values.iter().zip(0..).all(|(&value, index)| value == f64::from(index))
    }
}

/// Cuts as they fall on the pixels.
struct Strips {
    values: Vec<f64>,
    pixel_edges: Vec<usize>,
    pixels: usize,
    /// In points from the low end of the axis.
    span: [f64; 2],
}

impl Strips {
    fn new(cuts: Cuts, range: crate::axis::Range, length: f64, is_fine: bool) -> Option<Self> {
        let edges: Vec<f64> =
            cuts.edges.iter().map(|&edge| range.fraction_at(edge).clamp(0.0, 1.0) * length).collect();
        let start = *edges.first()?;
        let end = *edges.last()?;
        let count = cuts.values.len() as f64;
        let step = (end - start) / count;
        let even = edges.iter().zip(0..).all(|(edge, n)| (edge - start - f64::from(n) * step).abs() < 0.1);
        let finest = ((end - start) * PIXELS_PER_POINT).ceil();
        let pixels = if even && !is_fine && count < finest {
            (step * EVEN_PIXELS_PER_POINT).ceil() * count
        } else {
            finest
        };
        let pixel_edges = edges.iter().map(|edge| ((edge - start) / (end - start) * pixels).round() as usize);
        (end - start > 0.01).then(|| Self {
            values: cuts.values,
            pixel_edges: pixel_edges.collect(),
            pixels: pixels as usize,
            span: [start, end],
        })
    }

    fn pixels_of(&self, value: f64) -> Range<usize> {
        let index = self.values.partition_point(|&other| other < value);
        let found = self.values.get(index) == Some(&value);
        if found { self.strip(index) } else { 0..0 }
    }

    fn strip(&self, index: usize) -> Range<usize> {
        self.pixel_edges[index]..self.pixel_edges[index + 1]
    }

    /// The centre of a pixel, in points from the low end of the axis.
    fn place(&self, pixel: usize) -> f64 {
        self.span[0] + (self.span[1] - self.span[0]) * (pixel as f64 + 0.5) / self.pixels as f64
    }

    /// This strip and those beside it.
    fn around(&self, index: usize) -> Range<usize> {
        index.saturating_sub(1)..(index + 2).min(self.values.len())
    }
}

/// None if no cell lies in the frame. Regions end on the `lines` that pass along their borders.
pub fn paint(map: &Map, frame: &Frame, lines: &[Segment]) -> Option<(Rect, Raster)> {
    let ranges = &frame.ranges;
    let Rect { right: width, bottom: height, .. } = frame.area;
    let has_borders = matches!(map, Map::Regions { .. }) && !lines.is_empty();
    let columns = Strips::new(Cuts::new(map, 0, ranges.x.scale), ranges.x, width, has_borders)?;
    let rows = Strips::new(Cuts::new(map, 1, ranges.y.scale), ranges.y, height, has_borders)?;

    let mut pixels = vec![BLANK; columns.pixels * rows.pixels];
    let mut fill = |x, y, pixel: Option<u8>| {
        let across = columns.pixels_of(x);
        for row in rows.pixels_of(y) {
            pixels[(rows.pixels - 1 - row) * columns.pixels..][across.clone()].fill(pixel.unwrap_or(BLANK));
        }
    };
    let mut palette = vec![color::WHITE];
    match map {
        Map::Heat(cells) => {
            let top = f64::from(TOP_LEVEL);
            let pixel = |fraction: f64| 1 + (fraction.clamp(0.0, 1.0) * top).round() as u8;
            cells.iter().for_each(|cell| fill(cell.x, cell.y, ranges.color.fraction(cell.value).map(pixel)));
            palette.extend((0..=TOP_LEVEL).map(|level| color::ramp(f64::from(level) / top)));
        }
        Map::Regions { names, cells } => {
            let pixel = |region| region_pixel(region).filter(|_| region < names.len());
            cells.iter().for_each(|cell| fill(cell.x, cell.y, pixel(cell.value)));
            palette.extend((0..names.len()).take_while(|&region| pixel(region).is_some()).map(color::region));
        }
    }
    if has_borders {
        pixels = with_borders_on(lines, &pixels, [&columns, &rows], frame);
    }
    let [left, right] = columns.span;
    let [low, high] = rows.span;
    let area = Rect { left, top: height - high, right, bottom: height - low };
    Some((area, Raster { width: columns.pixels, pixels, palette }))
}

fn with_borders_on(
    lines: &[Segment],
    pixels: &[u8],
    [columns, rows]: [&Strips; 2],
    frame: &Frame,
) -> Vec<u8> {
    let index = |x: usize, y: usize| (rows.pixels - 1 - y) * columns.pixels + x;
    let place = |x: usize, y: usize| [columns.place(x), frame.area.bottom - rows.place(y)];
    let center = |(column, row): (usize, usize)| {
        let pixel = pixels[index(columns.strip(column).next()?, rows.strip(row).next()?)];
        Some((frame.point([columns.values[column], rows.values[row]])?, pixel)).filter(|_| pixel != BLANK)
    };
    let mut moved = pixels.to_vec();
    for (column, row) in grid(0..columns.values.len(), 0..rows.values.len()) {
        if center((column, row)).is_none() {
            continue;
        }
        let across = columns.strip(column);
        let up = rows.strip(row);
        let cell = Rect::at(place(across.start, up.start)).union(Rect::at(place(across.end, up.end)));
        let centers = grid(columns.around(column), rows.around(row)).filter_map(center).collect();
        let Some(surroundings) = Surroundings::new(centers, cell, lines) else { continue };
        for (x, y) in grid(across, up) {
            moved[index(x, y)] = surroundings.pixel_at(place(x, y)).unwrap_or(pixels[index(x, y)]);
        }
    }
    moved
}

fn grid(across: Range<usize>, up: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
    across.flat_map(move |x| up.clone().map(move |y| (x, y)))
}
