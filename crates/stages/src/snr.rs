use hebbflow_api::{About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, code};
use hebbflow_solvers::Signal;
use hebbflow_solvers::snr::overlaps;

use crate::theory;

pub struct SignalToNoise;

impl Stage for SignalToNoise {
    fn about(&self) -> About {
        About {
            name: "snr",
            summary: "The signal-to-noise prediction for one update of every spin at once, from the archetype, at T = 0.",
            reads: Reads::Parameters(&[]),
            makes: None,
            params: vec![
                theory::signal_param(
                    "gaussian is the paper's, and fails for few examples; binomial is exact in M",
                )
                .default("gaussian"),
            ],
            columns: &[("m_sigma, m_tau, …", "each layer's overlap with the archetype afterwards")],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let network = theory::loaded_network(cell.upstream)?;
        cell.outputs(theory::OVERLAPS.into_iter().take(network.layers().len()));
        theory::resolve_signal(cell, network)?;
        if cell.peek("signal").text() == Some("gaussian") {
            cell.allow_blocks();
        }
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let mut output = Output::default();
        match overlaps(theory::loaded_network(cell.params)?, theory::signal(cell.params)) {
            Ok(overlaps) => theory::write_by_layer(&theory::OVERLAPS, &overlaps, &mut output),
            Err(cause) => output.status(&cause.to_string()),
        }
        Ok(output)
    }

    /// A binomial signal has about 10√M values.
    fn cost(&self, params: &Params) -> Cost {
        let examples = params.optional("M").filter(|_| theory::signal(params) == Signal::Binomial);
        Cost { seconds: 3e-6 + 4e-7 * examples.map_or(0.0, f64::sqrt), bytes: 0.0 }
    }
}
