//! Memory that a team of chains needs only during a sweep. Thousands of chains then cost little more than their sums.

use std::sync::{Mutex, PoisonError};

use hebbflow_kernels::{Field, Turn};
use hebbflow_model::Flips;

/// Thresholds are drawn for so many words at a time, which is faster than one by one.
pub const STRETCH: usize = 4;

/// Each list has an entry for every chain of the team.
pub struct Workspace<F> {
    /// The chains' rooms for fields, one after another.
    pub fields: Vec<F>,
    pub thresholds: Vec<[[f32; 64]; STRETCH]>,
    pub turns: Vec<Turn<F>>,
    pub flips: Vec<Flips>,
}

impl<F> Default for Workspace<F> {
    fn default() -> Self {
        Workspace { fields: Vec::new(), thresholds: Vec::new(), turns: Vec::new(), flips: Vec::new() }
    }
}

/// So many parts of `fields`, each of this length. They hold whatever was there.
pub fn rooms<F: Field>(fields: &mut Vec<F>, count: usize, length: usize) -> Vec<&mut [F]> {
    at_least(fields, count * length, F::default).chunks_mut(length).collect()
}

/// The first `count` items, where `new` makes any that are lacking.
pub fn at_least<T>(items: &mut Vec<T>, count: usize, new: impl FnMut() -> T) -> &mut [T] {
    items.resize_with(count.max(items.len()), new);
    &mut items[..count]
}

/// Workspaces that no thread is using.
#[derive(Default)]
pub struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    /// For a thread that works alone. The locks of [`Self::lend`] would be a seventh of a small chain's sweep.
    pub fn without_locking(&mut self) -> &mut T {
        &mut at_least(self.0.get_mut().expect("no work is done under the lock"), 1, T::default)[0]
    }

    pub fn lend(&self, work: impl FnOnce(&mut T)) {
        let spare = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut space = spare.unwrap_or_default();
        work(&mut space);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(space);
    }
}
