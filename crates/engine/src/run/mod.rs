//! Computes the missing cells, round after round, here or on other machines.

pub mod block_cell;
pub mod engine;
pub mod execute;
pub mod give_up;
pub mod made;
pub mod notices;
pub mod observer;
pub mod probed;
pub mod recipe;
pub mod remote;
pub mod results;
pub mod rounds;
pub mod shard;
pub mod stopwatch;
pub mod storing;
pub mod whole;
pub mod worker;
pub mod written;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A kind's panic is contained, and leaves nothing half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
