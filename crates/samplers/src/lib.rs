//! Markov chains on a sample of a model, and what is measured along them.
//!
//! A model supplies an [`Ensemble`](ensemble::Ensemble): a sweep and an energy. Starts, tempering,
//! observables and errors are shared by all of them.

mod ensemble;
mod experiment;
mod ising;
mod observables;
mod one_step;
mod run;
mod series;
mod tally;
mod tempering;

pub use experiment::{Experiment, Schedule, Start, Update};
pub use observables::{Observable, Quantity};
pub use one_step::one_step;
pub use run::simulate;
pub use series::{Estimate, Series};
pub use tally::{Diagnostics, Measured, Outcome};
