use hebbflow_api::{
    About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, anyhow, code,
};
use hebbflow_model::Layer;
use hebbflow_samplers::{Observable, Quantity, one_step};

use crate::columns;
use crate::network;
use crate::sample::Sample;

pub struct OneStep;

impl Stage for OneStep {
    fn about(&self) -> About {
        About {
            name: "one-step",
            summary: "One update of every spin at once, from the archetype, at T = 0: what `snr` predicts.",
            reads: Reads::Model(&["coupling"]),
            makes: None,
            params: vec![columns::target_param()],
            columns: &[("m_sigma, m_tau", "the overlap with the archetype afterwards")],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        network::require_finite(cell.upstream)?;
        columns::declare_for_layers(cell, |quantity| quantity == Quantity::M);
        columns::resolve_target(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let Sample(system) = cell.model()?;
        let data = system.dataset().ok_or_else(|| anyhow!("the model has no archetypes"))?;
        let mut output = Output::default();
        for (layer, overlap) in
            Layer::BOTH.into_iter().zip(one_step(&system.couplings, data, cell.params.count("target")?))
        {
            output.exact(columns::name(Observable::Of(layer, Quantity::M)), overlap);
        }
        Ok(output)
    }

    fn cost(&self, params: &Params) -> Cost {
        let spins = network::sizes(params).iter().sum::<usize>() as f64;
        Cost { seconds: 1e-5 + spins * 5e-8, bytes: spins * 64.0 }
    }
}
