use hebbflow_api::{About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, code};
use hebbflow_samplers::{Observable, Quantity, enumerate, enumeration_seconds};

use crate::columns;
use crate::network;
use crate::sample::Sample;
use crate::temperature;

pub struct Enumeration;

impl Stage for Enumeration {
    fn about(&self) -> About {
        About {
            name: "exact",
            summary: "Thermal averages by enumeration, for up to 30 binary spins; of two layers, the larger is summed and may have 1800.",
            reads: Reads::Model(&["coupling", "spin-glass", "boltzmann"]),
            makes: None,
            params: temperature::params().into_iter().chain([columns::target_param()]).collect(),
            columns: &[
                (
                    "m_sigma, m_tau, m_abs_sigma, m_abs_tau, m2_sigma, m2_tau, m4_sigma, m4_tau, n_sigma, n_tau",
                    "as in `mc`; without a field, odd moments vanish",
                ),
                (
                    "q_sigma, q_tau, q2_sigma, q2_tau, q4_sigma, q4_tau",
                    "as in `mc`; q4 is null for a layer of over 20 spins that is much the larger",
                ),
                ("energy, energy2, ground_energy, loss", "as in `mc`, with the true ground state"),
                ("free_energy", "−T ln Z per L; null at β = 0"),
            ],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        network::require_finite(cell.upstream)?;
        if cell.upstream.text("spins") == "gaussian" {
            return Err(Invalid::new("input", "Gaussian spins cannot be enumerated; use `mc`"));
        }
        enumeration_seconds(&network::sizes(cell.upstream)).map_err(|cause| Invalid::new("input", cause))?;
        if temperature::resolve(cell) == Some(0.0) && cell.upstream.get("K2").is_some() {
            return Err(Invalid::new("T", "a Boltzmann machine needs a temperature above 0"));
        }
        columns::declare_for_layers(cell, |quantity| {
            !matches!(quantity, Quantity::Hidden | Quantity::Winner)
        });
        columns::declare_for_state(cell);
        cell.outputs([columns::name(Observable::FreeEnergy)]);
        columns::resolve_target(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let Sample(system) = cell.model()?;
        let temperature = cell.params.number("T")?;
        let values = match enumerate(system, temperature, columns::target(cell.params)) {
            Ok(values) => values,
            Err(cause) => return Ok(Output::null(&cause)),
        };
        let mut output = Output::default();
        for &(observable, value) in &values {
            match columns::divergence(system, temperature, observable) {
                Some(cause) => output.status(cause),
                None => output.exact(columns::name(observable), value),
            }
        }
        if values
            .iter()
            .filter(|(observable, _)| matches!(observable, Observable::Of(_, Quantity::Q4)))
            .count()
            < network::layers(cell.params)
        {
            output.status("the larger layer is summed, which does not give its q4");
        }
        Ok(output)
    }

    fn cost(&self, params: &Params) -> Cost {
        let spins = network::sizes(params).iter().sum::<usize>() as f64;
        Cost {
            seconds: 2e-5 + enumeration_seconds(&network::sizes(params)).unwrap_or(0.0),
            bytes: 2e6 + 8.0 * spins * spins,
        }
    }
}
