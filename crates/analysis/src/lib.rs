//! Thresholds and fits, on plain numbers. Nothing here knows of spins, tables or where errors come from:
//! a caller finds an error by asking again with each resample's numbers.

mod collapse;
mod crossing;
mod fit;
mod lattice;
mod least_squares;
mod linear;
mod search;
mod simplex;

pub use collapse::{Scaling, SizeCurve};
pub use crossing::Curve;
pub use fit::{Data, Fit, Law};
pub use lattice::Lattice;
pub use search::{Progress, Search};
