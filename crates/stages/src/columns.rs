//! The names of what simulations measure.

use hebbflow_api::{Invalid, Name, Param, Params, Resolver, Role, Type};
use hebbflow_model::{Ability, Description, by_layer_name};
use hebbflow_samplers::{Observable, Quantity, Subject};

use crate::temperature;

/// In the order of their columns.
const QUANTITIES: [Quantity; 12] = [
    Quantity::M,
    Quantity::MAbs,
    Quantity::M2,
    Quantity::M4,
    Quantity::N,
    Quantity::Hidden,
    Quantity::Winner,
    Quantity::MMax,
    Quantity::Q,
    Quantity::Q2,
    Quantity::Q4,
    Quantity::C,
];

#[inline]
fn names(quantity: Quantity) -> &'static [Name; 6] {
    match quantity {
        Quantity::M => &by_layer_name!("m_"),
        Quantity::MAbs => &by_layer_name!("m_abs_"),
        Quantity::M2 => &by_layer_name!("m2_"),
        Quantity::M4 => &by_layer_name!("m4_"),
        Quantity::N => &by_layer_name!("n_"),
        Quantity::Hidden => &by_layer_name!("hidden_"),
        Quantity::Winner => &by_layer_name!("winner_"),
        Quantity::MMax => &by_layer_name!("m_max_"),
        Quantity::C => &by_layer_name!("c_"),
        Quantity::Q => &by_layer_name!("q_"),
        Quantity::Q2 => &by_layer_name!("q2_"),
        Quantity::Q4 => &by_layer_name!("q4_"),
    }
}

#[inline]
pub fn name(observable: Observable) -> Name {
    match observable {
        Observable::Of(layer, quantity) => names(quantity)[layer.index()],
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
#[inline]
pub fn divergence(subject: Subject, temperature: f64, observable: Observable) -> Option<&'static str> {
    match observable {
        _ if temperature < temperature::INFINITE => None,
        Observable::FreeEnergy => Some("the free energy is infinite at beta = 0"),
        _ => subject.dynamics.divergence_at_zero_beta(observable.source()),
    }
}

fn exists(model: &Description, quantity: Quantity) -> bool {
    match quantity {
        Quantity::N => model.examples().is_some() && model.layers <= 2,
        Quantity::Winner | Quantity::MMax | Quantity::Hidden => model.patterns.is_some(),
        _ => true,
    }
}

/// Declares the wanted quantities of each layer, and returns them.
pub fn declare_for_layers(
    cell: &mut Resolver,
    model: &Description,
    is_wanted: impl Fn(Quantity) -> bool,
) -> Vec<Observable> {
    let mut declared = Vec::new();
    for quantity in QUANTITIES.into_iter().filter(|&quantity| exists(model, quantity) && is_wanted(quantity))
    {
        for &layer in model.each_layer() {
            let observable = Observable::Of(layer, quantity);
            match role(observable) {
                Role::Output => cell.outputs([name(observable)]),
                role => cell.outputs_as(role, [name(observable)]),
            }
            declared.push(observable);
        }
    }
    declared
}

/// Declares the energies if there are any, and the loss if there are two layers.
pub fn declare_for_state(cell: &mut Resolver, model: &Description) {
    if model.has(Ability::Energy) {
        cell.outputs([Observable::Energy, Observable::Energy2, Observable::GroundEnergy].map(name));
    }
    if model.layers == 2 {
        cell.outputs([name(Observable::Loss)]);
    }
}

/// The description of an input that has samples which can be simulated.
pub fn simulated_model<'a>(cell: &Resolver<'a>) -> Result<&'a Description, Invalid> {
    cell.require("input", Ability::Dynamics)?;
    cell.require("input", Ability::Samples)?;
    cell.input_model()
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
    params.own_number("target").map_or(0, |target| target as usize)
}
