//! The lowest of a fit's minima.

use super::corners::Walk;
use super::starts::explore;
use super::vertical::{Candidate, Vertical};
use crate::least_squares::{Descent, Effort, Ending, Place, descend};
use crate::linear::{dot, length};

/// Minima that differ by less than this, in units of one point's variance, are equally good.
const TIE: f64 = 1.0;
/// Ends that differ by less are one minimum, or twins.
const SAME: f64 = 0.01;
/// A minimum is false if a descent that found none got lower by this much.
const CLEARLY_LOWER: f64 = 4.0;
/// How many different ends of the search are followed on all points.
const FINALISTS: usize = 3;
/// How often the search moves on past a corner, at most.
const MOST_HOPS: usize = 8;
/// With fewer points, residuals that look like noise prove nothing.
const TELLING_POINTS: usize = 50;
const MANY_POINTS: usize = 20_000;
/// Terms of a law that are so many times y cancel suspiciously.
const HUGE_TERMS: f64 = 1e4;

/// Where steps are dear, fewer are allowed, and it ends some digits earlier: still within 10⁻⁴ errors.
pub fn fine_effort(points: usize) -> Effort {
    if points <= MANY_POINTS { Effort::FINE } else { Effort { steps: 60, tolerance: 1e-14, ..Effort::FINE } }
}

/// Which minimum a fit is to find.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Lowest,
    /// The one downhill from the guess, where the parameters mean something else at any other.
    Nearest,
}

/// The best descent from the guess or from other starts; `None` if the law has a value at none of them.
pub fn find(problem: &Vertical, guess: &[f64], goal: Goal) -> Option<Descent> {
    let mut best = from_starts(problem, guess, goal)?;
    for _ in 0..MOST_HOPS {
        match past_corners(problem, &best) {
            Some(lower) => best = lower,
            None => break,
        }
    }
    Some(best)
}

/// A better end among those that a corner of the law parts from this one.
fn past_corners(problem: &Vertical, best: &Descent) -> Option<Descent> {
    let walks = Walk::all(problem, &best.place);
    let mut lows = Vec::from_iter(walks.iter().flat_map(Walk::lows));
    lows.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    let variance = best.place.variance();
    let handicap = |end: &Descent| if end.ending == Ending::Minimum { 0.0 } else { CLEARLY_LOWER * variance };
    let score = |end: &Descent| end.place.cost + handicap(end);
    let ends = lows.iter().take(FINALISTS).filter_map(|low| finish(problem, &low.parameters));
    let lowest = ends.min_by(|a, b| score(a).total_cmp(&score(b)))?;
    (score(&lowest) < score(best) - SAME * variance - best.place.resolution()).then_some(lowest)
}

fn from_starts(problem: &Vertical, guess: &[f64], goal: Goal) -> Option<Descent> {
    let finish = |rough: Candidate| finish(problem, &rough.parameters);
    if problem.nonlinear(guess.len()).is_empty() {
        return descend(problem, &vec![0.0; guess.len()], fine_effort(problem.y.len()));
    }
    let few = problem.thinned();
    let first = few.descend_roughly(guess).and_then(finish);
    if goal == Goal::Nearest || first.as_ref().is_some_and(|first| leaves_noise(problem, first)) {
        return first;
    }

    let mut finished = Vec::from_iter(first);
    let mut ends = explore(&few, guess);
    let mut ranking = Ranking::new(&few, guess);
    for _ in 0..FINALISTS {
        let Some(best) = ranking.best(&ends) else { break };
        let finalist = ends.swap_remove(best);
        ends.retain(|end| (end.cost - finalist.cost).abs() > SAME * ranking.variance(finalist.cost));
        finished.extend(finish(finalist));
    }
    // The few points may have missed a narrow feature that the guess knows of.
    if few.y.len() < problem.y.len() {
        finished.extend(problem.descend_roughly(guess).and_then(finish));
    }
    ranking = Ranking::new(problem, guess);
    let best = ranking.best(&Vec::from_iter(finished.iter().map(Candidate::from)))?;
    Some(finished.swap_remove(best))
}

fn finish(problem: &Vertical, start: &[f64]) -> Option<Descent> {
    let mut descent = descend(problem, start, fine_effort(problem.y.len()))?;
    if descent.ending == Ending::Minimum && has_run_away(problem, &descent.place) {
        descent.ending = Ending::Unsettled;
    }
    Some(descent)
}

/// A law that tends to the points only in a limit, as c + A exp(−x/τ) does to a line, is followed until the
/// rounding of its huge terms hides the gain. There, rounding alone leaves a parameter open.
fn has_run_away(problem: &Vertical, place: &Place) -> bool {
    if place.rounding <= HUGE_TERMS * f64::EPSILON * length(&problem.weighted_y()) {
        return false;
    }
    let inverse = place.factors.inverse_rows();
    let is_open = |&parameter: &usize| {
        libm::sqrt(place.resolution()) * length(&inverse[parameter])
            > 0.01 * place.parameters[parameter].abs()
    };
    problem.nonlinear(inverse.len()).iter().any(is_open)
}

/// Whether a minimum explains most of the points, and neighbours' residuals are unrelated, so that no other curve
/// can do much better. χ² cannot tell that, since errors may be missing, shared or too large.
fn leaves_noise(problem: &Vertical, Descent { place, ending }: &Descent) -> bool {
    let count = problem.y.len();
    let [x] = &problem.x[..] else { return false };
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| x[a].total_cmp(&x[b]));
    let alike: f64 = order.windows(2).map(|pair| place.residuals[pair[0]] * place.residuals[pair[1]]).sum();
    *ending == Ending::Minimum
        && count >= TELLING_POINTS
        && alike.abs() < 2.5 * place.cost / libm::sqrt(count as f64)
        && place.cost < 0.25 * problem.flat_cost()
}

struct Ranking<'a> {
    guess: &'a [f64],
    freedom: f64,
    /// A variance that is only rounding.
    least_variance: f64,
}

impl<'a> Ranking<'a> {
    fn new(problem: &Vertical, guess: &'a [f64]) -> Ranking<'a> {
        let weighted = problem.weighted_y();
        let freedom = problem.y.len().saturating_sub(guess.len()).max(1) as f64;
        Ranking { guess, freedom, least_variance: 1e-24 * dot(&weighted, &weighted) }
    }

    fn variance(&self, cost: f64) -> f64 {
        (cost / self.freedom).max(self.least_variance)
    }

    /// The lowest minimum, and of equals the nearest to the guess: laws have twins, such as two exponentials
    /// that swap places. If every minimum is false, the lowest end.
    fn best(&self, ends: &[Candidate]) -> Option<usize> {
        let by_cost = |a: &usize, b: &usize| ends[*a].cost.total_cmp(&ends[*b].cost);
        let lowest = (0..ends.len()).min_by(by_cost)?;
        let variance = self.variance(ends[lowest].cost);
        let is_true = |end: &Candidate| {
            end.ending == Ending::Minimum && end.cost <= ends[lowest].cost + CLEARLY_LOWER * variance
        };
        let minima = (0..ends.len()).filter(|&index| is_true(&ends[index]));
        let Some(deepest) = minima.clone().min_by(by_cost) else { return Some(lowest) };
        minima
            .filter(|&index| ends[index].cost <= ends[deepest].cost + TIE * variance)
            .min_by(|&a, &b| self.distance(&ends[a]).total_cmp(&self.distance(&ends[b])))
    }

    /// Σ ln²|value/guess|, where a wrong sign counts as a factor of e⁵.
    fn distance(&self, end: &Candidate) -> f64 {
        let apart = |(&value, &guess): (&f64, &f64)| {
            if guess == 0.0 {
                return libm::log1p(value.abs());
            }
            let ratio = value / guess;
            let factor = libm::log(ratio.abs()).clamp(-50.0, 50.0);
            factor * factor + if ratio < 0.0 { 25.0 } else { 0.0 }
        };
        end.parameters.iter().zip(self.guess).map(apart).sum()
    }
}
