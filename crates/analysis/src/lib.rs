//! Thresholds and fits, on plain numbers. Nothing here knows of spins, tables or where errors come from:
//! a caller finds an error by asking again with each resample's numbers.

mod collapse;
mod fit;
mod least_squares;
mod linear;
mod simplex;
pub mod threshold;

pub use collapse::{Scaling, SizeCurve};
pub use fit::{Data, Fit, Law};
