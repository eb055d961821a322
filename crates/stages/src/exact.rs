use hebbflow_api::{
    About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, anyhow, code,
};
use hebbflow_model::Ability;
use hebbflow_samplers::{
    ExternalField, Observable, Quantity, Subject, Targets, enumerate, enumeration_seconds,
};

use crate::{columns, sample, targets, temperature};

pub struct Enumeration;

impl Stage for Enumeration {
    fn about(&self) -> About {
        About {
            name: "exact",
            summary: "Thermal averages by enumeration, for up to 30 binary spins; a further layer, whose spins do not feel one another, is summed and may have 1800.",
            reads: Reads::Model(&[]),
            makes: None,
            params: temperature::params()
                .into_iter()
                .chain([columns::target_param()])
                .chain(targets::params(&["archetype", "feature", "uniform"]))
                .collect(),
            columns: &[
                (
                    "m_sigma, m_abs_sigma, m2_sigma, m4_sigma, n_sigma",
                    "as in `mc`, for each layer; without a field, odd moments vanish",
                ),
                (
                    "q_sigma, q2_sigma, q4_sigma",
                    "as in `mc`; q4 is null for a layer of over 20 spins that is much the larger",
                ),
                ("energy, energy2, ground_energy, loss", "as in `mc`, with the true ground state"),
                ("free_energy", "−T ln Z per L; null at β = 0"),
            ],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let model = columns::simulated_model(cell)?;
        cell.require("input", Ability::Enumeration)?;
        enumeration_seconds(model).map_err(|cause| Invalid::new("input", cause))?;
        if temperature::resolve(cell) == Some(0.0) {
            cell.require("T", Ability::ZeroTemperature)?;
        }
        columns::declare_for_layers(cell, model, |quantity| {
            !matches!(quantity, Quantity::Hidden | Quantity::Winner | Quantity::MMax | Quantity::C)
        });
        columns::declare_for_state(cell, model);
        cell.outputs([columns::name(Observable::FreeEnergy)]);
        let compared = targets::resolve_compared(cell, model, Targets::Archetypes)?;
        targets::resolve_field(cell, compared, false).map(drop)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let subject = sample::subject(cell)?;
        let temperature = cell.params.number("T")?;
        let field = external_field(subject, cell.params)?;
        let compared = subject.with_targets(targets::compared(cell.params));
        let target = columns::target(cell.params);
        let must_stop = || cell.stop.is_requested();
        let values = match enumerate(compared, temperature, field.as_ref(), target, &must_stop) {
            Ok(values) => values,
            Err(cause) => return Ok(Output::null(&cause)),
        };
        let mut output = Output::default();
        for &(observable, value) in &values {
            match columns::divergence(subject, temperature, observable) {
                Some(cause) => output.status(cause),
                None => output.exact(columns::name(observable), value),
            }
        }
        let with_q4 =
            values.iter().filter(|(observable, _)| matches!(observable, Observable::Of(_, Quantity::Q4)));
        if with_q4.count() < subject.description.layers {
            output.status("the larger layer is summed, which does not give its q4");
        }
        Ok(output)
    }

    fn cost(&self, params: &Params) -> Cost {
        let Ok(model) = params.model() else { return Cost::default() };
        let spins = model.spins() as f64;
        Cost { seconds: 4e-6 + enumeration_seconds(model).unwrap_or(0.0), bytes: 2e6 + 8.0 * spins * spins }
    }
}

fn external_field(subject: Subject, params: &Params) -> Result<Option<ExternalField>> {
    let (strength, along) = targets::field(params);
    if strength == 0.0 {
        return Ok(None);
    }
    let directions = along.directions(subject, columns::target(params));
    let directions = directions.ok_or_else(|| anyhow!("the field has nothing to point along"))?;
    Ok(Some(ExternalField { strength, directions }))
}
