//! Draws lines and points, clipped to the frame here so that no format needs clip paths.

use super::frame::Frame;
use super::key::Sample;
use crate::color::{self, Rgb};
use crate::figure::{Dash, Measurement, Shape};
use crate::geometry::{Point, Rect, separation};
use crate::marker::Marker;
use crate::scene::{Item, Pen, Scene};

const CAP_REACH: f64 = 1.6;
const STEPS_OF_AN_EDGE: u32 = 32;
/// Points of a line that are nearer than this to the one before add only bytes.
const FINEST_DETAIL: f64 = 0.1;

/// How a series is inked.
#[derive(Clone, Copy)]
pub struct Look {
    pub color: Rgb,
    /// How many others it has to show round.
    pub depth: u8,
}

impl Look {
    /// A line under others is wide and pale.
    pub fn pen(self, dash: Dash) -> Pen {
        let depth = f64::from(self.depth);
        let white = if self.depth == 0 { 0.0 } else { 0.45 + 0.13 * depth };
        Pen { color: color::paler(self.color, white), width: 1.1 + 2.1 * depth, dash }
    }

    fn guide_pen(self, dash: Dash) -> Pen {
        Pen { color: self.color, width: 0.8, dash }
    }

    fn marker(self, index: usize) -> Marker {
        Marker::nth(index).surrounding(self.depth)
    }

    /// What stands for a shape in the legend.
    pub fn samples(self, shape: &Shape) -> Vec<Sample> {
        match *shape {
            Shape::Points { marker, .. } => vec![Sample::Marker(self.marker(marker), self.color)],
            Shape::Line { dash, .. } => vec![Sample::Line(self.pen(dash))],
            Shape::Band { dash, .. } => vec![Sample::Line(self.pen(dash)), Sample::Shade(self.color)],
            Shape::VerticalLine { dash, .. } | Shape::HorizontalLine { dash, .. } => {
                vec![Sample::Guide(self.guide_pen(dash))]
            }
            Shape::Jump { .. } => Vec::new(),
        }
    }
}

pub fn markers(centers: Vec<Point>, marker: Marker, color: Rgb) -> Item {
    Item::Markers { centers, marker, fill: if marker.open { color::WHITE } else { color }, edge: color }
}

pub fn draw(shape: &Shape, look: Look, frame: &Frame) -> Scene {
    let window = frame.window();
    let color = look.color;
    let mut scene = Scene::default();
    if let Shape::Band { points, .. } = shape {
        shades(points, frame).for_each(|corners| scene.push(Item::Shade { corners, color }));
    }
    match *shape {
        Shape::VerticalLine { dash, .. } | Shape::HorizontalLine { dash, .. } => {
            scene.push(Item::Lines { lines: lines(shape, frame), pen: look.guide_pen(dash) });
        }
        Shape::Jump { .. } => {
            scene.push(Item::Lines { lines: lines(shape, frame), pen: look.guide_pen(Dash::Dotted) })
        }
        Shape::Line { dash, .. } | Shape::Band { dash, .. } => {
            // A value between two missing ones would otherwise vanish.
            let lone = runs(shape, frame).into_iter().filter(|run| run.len() == 1 && window.contains(run[0]));
            let dots = lone.map(|run| Rect::at(run[0]).grown(0.4).outline()).collect();
            scene.push(Item::Lines { lines: lines(shape, frame), pen: look.pen(dash) });
            scene.push(Item::Lines { lines: dots, pen: look.pen(Dash::Solid) });
        }
        Shape::Points { ref points, marker } => {
            let mut centers = Vec::new();
            let mut bars = Vec::new();
            for point in points {
                if let Some(center) = frame.point([point.x, point.y]).filter(|&it| window.contains(it)) {
                    centers.push(center);
                    bars.extend(error_bars(point, center, frame));
                } else if let (Some(x), None) = (frame.x(point.x), frame.y(point.y)) {
                    bars.extend(upper_limit(point, x, frame));
                }
            }
            scene.push(Item::Lines { lines: bars, pen: Pen { color, width: 0.7, dash: Dash::Solid } });
            scene.push(markers(centers, look.marker(marker), color));
        }
    }
    scene
}

/// The parts of a shape's line that lie in the frame.
pub fn lines(shape: &Shape, frame: &Frame) -> Vec<Vec<Point>> {
    runs(shape, frame).iter().flat_map(|run| clipped(run, frame.window())).collect()
}

/// A shape's line on the page, cut at its missing values.
fn runs(shape: &Shape, frame: &Frame) -> Vec<Vec<Point>> {
    let Rect { right, bottom, .. } = frame.area;
    let placed: Vec<Option<Point>> = match *shape {
        Shape::Points { .. } => Vec::new(),
        Shape::Line { ref points, .. } => points.iter().map(|&point| frame.point(point)).collect(),
        Shape::Band { ref points, .. } => {
            points.iter().map(|point| frame.point([point.x, point.y])).collect()
        }
        Shape::VerticalLine { x, .. } => [bottom, 0.0].map(|y| Some([frame.x(x)?, y])).into(),
        Shape::HorizontalLine { y, .. } => [0.0, right].map(|x| Some([x, frame.y(y)?])).into(),
        Shape::Jump { ends } => {
            let [Some(from), Some(to)] = ends.map(|end| frame.point(end)) else { return Vec::new() };
            let x = from[0].midpoint(to[0]);
            [from, [x, from[1]], [x, to[1]], to].map(Some).into()
        }
    };
    placed.split(Option::is_none).map(|run| thinned(run.iter().flatten().copied())).collect()
}

/// A band's polygons: along the upper ends of the errors, and back along the lower.
fn shades(points: &[Measurement], frame: &Frame) -> impl Iterator<Item = Vec<Point>> {
    let has_place =
        |point: &Measurement| frame.point([point.x, point.y]).is_some() && point.y_error.is_finite();
    let polygons = points.split(|point| !has_place(point)).map(|run| {
        let corner =
            |point: &Measurement, sign: f64| Some([frame.x(point.x)?, error_end(point, sign, frame)]);
        let mut lower = Vec::from_iter(run.first().and_then(|first| corner(first, -1.0)));
        for pair in run.windows(2) {
            lower.extend(lower_edge_between(&pair[0], &pair[1], frame));
            lower.extend(corner(&pair[1], -1.0));
        }
        let upper = run.iter().filter_map(|point| corner(point, 1.0));
        frame.area.clip_polygon(upper.chain(lower.into_iter().rev()).collect())
    });
    Vec::from_iter(polygons.filter(|corners| corners.len() > 2)).into_iter()
}

/// On a log axis, a straight edge to an end that has no place would drop at once. The relative error is interpolated instead.
fn lower_edge_between(from: &Measurement, to: &Measurement, frame: &Frame) -> Vec<Point> {
    let has_place = |point: &Measurement| frame.y(point.y - point.y_error.abs()).is_some();
    let (Some(left), Some(right), false) = (frame.x(from.x), frame.x(to.x), has_place(from) && has_place(to))
    else {
        return Vec::new();
    };
    let corner = |step: u32| {
        let between = |a: f64, b: f64| a + (b - a) * f64::from(step) / f64::from(STEPS_OF_AN_EDGE);
        let y = libm::exp(between(libm::log(from.y), libm::log(to.y)));
        let y_error = y * between(from.y_error.abs() / from.y, to.y_error.abs() / to.y);
        [between(left, right), error_end(&Measurement { y, y_error, ..*from }, -1.0, frame)]
    };
    (1..STEPS_OF_AN_EDGE).map(corner).collect()
}

/// What a log axis can show of a value at or below zero: the top of its error bar.
fn upper_limit(point: &Measurement, x: f64, frame: &Frame) -> Vec<Vec<Point>> {
    let top = frame.y(point.y + point.y_error.abs()).filter(|&y| frame.window().contains([x, y]));
    let lines = |y: f64| [vec![[x, frame.area.bottom], [x, y]], vec![[x - CAP_REACH, y], [x + CAP_REACH, y]]];
    top.into_iter().flat_map(lines).collect()
}

/// An end with no place lies beyond the frame: at or below zero, on a log axis.
fn error_end(point: &Measurement, sign: f64, frame: &Frame) -> f64 {
    frame.y(point.y + sign * point.y_error.abs()).unwrap_or(-sign * 1e6)
}

/// White under the data, which would otherwise be lost in some part of a heat map.
pub fn halo(data: &Scene) -> Scene {
    let mut scene = Scene::default();
    for item in &data.items {
        let (lines, width) = match item {
            Item::Lines { lines, pen } => (lines.clone(), pen.width + 1.2),
            Item::Markers { centers, marker, .. } => {
                let outline = marker.outline();
                let corners = outline.points();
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
            let [x, y] = if vertical {
                [center[0], error_end(point, sign, frame)]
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
