//! The external field, which adds −h Σ_i x_i σ_i over all layers to the energy.

use hebbflow_model::{Direction, Ensemble, Layer};

use crate::{Subject, Targets};

/// The way x that the field points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldAlong {
    /// The archetype or the feature with the target's number.
    Target(Targets),
    /// The first state, which all replicas then share.
    Start,
    Uniform,
}

impl FieldAlong {
    /// By layer. `None` along the start, which only an experiment has, or along patterns that the model lacks.
    pub fn directions(self, subject: Subject, target: usize) -> Option<Vec<Direction>> {
        let model = subject.description;
        match self {
            FieldAlong::Target(targets) => {
                let patterns = subject.with_targets(targets).patterns?;
                Some(model.each_layer().iter().map(|&layer| patterns.archetype(layer, target)).collect())
            }
            FieldAlong::Uniform => Some(model.sizes.iter().map(|&size| Direction::uniform(size)).collect()),
            FieldAlong::Start => None,
        }
    }
}

/// A chain's −h Σ_i x_i σ_i.
pub(crate) fn energy_of_field(ensemble: &dyn Ensemble, index: usize) -> f64 {
    let chain = ensemble.chain(index);
    let mut alignment = 0.0;
    for (layer, direction) in Layer::ALL.into_iter().zip(chain.field_directions.iter()) {
        alignment += direction.size() as f64 * ensemble.overlap_with(index, layer, direction);
    }
    -(chain.conditions.field * alignment)
}
