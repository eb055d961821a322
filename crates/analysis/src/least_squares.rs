//! Levenberg–Marquardt.

use crate::linear::{Factors, dot};

pub type Residuals<'a> = dyn Fn(&[f64]) -> Vec<f64> + 'a;

/// The residuals' derivatives, a column for each parameter, by central differences of fourth order.
pub fn jacobian(residuals: &Residuals, parameters: &[f64]) -> Vec<Vec<f64>> {
    let column = |index: usize| {
        let difference = |step: f64| {
            let at = |offset: f64| {
                let mut moved = parameters.to_vec();
                moved[index] += offset;
                residuals(&moved)
            };
            at(step)
                .into_iter()
                .zip(at(-step))
                .map(|(up, down)| (up - down) / (2.0 * step))
                .collect::<Vec<_>>()
        };
        // A parameter that is zero but for rounding gives no hint of its scale.
        let mut step = 1e-4 * parameters[index].abs();
        let mut fine = difference(step);
        let size = libm::sqrt(dot(&fine, &fine)) * step;
        if step < 1e-6 && (size.is_nan() || size < 1e-9) {
            step = 1e-6;
            fine = difference(step);
        }
        fine.into_iter()
            .zip(difference(2.0 * step))
            .map(|(fine, coarse)| (4.0 * fine - coarse) / 3.0)
            .collect()
    };
    (0..parameters.len()).map(column).collect()
}

/// The nearest minimum of the sum of squared residuals, or `None` if none is reached.
pub fn minimise(residuals: &Residuals, guess: &[f64]) -> Option<Vec<f64>> {
    let (mut parameters, mut now) = (guess.to_vec(), residuals(guess));
    let (mut damping, mut scales) = (1e-4_f64, vec![0.0_f64; guess.len()]);
    for _ in 0..1000 {
        let (cost, slopes) =
            (Some(dot(&now, &now)).filter(|cost| cost.is_finite())?, jacobian(residuals, &parameters));
        for (scale, column) in scales.iter_mut().zip(&slopes) {
            *scale = scale.max(libm::sqrt(dot(column, column))).max(1e-150);
        }
        loop {
            let damped = slopes.iter().zip(&scales).enumerate().map(|(index, (column, scale))| {
                let diagonal =
                    (0..guess.len()).map(|row| f64::from(row == index) * libm::sqrt(damping) * scale);
                column.iter().copied().chain(diagonal).collect()
            });
            let step = Factors::new(damped.collect())?
                .solve(now.iter().copied().chain(guess.iter().map(|_| 0.0)).collect());
            let trial: Vec<_> = parameters.iter().zip(&step).map(|(value, step)| value - step).collect();
            let then = residuals(&trial);
            if dot(&then, &then) < cost {
                let settled = damping < 1e-3 && cost - dot(&then, &then) < 1e-15 * cost;
                (parameters, now, damping) = (trial, then, (damping / 10.0).max(1e-20));
                if settled {
                    return Some(parameters);
                }
                break;
            }
            damping *= 10.0;
            // No step downhill is left, however short.
            if damping > 1e6 {
                return Some(parameters);
            }
        }
    }
    None
}
