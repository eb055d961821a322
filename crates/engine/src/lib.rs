//! From a pipeline to its tables: sweeps become cells, cells become keys, and what the cache lacks is computed,
//! in rounds. It knows nothing of physics.

mod adopt;
mod assemble;
mod audit;
mod batch;
mod checks;
mod demand;
mod execute;
mod expand;
mod forecast;
mod group;
mod join;
mod layout;
mod memory;
mod planner;
mod point;
mod reasons;
mod search;
mod session;
mod survey;
mod tally;

pub use adopt::Adoption;
pub use audit::{Audit, Sampling};
pub use checks::{CheckRow, Verdict};
pub use execute::{Limits, Observer};
pub use session::{Results, Session, StageResult};
pub use tally::{Certainty, Failure, Tally};
