//! Draws lines and points, clipped to the frame here so that no format needs clip paths.

use super::frame::Frame;
use crate::color::{self, Rgb};
use crate::figure::{Dash, Measurement, Shape};
use crate::geometry::{Point, Rect, separation};
use crate::marker::Marker;
use crate::scene::{Item, Pen, Scene};

const CAP_REACH: f64 = 1.6;
/// Points of a line that are nearer than this to the one before add only bytes.
const FINEST_DETAIL: f64 = 0.1;

pub fn curve_pen(color: Rgb, dash: Dash) -> Pen {
    Pen { color, width: 1.1, dash }
}

pub fn markers(centers: Vec<Point>, marker: Marker, color: Rgb) -> Item {
    Item::Markers { centers, marker, fill: if marker.open { color::WHITE } else { color }, edge: color }
}

pub fn draw(shape: &Shape, color: Rgb, frame: &Frame) -> Scene {
    let window = frame.window();
    let mut scene = Scene::default();
    let mut guide = |ends: Option<[Point; 2]>, dash| {
        let lines = ends.and_then(|[from, to]| window.clip(from, to)).into_iter().map(Vec::from).collect();
        scene.push(Item::Lines { lines, pen: Pen { color, width: 0.9, dash } });
    };
    match *shape {
        Shape::VerticalLine { x, dash } => {
            guide(frame.x(x).map(|x| [[x, frame.area.bottom], [x, 0.0]]), dash)
        }
        Shape::HorizontalLine { y, dash } => {
            guide(frame.y(y).map(|y| [[0.0, y], [frame.area.right, y]]), dash)
        }
        Shape::Line { ref points, dash } => {
            let placed: Vec<_> = points.iter().map(|&point| frame.point(point)).collect();
            let (mut lines, mut dots) = (Vec::new(), Vec::new());
            for run in placed.split(Option::is_none) {
                let run = thinned(run.iter().flatten().copied());
                match run[..] {
                    // A value between two missing ones would otherwise vanish.
                    [only] if window.contains(only) => dots.push(Rect::at(only).grown(0.4).outline()),
                    _ => lines.extend(clipped(&run, window)),
                }
            }
            scene.push(Item::Lines { lines, pen: curve_pen(color, dash) });
            scene.push(Item::Lines { lines: dots, pen: curve_pen(color, Dash::Solid) });
        }
        Shape::Points { ref points, marker } => {
            let (mut centers, mut bars) = (Vec::new(), Vec::new());
            for point in points {
                if let Some(center) = frame.point([point.x, point.y]).filter(|&it| window.contains(it)) {
                    centers.push(center);
                    bars.extend(error_bars(point, center, frame));
                }
            }
            scene.push(Item::Lines { lines: bars, pen: Pen { color, width: 0.7, dash: Dash::Solid } });
            scene.push(markers(centers, Marker::nth(marker), color));
        }
    }
    scene
}

/// White under the data, which would otherwise be lost in some part of a heat map.
pub fn halo(data: &Scene) -> Scene {
    let mut scene = Scene::default();
    for item in &data.items {
        let (lines, width) = match item {
            Item::Lines { lines, pen } => (lines.clone(), pen.width + 1.2),
            Item::Markers { centers, marker, .. } => {
                let corners = marker.outline().points();
                let closed = corners.iter().chain(&corners[..1]);
                let around = |&[x, y]: &Point| {
                    closed.clone().map(|corner| [x + f64::from(corner.x), y + f64::from(corner.y)]).collect()
                };
                (centers.iter().map(around).collect(), 1.9)
            }
            _ => continue,
        };
        scene.push(Item::Lines { lines, pen: Pen { color: color::WHITE, width, dash: Dash::Solid } });
    }
    scene
}

fn thinned(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut points: Vec<Point> = points.collect();
    points.dedup_by(|next, kept| separation(*kept, *next) < FINEST_DETAIL);
    points
}

fn clipped(line: &[Point], window: Rect) -> Vec<Vec<Point>> {
    let mut pieces: Vec<Vec<Point>> = Vec::new();
    for [from, to] in line.windows(2).filter_map(|pair| window.clip(pair[0], pair[1])) {
        match pieces.last_mut() {
            Some(piece) if piece.last() == Some(&from) => piece.push(to),
            _ => pieces.push(vec![from, to]),
        }
    }
    pieces
}

/// An arm that leaves the frame has no cap, to show that it goes on.
fn error_bars(point: &Measurement, center: Point, frame: &Frame) -> Vec<Vec<Point>> {
    let window = frame.window();
    let mut lines = Vec::new();
    for (vertical, error) in [(false, point.x_error), (true, point.y_error)] {
        if !error.is_finite() || error == 0.0 {
            continue;
        }
        for sign in [-1.0, 1.0] {
            // An end with no place lies beyond the frame: at or below zero, on a log axis.
            let [x, y] = if vertical {
                [center[0], frame.y(point.y + sign * error.abs()).unwrap_or(-sign * 1e6)]
            } else {
                [frame.x(point.x + sign * error.abs()).unwrap_or(sign * 1e6), center[1]]
            };
            // The marker would hide it.
            if separation(center, [x, y]) < 1.0 {
                continue;
            }
            lines.extend(window.clip(center, [x, y]).map(Vec::from));
            if window.contains([x, y]) {
                let [dx, dy] = if vertical { [CAP_REACH, 0.0] } else { [0.0, CAP_REACH] };
                lines.push(vec![[x - dx, y - dy], [x + dx, y + dy]]);
            }
        }
    }
    lines
}
