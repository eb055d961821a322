//! Laws fitted to points, with fixed diagonal weights.

mod corners;
mod distance;
mod law;
mod minimum;
mod profile;
mod starts;
mod vertical;

use hebbflow_errors::Measurement;

use self::corners::Walk;
use self::distance::Distances;
pub use self::law::Law;
pub use self::minimum::Goal;
use self::vertical::Vertical;
use crate::least_squares::{Descent, Effort, Ending, Place, descend};
use crate::linear::length;
use crate::points::{Errors, Points, Variable, noise, values};
use crate::response::Response;

/// Where only x has errors, y is given at least this share of them, since a point cannot reach a flat law sideways.
const LEAST_SCATTER: f64 = 1e-3;
/// How often the scatter of such a y is estimated anew.
const SCATTER_ROUNDS: usize = 3;

pub struct Fit {
    pub parameters: Vec<Measurement>,
    /// χ² per degree of freedom or, for points without errors, the residuals' variance. `None` if none is left.
    pub chi2_dof: Option<f64>,
}

/// Why there is no fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoFit {
    TooFewPoints,
    /// This point's error is unknown, though others have one.
    MissingError(usize),
    /// The law has no value at this point with the guess, and no other start was found.
    NoValue(usize),
    /// The points do not determine this parameter.
    Undetermined(usize),
    NoMinimum,
}

/// A minimum, and the problem in y alone that is equal to its own near it.
struct Solution<'a> {
    minimum: Place,
    problem: Vertical<'a>,
    /// Of y, where the residuals must tell it.
    scatter: Option<f64>,
    chi2: f64,
}

pub fn fit(law: &dyn Law, points: Points, guess: &[f64], goal: Goal) -> Result<Fit, NoFit> {
    if points.y.len() < guess.len() {
        return Err(NoFit::TooFewPoints);
    }
    let errors = points.errors().map_err(NoFit::MissingError)?;
    let problem = Vertical {
        law,
        x: points.x.iter().map(|x| x.values.clone()).collect(),
        y: values(points.y),
        weights: errors.sizes.iter().map(|size| 1.0 / size).collect(),
    };
    let mut solution = solve_in_y(problem, &errors, guess, goal)?;
    let noisy = variables_with(points, Variable::is_noisy);
    if !noisy.is_empty() {
        let x_errors: Vec<_> =
            noisy.iter().map(|&index| points.x[index].inexact.iter().map(noise).collect()).collect();
        solution = solve_across(solution, &noisy, &x_errors)?;
    }

    let Solution { minimum, problem, scatter, chi2 } = solution;
    let inexact = variables_with(points, |x| !x.is_exact());
    let slopes = match inexact[..] {
        [] => Vec::new(),
        _ => law.by_variables(&problem.x, &minimum.parameters, &inexact).1,
    };
    let slopes = Vec::from_iter(inexact.into_iter().zip(slopes));
    let response =
        Response { points, minimum: &minimum, weights: &problem.weights, slopes: &slopes, scatter };
    let mut parameters = response.parameters();
    if noisy.is_empty() {
        // Ordinary least squares keeps its standard errors, which other programs give too.
        let is_ordinary = !errors.are_known && !response.lies_along_members();
        match goal {
            _ if is_ordinary => {}
            Goal::Lowest => profile::widen(&problem, &minimum, &mut parameters),
            Goal::Nearest => profile::narrow(&problem, &minimum, &mut parameters),
        }
        Walk::all(&problem, &minimum).iter().for_each(|walk| walk.widen(&minimum, &mut parameters));
    }
    let freedom = minimum.telling_points.saturating_sub(guess.len());
    Ok(Fit { parameters, chi2_dof: (freedom > 0).then(|| chi2 / freedom as f64) })
}

fn variables_with(points: Points, holds: fn(&Variable) -> bool) -> Vec<usize> {
    (0..points.x.len()).filter(|&variable| holds(&points.x[variable])).collect()
}

fn minimum_of(descent: Descent) -> Result<Place, NoFit> {
    match descent.ending {
        Ending::Minimum => Ok(descent.place),
        Ending::Flat(parameter) => Err(NoFit::Undetermined(parameter)),
        Ending::Unsettled => Err(NoFit::NoMinimum),
    }
}

/// As if x had no errors.
fn solve_in_y<'a>(
    problem: Vertical<'a>,
    errors: &Errors,
    guess: &[f64],
    goal: Goal,
) -> Result<Solution<'a>, NoFit> {
    let Some(descent) = minimum::find(&problem, guess, goal) else {
        let (values, _) = problem.law.by_parameters(&problem.x, guess, &[]);
        return Err(values.iter().position(|value| value.is_nan()).map_or(NoFit::NoMinimum, NoFit::NoValue));
    };
    let minimum = minimum_of(descent)?;
    if errors.are_known {
        return Ok(Solution { chi2: minimum.cost, scatter: None, minimum, problem });
    }
    // The weights were one over an arbitrary unit.
    let unit = errors.sizes[0];
    let scatter = unit * libm::sqrt(minimum.variance());
    Ok(Solution { chi2: minimum.cost * unit * unit, scatter: Some(scatter), minimum, problem })
}

/// Goes on from the solution in y to the one that allows for errors in x.
///
/// A y without errors may still scatter. It is given what the errors of x leave unexplained, so that the fit
/// becomes ordinary least squares as those vanish.
fn solve_across<'a>(
    start: Solution<'a>,
    noisy: &[usize],
    x_errors: &[Vec<f64>],
) -> Result<Solution<'a>, NoFit> {
    let Solution { mut minimum, mut problem, mut scatter, .. } = start;
    let effort = Effort { tolerance: 1e-13, first_damping: 1e-6, ..minimum::fine_effort(problem.y.len()) };
    let mut weights = problem.weights.clone();
    let mut x = problem.x.clone();
    let rounds = if scatter.is_some() { SCATTER_ROUNDS } else { 1 };
    for _ in 0..rounds {
        if scatter.is_some() {
            let explained =
                errors_through_x(&problem.law.by_variables(&x, &minimum.parameters, noisy).1, x_errors);
            let misses: Vec<f64> =
                minimum.residuals.iter().zip(&weights).map(|(residual, weight)| residual / weight).collect();
            let left = unexplained_scatter(&misses, &explained, minimum.freedom());
            let y_error = left.max(LEAST_SCATTER * length(&explained) / libm::sqrt(explained.len() as f64));
            if y_error.is_normal() {
                problem.weights.fill(1.0 / y_error);
            }
            scatter = Some(left);
        }
        let distances = Distances { vertical: &problem, noisy, x_errors };
        minimum = minimum_of(descend(&distances, &minimum.parameters, effort).ok_or(NoFit::NoMinimum)?)?;
        let feet = distances.feet(&minimum.parameters);
        weights = distances.weights(&feet);
        x = feet.x;
    }
    Ok(Solution { chi2: minimum.cost, scatter, minimum, problem: Vertical { x, weights, ..problem } })
}

/// √Σ (σ_x ∂f/∂x)² at each point.
fn errors_through_x(slopes: &[Vec<f64>], x_errors: &[Vec<f64>]) -> Vec<f64> {
    let mut errors = vec![0.0; slopes[0].len()];
    for (slopes, x_errors) in slopes.iter().zip(x_errors) {
        for (row, error) in errors.iter_mut().enumerate() {
            *error = libm::hypot(*error, slopes[row] * x_errors[row]);
        }
    }
    errors
}

/// The s for which Σ miss²/(s² + explained²) is the degrees of freedom, or 0 if it is less anyway (Paule and Mandel).
fn unexplained_scatter(misses: &[f64], explained: &[f64], freedom: f64) -> f64 {
    let most = length(misses) / libm::sqrt(freedom);
    let chi2 = |share: f64| -> f64 {
        let term = |(miss, explained): (&f64, &f64)| {
            let miss = miss / most;
            let explained = explained / most;
            miss * miss / (share * share + explained * explained)
        };
        misses.iter().zip(explained).map(term).sum()
    };
    let mut share = 0.0;
    for halving in 1..=24 {
        let next = share + libm::ldexp(1.0, -halving);
        if chi2(next) > freedom {
            share = next;
        }
    }
    share * most
}
