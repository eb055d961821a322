//! Lets idle threads help, so that one ladder or one chain can use them all. How work is shared changes no result.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

/// Work is counted in products of bytes. This many take about 30 µs; less is not worth waking a thread for.
const LEAST_TERMS: usize = 1 << 22;

static SWEEPING: AtomicUsize = AtomicUsize::new(0);

/// Counts a thread as taken while it lives. Split work makes worse use of the cache, so it waits for threads to spare.
pub struct Taken(());

impl Taken {
    #[expect(clippy::new_without_default, reason = "making one has an effect")]
    pub fn new() -> Taken {
        SWEEPING.fetch_add(1, Relaxed);
        Taken(())
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        SWEEPING.fetch_sub(1, Relaxed);
    }
}

#[inline]
fn threads_for(terms: usize) -> usize {
    match terms / LEAST_TERMS {
        0 | 1 => 1,
        most => most.min(rayon::current_num_threads().div_ceil(SWEEPING.load(Relaxed).max(1))),
    }
}

/// Whether more than this thread would take part in so much work.
#[inline]
pub fn is_worth_sharing(terms: usize) -> bool {
    threads_for(terms) > 1
}

/// Calls `work` on groups of some chains, which cost `terms` each.
pub fn in_groups<T: Send>(mut chains: Vec<T>, terms: usize, work: impl Fn(&mut [T]) + Sync) {
    let count = threads_for(chains.len() * terms).min(chains.len());
    if count < 2 {
        return work(&mut chains);
    }
    let mut groups: Vec<Vec<_>> = (0..count).map(|_| Vec::new()).collect();
    // Dealt back and forth, since hotter chains cost more.
    for (chain, group) in chains.into_iter().zip((0..count).chain((0..count).rev()).cycle()) {
        groups[group].push(chain);
    }
    let _helpers: Vec<_> = (1..count).map(|_| Taken::new()).collect();
    groups.par_iter_mut().for_each(|group| work(group));
}

/// Calls `work` on parts of some equally long results, with the place where each part begins. Parts begin at
/// multiples of 64 from `first`, and each place costs `terms` in all.
pub fn in_parts<T: Send>(
    first: usize,
    results: &mut [&mut [T]],
    terms: usize,
    work: impl Fn(usize, &mut [&mut [T]]) + Sync,
) {
    let length = results.first().map_or(0, |result| result.len());
    let count = threads_for(length * terms);
    if count < 2 {
        return work(first, results);
    }
    let size = length.div_ceil(count).next_multiple_of(64);
    let mut parts: Vec<Vec<_>> = (0..length.div_ceil(size)).map(|_| Vec::new()).collect();
    for result in results {
        parts.iter_mut().zip(result.chunks_mut(size)).for_each(|(part, piece)| part.push(piece));
    }
    parts.par_iter_mut().enumerate().for_each(|(index, part)| work(first + index * size, part));
}
