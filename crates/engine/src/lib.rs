//! From a pipeline to its tables: sweeps become cells, cells become keys, and what the cache lacks is computed,
//! in rounds. It knows nothing of physics.

mod adopt;
mod audit;
mod batch;
mod checks;
mod demand;
mod doubling;
mod escalate;
mod execute;
mod expand;
mod export;
mod failures;
mod forecast;
mod give_up;
mod layout;
mod memory;
mod notices;
mod planner;
mod point;
mod probed;
mod reasons;
mod recipe;
mod remote;
mod rows;
mod search;
mod session;
mod shard;
mod survey;
mod table;
mod tally;
mod written;

pub use adopt::Adoption;
pub use audit::{Audit, Sampling};
pub use checks::{CheckRow, Verdict};
pub use execute::{Limits, Observer, Outcome};
pub use failures::Failure;
pub use remote::{Failures, Packing, Parcel, Remote, Round};
pub use session::{Results, Session, StageResult};
pub use shard::Shard;
pub use tally::{Certainty, Tally};
