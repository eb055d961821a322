//! Markov chains on a sample of a model, and what is measured along them.
//!
//! A model supplies an [`Ensemble`](ensemble::Ensemble): a sweep and an energy. Starts, tempering,
//! observables and errors are shared by all of them.

mod averages;
mod burn_in;
mod chance;
mod ensemble;
mod exact;
mod experiment;
mod gaussian;
mod hybrid;
mod ising;
mod meter;
mod observables;
mod one_step;
mod outcome;
mod progress;
mod run;
mod scatter;
mod series;
mod tally;
mod tempering;
mod trajectory;

pub use burn_in::{Memory, Overlaps};
pub use exact::{Exact, enumerate, enumeration_seconds};
pub use experiment::{Experiment, Schedule, Start, Update};
pub use observables::{Observable, Quantity};
pub use one_step::one_step;
pub use outcome::{Diagnostics, Outcome, Track, TrackErrors};
pub use progress::{Journal, NoJournal};
pub use run::simulate;
pub use series::{Drift, Series};
