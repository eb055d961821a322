//! The error model. A value carries its fluctuation by source, so that whatever is worked out from several values
//! has the right error, however they are correlated. Nothing here knows of tables or spins.

pub mod chain;
mod draw;
mod fluctuation;
mod mean;
mod measurement;
mod packed;
mod replicates;
pub mod rows;

pub use draw::Draw;
pub use fluctuation::Fluctuation;
pub use mean::{
    Averaging, ENOUGH_MEMBERS, Members, Source, are_copies, mean_of, scatter_scale, standard_error, student,
    widening,
};
pub use measurement::{Certainty, Measurement, Uncertainty};
pub use packed::Packed;
pub use replicates::{REPLICATES, Replicates, length, root_in_range};
