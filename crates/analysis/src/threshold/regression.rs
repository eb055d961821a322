//! A parabola fitted to the points around a crossing, for curves whose neighbouring points differ mostly by noise.

use hebbflow_errors::Measurement;

use super::curve::{Crossing, Curve, in_errors};
use super::root::{Reading, bisect};

/// Least squares on a run of points, in the polynomials that are orthogonal on them: 1, u, and u² − skew × u −
/// variance, where u is the place from their mean. Places run from 0 to 1.
///
/// All points weigh the same, since errors that come from few samples go with the values, and would bias a fit.
pub(super) struct Regression<'a> {
    curve: &'a Curve,
    ends: Crossing,
    offsets: Vec<f64>,
    centre: f64,
    variance: f64,
    skew: f64,
}

impl<'a> Regression<'a> {
    pub fn new(curve: &'a Curve, ends: Crossing) -> Regression<'a> {
        let origin = curve.place(ends.before);
        let width = curve.width(ends);
        let places =
            Vec::from_iter((ends.before..=ends.after).map(|index| (curve.place(index) - origin) / width));
        let count = places.len() as f64;
        let centre = places.iter().sum::<f64>() / count;
        let offsets = Vec::from_iter(places.iter().map(|place| place - centre));
        let variance = offsets.iter().map(|u| u * u).sum::<f64>() / count;
        let skew = offsets.iter().map(|u| u * u * u).sum::<f64>() / count / variance;
        Regression { curve, ends, offsets, centre, variance, skew }
    }

    fn bend(&self, offset: f64) -> f64 {
        offset * (offset - self.skew) - self.variance
    }

    /// The weights of the points in one polynomial's coefficient.
    fn projection(&self, polynomial: impl Fn(f64) -> f64) -> Vec<f64> {
        let values = Vec::from_iter(self.offsets.iter().map(|&offset| polynomial(offset)));
        let norm: f64 = values.iter().map(|value| value * value).sum();
        values.iter().map(|value| value / norm).collect()
    }

    fn apply(&self, weights: &[f64]) -> f64 {
        weights.iter().zip(self.ends.before..).map(|(weight, index)| weight * self.curve.y(index)).sum()
    }

    /// Of the straight line, from the first point to the last.
    pub fn rise(&self) -> Measurement {
        let weights = self.projection(|offset| offset);
        let points = &self.curve.points[self.ends.before..];
        Measurement::linear(weights.iter().zip(points).map(|(&weight, point)| (weight, &point.y)))
    }

    /// The share of the way through the run at which a point is, or the nearer end if it is outside.
    fn share_of(&self, index: usize) -> f64 {
        let inside = index.clamp(self.ends.before, self.ends.after);
        self.centre + self.offsets[inside - self.ends.before]
    }

    /// The parabola's root, or the line's if the parabola has none, kept within a crossing. `None` if the parabola
    /// is far from zero there, so that only a stray point has crossed. It needs three points.
    pub fn root(&self, crossing: Crossing, doubt: f64) -> Option<Reading> {
        let of_height = self.projection(|_| 1.0);
        let of_slope = self.projection(|offset| offset);
        let of_bend = self.projection(|offset| self.bend(offset));
        let [height, slope, bend] = [&of_height, &of_slope, &of_bend].map(|weights| self.apply(weights));
        let parabola =
            |place: f64| height + slope * (place - self.centre) + bend * self.bend(place - self.centre);

        let root = if (parabola(0.0) > 0.0) != (parabola(1.0) > 0.0) {
            bisect(parabola)
        } else {
            self.centre - height / slope
        };
        let share = root.max(self.share_of(crossing.before)).min(self.share_of(crossing.after));
        let offset = share - self.centre;
        let weight = |row: usize| of_height[row] + offset * of_slope[row] + self.bend(offset) * of_bend[row];
        let weights =
            Vec::from_iter((0..self.offsets.len()).map(|row| (self.ends.before + row, weight(row))));
        let fitted =
            Measurement::linear(weights.iter().map(|&(index, weight)| (weight, &self.curve.points[index].y)));
        if in_errors(&fitted).abs() > self.curve.significance() {
            return None;
        }
        let local_slope = slope + bend * (2.0 * offset - self.skew);
        // The bend is the noisiest coefficient, so it may change the slope only so far.
        let rise = slope * (local_slope / slope).clamp(1.0 / 6.0, 1.5);
        Some(Reading { ends: self.ends, share, weights, rise, doubt })
    }
}
