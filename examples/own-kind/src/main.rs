//! The whole of hebbflow, and one more kind.

use hebbflow::api::{
    About, Cell, Interval, Invalid, Kind, Output, Param, Reads, Resolver, Result, Stage, Type, anyhow, code,
};
use hebbflow::{Layer, Sample};

struct Stability;

impl Stage for Stability {
    fn about(&self) -> About {
        About {
            name: "stability",
            summary: "How firmly the first archetype is held.",
            reads: Reads::Model(&["coupling"]),
            makes: None,
            params: vec![Param::new("margin", Type::Real(Interval::ALL), "κ").default(0.0)],
            columns: &[("stable", "the share of σ's spins with ξ_i h_i > κ")],
            code: code!(),
        }
    }

    /// What is taken here is hashed, and is all that `compute` can see of this stage.
    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        cell.take("margin");
        cell.outputs(["stable"]);
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (Sample(system), margin) = (cell.model()?, cell.params.number("margin")?);
        let data = system.dataset().ok_or_else(|| anyhow!("the model has no archetypes"))?;
        let own = data.archetype(Layer::Sigma, 0);
        let other = data.archetype(system.couplings.source(Layer::Sigma), 0);
        let field =
            |i| (0..other.size()).map(|k| system.couplings.get(i, k) * f64::from(other.sign(k))).sum::<f64>();
        let stable = (0..own.size()).filter(|&i| f64::from(own.sign(i)) * field(i) > margin).count();

        let mut output = Output::default();
        output.measured("stable", stable as f64 / own.size() as f64, None);
        Ok(output)
    }
}

fn main() -> std::process::ExitCode {
    hebbflow::main(vec![Kind::new(Stability)])
}
