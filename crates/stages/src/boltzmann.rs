use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, code,
};
use hebbflow_model::Rule;
use hebbflow_physics::{Hybrid, System, Units, learn};

use crate::network;
use crate::sample::{self, Data, Sample};

pub struct Boltzmann;

impl Stage for Boltzmann {
    fn about(&self) -> About {
        let (real, time) =
            (|| Type::Real(Interval::closed(-1e6, 1e6)), || Type::Real(Interval::closed(1e-12, 1e12)));
        About {
            name: "boltzmann",
            summary: "The hybrid Boltzmann machine: a Gaussian hidden unit for each archetype of a one-layer dataset, in two layers. Its energy is the visible marginal's, without the diagonal.",
            reads: Reads::Model(&["dataset"]),
            makes: Some("boltzmann"),
            params: vec![
                Param::new(
                    "K2",
                    Type::count(0, 1e6),
                    "how many of the last patterns form the second hidden layer",
                )
                .default(0.0),
                Param::new(
                    "epsilon",
                    real(),
                    "the strength of the random links between the hidden layers, given K2",
                )
                .default(0.0),
                Param::new("z0", real(), "the first hidden layer's prior mean").default(0.0),
                Param::new("z0_2", real(), "the second's, given K2").default(0.0),
                Param::new("D", time(), "the first hidden layer's time scale").default(1.0),
                Param::new("D_star", time(), "the second's, given K2").default(1.0),
                Param::new("dt", time(), "the time that a sweep lasts; any keeps the equilibrium")
                    .default(1.0),
            ],
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        if network::layers(cell.upstream) != 1 {
            return Err(Invalid::new(
                "input",
                "a Boltzmann machine has one visible layer; give the dataset `layers = 1`",
            ));
        }
        let second = cell.take("K2").number().unwrap_or(0.0);
        if let Some(patterns) = cell.upstream.optional("K").filter(|&patterns| second > patterns) {
            return Err(Invalid::new(
                "K2",
                format!("the dataset has only K = {patterns} patterns, for both hidden layers"),
            ));
        }
        cell.take_all(&["z0", "D", "dt"]);
        if second > 0.0 {
            cell.take_all(&["z0_2", "D_star"]);
            if cell.take("epsilon") != 0.0.into() {
                cell.use_seed();
            }
        }
        Ok(())
    }

    fn compute(&self, _: &Cell) -> Result<Output> {
        Ok(Output::default())
    }

    fn cost(&self, params: &Params) -> Cost {
        let (seconds, bytes) = sample::plan(params).map(|plan| plan.cost()).unwrap_or_default();
        let links = ["K", "K2"].iter().filter_map(|name| params.optional(name)).product::<f64>();
        Cost {
            seconds,
            bytes: bytes
                + if params.optional("epsilon").is_some_and(|epsilon| epsilon != 0.0) {
                    64.0 * links
                } else {
                    0.0
                },
        }
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let (params, data) = (cell.params, &cell.model::<Data>()?.0);
        let couplings = sample::couplings(stored, || Ok(learn(data, &sample::plan(params)?)))?;
        let (second, number) = (params.count("K2")?, |name| params.optional(name).unwrap_or(0.0));
        let steps = ["D", "D_star"].map(|scale| number("dt") / params.optional(scale).unwrap_or(1.0));
        let machine = Hybrid::new(
            [data.shape.patterns - second, second],
            number("epsilon"),
            ["z0", "z0_2"].map(number),
            steps,
            sample::origin(cell),
        );
        Ok(Arc::new(Sample(System {
            couplings,
            units: Units::Hybrid(machine),
            memory: Some((Arc::clone(data), Rule::Storage)),
        })))
    }
}
