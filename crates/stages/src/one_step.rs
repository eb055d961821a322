use hebbflow_api::{
    About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, anyhow, code,
};
use hebbflow_model::{Ability, Layer, Update};
use hebbflow_samplers::{Observable, Quantity, Targets, one_step};

use crate::{columns, sample, targets};

pub struct OneStep;

impl Stage for OneStep {
    fn about(&self) -> About {
        About {
            name: "one-step",
            summary: "One update of every spin at once, from the archetype, at T = 0: what `snr` predicts.",
            reads: Reads::Model(&[]),
            makes: None,
            params: vec![columns::target_param()],
            columns: &[("m_sigma", "each layer's overlap with the archetype afterwards")],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let model = columns::simulated_model(cell)?;
        let patterns = model.patterns.as_ref();
        let patterns =
            patterns.ok_or_else(|| Invalid::new("input", "this model has no archetype to start from"))?;
        cell.require("input", Ability::ZeroTemperature)?;
        cell.require("input", Ability::Update(Update::Parallel))?;
        if patterns.has_zeros {
            cell.use_seed();
        }
        columns::declare_for_layers(cell, model, |quantity| quantity == Quantity::M);
        targets::resolve_target(cell, model, Targets::Archetypes)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        Ok(outputs(std::slice::from_ref(cell))?.remove(0))
    }

    fn compute_batch(&self, cells: &[Cell]) -> Vec<Result<Output>> {
        match outputs(cells) {
            Ok(outputs) => outputs.into_iter().map(Ok).collect(),
            Err(_) => cells.iter().map(|cell| self.compute(cell)).collect(),
        }
    }

    fn takes_one_step(&self) -> bool {
        true
    }

    fn cost(&self, params: &Params) -> Cost {
        let Ok(model) = params.model() else { return Cost::default() };
        let spins = model.spins() as f64;
        Cost {
            seconds: 2e-6 + spins * 1e-8 + model.effort.sweep_seconds,
            bytes: spins * 64.0 + model.effort.chain_bytes,
        }
    }
}

/// Of cells that read one model.
fn outputs(cells: &[Cell]) -> Result<Vec<Output>> {
    let Some(first) = cells.first() else { return Ok(Vec::new()) };
    let subject = sample::subject(first)?;
    let starts: Vec<_> = cells.iter().map(|cell| (cell.origin(), columns::target(cell.params))).collect();
    // Spins start at random where the archetype is blank.
    let is_random = subject.description.patterns.as_ref().is_some_and(|patterns| patterns.has_zeros);
    let mut outputs = Vec::new();
    for overlaps in one_step(subject, &starts).map_err(|cause| anyhow!(cause))? {
        let mut output = Output::default();
        for (layer, overlap) in Layer::ALL.into_iter().zip(overlaps) {
            let name = columns::name(Observable::Of(layer, Quantity::M));
            if is_random {
                output.measured(name, overlap, None);
            } else {
                output.exact(name, overlap);
            }
        }
        outputs.push(output);
    }
    Ok(outputs)
}
