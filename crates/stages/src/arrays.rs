//! Models and states as arrays for other programs.

use hebbflow_api::{Name, Numbers, Result, Tensor};
use hebbflow_model::Layer;
use hebbflow_physics::{Couplings, Dataset, Spins};

/// `outer` are the axes before `site`, and `states` must give a state for each of their points.
pub fn of_spins(
    names: [Name; 2],
    layer: Layer,
    outer: &[(Name, usize)],
    size: usize,
    states: impl Iterator<Item = Spins>,
) -> Result<Tensor> {
    let values = || Numbers::Spins(states.flat_map(|state| state.signs()).map(|sign| sign as i8).collect());
    Tensor::new(names[layer.index()], &[outer, &[("site", size)]].concat(), values)
}

pub fn archetypes(data: &Dataset) -> Result<Vec<Tensor>> {
    let of_layer = |&layer: &Layer| {
        let (patterns, names) = (data.shape.patterns, ["archetypes", "archetypes_bar"]);
        let states = (0..patterns).map(|pattern| data.archetype(layer, pattern));
        of_spins(names, layer, &[("pattern", patterns)], data.size(layer), states)
    };
    data.shape.layers().iter().map(of_layer).collect()
}

pub fn of_dataset(data: &Dataset) -> Result<Vec<Tensor>> {
    let (mut tensors, patterns) = (archetypes(data)?, data.shape.patterns);
    for &layer in data.shape.layers() {
        let outer = |examples: usize| [("pattern", patterns), ("example", examples)];
        let trained = (0..patterns).flat_map(|pattern| data.examples(layer, pattern));
        let names = ["examples", "examples_bar"];
        tensors.push(of_spins(names, layer, &outer(data.shape.examples), data.size(layer), trained)?);
        if let count @ 1.. = data.held_out(layer, 0).len() {
            let rest = (0..patterns).flat_map(|pattern| data.held_out(layer, pattern).to_vec());
            tensors.push(of_spins(
                ["held_out", "held_out_bar"],
                layer,
                &outer(count),
                data.size(layer),
                rest,
            )?);
        }
    }
    Ok(tensors)
}

/// W, or J with a zero diagonal, however it is held.
pub fn of_couplings(couplings: &Couplings) -> Result<Tensor> {
    let (rows, columns) = (couplings.size(Layer::Sigma), couplings.size(couplings.source(Layer::Sigma)));
    let entries = (0..rows).flat_map(|i| (0..columns).map(move |k| couplings.get(i, k)));
    Tensor::new("couplings", &[("site", rows), ("other_site", columns)], || Numbers::Reals(entries.collect()))
}
