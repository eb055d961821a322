//! The couplings of the Sherrington–Kirkpatrick model.

use std::ops::Range;

use hebbflow_kernels::Matrix;
use hebbflow_model::{Origin, Stream};
use rayon::prelude::*;

use crate::bonds::BondLaw;
use crate::pairwise::Blocks;

/// So many rows are drawn by one thread, and mirrored together.
const BAND: usize = 64;

/// J_ij = J_ji with mean 0 and variance 1/N. A larger N extends the bonds of a smaller.
pub fn random_bonds(size: usize, law: BondLaw, origin: Origin) -> Blocks {
    let bands: Vec<_> = if size <= BAND {
        vec![below_diagonal(0..size, law, origin)]
    } else {
        let firsts = (0..size).into_par_iter().step_by(BAND);
        firsts.map(|first| below_diagonal(first..size.min(first + BAND), law, origin)).collect()
    };
    let bound = bands.iter().flatten().flatten().map(|bond| bond.unsigned_abs()).max().unwrap_or(0);
    let mut matrix = Matrix::zeros(size, size, bound.into());
    for (band, rows) in bands.iter().enumerate() {
        for (row, bonds) in (BAND * band..).zip(rows) {
            matrix.set(row, 0, bonds.iter().map(|&bond| bond.into()));
        }
        for row in 0..BAND * band + rows.len() {
            let first = (BAND * band).max(row + 1);
            matrix.set(row, first, rows[first - BAND * band..].iter().map(|bonds| bonds[row].into()));
        }
    }
    Blocks::of_one_layer(matrix, 1.0 / (law.steps_in_one() * libm::sqrt(size as f64)))
}

fn below_diagonal(rows: Range<usize>, law: BondLaw, origin: Origin) -> Vec<Vec<i16>> {
    let mut streams = Stream::at_each(rows.clone().map(|row| origin.address("bonds", &[row as u64])));
    rows.map(|row| law.draw(row, &mut streams.next().expect("each row has a stream"))).collect()
}
