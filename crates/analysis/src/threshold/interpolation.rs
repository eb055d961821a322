//! The cubic through the two points on each side of a place, and what it may be off by.

use hebbflow_errors::{Certainty, Draw, Measurement};

use super::curve::{Crossing, Curve, Point};
use super::root::{Reading, bisect};
use crate::linear::leg;

/// A noisy point that is nearer to a bracket than this share of its width would magnify its own noise.
const NEAREST_NEIGHBOUR: f64 = 0.3;

/// A point of the curve. Its place is 0 at the start of the bracket and 1 at the end.
#[derive(Clone, Copy)]
struct Node {
    index: usize,
    place: f64,
    y: f64,
}

/// The polynomial through some nodes.
#[derive(Clone, Copy)]
struct Polynomial<'a>(&'a [Node]);

impl Polynomial<'_> {
    /// Lagrange's, for each point of the curve that is a node: Π (t − tⱼ)/(tᵢ − tⱼ) over the other nodes j.
    fn weights(self, place: f64) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.0.iter().map(move |own| {
            let others = self.0.iter().filter(|other| other.index != own.index);
            (own.index, others.map(|other| (place - other.place) / (own.place - other.place)).product())
        })
    }

    fn value(self, place: f64) -> f64 {
        self.weights(place).zip(self.0).map(|((_, weight), node)| weight * node.y).sum()
    }

    fn measure(self, curve: &Curve, place: f64) -> Measurement {
        Measurement::linear(self.weights(place).map(|(index, weight)| (weight, &curve.points[index].y)))
    }
}

/// A bracket's ends and a neighbour on each side, or two on one side at the end of the curve. A short curve has fewer.
pub(super) struct Stencil {
    nodes: Vec<Node>,
    /// Which of them starts the bracket.
    start: usize,
}

impl Stencil {
    pub fn around(curve: &Curve, bracket: Crossing) -> Stencil {
        let origin = curve.place(bracket.before);
        let width = curve.width(bracket);
        let node =
            |index: usize| Node { index, place: (curve.place(index) - origin) / width, y: curve.y(index) };
        let mut back = spaced(curve, (0..=bracket.before).rev().map(node));
        let mut forth = spaced(curve, (bracket.after..curve.points.len()).map(node));
        back.truncate(4 - forth.len().min(2));
        forth.truncate(4 - back.len());
        let start = back.len() - 1;
        Stencil { nodes: back.into_iter().rev().chain(forth).collect(), start }
    }

    fn cubic(&self) -> Polynomial<'_> {
        Polynomial(&self.nodes)
    }

    /// Of the curve's points in the cubic's value at a place.
    pub fn weights(&self, place: f64) -> impl Iterator<Item = (usize, f64)> {
        self.cubic().weights(place)
    }

    /// Half of what the polynomials without the first and without the last node differ by, less what noise
    /// explains. It shows a kink next to the bracket, which the cubic spreads into it.
    fn disagreement(&self, curve: &Curve, place: f64) -> f64 {
        let without_first = Polynomial(&self.nodes[1..]).measure(curve, place);
        let without_last = Polynomial(&self.nodes[..self.nodes.len() - 1]).measure(curve, place);
        let difference = without_first.minus(&without_last);
        leg(difference.value.abs(), 2.0 * difference.spread()) / 2.0
    }

    fn rise(&self) -> f64 {
        self.nodes[self.start + 1].y - self.nodes[self.start].y
    }

    /// The slopes just before and just after the bracket, in units of its own.
    fn outer_slopes(&self) -> [Option<f64>; 2] {
        [self.start.checked_sub(1), Some(self.start + 1)].map(|first| {
            let [from, to] = self.nodes.get(first?..)?.first_chunk()?;
            Some((to.y - from.y) / (to.place - from.place) / self.rise())
        })
    }

    /// From 0, where the slope is the same on both sides of the bracket, to 1, where the points say nothing of the
    /// curve's shape in it.
    fn roughness(&self) -> f64 {
        let change = |slope: f64| if slope > 1.0 { 1.0 - 1.0 / slope } else { (1.0 - slope).min(1.0) };
        self.outer_slopes().into_iter().flatten().map(change).reduce(f64::max).unwrap_or(1.0)
    }

    /// Where the root can be if the curve turns from convex to concave at most once. It is hemmed in by the chord,
    /// whose root is `chord`, and by the lines through the outer pairs of points.
    fn room(&self, chord: f64) -> [f64; 2] {
        // Slopes are squared, since the curve may bend once more between the outer points. An outer line that is
        // flat, or lacking, leaves the whole bracket open.
        let reach = |distance: f64, slope: Option<f64>| match slope {
            Some(slope) if slope > 0.0 => (distance / (slope * slope)).min(1.0),
            _ => 1.0,
        };
        let [before, after] = self.outer_slopes();
        let mut roots = [reach(chord, before), 1.0 - reach(1.0 - chord, after)];
        roots.sort_by(f64::total_cmp);
        match roots {
            [nearer, _] if nearer > chord => [chord, nearer],
            [_, nearer] if nearer < chord => [nearer, chord],
            on_both_sides => on_both_sides,
        }
    }
}

/// The first three nodes that are far enough apart.
fn spaced(curve: &Curve, nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut chosen = Vec::<Node>::new();
    for node in nodes {
        let is_exact = curve.points[node.index].y.certainty == Certainty::Exact;
        let nearest = if is_exact { 0.0 } else { NEAREST_NEIGHBOUR };
        if chosen.last().is_none_or(|last| (node.place - last.place).abs() > nearest) {
            chosen.push(node);
        }
        if chosen.len() == 3 {
            break;
        }
    }
    chosen
}

impl Curve {
    /// The cubic's root. With d its root-mean-square distance from a root anywhere in the room, it is in doubt by
    /// roughness² × d. That is the whole room for a step or a kink, and falls as h⁴ with the spacing h of a smooth
    /// curve, as the cubic's true error does. The parabolas' disagreement counts instead where it is larger, up to d.
    pub(super) fn interpolate_root(&self, bracket: Crossing) -> Reading {
        let stencil = Stencil::around(self, bracket);
        let cubic = stencil.cubic();
        let rise = stencil.rise();
        let chord = self.chord_root(bracket);
        let share = if chord == 0.0 || chord == 1.0 { chord } else { bisect(|place| cubic.value(place)) };

        let [low, high] = stencil.room(chord);
        let distance = libm::hypot(share - (low + high) / 2.0, (high - low) / libm::sqrt(12.0));
        let roughness = stencil.roughness();
        let disagreement = stencil.disagreement(self, share) / rise.abs();
        let local_slope = (cubic.value(share + 0.01) - cubic.value(share - 0.01)) / 0.02;
        Reading {
            ends: bracket,
            share,
            weights: cubic.weights(share).collect(),
            // A cubic that wavers may be flat where the curve is not.
            rise: rise * (local_slope / rise).clamp(1.0 / 3.0, 3.0),
            doubt: disagreement.min(distance).max(roughness * roughness * distance),
        }
    }

    /// This curve less another, at this one's points as far as both reach. Both must rise in x.
    pub fn minus(&self, other: &Curve) -> Curve {
        let mut points = Vec::<Point>::new();
        if let (Some(first), Some(last)) = (other.points.first(), other.points.last()) {
            for point in &self.points {
                let x = match point.x.value {
                    x if x < first.x.value => &first.x,
                    x if x > last.x.value => &last.x,
                    _ => &point.x,
                };
                let is_new = points.last().is_none_or(|previous| previous.x.value != x.value);
                if let (true, Some(own), Some(theirs)) = (is_new, self.at(x.value), other.at(x.value)) {
                    points.push(Point { x: x.clone(), y: own.minus(&theirs) });
                }
            }
        }
        Curve { points, scale: self.scale }
    }

    /// The cubic's value, if x is within the curve, with the parabolas' disagreement in its error.
    fn at(&self, x: f64) -> Option<Measurement> {
        let after = self.points.partition_point(|point| point.x.value < x);
        if self.points.get(after)?.x.value == x {
            return Some(self.points[after].y.clone());
        }
        let before = after.checked_sub(1)?;
        let stencil = Stencil::around(self, Crossing { before, after });
        let share = (self.scale.place(x) - self.place(before)) / (self.place(after) - self.place(before));
        let draw = Draw::named("interpolation").with_number(self.x(before)).with_number(self.y(before));
        Some(stencil.cubic().measure(self, share).with_method_error(draw, stencil.disagreement(self, share)))
    }
}
