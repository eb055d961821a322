//! Thresholds and fits, on plain numbers. Nothing here knows of spins, tables or where errors come from:
//! a caller finds an error by asking again with each resample's numbers.

mod collapse;
mod crossing;
mod fit;
mod lattice;
mod least_squares;
mod linear;
mod points;
mod response;
mod search;
mod series;

pub use collapse::{Collapse, Exponents, NoCollapse, Scaling};
pub use crossing::Curve;
pub use fit::{Fit, Goal, Law, NoFit, fit};
pub use lattice::Lattice;
pub use points::{Points, exponential, logarithm};
pub use search::{Progress, Search};
