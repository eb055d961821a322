//! Steps with round shoulders, which a cubic follows poorly on a coarse grid.
//!
//! If c + A S(k (x − m)) meets seven points around a bracket within their noise, the curve is taken to be that sigmoid
//! plus the cubic through what it leaves. Other shapes S tell what it may be off by.

use super::curve::{Crossing, Curve};
use super::interpolation::Stencil;
use super::root::{Reading, bisect};
use super::shapes::Shape;
use crate::least_squares::{Effort, Ending, Linearised, Place, Problem, descend};
use crate::linear::{add_multiple, dot, length, multiply};

const PARAMETERS: usize = 4;
/// With fewer, one of the shapes often meets a curve that is unlike it between the points.
const FREEDOM: usize = 3;
const POINTS: usize = PARAMETERS + FREEDOM;
/// Of a shape that meets the points, in χ² per degree of freedom.
const MOST_MISFIT: f64 = 3.0;
/// The points resolve a step if its rate k is this many errors.
const STEADY_RATE: f64 = 3.0;

/// Each with the sign of k, which turns a shape about its middle.
const ROUND: [(Shape, f64); 4] =
    [(Shape::Tanh, 1.0), (Shape::Erf, 1.0), (Shape::Lopsided, 1.0), (Shape::Lopsided, -1.0)];
const KINKED: [(Shape, f64); 3] = [(Shape::Ramp, 1.0), (Shape::Onset, 1.0), (Shape::Onset, -1.0)];

/// The points around a bracket. Places are 0 and 1 at its ends, and y is in units of its rise.
struct Run {
    bracket: Crossing,
    rise: f64,
    stencil: Stencil,
    /// Among the curve's points.
    first: usize,
    places: [f64; POINTS],
    y: [f64; POINTS],
    errors: [f64; POINTS],
}

impl Run {
    /// `None` if the curve is too short, or so uneven that the cubic needs other points.
    fn around(curve: &Curve, bracket: Crossing) -> Option<Run> {
        let first = bracket.after.saturating_sub(POINTS / 2).min(curve.points.len().checked_sub(POINTS)?);
        let stencil = Stencil::around(curve, bracket);
        let has_stencil = stencil.weights(0.0).all(|(index, _)| (first..first + POINTS).contains(&index));
        let rise = curve.y(bracket.after) - curve.y(bracket.before);
        let indices: [usize; POINTS] = std::array::from_fn(|row| first + row);
        has_stencil.then(|| Run {
            bracket,
            rise,
            stencil,
            first,
            places: indices
                .map(|index| (curve.place(index) - curve.place(bracket.before)) / curve.width(bracket)),
            y: indices.map(|index| curve.y(index) / rise),
            errors: indices.map(|index| curve.points[index].y.spread() / rise.abs()),
        })
    }

    /// A step with the same ends, the same area and the same steepest slope.
    fn start(&self, sign: f64) -> [f64; PARAMETERS] {
        let height = (self.y[POINTS - 1] - self.y[0]) / 2.0;
        let gaps = self.places.windows(2).zip(self.y.windows(2));
        let moment: f64 = gaps.clone().map(|(t, y)| (y[1] - y[0]) * (t[0] + t[1]) / 2.0).sum();
        let steepest = gaps.map(|(t, y)| (y[1] - y[0]) / (t[1] - t[0])).fold(0.0, f64::max);
        [self.y[0] + height, sign * height, moment / (2.0 * height), sign * steepest / height]
    }
}

/// All points weigh the same, since errors that come from few samples go with the values.
struct Sigmoid<'a> {
    shape: Shape,
    run: &'a Run,
}

/// What a shape makes of the points.
struct Verdict {
    /// χ² per degree of freedom.
    misfit: f64,
    /// Whether it meets the points, and they resolve its step.
    is_credible: bool,
    reading: Reading,
}

impl Problem for Sigmoid<'_> {
    fn linearise(&self, parameters: &[f64]) -> Option<Linearised> {
        let laws = self.run.places.map(|place| self.law(parameters, place));
        Some(Linearised {
            residuals: self.run.y.iter().zip(&laws).map(|(y, law)| y - law.0).collect(),
            slopes: (0..PARAMETERS).map(|index| laws.iter().map(|law| law.1[index]).collect()).collect(),
            magnitude: length(&self.run.y),
        })
    }
}

impl Sigmoid<'_> {
    /// c + A S(k (place − m)), and its derivatives by c, A, m and k.
    fn law(&self, parameters: &[f64], place: f64) -> (f64, [f64; PARAMETERS]) {
        let [offset, height, middle, rate] = std::array::from_fn(|index| parameters[index]);
        let [value, slope] = self.shape.at(rate * (place - middle));
        (offset + height * value, [1.0, value, -height * slope * rate, height * slope * (place - middle)])
    }

    fn judge(&self, sign: f64) -> Option<Verdict> {
        let descent =
            descend(self, &self.run.start(sign), Effort { steps: 20, tolerance: 1e-4, ..Effort::ROUGH })?;
        let minimum = descent.place;
        let left = |(row, error): (usize, &f64)| (1.0 - minimum.factors.leverage(row)) * error * error;
        let misfit = minimum.cost / self.run.errors.iter().enumerate().map(left).sum::<f64>();
        let mut of_rate = minimum.factors.inverse_rows().pop()?;
        multiply(&mut of_rate, &self.run.errors);
        let is_resolved = STEADY_RATE * length(&of_rate) < minimum.parameters.last()?.abs();
        (0.0..f64::INFINITY).contains(&misfit).then(|| Verdict {
            misfit,
            is_credible: misfit <= MOST_MISFIT && descent.ending == Ending::Minimum && is_resolved,
            reading: self.read(&minimum),
        })
    }

    fn read(&self, minimum: &Place) -> Reading {
        let Run { first, places, stencil, .. } = self.run;
        let law = |place: f64| self.law(&minimum.parameters, place);
        let left = |(index, weight): (usize, f64)| weight * minimum.residuals[index - first];
        let curve = |place: f64| law(place).0 + stencil.weights(place).map(left).sum::<f64>();
        let share = bisect(curve);

        // The sigmoid adds what the cubic misses of it, and that moves with every point.
        let mut weights = [0.0; POINTS];
        let mut missed = law(share).1;
        for (index, weight) in stencil.weights(share) {
            weights[index - first] = weight;
            add_multiple(&mut missed, -weight, &law(places[index - first]).1);
        }
        for (missed, row) in missed.into_iter().zip(minimum.factors.inverse_rows()) {
            add_multiple(&mut weights, missed, &row);
        }
        Reading {
            ends: self.run.bracket,
            share,
            weights: (*first..).zip(weights).collect(),
            rise: self.run.rise * (curve(share + 0.01) - curve(share - 0.01)) / 0.02,
            doubt: 0.0,
        }
    }
}

impl Curve {
    /// By the round shape that fits best. It is in doubt by its root-mean-square distance from the roots of all
    /// shapes, which weigh exp(−χ²/2).
    pub(super) fn sigmoid_root(&self, bracket: Crossing) -> Option<Reading> {
        let has_zero = self.y(bracket.before) == 0.0 || self.y(bracket.after) == 0.0;
        let run = Run::around(self, bracket).filter(|_| !has_zero)?;
        let judge = |(shape, sign): (Shape, f64)| Sigmoid { shape, run: &run }.judge(sign);
        let mut verdicts = Vec::from_iter(ROUND.into_iter().filter_map(judge));
        let credible = (0..verdicts.len()).filter(|&index| verdicts[index].is_credible);
        let best = credible.min_by(|&a, &b| verdicts[a].misfit.total_cmp(&verdicts[b].misfit))?;
        verdicts.extend(KINKED.into_iter().filter_map(judge));

        let weights =
            Vec::from_iter(verdicts.iter().map(|verdict| libm::exp(-verdict.misfit * FREEDOM as f64 / 2.0)));
        let distances = verdicts.iter().map(|verdict| verdict.reading.share - verdicts[best].reading.share);
        let squares = Vec::from_iter(distances.map(|distance| distance * distance));
        let doubt = libm::sqrt(dot(&weights, &squares) / weights.iter().sum::<f64>());
        Some(Reading { doubt, ..verdicts.swap_remove(best).reading })
    }
}
