//! The points of a fit or a collapse, and how much each counts.

use hebbflow_errors::{Certainty, Measurement, Members, mean_of};

use crate::linear::largest;

/// An error below this share of its value is only rounding.
const ROUNDING: f64 = 1e-14;
/// Errors with fewer degrees of freedom are too noisy to be weights as they are.
const STEADY_FREEDOM: f64 = 30.0;
/// How many points on each side steady a noisy error.
const NEIGHBOURS: usize = 3;

/// None of the values may be null.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub x: &'a [Variable],
    pub y: &'a [Measurement],
    /// The random axes that the points lie along, such as a chain's time, the outermost first.
    pub members: &'a [Members],
}

/// What y depends on, at each point.
pub struct Variable {
    pub values: Vec<f64>,
    /// The same with their errors, or none if all are exact, as most are.
    pub inexact: Vec<Measurement>,
}

impl Variable {
    pub fn of(mut measurements: Vec<Measurement>) -> Variable {
        let values = values(&measurements);
        if measurements.iter().all(|x| x.certainty == Certainty::Exact) {
            measurements = Vec::new();
        }
        Variable { values, inexact: measurements }
    }

    pub fn is_exact(&self) -> bool {
        self.inexact.is_empty()
    }

    pub fn is_noisy(&self) -> bool {
        self.inexact.iter().any(|x| noise(x) > 0.0)
    }
}

/// What the points' errors of y are taken to be.
pub struct Errors {
    pub sizes: Vec<f64>,
    /// If not, the sizes are one arbitrary unit, and the residuals must tell the scatter.
    pub are_known: bool,
}

pub fn values(column: &[Measurement]) -> Vec<f64> {
    column.iter().map(|point| point.value).collect()
}

/// The error of a value that is random; 0 for one that has none, or none but rounding or a method's.
pub fn noise(point: &Measurement) -> f64 {
    match point.certainty {
        Certainty::Estimated => {
            point.error().filter(|&error| error > ROUNDING * point.value.abs()).unwrap_or(0.0)
        }
        Certainty::Exact | Certainty::Approximate | Certainty::Unknown => 0.0,
    }
}

/// Of a positive value. An error that is rounding beside the value need not look so beside its logarithm, and
/// is dropped.
pub fn logarithm(point: &Measurement) -> Measurement {
    let is_rounding = point.certainty == Certainty::Estimated && noise(point) == 0.0;
    let slope = if is_rounding { 0.0 } else { 1.0 / point.value };
    Measurement::propagated(libm::log(point.value), [(slope, point)])
}

pub fn exponential(point: &Measurement) -> Measurement {
    let value = libm::exp(point.value);
    Measurement::propagated(value, [(value, point)])
}

impl Points<'_> {
    /// Fails with the place of a point whose error is unknown though others have one.
    pub fn errors(&self) -> Result<Errors, usize> {
        let mut sizes: Vec<f64> = self.y.iter().map(noise).collect();
        let Some(least) = sizes.iter().copied().filter(|&size| size > 0.0).reduce(f64::min) else {
            let unit = Some(largest(&values(self.y))).filter(|unit| unit.is_normal()).unwrap_or(1.0);
            return Ok(Errors { sizes: vec![unit; sizes.len()], are_known: false });
        };
        for (place, size) in sizes.iter_mut().enumerate().filter(|(_, size)| **size == 0.0) {
            if self.y[place].certainty == Certainty::Unknown {
                return Err(place);
            }
            // A point whose samples all agreed counts as much as the best of the others.
            *size = self.y[place].spread().max(least);
        }
        let steadied = self.y.iter().enumerate().map(|(place, point)| match point.fluctuation.freedom() {
            Some(freedom) if freedom < STEADY_FREEDOM => steadied(&sizes, place, freedom),
            _ => sizes[place],
        });
        Ok(Errors { sizes: steadied.collect(), are_known: true })
    }
}

/// The geometric mean of the neighbours' errors, as far as chance can explain the difference from a point's own.
///
/// Weights from few members favour the points whose errors came out small by luck, and these also understate the
/// result's error: by a third with eight samples. The logarithm of an error scatters by about 1/√(2 freedom),
/// with a long tail towards 0.
fn steadied(sizes: &[f64], place: usize, freedom: f64) -> f64 {
    let around = place.saturating_sub(NEIGHBOURS)..sizes.len().min(place + NEIGHBOURS + 1);
    let others: Vec<f64> =
        around.filter(|&other| other != place).map(|other| libm::log(sizes[other])).collect();
    if others.is_empty() {
        return sizes[place];
    }
    let scatter = 1.0 / libm::sqrt(2.0 * freedom);
    let own = libm::log(sizes[place]);
    libm::exp(mean_of(others.into_iter()).clamp(own - 2.5 * scatter, own + 2.5 * scatter + 4.0 / freedom))
}
