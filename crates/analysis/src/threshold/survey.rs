//! What a search has seen so far, and where a crossing could still hide between its probes.

use hebbflow_errors::{Certainty, Measurement};

use super::curve::{Crossing, Curve, Point, in_errors};
use super::lattice::Lattice;

/// A peak, a pole or a jump against the slope makes no more.
const MOST_SMOOTH_TURNS: usize = 2;
/// The stretch in which more turns make a curve jagged: an octave on a log scale.
const JAGGED_STEPS: f64 = 4.0;
/// So many chains seldom all stay at one probe and all escape at the next, and their scatter gives a sound error.
const ENOUGH_SAMPLES: usize = 3;
/// Two neighbouring points make a leap if they differ by this share of the curve's height, and by this many errors.
const LEAP_SHARE: f64 = 1.0 / 3.0;
const LEAP_ERRORS: f64 = 10.0;

#[derive(Clone, Debug)]
pub struct Probe {
    /// The value that the search asked for.
    pub asked: f64,
    /// What that came to, as K/N does for a load.
    pub used: f64,
    /// How far the curve is above the level. NaN where it is null.
    pub excess: Measurement,
    /// How many samples that is the mean of.
    pub samples: usize,
}

/// The probes within the bounds, in the order in which the search walks.
pub(super) struct Survey {
    lattice: Lattice,
    /// 1 for a search that walks up, and −1 for one that walks down.
    direction: f64,
    /// Each value that was asked for, and whether the curve is null there.
    asked: Vec<(f64, bool)>,
    /// Probes that came to the same value are one point.
    pub curve: Curve,
    /// For each point, the first and the last value that came to it.
    spans: Vec<[f64; 2]>,
    pub certainty: Certainty,
    /// Whether an exact curve between counts is too jagged for its peaks to mean anything.
    has_jags: bool,
    /// Whether they are few enough to agree by chance.
    pub has_few_samples: bool,
}

impl Survey {
    pub fn new(lattice: Lattice, is_downward: bool, mut probes: Vec<Probe>) -> Survey {
        let direction = if is_downward { -1.0 } else { 1.0 };
        probes.retain(|probe| lattice.holds(probe.asked));
        probes.sort_by(|a, b| (direction * a.asked).total_cmp(&(direction * b.asked)));
        let is_null = |probe: &Probe| !(probe.excess.value + lattice.scale.place(probe.used)).is_finite();
        let asked = probes.iter().map(|probe| (probe.asked, is_null(probe))).collect();
        let has_few_samples = probes.iter().any(|probe| !is_null(probe) && probe.samples < ENOUGH_SAMPLES);

        let mut points = Vec::<Point>::new();
        let mut spans = Vec::<[f64; 2]>::new();
        for probe in probes.into_iter().filter(|probe| !is_null(probe)) {
            match (points.last(), spans.last_mut()) {
                (Some(last), Some(span)) if last.x.value == probe.used => span[1] = probe.asked,
                _ => {
                    spans.push([probe.asked; 2]);
                    points.push(Point { x: Measurement::exact(probe.used), y: probe.excess });
                }
            }
        }
        let is_rounded = points.iter().zip(&spans).any(|(point, span)| *span != [point.x.value; 2]);
        let curve = Curve { points, scale: lattice.scale };
        let mut survey = Survey {
            lattice,
            direction,
            asked,
            certainty: curve.certainty(),
            curve,
            spans,
            has_jags: false,
            has_few_samples,
        };
        // Only a probe at every count could show the first crossing of a jagged curve. So its jags are noise.
        if survey.certainty == Certainty::Exact && (lattice.is_whole || is_rounded) && survey.is_jagged() {
            survey.has_jags = true;
            survey.certainty = Certainty::Unknown;
            survey.curve.points.iter_mut().for_each(|point| point.y.certainty = Certainty::Unknown);
        }
        survey
    }

    pub fn probe_count(&self) -> usize {
        self.asked.len()
    }

    pub fn is_new(&self, x: f64) -> bool {
        let order = |(asked, _): &(f64, bool)| (self.direction * asked).total_cmp(&(self.direction * x));
        self.asked.binary_search_by(order).is_err()
    }

    /// Whether the search passes `x` before it reaches `limit`.
    pub fn precedes(&self, x: f64, limit: f64) -> bool {
        self.direction * x < self.direction * limit
    }

    /// The value that the search asked for to get a point. Without a point, one beyond all others.
    pub fn asked_for(&self, index: Option<usize>) -> f64 {
        index.map_or(self.direction * f64::INFINITY, |index| self.spans[index][0])
    }

    /// The nearest values that were asked for on each side of the gap between two points.
    pub fn gap(&self, pair: Crossing) -> [f64; 2] {
        [self.spans[pair.before][1], self.spans[pair.after][0]]
    }

    /// Whether the last two points before `x` differ by little beside their distance from the level.
    pub fn is_far_from_level_at(&self, x: f64) -> bool {
        let passed = self.spans.partition_point(|span| self.precedes(span[0], x));
        let Some([previous, last]) = self.curve.points[..passed].last_chunk() else { return false };
        4.0 * (last.y.value - previous.y.value).abs() < last.y.value.abs()
    }

    pub fn nulls(&self) -> impl Iterator<Item = f64> {
        self.asked.iter().filter(|(_, is_null)| *is_null).map(|(x, _)| *x)
    }

    pub fn null_within(&self, pair: Crossing) -> Option<f64> {
        let [start, end] = self.gap(pair);
        self.nulls().find(|&x| self.precedes(start, x) && self.precedes(x, end))
    }

    /// The value that halves the gap between two neighbouring points, unless they are adjacent.
    pub fn middle(&self, pair: Crossing) -> Option<f64> {
        let [start, end] = self.gap(pair);
        let first = self.curve.x(pair.before);
        let second = self.curve.x(pair.after);
        // If a rounded parameter had a value in between, the middle half of the gap would be rounded to that.
        let rounding = f64::max((start - first) / (second - first), (second - end) / (second - first));
        self.lattice.between(start, end).filter(|&x| rounding <= 0.25 && self.is_new(x))
    }

    /// Whether a gap is as narrow as it is worth making one, short of finding an exact root: a thousandth of x and
    /// a sixty-fourth of a step, or a thousand times less for an exact curve.
    pub fn is_narrow(&self, [a, b]: [f64; 2]) -> bool {
        let share = if self.certainty == Certainty::Exact { 1e-6 } else { 1e-3 };
        (a - b).abs() <= share * a.abs() && self.lattice.steps_between(a, b) <= 16.0 * share
    }

    /// The narrowest leap in a run of points. It goes by the least of their errors, since a chain that is just
    /// escaping has an error as large as the leap.
    pub fn leap_within(&self, run: Crossing) -> Option<Crossing> {
        let curve = &self.curve;
        let values = curve.points.iter().map(|point| point.y.value);
        let height = values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
        let errors = curve.points[run.before..=run.after].iter().map(|point| point.y.spread());
        let least = f64::max(LEAP_SHARE * height, LEAP_ERRORS * errors.fold(f64::MAX, f64::min));
        neighbours_in(run)
            .filter(|pair| (curve.y(pair.after) - curve.y(pair.before)).abs() > least)
            .min_by(|&a, &b| curve.width(a).abs().total_cmp(&curve.width(b).abs()))
    }

    /// The x at which an exact curve turns. Turns as small as a solver's tolerance do not count.
    pub fn turns(&self) -> Vec<f64> {
        let points = &self.curve.points;
        let least = 1e-6 * points.iter().map(|point| point.y.value.abs()).fold(0.0, f64::max);
        let changes = points.windows(2).map(|pair| (pair[0].x.value, pair[1].y.value - pair[0].y.value));
        let changes = Vec::from_iter(changes.filter(|(_, change)| change.abs() > least));
        changes
            .windows(2)
            .filter(|pair| (pair[0].1 > 0.0) != (pair[1].1 > 0.0))
            .map(|pair| pair[1].0)
            .collect()
    }

    /// Whether it turns again and again within a few steps, as a single sample's does when the axis changes its
    /// disorder.
    fn is_jagged(&self) -> bool {
        let is_short =
            |turns: &[f64]| self.lattice.steps_between(turns[0], turns[MOST_SMOOTH_TURNS]) <= JAGGED_STEPS;
        self.turns().windows(MOST_SMOOTH_TURNS + 1).any(is_short)
    }

    /// Whether it does so within a step of a bracket.
    pub fn is_jagged_around(&self, bracket: Crossing) -> bool {
        let is_near = |x: &f64| self.lattice.steps_between(self.curve.x(bracket.before), *x) <= 1.0;
        self.turns().into_iter().filter(is_near).count() > MOST_SMOOTH_TURNS
    }

    /// Whether the curve changes side by way of infinity, as tan x does: on both sides of a narrow bracket it is
    /// far larger than a thousand widths away. Beside a jump it would be level.
    pub fn is_pole(&self, crossing: Crossing) -> bool {
        let curve = &self.curve;
        let bracket = curve.bracket(crossing);
        let width = (curve.x(bracket.after) - curve.x(bracket.before)).abs();
        let soars = |end: usize, outward: &mut dyn Iterator<Item = usize>| {
            let mut far = outward.filter(|&index| (curve.x(index) - curve.x(end)).abs() >= 1000.0 * width);
            far.next().is_some_and(|far| curve.y(end).abs() > 10.0 * curve.y(far).abs())
        };
        width > 0.0
            && self.is_narrow(self.gap(bracket))
            && soars(bracket.before, &mut (0..bracket.before).rev())
            && soars(bracket.after, &mut (bracket.after..curve.points.len()))
    }

    /// Probes for the places before `limit` where the curve may cross unseen: at its peaks, and next to nulls.
    pub fn closer_looks(&self, limit: f64) -> Vec<f64> {
        let is_open = |[a, b]: [f64; 2]| {
            // Formulas lose their digits close to zero, and would seem to cross there.
            let is_near_zero = a * b <= 0.0 && self.lattice.steps_between(a, b) < 1e-3;
            self.precedes(a, limit) && !self.is_narrow([a, b]) && !is_near_zero
        };
        let edges =
            self.asked.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| [pair[0].0, pair[1].0]);
        let mut looks: Vec<f64> =
            edges.filter(|&gap| is_open(gap)).filter_map(|[a, b]| self.lattice.between(a, b)).collect();

        let tops = (1..self.spans.len().saturating_sub(1))
            .filter(|&top| self.precedes(self.spans[top + 1][0], limit) && self.may_hide_crossing(top));
        let flanks = tops.flat_map(|top| [top - 1, top]).map(|before| Crossing { before, after: before + 1 });
        looks.extend(flanks.filter(|&pair| is_open(self.gap(pair))).filter_map(|pair| self.middle(pair)));
        looks
    }

    /// Whether a point is the top of a peak towards the level, which its neighbours do not yet resolve.
    fn may_hide_crossing(&self, top: usize) -> bool {
        if self.has_jags {
            return false;
        }
        let curve = &self.curve;
        let side = (curve.y(top - 1) + curve.y(top + 1)).signum();
        let depth = |index: usize| side * curve.y(index);
        // Two equal points may have the top between them, but more are a plateau.
        let next = if depth(top + 1) == depth(top) { (top + 2).min(curve.points.len() - 1) } else { top + 1 };
        if depth(top - 1) <= depth(top) || depth(next) <= depth(top) {
            return false;
        }
        // A peak may be far sharper than its flanks suggest, so a slight one counts where it is surely there.
        let least_share = match self.certainty {
            Certainty::Exact => 1e-3,
            Certainty::Approximate | Certainty::Estimated => 1e-2,
            Certainty::Unknown => 0.5,
        };
        // The top was picked for being high, so its lead needs an error more than a side does.
        let significance = curve.significance() + 1.0;
        [top - 1, next].into_iter().any(|flank| {
            let fall = curve.points[flank].y.minus(&curve.points[top].y);
            fall.value.abs() > least_share * depth(top) && in_errors(&fall).abs() > significance
        })
    }
}

/// Each pair of neighbouring points in a run.
pub(super) fn neighbours_in(run: Crossing) -> impl Iterator<Item = Crossing> {
    (run.before..run.after).map(|before| Crossing { before, after: before + 1 })
}
