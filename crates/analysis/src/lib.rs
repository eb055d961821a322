//! Thresholds, fits and collapses of measurements. Nothing here knows of spins or tables.

mod collapse;
mod fit;
mod least_squares;
mod linear;
mod points;
mod response;
mod series;
pub mod threshold;

pub use collapse::{Collapse, Exponents, NoCollapse, Scaling};
pub use fit::{Fit, Goal, Law, NoFit, fit};
pub use points::{Points, Variable, exponential, logarithm};
