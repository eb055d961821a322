//! The names of what simulations measure.

use hebbflow_api::{Invalid, Name, Param, Params, Resolver, Role, Type};
use hebbflow_model::Layer;
use hebbflow_physics::{System, Units};
use hebbflow_samplers::{Observable, Quantity};

use crate::network;
use crate::temperature;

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

pub fn role(observable: Observable) -> Role {
    if matches!(observable, Observable::Of(_, Quantity::Winner)) { Role::Index } else { Role::Output }
}

/// Why an observable has no value at this temperature, if it has none.
pub fn divergence(system: &System, temperature: f64, observable: Observable) -> Option<&'static str> {
    if temperature < temperature::INFINITE {
        return None;
    }
    match (&system.units, observable) {
        (_, Observable::FreeEnergy) => Some("the free energy is infinite at beta = 0"),
        (Units::Hybrid(_), Observable::Of(_, Quantity::Hidden)) => {
            Some("a hidden unit's activity is in units of √beta, and so infinite at beta = 0")
        }
        (Units::Hybrid(machine), Observable::Energy | Observable::Energy2 | Observable::GroundEnergy)
            if machine.prior().any(|mean| mean != 0.0) =>
        {
            Some("the hidden units' prior is a field that grows as √T, so the energy is infinite at beta = 0")
        }
        (Units::Gaussian { kappa }, _) if *kappa >= 1.0 => {
            Some("with kappa of 1 or more, Gaussian spins grow without bound at beta = 0")
        }
        _ => None,
    }
}

pub fn has_patterns(cell: &Resolver) -> bool {
    cell.upstream.get("K").is_some()
}

/// Declares the wanted quantities of each layer.
pub fn declare_for_layers(cell: &mut Resolver, is_wanted: impl Fn(Quantity) -> bool) {
    let layers = &Layer::BOTH[..network::layers(cell.upstream)];
    let has_patterns = has_patterns(cell);
    let exists = |quantity: Quantity| {
        has_patterns || !matches!(quantity, Quantity::N | Quantity::Winner | Quantity::Hidden)
    };
    for (quantity, names) in
        OF_LAYERS.iter().filter(|(quantity, _)| exists(*quantity) && is_wanted(*quantity))
    {
        let names = layers.iter().map(|layer| names[layer.index()]);
        match role(Observable::Of(Layer::Sigma, *quantity)) {
            Role::Output => cell.outputs(names),
            role => cell.outputs_as(role, names),
        }
    }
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

/// A model without patterns has its magnetisation in the place of pattern 0's overlap.
pub fn target(params: &Params) -> usize {
    params.optional("target").map_or(0, |target| target as usize)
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
