//! Laws with a corner, such as max(Tc − x, 0)^b.
//!
//! χ² has a kink wherever the corner passes a point, and may have a minimum between any two kinks. No slope leads
//! from one to the next, so they are visited in turn.

use std::f64::consts::TAU;

use hebbflow_errors::{Draw, Measurement};

use super::Law;
use super::profile::Held;
use super::vertical::Vertical;
use crate::least_squares::Place;
use crate::linear::{dot, leg, length};

/// The cells of a gap between two kinks. A cusp's minimum may lie very close to one.
const CELLS: [f64; 11] = [0.0, 1e-5, 1e-2, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0 - 1e-2, 1.0 - 1e-5, 1.0];
/// A walk ends at a gap that is this many variances above the minimum throughout.
const HOPELESS: f64 = 25.0;
/// On each side: at most this many gaps, and fewer where they would come to more than so many points.
const MOST_GAPS: usize = 32;
const MOST_POINTS: usize = 100_000;
const NEWTON_STEPS: usize = 4;

/// The profile in the middle of a cell.
struct Cell {
    held: Held,
    width: f64,
}

/// The profile of a parameter that moves a corner, in the gaps around a minimum.
pub struct Walk {
    parameter: usize,
    gaps: Vec<Vec<Cell>>,
}

impl Walk {
    /// One for each corner and each parameter that moves it.
    pub fn all(problem: &Vertical, minimum: &Place) -> Vec<Walk> {
        let mut walks = Vec::new();
        for corner in problem.law.corners() {
            for parameter in problem.nonlinear(minimum.parameters.len()) {
                let kinks = kinks(corner, &problem.x, &minimum.parameters, parameter);
                walks.extend(Walk::new(problem, minimum, parameter, &kinks));
            }
        }
        walks
    }

    fn new(problem: &Vertical, minimum: &Place, parameter: usize, kinks: &[f64]) -> Option<Walk> {
        let gaps = Vec::from_iter(kinks.windows(2));
        let own = gaps.partition_point(|gap| gap[1] < minimum.parameters[parameter]);
        let upward = gaps[own..].iter().map(|gap| [gap[0], gap[1]]);
        let downward = gaps[..own].iter().rev().map(|gap| [gap[1], gap[0]]);
        let mut walk = Walk { parameter, gaps: Vec::new() };
        walk.go(problem, minimum, upward.collect());
        walk.go(problem, minimum, downward.collect());
        (!walk.gaps.is_empty()).then_some(walk)
    }

    fn go(&mut self, problem: &Vertical, minimum: &Place, gaps: Vec<[f64; 2]>) {
        let hopeless = minimum.cost + HOPELESS * minimum.variance();
        let mut parameters = minimum.parameters.clone();
        for (index, [from, to]) in gaps.into_iter().enumerate() {
            let mut cells = Vec::new();
            for shares in CELLS.windows(2) {
                parameters[self.parameter] = from + (to - from) * (shares[0] + shares[1]) / 2.0;
                if let Some(held) = Held::new(problem, &parameters, self.parameter) {
                    parameters.clone_from(&held.parameters);
                    cells.push(Cell { held, width: (to - from).abs() * (shares[1] - shares[0]) });
                }
            }
            // The minimum's own gap may be steep.
            let is_last = index > 0 && cells.iter().all(|cell| cell.held.cost > hopeless);
            self.gaps.push(cells);
            if is_last {
                break;
            }
        }
    }

    /// The lowest place in each gap.
    pub fn lows(&self) -> impl Iterator<Item = &Held> {
        self.gaps
            .iter()
            .filter_map(|gap| gap.iter().map(|cell| &cell.held).min_by(|a, b| a.cost.total_cmp(&b.cost)))
    }

    /// Gives each parameter at least its root-mean-square distance from the profile, whose places weigh exp(−χ²/2).
    /// First order knows only the minimum's own gap, and next to a cusp it gives almost no error.
    pub fn widen(&self, minimum: &Place, found: &mut [Measurement]) {
        let variance = minimum.variance();
        let cells = Vec::from_iter(self.gaps.iter().flatten());
        let weight =
            |cell: &&Cell| cell.width * libm::exp((minimum.cost - cell.held.cost) / (2.0 * variance));
        let weights = Vec::from_iter(cells.iter().map(weight));
        // A narrow minimum lies between the cells' middles.
        let own = libm::sqrt(TAU * variance) * length(&minimum.factors.inverse_triangle()[self.parameter]);
        let total = weights.iter().sum::<f64>().max(own);
        let distances = |parameter: usize| -> Vec<f64> {
            let distances =
                cells.iter().map(|cell| cell.held.parameters[parameter] - minimum.parameters[parameter]);
            distances.zip(&weights).map(|(distance, weight)| distance * libm::sqrt(weight / total)).collect()
        };
        let leading = distances(self.parameter);
        let draw = Draw::named("corner").with_number(minimum.cost).with_number(length(&leading));
        for (parameter, found) in found.iter_mut().enumerate() {
            let distances = distances(parameter);
            let lacking = leg(length(&distances), found.spread());
            if lacking.is_normal() {
                *found = found.clone().with_method_error(draw, lacking.copysign(dot(&distances, &leading)));
            }
        }
    }
}

/// The nearest values of a parameter at which a point lies on the corner, rising. Newton's first step ranks them.
fn kinks(corner: &dyn Law, x: &[Vec<f64>], parameters: &[f64], parameter: usize) -> Vec<f64> {
    let (values, slopes) = corner.by_parameters(x, parameters, &[parameter]);
    let steps = values.iter().zip(&slopes[0]).map(|(value, slope)| -value / slope);
    let mut steps = Vec::from_iter(steps.enumerate().filter(|(_, step)| step.is_finite()));
    steps.sort_by(|a, b| a.1.total_cmp(&b.1));
    steps.dedup_by(|a, b| a.1 == b.1);
    let middle = steps.partition_point(|(_, step)| *step < 0.0);
    let reach = (MOST_POINTS / values.len()).clamp(2, MOST_GAPS);

    let kink = |&(point, _): &(usize, f64)| {
        let x = Vec::from_iter(x.iter().map(|column| vec![column[point]]));
        let mut moved = parameters.to_vec();
        for _ in 0..NEWTON_STEPS {
            let (value, slope) = corner.by_parameters(&x, &moved, &[parameter]);
            moved[parameter] -= value[0] / slope[0][0];
        }
        Some(moved[parameter]).filter(|kink| kink.is_finite())
    };
    let near = &steps[middle.saturating_sub(reach)..steps.len().min(middle + reach)];
    let mut kinks = Vec::from_iter(near.iter().filter_map(kink));
    kinks.sort_by(f64::total_cmp);
    kinks.dedup();
    kinks
}
