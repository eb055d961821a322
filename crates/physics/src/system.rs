use std::sync::Arc;

use hebbflow_model::Rule;

use crate::{Couplings, Dataset};

/// What the couplings join.
pub enum Units {
    /// Spins ±1.
    Ising,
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
