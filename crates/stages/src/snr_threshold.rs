use hebbflow_api::{
    About, Cell, Interval, Invalid, Output, Param, Reads, Resolver, Result, Stage, Type, code,
};
use hebbflow_model::{Quality, Rule};
use hebbflow_solvers::snr::critical_qualities;

use crate::network;
use crate::theory;

pub struct SnrThreshold;

const COLUMNS: [[&str; 2]; 2] = [["r", "rho"], ["r_bar", "rho_bar"]];

impl Stage for SnrThreshold {
    fn about(&self) -> About {
        let level = Type::Real(Interval { low: 0.0, high: 1.0, open: [true; 2] });
        About {
            name: "snr-threshold",
            summary: "The qualities at which signal to noise puts each layer exactly on its level, with the dataset's M.",
            reads: Reads::Parameters(&["coupling"]),
            makes: None,
            params: vec![
                Param::new("level", level.clone(), "the overlap that σ is to reach; the paper's is 0.6827")
                    .required(),
                Param::new("level_bar", level, "the same for τ; as `level` if unset"),
            ],
            columns: &[
                ("r, r_bar", "the qualities, which the dataset leaves unset"),
                ("rho, rho_bar", "the same, as ρ"),
            ],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        theory::check_model(cell.upstream, true)?;
        let network = network::network(cell.upstream);
        if network.rule == Rule::Storage {
            return Err(Invalid::new(
                "input",
                "the storage rule ignores the examples, so no quality is critical; use a learning rule",
            ));
        } else if network.examples.is_none() || network.rho != [0.0; 2] {
            return Err(Invalid::new(
                "input",
                "the qualities are what this stage finds, so give the dataset `M` and leave `r` and `rho` unset",
            ));
        }
        let level = cell.take("level");
        if network.layers == 2 && cell.take("level_bar").is_null() {
            cell.set("level_bar", level);
        }
        cell.outputs(
            (0..2).flat_map(|spelling| COLUMNS[..network.layers].iter().map(move |names| names[spelling])),
        );
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (network, level, examples) =
            (network::network(cell.params), cell.params.number("level")?, cell.params.count("M")? as u64);
        let Some(qualities) = critical_qualities(
            &network,
            examples,
            [level, cell.params.optional("level_bar").unwrap_or(level)],
        ) else {
            return Ok(Output::null(
                "no qualities put both layers on their levels: one falls short even with perfect examples",
            ));
        };
        let mut output = Output::default();
        for ([r_name, rho_name], r) in COLUMNS.into_iter().zip(qualities).take(network.layers) {
            output.exact(r_name, r);
            output.exact(rho_name, Quality { examples, r }.rho());
        }
        Ok(output)
    }
}
