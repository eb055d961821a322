//! Lets idle threads help with one large product, so that a single chain can use them all.

use rayon::prelude::*;

/// Less than this takes a few tens of microseconds, which waking a thread would eat.
const LEAST_TERMS: usize = 1 << 21;

/// Calls `work` on parts of some equally long results, with the place where each part begins. Parts begin at
/// multiples of 64 from `first`, and each place costs `terms` products in all.
pub fn in_parts<T: Send>(
    first: usize,
    results: &mut [&mut [T]],
    terms: usize,
    work: &(impl Fn(usize, &mut [&mut [T]]) + Sync),
) {
    let length = results.first().map_or(0, |result| result.len());
    let most = length * terms / LEAST_TERMS;
    if most < 2 || rayon::current_num_threads() == 1 {
        return work(first, results);
    }
    let size = length.div_ceil(most.min(rayon::current_num_threads())).next_multiple_of(64);
    let mut parts: Vec<Vec<_>> = (0..length.div_ceil(size)).map(|_| Vec::new()).collect();
    for result in results {
        parts.iter_mut().zip(result.chunks_mut(size)).for_each(|(part, piece)| part.push(piece));
    }
    parts.par_iter_mut().enumerate().for_each(|(index, part)| work(first + index * size, part));
}
