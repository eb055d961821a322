use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Direction, Site, Spins, Stream};

/// What the experiment, not the model, decides. Tempering and ramps change it between sweeps.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    pub temperature: f64,
    /// The strength of the external field.
    pub field: f64,
}

/// All that a chain's future depends on. A checkpoint saves this and nothing else.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chain {
    pub conditions: Conditions,
    /// By layer: the way that the external field points. It is empty if there never is one.
    pub field_directions: Arc<Vec<Direction>>,
    /// By layer.
    pub spins: Vec<Spins>,
    /// Real spins or hidden units, which the model's ensemble starts if it finds none.
    pub reals: Vec<f64>,
    /// What [`crate::Ensemble::snapshot`] added. It is empty in a chain that has just started.
    pub kept: Vec<u8>,
    pub stream: Stream,
}

impl Chain {
    /// One without an external field.
    pub fn new(temperature: f64, spins: Vec<Spins>, stream: Stream) -> Chain {
        Chain {
            conditions: Conditions { temperature, field: 0.0 },
            field_directions: Arc::default(),
            spins,
            reals: Vec::new(),
            kept: Vec::new(),
            stream,
        }
    }

    /// Says whether they are other than before, in which case a chain that has settled may move again.
    #[inline]
    #[must_use]
    pub fn change_conditions(&mut self, conditions: Conditions) -> bool {
        std::mem::replace(&mut self.conditions, conditions) != conditions
    }

    #[inline]
    pub fn temperature(&self) -> f64 {
        self.conditions.temperature
    }

    #[inline]
    pub fn feels_external_field(&self) -> bool {
        self.conditions.field != 0.0
    }

    /// What the external field adds to a spin's field.
    #[inline]
    pub fn external_field(&self, site: Site) -> f64 {
        if self.feels_external_field() {
            self.conditions.field * self.field_directions[site.layer.index()].entry(site.index)
        } else {
            0.0
        }
    }
}
