//! Runs a round's costly cells as Slurm job arrays. The queue says which jobs are alive, and only the cache says
//! what they did.

mod array;
mod queue;
mod script;
mod settings;
mod submitter;
mod watch;

pub use array::{Array, Order};
pub use settings::Settings;
pub use submitter::Submitter;
