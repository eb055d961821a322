//! What can be measured, and the patterns that states are compared with.

use hebbflow_model::{Layer, Rule};
use hebbflow_physics::{Spins, System};

/// What is measured on one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Quantity {
    /// The overlap ξ·σ/N with an archetype, or the magnetisation where there is none.
    M,
    MAbs,
    M2,
    M4,
    /// The example magnetisation.
    N,
    /// The activity of the pattern's hidden unit: the layer's overlap with the pattern as it was learnt.
    Hidden,
    /// The overlap of two replicas.
    Q,
    Q2,
    Q4,
    /// The pattern whose overlap is largest in size.
    Winner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Observable {
    Of(Layer, Quantity),
    /// H/L.
    Energy,
    Energy2,
    /// The lowest energy seen.
    GroundEnergy,
    FreeEnergy,
    SelfOverlap,
    /// 1 − m_σ m_τ.
    Loss,
}

impl Observable {
    /// Whether it changes sign when a replica's spins all do.
    pub fn is_odd(self) -> bool {
        matches!(self, Observable::Of(_, Quantity::M | Quantity::N | Quantity::Hidden | Quantity::Q))
    }

    /// Whether it belongs to a pair of replicas rather than to one.
    pub fn is_of_pairs(self) -> bool {
        matches!(self, Observable::Of(_, Quantity::Q | Quantity::Q2 | Quantity::Q4))
    }

    /// How many values so many chains have of it.
    pub(crate) fn members(self, chains: usize) -> usize {
        if self.is_of_pairs() { chains * (chains - 1) / 2 } else { chains }
    }
}

/// One pattern of one layer, ready to be compared with.
pub struct Reference {
    pub archetype: Spins,
    /// Σ_a η^a, padded to whole words; empty where there are no examples.
    pub sums: Vec<i32>,
    /// What turns `sums`·σ into n.
    pub example_scale: f64,
    /// What turns it into the hidden unit's activity, unless that is m.
    pub hidden_scale: Option<f64>,
}

impl Reference {
    /// One for each layer.
    pub fn of_pattern(system: &System, pattern: usize) -> Vec<Reference> {
        let of_layer = |&layer: &Layer| {
            let size = system.couplings.size(layer);
            let Some((data, rule)) = &system.memory else {
                let archetype = Spins::from_fn(size, |_| true);
                return Reference { archetype, sums: Vec::new(), example_scale: 0.0, hidden_scale: None };
            };
            let mut sums = data.sums(layer, pattern);
            sums.resize(size.next_multiple_of(64), 0);
            let learnt = size as f64 * data.shape.examples as f64 * libm::sqrt(data.mean_square(layer));
            Reference {
                archetype: data.archetype(layer, pattern),
                sums,
                example_scale: data.example_overlap_scale(layer),
                hidden_scale: (*rule != Rule::Storage).then_some(1.0 / learnt),
            }
        };
        system.couplings.layers().iter().map(of_layer).collect()
    }
}
