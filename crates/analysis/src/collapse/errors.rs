//! The errors of a collapse: the points', the spline's, and what a misfit beyond chance leaves open.

use hebbflow_errors::{Measurement, Members};

use super::curves::Curves;
use super::master::{DEGREE, Master, Overlap};
use super::noise::{Linear, Noise};
use super::search::{EFFORT, Settled};
use super::spline::HIGHEST_DEGREE;
use crate::least_squares::{Place, descend};
use crate::linear::{add_multiple, leg, length};
use crate::points::{Points, Variable};
use crate::response::Response;

/// First order is enough while one error changes the scale of one size against another by less than this share.
const SLIGHT_RESCALING: f64 = 0.03;

/// The free exponents. `unit` is that of the curves' y.
pub fn exponents(
    all: Points,
    curves: &Curves,
    best: &Settled,
    has_errors: bool,
    unit: f64,
) -> Option<Vec<Measurement>> {
    let overlap = &best.overlap;
    let master = overlap.master(best.coefficients, DEGREE);
    let values: Vec<f64> = overlap.free.iter().map(|&index| best.exponents[index]).collect();
    let minimum = Place::new(&master, values, f64::INFINITY)?;

    let places: Vec<usize> = overlap.points.iter().map(|(_, point)| point.place).collect();
    let inexact = if all.x[0].is_exact() { Vec::new() } else { select(&all.x[0].inexact, &places) };
    let x = [Variable { values: select(&all.x[0].values, &places), inexact }];
    let y = select(all.y, &places);
    let members: Vec<_> =
        all.members.iter().map(|axis| Members { labels: select(&axis.labels, &places), ..*axis }).collect();
    let weights: Vec<f64> = overlap.points.iter().map(|(_, point)| 1.0 / (unit * point.error)).collect();
    let mut slopes = Vec::new();
    if !x[0].is_exact() {
        slopes.push((0, master.slopes(best.exponents)?.iter().map(|slope| unit * slope).collect()));
    }
    let response = Response {
        points: Points { x: &x, y: &y, members: &members },
        minimum: &minimum,
        weights: &weights,
        slopes: &slopes,
        scatter: (!has_errors).then(|| unit * libm::sqrt(best.misfit)),
    };

    let inverse = minimum.factors.inverse_rows();
    let noise = Noise::new(all.y, unit, response.scatter);
    let linear = Linear { master: &master, minimum: &minimum, inverse: &inverse };
    let mut found = linear.with_false_share(response.parameters(), &noise)?;
    if may_rescale(overlap, &found) {
        for (exponent, factor) in found.iter_mut().zip(linear.shortfalls(curves, &noise, has_errors)) {
            *exponent = Measurement::propagated(exponent.value, [(factor, &*exponent)]);
        }
    }

    let shifts = shifts_by_degree(&master, &minimum, &inverse, has_errors)?;
    let by_chance = 1.0 + 3.0 * libm::sqrt(2.0 / master.freedom());
    let excess = if has_errors && best.misfit > by_chance { libm::sqrt(best.misfit - 1.0) } else { 0.0 };
    let with_method = |(index, exponent): (usize, Measurement)| {
        exponent
            .with_method_error(response.draw("degree"), shifts[index])
            .with_method_error(response.draw("misfit").nth(index as u64), excess * length(&inverse[index]))
    };
    Some(found.into_iter().enumerate().map(with_method).collect())
}

/// Whether the error of a or b leaves open how the sizes lie on each other.
fn may_rescale(overlap: &Overlap, found: &[Measurement]) -> bool {
    let mut powers = overlap.free.iter().zip(found).filter(|(index, _)| **index > 0);
    powers.any(|(_, power)| power.spread() * overlap.span() > SLIGHT_RESCALING)
}

/// How far a spline of another degree moves each exponent, beyond what the points' noise would do.
fn shifts_by_degree(
    master: &Master,
    minimum: &Place,
    inverse: &[Vec<f64>],
    has_errors: bool,
) -> Option<Vec<f64>> {
    let count = master.basis.count();
    let mut other = master.overlap.master(count + HIGHEST_DEGREE - DEGREE, HIGHEST_DEGREE);
    if other.basis.count() <= DEGREE + 1 {
        // So few sites allow no higher degree.
        other = master.overlap.master(count, count - 2);
    }
    let other = descend(&other, &minimum.parameters, EFFORT)?.place;
    let shift = |(index, mut difference): (usize, Vec<f64>)| {
        add_multiple(&mut difference, -1.0, &inverse[index]);
        let shift = other.parameters[index] - minimum.parameters[index];
        let by_chance = if has_errors { length(&difference) } else { 0.0 };
        leg(shift.abs(), by_chance).copysign(shift)
    };
    Some(other.factors.inverse_rows().into_iter().enumerate().map(shift).collect())
}

fn select<T: Clone>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| values[place].clone()).collect()
}
