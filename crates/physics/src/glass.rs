//! The couplings of the Sherrington–Kirkpatrick model.

use std::sync::LazyLock;

use hebbflow_kernels::Matrix;
use rayon::prelude::*;

use crate::law::Law;
use crate::{Couplings, Form, Origin, Spins};

/// Gaussian bonds lie on a grid with this many steps for each standard deviation.
const STEPS: f64 = 256.0;

/// Eight deviations. One bond in 10¹⁵ would be larger.
const LARGEST: i16 = 2048;

/// P(k) ∝ exp(−k²/2`STEPS`²), from −`LARGEST` on.
static GAUSSIAN: LazyLock<Law> = LazyLock::new(|| {
    let weight = |steps: i16| libm::exp(-0.5 * (f64::from(steps) / STEPS) * (f64::from(steps) / STEPS));
    Law::new(&(-LARGEST..=LARGEST).map(weight).collect::<Vec<_>>(), 14)
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bonds {
    Gaussian,
    /// ±1.
    Bimodal,
}

/// J_ij = J_ji with mean 0 and variance 1/N. A larger N extends the bonds of a smaller.
pub fn random_bonds(size: usize, bonds: Bonds, origin: Origin) -> Couplings {
    let below_diagonal = |row: usize| -> Vec<i16> {
        let mut stream = origin.stream("bonds", &[row as u64]);
        match bonds {
            Bonds::Bimodal => {
                Spins::random(row, &mut stream).signs().into_iter().map(|sign| sign as i16).collect()
            }
            Bonds::Gaussian => {
                let (law, mut bonds) = (&*GAUSSIAN, vec![0; row]);
                for eight in bonds.chunks_mut(8) {
                    for (bond, word) in eight.iter_mut().zip(stream.lanes.words()) {
                        *bond = law.draw(word) as i16 - LARGEST;
                    }
                }
                bonds
            }
        }
    };
    let lower: Vec<_> = (0..size).into_par_iter().map(below_diagonal).collect();
    let bound = lower.iter().flatten().map(|bond| bond.unsigned_abs()).max().unwrap_or(0);
    let mut matrix = Matrix::zeros(size, size, bound.into());
    for (band, rows) in lower.chunks(64).enumerate() {
        for (row, bonds) in (64 * band..).zip(rows) {
            matrix.set(row, 0, bonds.iter().map(|&bond| bond.into()));
        }
        for row in 0..64 * band + rows.len() {
            let first = (64 * band).max(row + 1);
            matrix.set(row, first, rows[first - 64 * band..].iter().map(|bonds| bonds[row].into()));
        }
    }
    let unit = if bonds == Bonds::Gaussian { STEPS } else { 1.0 };
    Couplings::new(vec![matrix], Form::Dense, 1.0 / (unit * libm::sqrt(size as f64)))
}
