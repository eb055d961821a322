//! Markov chains on a sample of a model, and what is measured along them.
//!
//! A model supplies an [`Ensemble`](ensemble::Ensemble): a sweep and an energy. Starts, tempering,
//! observables and errors are shared by all of them.

mod ensemble;
mod exact;
mod experiment;
mod gaussian;
mod hybrid;
mod ising;
mod observables;
mod one_step;
mod progress;
mod run;
mod series;
mod tally;
mod tempering;

pub use exact::{Exact, enumerate, enumeration_seconds};
pub use experiment::{Experiment, Schedule, Start, Update};
pub use observables::{Observable, Quantity};
pub use one_step::one_step;
pub use progress::{Journal, NoJournal};
pub use run::simulate;
pub use series::{Estimate, Series};
pub use tally::{Diagnostics, Measured, Outcome};
