//! The errors of a collapse: the points', the spline's, and what a misfit beyond chance leaves open.

use hebbflow_errors::{Draw, Fluctuation, Measurement, Members};

use super::master::{DEGREE, Master};
use super::search::{EFFORT, Settled};
use super::spline::HIGHEST_DEGREE;
use crate::least_squares::{Place, descend};
use crate::linear::{add_multiple, dot, length};
use crate::points::{Points, Variable};
use crate::response::Response;

/// The replicates that the noise of the master curve's slope is measured in.
const PROBES: usize = 32;

/// The free exponents. `unit` is that of the curves' y.
pub fn exponents(all: Points, best: &Settled, has_errors: bool, unit: f64) -> Option<Vec<Measurement>> {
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
    let false_share = false_share(&master, &response, &inverse)?;
    let mut found = response.parameters();
    let first_order = found.clone();
    // δθ/(1 − A) = δθ + A (δθ + A (δθ + …)), cut off so that it stays finite.
    for _ in 0..2 {
        let widened = |(own, shares): (&Measurement, &Vec<f64>)| {
            Measurement::propagated(own.value, shares.iter().copied().zip(&found).chain([(1.0, own)]))
        };
        found = first_order.iter().zip(&false_share).map(widened).collect();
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

/// A = (JᵀJ)⁻¹ ⟨δJᵀδJ⟩, where δJ are the slopes of a master curve through the noise alone.
///
/// Noise makes the master curve wiggle, and its wiggles seem to pin the exponents down. That share of JᵀJ is
/// false, so the exponents move 1/(1 − A) times as far as it says.
fn false_share(master: &Master, response: &Response, inverse: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let mut probes = vec![Vec::new(); PROBES];
    for (index, (y, weight)) in response.points.y.iter().zip(response.weights).enumerate() {
        let deviations = match response.scatter {
            Some(scatter) => Fluctuation::single(Draw::default().nth(index as u64), scatter).deviations(),
            None => y.whole_fluctuation().deviations(),
        };
        probes.iter_mut().zip(deviations).for_each(|(probe, deviation)| probe.push(weight * deviation));
    }
    let mut shares = vec![vec![0.0; inverse.len()]; inverse.len()];
    for probe in probes {
        let slopes = master.linearise_for(&response.minimum.parameters, &probe)?.slopes;
        for (between, column) in inverse.iter().zip(&slopes) {
            let products: Vec<f64> = slopes.iter().map(|other| dot(column, other)).collect();
            for (row, own) in shares.iter_mut().zip(inverse) {
                add_multiple(row, dot(own, between) / PROBES as f64, &products);
            }
        }
    }
    Some(shares)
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
        libm::sqrt((shift * shift - 2.0 * by_chance * by_chance).max(0.0)).copysign(shift)
    };
    Some(other.factors.inverse_rows().into_iter().enumerate().map(shift).collect())
}

fn select<T: Clone>(values: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| values[place].clone()).collect()
}
