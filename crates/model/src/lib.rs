//! What a model is. Samplers and kinds know a model only by what it declares here.
//!
//! - A [`Description`] says what holds for all its samples: its layers, its patterns, what it cannot do, and
//!   whether it has a built-in [`Theory`].
//! - The least that a sample must give is a [`SpinModel`]: a spin's field and a flip.
//! - A tuned sampler implements [`Dynamics`] instead, which is a faster way to do the same.
//! - [`Patterns`] are what its states are compared with.

mod chain;
mod description;
mod direction;
mod dynamics;
mod layer;
mod network;
mod order;
mod patterns;
mod quality;
mod spin_model;
mod spins;
mod stream;
mod stretch;

pub use chain::{Chain, Conditions};
pub use description::{Ability, Description, Effort, ExampleSet, PatternSet, Units, geometric_mean};
pub use direction::{Direction, Graded};
pub use dynamics::{Dynamics, Ensemble, Measured, Walk};
pub use layer::{Layer, Site};
pub use network::{Network, Rule, Theory};
pub use order::{SweepOrder, Update};
pub use patterns::{Examples, Patterns};
pub use quality::{Quality, binomial};
pub use spin_model::{SpinModel, State};
pub use spins::{Flips, Spins};
pub use stream::{Address, Origin, Stream};
pub use stretch::Stretches;
