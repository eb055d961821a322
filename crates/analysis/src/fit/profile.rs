//! A parameter's profile: the least χ² with that parameter held.
//!
//! Where it is lopsided, the first-order error goes with the value, and is smallest just when the value is far off.

use hebbflow_errors::Measurement;

use super::vertical::Vertical;
use crate::least_squares::{Effort, Linearised, Place, Problem, descend};
use crate::linear::{add_multiple, dot, length};

/// The distances at which a profile is looked at, in first-order errors.
const RUNGS: [f64; 6] = [0.7, 1.0, 1.3, 1.7, 2.3, 3.0];
/// The same for an error that may be far too large.
const CLOSE_RUNGS: [f64; 7] = [0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0];
/// An error that the profile would widen by less than this share stays that of the covariance matrix.
const SLIGHT: f64 = 0.05;
const EFFORT: Effort = Effort { steps: 12, tolerance: 1e-5, first_damping: 1e-4 };

/// Where the other parameters are best for one that is held.
pub struct Held {
    /// All of them.
    pub parameters: Vec<f64>,
    pub cost: f64,
}

impl Held {
    /// `None` if the problem has no value at the start.
    pub fn new(whole: &dyn Problem, start: &[f64], parameter: usize) -> Option<Held> {
        let mut others = start.to_vec();
        let rest = Rest { whole, parameter, value: others.remove(parameter) };
        let place = descend(&rest, &others, EFFORT)?.place;
        Some(Held { parameters: rest.complete(&place.parameters), cost: place.cost })
    }
}

/// A problem in all parameters but one.
struct Rest<'a> {
    whole: &'a dyn Problem,
    parameter: usize,
    value: f64,
}

impl Rest<'_> {
    fn complete(&self, others: &[f64]) -> Vec<f64> {
        let mut parameters = others.to_vec();
        parameters.insert(self.parameter, self.value);
        parameters
    }
}

impl Problem for Rest<'_> {
    fn linearise(&self, others: &[f64]) -> Option<Linearised> {
        let mut linearised = self.whole.linearise(&self.complete(others))?;
        linearised.slopes.remove(self.parameter);
        Some(linearised)
    }
}

/// One parameter's profile, to first order.
struct Valley<'a> {
    minimum: &'a Place,
    parameter: usize,
    /// How every parameter moves with this one.
    direction: Vec<f64>,
    /// The distance at which the cost has risen by 1.
    unit: f64,
}

impl<'a> Valley<'a> {
    fn new(minimum: &'a Place, parameter: usize) -> Valley<'a> {
        let rows = minimum.factors.inverse_triangle();
        let unit = length(&rows[parameter]);
        let own: Vec<f64> = rows[parameter].iter().map(|entry| entry / unit).collect();
        Valley { minimum, parameter, direction: rows.iter().map(|row| dot(row, &own) / unit).collect(), unit }
    }

    /// Whether the law's change over this distance to either side is even in part, as a linear law's is not.
    fn bends(&self, problem: &Vertical, distance: f64) -> bool {
        let [before, middle, after] = [-distance, 0.0, distance].map(|distance| {
            let mut parameters = self.minimum.parameters.clone();
            add_multiple(&mut parameters, distance, &self.direction);
            problem.weighted_values(&parameters)
        });
        let mut even = after.clone();
        add_multiple(&mut even, 1.0, &before);
        add_multiple(&mut even, -2.0, &middle);
        let mut odd = after;
        add_multiple(&mut odd, -1.0, &before);
        let bend = length(&even);
        bend.is_nan() || bend > SLIGHT * length(&odd)
    }

    /// How far the profile must be followed to rise as much as first order says for `distance`, in units of that.
    /// The error is the rung at which it ended short of that: the last, or the one before the law had no value.
    fn reach(&self, problem: &Vertical, distance: f64, rungs: &[f64]) -> Result<f64, f64> {
        let mut parameters = self.minimum.parameters.clone();
        let mut rung = 0.0;
        let mut height = 0.0;
        for &next in rungs {
            add_multiple(&mut parameters, (next - rung) * distance, &self.direction);
            let Some(held) = Held::new(problem, &parameters, self.parameter) else { break };
            let rise = (held.cost - self.minimum.cost).max(0.0);
            let next_height = libm::sqrt(rise) * self.unit / distance.abs();
            if next_height >= 1.0 {
                return Ok(rung + (next - rung) * (1.0 - height) / (next_height - height));
            }
            parameters = held.parameters;
            rung = next;
            height = next_height;
        }
        Err(rung)
    }

    /// Widens this parameter's error. The others move with it, so that a combination which the points determine
    /// well keeps its error.
    fn widen(&self, found: &mut [Measurement], factor: f64) {
        let own = found[self.parameter].clone();
        for (parameter, slope) in found.iter_mut().zip(&self.direction) {
            let parts = [(1.0, &*parameter), ((factor - 1.0) * slope, &own)];
            *parameter = Measurement::propagated(parameter.value, parts);
        }
    }
}

/// Gives each parameter at least half the width of its profile, at the height that first order has at one error.
pub fn widen(problem: &Vertical, minimum: &Place, found: &mut [Measurement]) {
    if problem.nonlinear(found.len()).is_empty() {
        return;
    }
    let few = problem.thinned();
    let errors: Vec<f64> = found.iter().map(Measurement::spread).collect();
    for (parameter, error) in errors.into_iter().enumerate() {
        let valley = Valley::new(minimum, parameter);
        // A rise that rounding hides would seem to be none.
        if error / valley.unit > 10.0 * libm::sqrt(minimum.resolution()) && valley.bends(&few, error) {
            let reach = |distance: f64| valley.reach(problem, distance, &RUNGS).unwrap_or_else(|rung| rung);
            let half_width = error * (reach(-error) + reach(error)) / 2.0;
            let factor = half_width / found[parameter].spread();
            if factor > 1.0 + SLIGHT {
                valley.widen(found, factor);
            }
        }
    }
}

/// For a minimum that has a twin, in which the parameters mean something else. Where the two merge, the first-order
/// error is far wider than the profile. So the first parameter gets half the profile's width, if that is less.
pub fn narrow(problem: &Vertical, minimum: &Place, found: &mut [Measurement]) {
    let valley = Valley::new(minimum, 0);
    let error = found[0].spread();
    if error / valley.unit > 10.0 * libm::sqrt(minimum.resolution()) && valley.bends(problem, error) {
        let [back, forth] =
            [-error, error].map(|distance| valley.reach(problem, distance, &CLOSE_RUNGS).unwrap_or(1.0));
        let factor = (back + forth) / 2.0;
        if factor < 1.0 - SLIGHT {
            valley.widen(found, factor);
        }
    }
}
