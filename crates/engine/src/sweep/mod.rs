//! A stage's sweeps, written out as points with keys. It knows nothing of the cache.

pub mod block;
pub mod demand;
pub mod distinct;
pub mod expand;
pub mod layout;
pub mod members;
pub mod point;
pub mod room;
