//! Samples of a network: random streams, spins, datasets and couplings. Nothing here knows of files.

mod coin;
mod couplings;
mod dataset;
mod dreaming;
mod glass;
mod hybrid;
mod law;
mod learning;
mod spins;
mod stream;
mod system;
mod unsupervised;

pub use couplings::{Couplings, Form};
pub use dataset::{Dataset, Examples, Shape};
pub use glass::{Bonds, random_bonds};
pub use hybrid::{Hybrid, Marginal};
pub use learning::{Link, Plan, can_relearn_from, learn, relearn};
pub use spins::{Flips, Spins};
pub use stream::{Origin, Stream};
pub use system::{System, Units};
