//! The names of what simulations measure.

use hebbflow_api::{Invalid, Name, Param, Resolver, Type};
use hebbflow_model::Layer;
use hebbflow_samplers::{Observable, Quantity};

use crate::network;

const OF_LAYERS: [(Quantity, [Name; 2]); 10] = [
    (Quantity::M, ["m_sigma", "m_tau"]),
    (Quantity::MAbs, ["m_abs_sigma", "m_abs_tau"]),
    (Quantity::M2, ["m2_sigma", "m2_tau"]),
    (Quantity::M4, ["m4_sigma", "m4_tau"]),
    (Quantity::N, ["n_sigma", "n_tau"]),
    (Quantity::Hidden, ["hidden_sigma", "hidden_tau"]),
    (Quantity::Winner, ["winner_sigma", "winner_tau"]),
    (Quantity::Q, ["q_sigma", "q_tau"]),
    (Quantity::Q2, ["q2_sigma", "q2_tau"]),
    (Quantity::Q4, ["q4_sigma", "q4_tau"]),
];

pub fn name(observable: Observable) -> Name {
    match observable {
        Observable::Of(layer, quantity) => {
            OF_LAYERS.iter().find(|known| known.0 == quantity).map_or("", |known| known.1[layer.index()])
        }
        Observable::Energy => "energy",
        Observable::Energy2 => "energy2",
        Observable::GroundEnergy => "ground_energy",
        Observable::FreeEnergy => "free_energy",
        Observable::SelfOverlap => "self_overlap",
        Observable::Loss => "loss",
    }
}

pub fn has_patterns(cell: &Resolver) -> bool {
    cell.upstream.get("K").is_some()
}

/// Declares the wanted quantities of each layer.
pub fn declare_for_layers(cell: &mut Resolver, is_wanted: impl Fn(Quantity) -> bool) {
    let (layers, has_patterns) = (&Layer::BOTH[..network::layers(cell.upstream)], has_patterns(cell));
    let exists = |quantity: Quantity| {
        has_patterns || !matches!(quantity, Quantity::N | Quantity::Winner | Quantity::Hidden)
    };
    let wanted = OF_LAYERS.iter().filter(|(quantity, _)| exists(*quantity) && is_wanted(*quantity));
    cell.outputs(wanted.flat_map(|(_, names)| layers.iter().map(|layer| names[layer.index()])));
}

/// Declares the energies, and the loss if there are two layers.
pub fn declare_for_state(cell: &mut Resolver) {
    cell.outputs([Observable::Energy, Observable::Energy2, Observable::GroundEnergy].map(name));
    cell.outputs((network::layers(cell.upstream) == 2).then_some(name(Observable::Loss)));
}

pub fn target_param() -> Param {
    Param::new(
        "target",
        Type::count(0, 1e6),
        "the pattern that is recalled and measured, if the model has patterns",
    )
    .default(0.0)
}

pub fn resolve_target(cell: &mut Resolver) -> Result<(), Invalid> {
    match cell.upstream.optional("K") {
        Some(patterns) if cell.take("target").number() >= Some(patterns) => Err(Invalid::new(
            "target",
            format!("with K = {patterns}, patterns run from 0 to {}", patterns - 1.0),
        )),
        _ => Ok(()),
    }
}
