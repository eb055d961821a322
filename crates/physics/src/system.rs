use std::sync::Arc;

use hebbflow_model::Rule;

use crate::{Couplings, Dataset, Hybrid};

/// What the couplings join.
pub enum Units {
    /// Spins ±1.
    Ising,
    /// Real spins with a standard normal prior, and the weight exp(−βH − β²(Σz²)²/4N + κΣz²/2).
    Gaussian { kappa: f64 },
    /// Spins ±1 that feel only Gaussian hidden units, one for each factor of the couplings.
    Hybrid(Hybrid),
}

/// One sample of a model, ready to simulate.
pub struct System {
    pub couplings: Couplings,
    pub units: Units,
    /// The patterns that the couplings hold, and how they learnt them.
    pub memory: Option<(Arc<Dataset>, Rule)>,
}

impl System {
    pub fn dataset(&self) -> Option<&Dataset> {
        self.memory.as_ref().map(|(data, _)| &**data)
    }
}
