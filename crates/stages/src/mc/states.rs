//! Where a cell's chains began and ended.

use hebbflow_api::{Invalid, Name, Output, Resolver, Result, Tensor};
use hebbflow_physics::{Spins, System, Units};
use hebbflow_samplers::{Experiment, Outcome};

use crate::arrays;
use crate::columns;
use crate::network;

const FIRST: [Name; 2] = ["first_sigma", "first_tau"];
const LAST: [Name; 2] = ["last_sigma", "last_tau"];
const ARCHETYPE: [Name; 2] = ["archetype_sigma", "archetype_tau"];

pub fn resolve(cell: &mut Resolver) -> Result<(), Invalid> {
    if cell.peek("states") != true.into() {
        return Ok(());
    } else if cell.upstream.text("spins") == "gaussian" {
        return Err(Invalid::new("states", "Gaussian spins are neither up nor down; remove `states`"));
    }
    cell.set("_states", true);
    let (layers, count) = (network::layers(cell.upstream), 2 + usize::from(columns::has_patterns(cell)));
    cell.outputs(
        [FIRST, LAST, ARCHETYPE].into_iter().take(count).flat_map(|names| names.into_iter().take(layers)),
    );
    Ok(())
}

/// The first replica's, with a letter for each spin.
pub fn write(system: &System, experiment: &Experiment, outcome: &Outcome, row: &mut Output) {
    let mut write = |name: Name, state: &Spins| {
        let letters = (0..state.size()).map(|site| if state.is_up(site) { 'u' } else { 'd' });
        row.exact(name, letters.collect::<String>().as_str());
    };
    for &layer in system.couplings.layers() {
        let index = layer.index();
        write(FIRST[index], &experiment.first_state(system, layer, 0));
        write(LAST[index], &outcome.last_states[0][index]);
        if let Some(data) = system.dataset() {
            write(ARCHETYPE[index], &data.archetype(layer, experiment.target));
        }
    }
}

pub fn tensors(system: &System, experiment: &Experiment, outcome: &Outcome) -> Result<Vec<Tensor>> {
    anyhow::ensure!(!matches!(system.units, Units::Gaussian { .. }), "only spins ±1 can be exported");
    let (mut tensors, outer) = (Vec::new(), [("replica", experiment.replicas)]);
    for &layer in system.couplings.layers() {
        let size = system.couplings.size(layer);
        let first = (0..experiment.replicas).map(|replica| experiment.first_state(system, layer, replica));
        let last = outcome.last_states.iter().map(|state| state[layer.index()].clone());
        tensors.push(arrays::of_spins(FIRST, layer, &outer, size, first)?);
        tensors.push(arrays::of_spins(LAST, layer, &outer, size, last)?);
    }
    Ok(tensors)
}
