//! The parameters of a Hebbian network and what follows from them. Nothing here knows of samples.

mod network;
mod quality;

pub use network::{Layer, Mode, Network, Rule};
pub use quality::{Quality, binomial};
