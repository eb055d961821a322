//! Finds what lies under something else all the way, so that it can still be seen: a whole series is drawn wider, and
//! a piece of a broken line is drawn again on top.

use super::frame::Frame;
use crate::figure::{Color, Dash, Plot, Series, Shape};
use crate::geometry::{Point, along, separation};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const DEEPEST: u8 = 2;
/// Curves that share a plateau still show elsewhere, and are left as they are.
const HIDDEN_SHARE: f64 = 0.9;
/// Among more, no reader follows a single one.
const MOST_SERIES: usize = 24;
/// A series with more is a cloud or a scribble, and slow to compare.
const MOST_POINTS: usize = 10_000;
/// How far ink reaches from the middle of a marker and of a line, in points.
const MARKER_REACH: f64 = 1.8;
const LINE_REACH: f64 = 0.9;

#[derive(Clone, Copy, PartialEq)]
enum Stroke {
    Line(Dash),
    Marker(usize),
}

impl Stroke {
    fn of(shape: &Shape) -> Option<Self> {
        match *shape {
            Shape::Line { dash, .. } | Shape::Band { dash, .. } => Some(Stroke::Line(dash)),
            Shape::Points { marker, .. } => Some(Stroke::Marker(marker)),
            _ => None,
        }
    }

    fn is_line(self) -> bool {
        matches!(self, Stroke::Line(_))
    }
}

/// What sets a hidden series apart from the one over it.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    Color,
    Stroke,
}

impl Difference {
    fn trait_of(self, color: Color, stroke: Stroke) -> Trait {
        match self {
            Difference::Color => Trait::Color { color, is_line: stroke.is_line() },
            Difference::Stroke => Trait::Stroke(stroke),
        }
    }
}

/// All series that share one are widened alike, to match their key.
#[derive(PartialEq)]
enum Trait {
    Color { color: Color, is_line: bool },
    Stroke(Stroke),
}

/// How many others each series has to show round.
#[derive(Default)]
pub struct Depths(Vec<(Trait, u8)>);

/// A series as it falls on the page.
struct Trace<'a> {
    series: &'a Series,
    stroke: Stroke,
    /// Its markers' centres, or points all along its line.
    points: Vec<Point>,
    /// The places of whole coordinates that its ink covers.
    inked: BTreeSet<[i32; 2]>,
}

impl Depths {
    pub fn of(plots: &[(&Plot, Frame)]) -> Self {
        let mut depths = Self::default();
        for (plot, frame) in plots {
            // The colours of a ramp are too close to tell a wide line from its neighbours.
            let distinct =
                plot.series.iter().filter(|it| !matches!(it.color, Color::Ramp(_) | Color::Value(_)));
            if !(2..=MOST_SERIES).contains(&distinct.clone().filter_map(|it| Stroke::of(&it.shape)).count()) {
                continue;
            }
            let traces: Vec<_> = distinct.filter_map(|series| Trace::new(series, frame)).collect();
            for (place, lower) in traces.iter().enumerate().rev() {
                for upper in &traces[place + 1..] {
                    if let Some(difference) = lower.hidden_by(upper) {
                        let [own, other] =
                            [lower, upper].map(|it| difference.trait_of(it.series.color, it.stroke));
                        depths.0.push((own, (depths.of_trait(&other) + 1).min(DEEPEST)));
                    }
                }
            }
        }
        depths
    }

    pub fn of_series(&self, series: &Series) -> u8 {
        let Some(stroke) = Stroke::of(&series.shape) else { return 0 };
        let traits = [Difference::Color, Difference::Stroke].map(|it| it.trait_of(series.color, stroke));
        traits.iter().map(|own| self.of_trait(own)).sum::<u8>().min(DEEPEST)
    }

    fn of_trait(&self, own: &Trait) -> u8 {
        self.0.iter().filter(|(other, _)| other == own).map(|(_, depth)| *depth).max().unwrap_or(0)
    }
}

/// The pieces of broken lines that lie under a longer piece, the longest first. Drawn again in this order, they all
/// show, as do the tails of curves that jump to 0 one after another.
pub fn covered_pieces<'a>(plot: &'a Plot, frame: &Frame, depths: &Depths) -> Vec<(&'a Series, Vec<Point>)> {
    let is_plain_line =
        |series: &&Series| matches!(series.shape, Shape::Line { .. }) && depths.of_series(series) == 0;
    let lines: Vec<_> = plot.series.iter().filter(is_plain_line).collect();
    if lines.len() > MOST_SERIES {
        return Vec::new();
    }
    let mut pieces = Vec::new();
    for &series in &lines {
        pieces.extend(super::series::lines(&series.shape, frame).into_iter().map(|piece| (series, piece)));
    }
    if !(lines.len() + 1..=2 * MOST_SERIES).contains(&pieces.len()) {
        return Vec::new();
    }
    let mut traces = Vec::new();
    for (series, piece) in pieces {
        traces.extend(Trace::of_lines(series, std::slice::from_ref(&piece)).map(|trace| (trace, piece)));
    }
    let mut covered = Vec::new();
    for (place, (lower, piece)) in traces.iter().enumerate() {
        let mut uppers = traces[place + 1..].iter().map(|(upper, _)| upper);
        if uppers.any(|upper| lower.hidden_by(upper) == Some(Difference::Color) && !upper.lies_on(lower)) {
            covered.push((lower, piece));
        }
    }
    covered.sort_by_key(|(trace, _)| Reverse(trace.inked.len()));
    covered.into_iter().map(|(trace, piece)| (trace.series, piece.clone())).collect()
}

impl<'a> Trace<'a> {
    fn new(series: &'a Series, frame: &Frame) -> Option<Self> {
        let Shape::Points { points, .. } = &series.shape else {
            return Self::of_lines(series, &super::series::lines(&series.shape, frame));
        };
        let centers = points.iter().filter_map(|point| frame.point([point.x, point.y]));
        let shown = centers.filter(|&center| frame.window().contains(center));
        Self::of_points(series, shown.collect(), MARKER_REACH)
    }

    fn of_lines(series: &'a Series, lines: &[Vec<Point>]) -> Option<Self> {
        let points = lines.iter().flat_map(|line| along(line, 0.5)).take(MOST_POINTS + 1);
        Self::of_points(series, points.collect(), LINE_REACH)
    }

    fn of_points(series: &'a Series, points: Vec<Point>, reach: f64) -> Option<Self> {
        let stroke = Stroke::of(&series.shape)?;
        if points.len() > MOST_POINTS {
            return None;
        }
        let mut inked = BTreeSet::new();
        for &point in &points {
            let [x, y] = whole(point);
            let around = (-2..=2).flat_map(|across| (-2..=2).map(move |down| [x + across, y + down]));
            inked.extend(around.filter(|place| separation(place.map(f64::from), point) <= reach));
        }
        Some(Self { series, stroke, points, inked })
    }

    fn lies_on(&self, other: &Trace) -> bool {
        let covered = self.points.iter().filter(|&&point| other.inked.contains(&whole(point))).count();
        covered > 0 && covered as f64 >= HIDDEN_SHARE * self.points.len() as f64
    }

    fn hidden_by(&self, upper: &Trace) -> Option<Difference> {
        let is_line = self.stroke.is_line();
        if is_line != upper.stroke.is_line() {
            None
        } else if self.series.color == upper.series.color {
            // In one colour, a short series is also lost on top of a long one.
            let is_lost = self.stroke != upper.stroke && (self.lies_on(upper) || upper.lies_on(self));
            is_lost.then_some(Difference::Stroke)
        } else {
            let shows_in_gaps =
                is_line && upper.stroke != Stroke::Line(Dash::Solid) && upper.stroke != self.stroke;
            (!shows_in_gaps && self.lies_on(upper)).then_some(Difference::Color)
        }
    }
}

fn whole(point: Point) -> [i32; 2] {
    point.map(|coordinate| coordinate.round() as i32)
}
