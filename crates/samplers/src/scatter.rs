//! The error that the scatter between replicas gives to a mean over them, or over their pairs.
//!
//! Each function appends the sizes of a fluctuation: the same number of them for every observable of its sort,
//! and linear in the values, so that observables move together. None is widened for having few replicas.

use hebbflow_errors::{Draw, mean_of};

use crate::Observable;

/// Beyond this many, pairs share their draws.
const MOST_PAIR_DRAWS: usize = 32;

/// The scatter of all the chains gives the error of a mean over the replicas, which are the first of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counts {
    pub chains: usize,
    pub replicas: usize,
}

/// `members` has a value for each chain, or for each pair. One member has no scatter, and gives no sizes.
#[inline]
pub fn add_sizes(observable: Observable, counts: Counts, members: &[f64], sizes: &mut Vec<f64>) {
    match observable.is_of_pairs() {
        _ if members.len() < 2 => {}
        true => of_pairs(counts, observable.members(counts.replicas), members, sizes),
        false => sizes.extend(of_independent(members.iter().copied(), counts.replicas)),
    }
}

/// (xᵢ − x̄)/√(k(n−1)), for a mean of k values like these n.
#[inline]
pub fn of_independent(
    values: impl ExactSizeIterator<Item = f64> + Clone,
    averaged: usize,
) -> impl Iterator<Item = f64> + Clone {
    let scale = scale_of_independent(values.len(), averaged);
    deviations(values).map(move |deviation| scale * deviation)
}

/// 1/√(k(n−1)), as in [`of_independent`].
#[inline]
pub fn scale_of_independent(count: usize, averaged: usize) -> f64 {
    1.0 / libm::sqrt(averaged as f64 * (count - 1) as f64)
}

#[inline]
pub fn deviations(values: impl ExactSizeIterator<Item = f64> + Clone) -> impl Iterator<Item = f64> + Clone {
    let mean = mean_of(values.clone());
    values.map(move |value| value - mean)
}

/// In the order of their members.
pub fn pairs(chains: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..chains).flat_map(|a| (0..a).map(move |b| (a, b)))
}

/// Let x_ab = θ + g_a + g_b + h_ab, with independent g and h. The mean of the P pairs of R replicas then has the
/// variance 4 var g/R + var h/P. A jackknife counts the second term twice, and in a glass it is often the larger.
///
/// So pairs count as independent, and the replicas' own effects g add what an unbiased estimate has beyond that.
/// Three chains cannot tell g from h, and add nothing.
fn of_pairs(counts: Counts, averaged: usize, values: &[f64], sizes: &mut Vec<f64>) {
    let pair_count = values.len() as f64;
    let count = counts.chains as f64;
    // Everything is in the units that `of_independent` gives.
    let mut effects = vec![0.0; counts.chains];
    let mut folded = vec![0.0; values.len().min(MOST_PAIR_DRAWS)];
    let mut as_independent = 0.0;
    for (index, ((a, b), size)) in
        pairs(counts.chains).zip(of_independent(values.iter().copied(), averaged)).enumerate()
    {
        effects[a] += size / (count - 2.0);
        effects[b] += size / (count - 2.0);
        as_independent += size * size;
        let is_flipped = Draw::default().with(index as u64).0 & 1 == 1;
        folded[index % MOST_PAIR_DRAWS] += if is_flipped { -size } else { size };
    }

    let squares: f64 = effects.iter().map(|effect| effect * effect).sum();
    let mut factor = 0.0;
    if counts.chains > 3 && squares > 0.0 {
        let of_h = (as_independent - (count - 2.0) * squares) / (pair_count - count);
        let of_g = squares / (count - 1.0) - of_h / (count - 2.0);
        let unbiased = (pair_count - 1.0) * (4.0 * of_g * averaged as f64 / counts.replicas as f64 + of_h);
        factor = libm::sqrt((unbiased - as_independent).max(0.0) / squares);
    }
    sizes.extend(effects.iter().map(|effect| factor * effect));
    sizes.extend(folded);
}
