//! Couplings that lead from Hebb's (t = 0) to the pseudo-inverse (t → ∞).
//!
//! Real matrices are held as panels of [`Strip::WIDTH`] columns, padded with zeros. Each entry is summed in one order,
//! however the panels are shared among threads.

mod cholesky;
mod gram;

use hebbflow_kernels::{Isa, Matrix, Strip, strip_products};
use rayon::prelude::*;

use self::cholesky::Cholesky;
use self::gram::Gram;
use crate::steps::nearest;

/// The largest coupling is this many steps of the grid that all are rounded to.
const STEPS: u32 = 32_767;
const WIDTH: usize = Strip::WIDTH;
/// A shorter time is not divided by, since its products could underflow.
const LEAST_TIME: f64 = 1e-100;

type Panel = Vec<Strip>;
type Square = [Strip; WIDTH];

/// J = Xᵀ (1+t)(I + tC)⁻¹ X / N with J_ii = 0, where C = XXᵀ/N and the rows of X are the archetypes (storage) or
/// the mean examples over √R (supervised). `patterns` times `unit` is Z = X/√N. Returns whole numbers, and the size of
/// their step.
pub fn dream(patterns: &Matrix, unit: f64, time: f64) -> (Matrix, f64) {
    let size = patterns.columns();
    let (whitened, sign) = match inverse_root(patterns, unit, time) {
        Some(root) => (root, -1.0),
        None => (whiten(patterns, unit, time), 1.0),
    };
    let upper: Vec<_> =
        (0..whitened.len()).into_par_iter().map(|band| upper_band(&whitened[band..])).collect();
    drop(whitened);
    let largest = upper.iter().map(|band| largest_size(band)).fold(0.0, f64::max);
    let step = if largest > 0.0 { largest / f64::from(STEPS) } else { 1.0 };
    (rounded(&upper, size, sign * step), step)
}

/// Y with YᵀY = (1 + 1/t)(I + tZᵀZ)⁻¹, which is −J off the diagonal. `None` unless this is the smaller matrix to invert,
/// and sound. It stays so at any t if the patterns span all states.
fn inverse_root(patterns: &Matrix, unit: f64, time: f64) -> Option<Vec<Panel>> {
    let size = patterns.columns();
    if patterns.rows() < size || time < LEAST_TIME {
        return None;
    }
    let factor = Cholesky::new(Gram::of_whole_numbers(&patterns.transposed()), time * unit * unit)?;
    let lift = libm::sqrt(1.0 + 1.0 / time);
    let panel_from = |first: usize| {
        let mut panel = panel(size, |site, strip| {
            if (first..first + WIDTH).contains(&site) {
                strip.0[site - first] = lift;
            }
        });
        factor.solve(&mut panel);
        panel
    };
    Some((0..size).into_par_iter().step_by(WIDTH).map(panel_from).collect())
}

/// Y with YᵀY = Zᵀ (1+t)(I + tZZᵀ)⁻¹ Z.
fn whiten(patterns: &Matrix, unit: f64, time: f64) -> Vec<Panel> {
    let count = patterns.rows();
    let factor = Cholesky::new(Gram::of_whole_numbers(patterns), time * unit * unit);
    let lifted = unit * libm::sqrt(1.0 + time);
    let panel_from = |first: usize| {
        let mut panel =
            panel(count, |pattern, strip| patterns.read_scaled(pattern, first, lifted, &mut strip.0));
        if let Some(factor) = &factor {
            factor.solve(&mut panel);
        }
        panel
    };
    let mut panels: Vec<_> = (0..patterns.columns()).into_par_iter().step_by(WIDTH).map(panel_from).collect();
    if factor.is_none() {
        whiten_in_stages(&mut panels, time / (1.0 + time));
    }
    panels.iter_mut().for_each(|panel| panel.truncate(count));
    panels
}

/// Takes H = YᵀY to H/(1 + tH), however nearly the rows repeat one another.
///
/// Two such steps make one with the sum of their times. Each leaves H below the inverse of the time so far, so the next
/// may be 10⁵ times as long, and three are enough.
fn whiten_in_stages(panels: &mut [Panel], mut time: f64) {
    while time > 0.0 {
        let gram = Gram::of_panels(panels);
        let stage = time.min(Cholesky::safe_time(&gram));
        let factor = Cholesky::new(gram, stage).expect("the time is a safe one");
        panels.par_iter_mut().for_each(|panel| factor.solve(panel));
        time -= stage;
    }
}

/// With rows of zeros up to a multiple of the width.
fn panel(rows: usize, fill: impl Fn(usize, &mut Strip)) -> Panel {
    let mut panel = vec![Strip::default(); rows.next_multiple_of(WIDTH)];
    for (row, strip) in panel[..rows].iter_mut().enumerate() {
        fill(row, strip);
    }
    panel
}

/// `left`ᵀ `right`.
fn square_product(left: &[Strip], right: &[Strip]) -> Square {
    let tiles: [_; WIDTH / Strip::TILE] =
        std::array::from_fn(|tile| strip_products(Isa::active(), left, tile * Strip::TILE, right));
    std::array::from_fn(|row| tiles[row / Strip::TILE][row % Strip::TILE])
}

/// The first panel's products with all of them, without the diagonal.
fn upper_band(panels: &[Panel]) -> Vec<Square> {
    let mut band: Vec<_> = panels.iter().map(|panel| square_product(&panels[0], panel)).collect();
    for (place, strip) in band[0].iter_mut().enumerate() {
        strip.0[place] = 0.0;
    }
    band
}

fn largest_size(band: &[Square]) -> f64 {
    // One for each column, so that no comparison waits for the last.
    let mut largest = [0.0; WIDTH];
    for strip in band.as_flattened() {
        for (largest, entry) in largest.iter_mut().zip(strip.0) {
            *largest = if entry.abs() > *largest { entry.abs() } else { *largest };
        }
    }
    largest.into_iter().fold(0.0, f64::max)
}

/// The symmetric matrix that has these bands, from its diagonal on.
fn rounded(upper: &[Vec<Square>], size: usize, step: f64) -> Matrix {
    let per_step = 1.0 / step;
    let in_steps =
        |square: &Square| square.map(|strip| strip.0.map(|entry| nearest(entry * per_step) as i16));
    let upper: Vec<Vec<_>> = upper.par_iter().map(|band| band.iter().map(in_steps).collect()).collect();
    let mut matrix = Matrix::zeros(size, size, STEPS);
    let mut rows = vec![vec![[0; WIDTH]; upper.len()]; WIDTH];
    for (band, own) in upper.iter().enumerate() {
        for (other, above) in upper[..band].iter().enumerate() {
            let mirrored = &above[band - other];
            for (place, row) in rows.iter_mut().enumerate() {
                row[other] = std::array::from_fn(|column| mirrored[column][place]);
            }
        }
        for (place, (site, row)) in (band * WIDTH..size).zip(&mut rows).enumerate() {
            row[band..].iter_mut().zip(own).for_each(|(part, square)| *part = square[place]);
            matrix.set(site, 0, row.as_flattened().iter().map(|&entry| entry.into()));
        }
    }
    matrix
}
