//! Where a curve meets a level: on points that are given, or on probes that a search picks.

mod curve;
mod interpolation;
mod lattice;
mod refine;
mod regression;
mod root;
mod search;
mod shapes;
mod sigmoid;
mod survey;

pub use curve::{Crossing, Curve, Point, Scale};
pub use lattice::Lattice;
pub use root::Root;
pub use search::{Finder, Progress};
pub use survey::Probe;
