use hebbflow_api::{About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, code};
use hebbflow_solvers::solve;

use crate::temperature;
use crate::theory;

pub struct ReplicaSymmetric;

impl Stage for ReplicaSymmetric {
    fn about(&self) -> About {
        About {
            name: "rs",
            summary: "The replica-symmetric state of the infinite network.",
            reads: Reads::Parameters(theory::MODELS),
            makes: None,
            params: temperature::params().into_iter().chain(theory::params()).collect(),
            columns: theory::COLUMNS,
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        theory::check_model(cell.upstream, true)?;
        temperature::resolve(cell);
        cell.take("branch");
        theory::resolve(cell, cell.upstream.get("M").is_none())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let mut output = Output::default();
        match solve(&theory::system(cell.params), cell.params.number("T")?, theory::branch(cell.params)) {
            Ok(solution) => theory::write(&solution, cell.params, &mut output),
            Err(cause) => output.status(&cause.to_string()),
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 6e-5, bytes: 0.0 }
    }
}
