use hebbflow_api::{About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, code};

use crate::temperature;
use crate::theory;

pub struct ReplicaSymmetric;

impl Stage for ReplicaSymmetric {
    fn about(&self) -> About {
        About {
            name: "rs",
            summary: "The replica-symmetric state of the infinite network.",
            reads: Reads::Parameters(&[]),
            makes: None,
            params: temperature::params().into_iter().chain(theory::params()).collect(),
            columns: theory::COLUMNS,
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let theory = theory::declared(cell.upstream)?;
        theory::require_load(theory)?;
        temperature::resolve(cell);
        cell.take("branch");
        theory::resolve(cell, theory)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let system = theory::system(theory::declared(cell.params)?.clone(), cell.params);
        let temperature = cell.params.number("T")?;
        let branch = theory::branch(cell.params);
        let mut output = Output::default();
        match theory::with_solver(cell, |solver| solver.solve(&system, temperature, branch)) {
            Ok(solution) => theory::write(&solution, cell.params, &mut output),
            Err(cause) => output.status(&cause.to_string()),
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 1.2e-5, bytes: 0.0 }
    }
}
