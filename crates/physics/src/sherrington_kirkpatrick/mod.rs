//! The couplings of the Sherrington–Kirkpatrick model.

use std::ops::Range;

use hebbflow_kernels::Matrix;
use hebbflow_model::Origin;
use rayon::prelude::*;

use crate::bonds::BondLaw;
use crate::pairwise::Blocks;

/// So many rows are drawn from one stream, and mirrored together.
const BAND: usize = 64;

/// J_ij = J_ji with mean 0 and variance 1/N. A larger N extends the bonds of a smaller.
pub fn random_bonds(size: usize, law: BondLaw, origin: Origin) -> Blocks {
    let bands: Vec<_> = if size <= BAND {
        vec![band(0..size, law, origin)]
    } else {
        let firsts = (0..size).into_par_iter().step_by(BAND);
        firsts.map(|first| band(first..size.min(first + BAND), law, origin)).collect()
    };
    let bound = bands.iter().flatten().fold(0, |bound, bond| bond.unsigned_abs().max(bound));
    let mut matrix = Matrix::zeros(size, size, bound.into());
    for (first, bonds) in (0..size).step_by(BAND).zip(&bands) {
        let end = size.min(first + BAND);
        for (row, bonds) in (first..).zip(bonds.chunks_exact(end)) {
            matrix.set(row, 0, bonds.iter().map(|&bond| bond.into()));
        }
        for row in 0..first {
            matrix.set(row, first, (0..end - first).map(|column| bonds[column * end + row].into()));
        }
    }
    Blocks::of_one_layer(matrix, 1.0 / (law.steps_in_one() * libm::sqrt(size as f64)))
}

/// Some rows, one after another, each as far as the last one's diagonal.
fn band(rows: Range<usize>, law: BondLaw, origin: Origin) -> Vec<i16> {
    let Range { start, end } = rows;
    let mut bonds = vec![0; rows.len() * end];
    let drawn = law.draw(rows.clone().sum(), &mut origin.address("bonds", &[start as u64]).stream());
    let mut drawn = &drawn[..];
    for row in rows {
        let (above, own) = bonds.split_at_mut((row - start) * end);
        own[..row].copy_from_slice(drawn.split_off(..row).expect("each row's bonds were drawn"));
        for (earlier, &bond) in own[start..row].iter().enumerate() {
            above[earlier * end + row] = bond;
        }
    }
    bonds
}
