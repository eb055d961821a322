use hebbflow_api::{About, Cell, Invalid, Output, Reads, Resolver, Result, Stage, code};
use hebbflow_model::Layer;
use hebbflow_solvers::snr::{binomial_overlap, gaussian_overlap};

use crate::network;
use crate::theory;

pub struct SignalToNoise;

impl Stage for SignalToNoise {
    fn about(&self) -> About {
        About {
            name: "snr",
            summary: "The signal-to-noise prediction for one update of every spin at once, from the archetype, at T = 0.",
            reads: Reads::Parameters(&["coupling"]),
            makes: None,
            params: vec![
                theory::signal_param(
                    "gaussian is the paper's, and fails for few examples; binomial is exact in M",
                )
                .default("gaussian"),
            ],
            columns: &[("m_sigma, m_tau", "the overlap with the archetype afterwards")],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        theory::check_model(cell.upstream, true)?;
        cell.outputs(theory::OVERLAPS.into_iter().take(network::layers(cell.upstream)));
        theory::resolve_signal(cell, "gaussian", cell.upstream.get("M").is_none())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (network, mut output) = (network::network(cell.params), Output::default());
        for (name, layer) in theory::OVERLAPS.into_iter().zip(Layer::BOTH).take(network.layers) {
            let is_binomial = cell.params.text("signal") == "binomial";
            output.exact(
                name,
                if is_binomial {
                    binomial_overlap(&network, layer)
                } else {
                    Some(gaussian_overlap(&network, layer))
                },
            );
        }
        Ok(output)
    }
}
