//! Where within a crossing the root is, and its error.

use hebbflow_errors::{Certainty, Draw, Measurement};

use super::curve::{Crossing, Curve, in_errors};
use super::regression::Regression;
use crate::linear::leg;

/// A rise of this many errors is known well enough to divide by.
const STEADY_RISE: f64 = 5.0;
/// A method's error below this share of the noise's hardly shows in their sum.
const SLIGHT_BEND: f64 = 0.3;

/// What interpolation or regression reads from a run of points.
pub(super) struct Reading {
    pub ends: Crossing,
    /// Of the way from one end to the other.
    pub share: f64,
    /// The curve at the root is Σ weight × y over these points.
    pub weights: Vec<(usize, f64)>,
    /// The slope at the root, times the distance between the ends.
    pub rise: f64,
    /// What the method may be off by, as a share of that distance.
    pub doubt: f64,
}

#[derive(Clone, Debug)]
pub struct Root {
    /// With the error that the points' own errors give it.
    pub(super) x: Measurement,
    pub(super) method_error: f64,
    /// The outermost points that it was read from.
    pub(super) support: Crossing,
    /// Whether noise called for a fit rather than interpolation.
    pub(super) is_fitted: bool,
}

impl Root {
    fn whole_error(&self) -> f64 {
        libm::hypot(self.x.spread(), self.method_error)
    }

    /// With its whole error.
    pub fn measurement(self) -> Measurement {
        let draw = Draw::named("root").with_number(self.x.value).with_number(self.method_error);
        self.x.with_method_error(draw, self.method_error)
    }
}

impl Curve {
    /// `None` if the curve does not pass zero there by more than its noise.
    pub fn root(&self, crossing: Crossing) -> Option<Root> {
        let plain = self.polynomial_root(crossing)?;
        let noise = plain.x.spread();
        let is_coarse = !plain.is_fitted && plain.method_error > SLIGHT_BEND * noise;
        if !is_coarse || self.certainty() != Certainty::Estimated {
            return Some(plain);
        }
        let rounded =
            self.sigmoid_root(self.bracket(crossing)).map(|reading| self.finish(&reading, crossing));
        Some(rounded.filter(|rounded| rounded.whole_error() < plain.whole_error()).unwrap_or(plain))
    }

    /// From a cubic or a parabola alone, for a search, which can probe where those are in doubt.
    pub(super) fn polynomial_root(&self, crossing: Crossing) -> Option<Root> {
        if crossing.before == crossing.after {
            return Some(self.root_at_point(crossing.before));
        }
        let bracket = self.bracket(crossing);
        let run = self.steady_run(bracket)?;
        let mut reading = self.interpolate_root(bracket);
        if run != bracket {
            // A step between two points is no better resolved by a fit.
            let doubt = reading.doubt * self.width(bracket) / self.width(run);
            reading = Regression::new(self, run).root(crossing, doubt)?;
        }
        Some(self.finish(&reading, crossing))
    }

    fn finish(&self, reading: &Reading, crossing: Crossing) -> Root {
        let root = self.propagate(reading);
        let mut x = self.widen_for_plateau(root.x, crossing);
        // Such a curve only reaches the level, as when every sample retrieves perfectly. More samples would move that.
        let is_saturated =
            |end: usize| self.y(end) == 0.0 && self.points[end].y.certainty == Certainty::Estimated;
        if is_saturated(crossing.before) || is_saturated(crossing.after) {
            x.certainty = Certainty::Unknown;
        }
        Root { x, ..root }
    }

    /// A curve that flattens out near the level may have its root far from where its slope was read. So the error
    /// is at least d / ((z + 1) √n), where d is the distance to the farthest of the n points whose side noise
    /// hides. A straight curve is hidden only within about z errors, and is left as it is.
    fn widen_for_plateau(&self, x: Measurement, crossing: Crossing) -> Measurement {
        let hidden = crossing.before + 1..crossing.after;
        let count = hidden.len().max(1) as f64;
        let place = self.scale.place(x.value);
        let farthest = hidden.map(|index| (self.place(index) - place).abs()).fold(0.0, f64::max);
        let least =
            self.scale.stretch(x.value) * farthest / ((self.significance() + 1.0) * libm::sqrt(count));
        let lacking = leg(least, x.spread());
        let draw = Draw::named("plateau").with_number(x.value);
        x.with_method_error(draw, lacking)
    }

    fn root_at_point(&self, index: usize) -> Root {
        let point = &self.points[index];
        let certainty = match point.y.certainty {
            Certainty::Exact => point.x.certainty,
            // A curve that only touches the level has no slope to turn its error into one of x.
            _ => Certainty::Unknown,
        };
        Root {
            x: Measurement { certainty, ..point.x.clone() },
            method_error: 0.0,
            is_fitted: false,
            support: Crossing { before: index, after: index },
        }
    }

    /// The shortest run of points around a bracket whose rise is steady, or else the one that comes nearest.
    fn steady_run(&self, bracket: Crossing) -> Option<Crossing> {
        let direction = (self.y(bracket.after) - self.y(bracket.before)).signum();
        let last = self.points.len() - 1;
        let mut best = None;
        let mut best_rise = self.significance();
        let mut margin = 0;
        loop {
            let run = Crossing {
                before: bracket.before.saturating_sub(margin),
                after: last.min(bracket.after + margin),
            };
            let rise = direction * in_errors(&Regression::new(self, run).rise());
            if rise >= best_rise {
                best = Some(run);
                best_rise = rise;
            }
            if (best.is_some() && best_rise >= STEADY_RISE) || (run.before == 0 && run.after == last) {
                return best;
            }
            margin += 1 + margin / 3;
        }
    }

    /// The root moves by Σ wᵢ (δxᵢ − δyᵢ / slope), on the curve's scale.
    fn propagate(&self, reading: &Reading) -> Root {
        let x = self.x_within(reading.ends, reading.share);
        let stretch = self.scale.stretch(x);
        let width = stretch * self.width(reading.ends);

        let responses = reading.weights.iter().flat_map(|&(index, weight)| {
            let point = &self.points[index];
            let to_x = weight * stretch / self.scale.stretch(point.x.value);
            [(-weight * width / reading.rise, &point.y), (to_x, &point.x)]
        });
        let mut x = Measurement::propagated(x, responses);
        x.certainty = x.certainty.max(Certainty::Approximate);
        let indices = reading.weights.iter().map(|&(index, _)| index);
        Root {
            method_error: (reading.doubt * width).abs().max(f64::EPSILON * x.value.abs()),
            x,
            is_fitted: reading.ends.after - reading.ends.before > 1,
            support: Crossing {
                before: indices.clone().fold(reading.ends.before, usize::min),
                after: indices.fold(reading.ends.after, usize::max),
            },
        }
    }
}

/// The root of a function that changes sign between 0 and 1.
pub(super) fn bisect(function: impl Fn(f64) -> f64) -> f64 {
    let starts_above = function(0.0) > 0.0;
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = (low + high) / 2.0;
        if (function(middle) > 0.0) == starts_above { low = middle } else { high = middle }
    }
    high
}
