//! A tabulated curve, and between which of its points it crosses zero.

use hebbflow_errors::{Certainty, Measurement};

/// The scale of x on which a curve is interpolated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scale {
    Linear,
    Log,
}

impl Scale {
    pub(super) fn place(self, x: f64) -> f64 {
        match self {
            Scale::Linear => x,
            Scale::Log => libm::log(x),
        }
    }

    pub(super) fn x_at(self, place: f64) -> f64 {
        match self {
            Scale::Linear => place,
            Scale::Log => libm::exp(place),
        }
    }

    /// dx/d(place).
    pub(super) fn stretch(self, x: f64) -> f64 {
        match self {
            Scale::Linear => 1.0,
            Scale::Log => x,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Point {
    pub x: Measurement,
    pub y: Measurement,
}

/// Points without nulls, at distinct x that either rise or fall.
#[derive(Clone, Debug)]
pub struct Curve {
    pub points: Vec<Point>,
    pub scale: Scale,
}

/// Two points with a root between them. Noise hides which side the points in between are on.
/// A single point that is exactly zero is both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Crossing {
    pub before: usize,
    pub after: usize,
}

impl Curve {
    pub(super) fn x(&self, index: usize) -> f64 {
        self.points[index].x.value
    }

    pub(super) fn y(&self, index: usize) -> f64 {
        self.points[index].y.value
    }

    pub(super) fn place(&self, index: usize) -> f64 {
        self.scale.place(self.x(index))
    }

    /// On the curve's scale, and negative where x falls.
    pub(super) fn width(&self, ends: Crossing) -> f64 {
        self.place(ends.after) - self.place(ends.before)
    }

    /// That of its least certain point.
    pub(super) fn certainty(&self) -> Certainty {
        self.points.iter().map(|point| point.y.certainty).max().unwrap_or_default()
    }

    /// How many errors a value must be from zero for chance not to explain it. The largest of n normal numbers is
    /// about √(2 ln n), so a long curve needs more.
    pub(super) fn significance(&self) -> f64 {
        0.5 + libm::sqrt(2.0 * libm::log(self.points.len().max(3) as f64))
    }

    /// In the order of the points. Where some are beyond doubt, changes of side that noise explains do not count.
    pub fn crossings(&self) -> Vec<Crossing> {
        let clear = self.clear_crossings();
        if !clear.is_empty() {
            return clear;
        }
        // The side that is in more doubt is judged by its best point.
        let doubtful = changes_of_side(&self.heights(), self.shorter_reach());
        if doubtful.is_empty() { self.touches() } else { doubtful }
    }

    /// How many errors the curve gets from zero on the side that is in more doubt, if chance explains that.
    pub fn doubtful_reach(&self) -> Option<f64> {
        (self.certainty() == Certainty::Estimated && self.clear_crossings().is_empty())
            .then(|| self.shorter_reach())
    }

    fn shorter_reach(&self) -> f64 {
        let heights = self.heights();
        let highest = heights.iter().copied().fold(0.0, f64::max);
        let lowest = heights.iter().copied().fold(0.0, f64::min);
        highest.min(lowest.abs())
    }

    /// Those that noise does not explain.
    pub(super) fn clear_crossings(&self) -> Vec<Crossing> {
        let mut crossings = changes_of_side(&self.heights(), self.significance());
        // Without errors a zero is a root. With them it is only a point whose side is hidden.
        if matches!(self.certainty(), Certainty::Exact | Certainty::Unknown) {
            let passes_zero =
                |crossing: &Crossing| (crossing.before..crossing.after).any(|index| self.y(index) == 0.0);
            crossings.retain(|crossing| !passes_zero(crossing));
            crossings.extend(self.touches());
            crossings.sort_by_key(|crossing| (crossing.before, crossing.after));
        }
        crossings
    }

    /// Each point's y in units of its error, which is infinite where it has none.
    fn heights(&self) -> Vec<f64> {
        self.points.iter().map(|point| in_errors(&point.y)).collect()
    }

    /// The points that are exactly zero. A stretch of them has a root at each end, which may lie anywhere up to
    /// the next point.
    fn touches(&self) -> Vec<Crossing> {
        let is_zero = |index: usize| self.y(index) == 0.0;
        let mut touches = Vec::new();
        for index in (0..self.points.len()).filter(|&index| is_zero(index)) {
            let previous = index.saturating_sub(1);
            let next = (index + 1).min(self.points.len() - 1);
            match (previous < index && is_zero(previous), next > index && is_zero(next)) {
                (false, false) => touches.push(Crossing { before: index, after: index }),
                (false, true) => touches.push(Crossing { before: previous, after: index }),
                (true, false) => touches.push(Crossing { before: index, after: next }),
                (true, true) => {}
            }
        }
        touches
    }

    /// The two neighbours within a crossing that best part its sides: where the running sum of y turns.
    pub(super) fn bracket(&self, crossing: Crossing) -> Crossing {
        if crossing.after - crossing.before < 2 {
            return crossing;
        }
        let side = self.y(crossing.before).signum();
        let mut sum = 0.0;
        let mut largest = 0.0;
        let mut before = crossing.before;
        for index in crossing.before + 1..crossing.after {
            sum += side * self.y(index);
            if sum > largest {
                largest = sum;
                before = index;
            }
        }
        Crossing { before, after: before + 1 }
    }

    /// Roughly where a crossing is, to tell it from others.
    pub fn whereabouts(&self, crossing: Crossing) -> f64 {
        let bracket = self.bracket(crossing);
        self.x_within(bracket, self.chord_root(bracket))
    }

    /// The share of the way through a bracket at which the straight line between its ends is zero.
    pub(super) fn chord_root(&self, bracket: Crossing) -> f64 {
        match self.y(bracket.before) {
            0.0 => 0.0,
            first => first / (first - self.y(bracket.after)),
        }
    }

    /// The x at some share of the way from one point to another. Rounding never takes it past either.
    pub(super) fn x_within(&self, ends: Crossing, share: f64) -> f64 {
        let first = self.x(ends.before);
        let last = self.x(ends.after);
        if share <= 0.0 {
            return first;
        } else if share >= 1.0 {
            return last;
        }
        let x = self.scale.x_at(self.place(ends.before) + share * self.width(ends));
        x.clamp(first.min(last), first.max(last))
    }
}

pub(super) fn in_errors(measurement: &Measurement) -> f64 {
    if measurement.value == 0.0 { 0.0 } else { measurement.value / measurement.spread() }
}

/// Among the heights that are at least `least` from zero.
fn changes_of_side(heights: &[f64], least: f64) -> Vec<Crossing> {
    let counts = |index: &usize| heights[*index] != 0.0 && heights[*index].abs() >= least;
    let counted: Vec<usize> = (0..heights.len()).filter(counts).collect();
    counted
        .windows(2)
        .filter(|pair| (heights[pair[0]] > 0.0) != (heights[pair[1]] > 0.0))
        .map(|pair| Crossing { before: pair[0], after: pair[1] })
        .collect()
}
