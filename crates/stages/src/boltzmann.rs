use std::sync::Arc;

use hebbflow_api::{
    About, Array, Cell, Cost, Interval, Invalid, Model, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, anyhow, code,
};
use hebbflow_model::{Ability, Description, Rule, Update};
use hebbflow_physics::boltzmann::{HiddenLayers, Machine};
use hebbflow_physics::hebbian::{Learning, learn};

use crate::arrays;
use crate::sample::{BuiltOn, Data, Sample, stored_couplings};

pub struct Boltzmann;

impl Stage for Boltzmann {
    fn about(&self) -> About {
        let real = || Type::Real(Interval::closed(-1e6, 1e6));
        let time = || Type::Real(Interval::closed(1e-12, 1e12));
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
        let data = cell.input_model()?;
        if data.layers != 1 {
            return Err(Invalid::new(
                "input",
                "a Boltzmann machine has one visible layer; give the dataset `layers = 1`",
            ));
        }
        if data.patterns.as_ref().is_some_and(|patterns| !patterns.are_signs) {
            return Err(Invalid::new(
                "input",
                "a Boltzmann machine's weights are unbiased patterns of ±1; use a `coupling`",
            ));
        }
        let second = cell.take("K2").number().unwrap_or(0.0);
        let patterns = data.patterns.as_ref().map(|patterns| patterns.count as f64);
        if let Some(patterns) = patterns.filter(|&patterns| second > patterns) {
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
        cell.declare(describe(data, &cell.params()));
        Ok(())
    }

    fn compute(&self, _: &Cell) -> Result<Output> {
        Ok(Output::default())
    }

    fn cost(&self, params: &Params) -> Cost {
        let Ok(learning) = learning(params) else { return Cost::default() };
        let (seconds, bytes) = learning.cost();
        if !is_set(params, "epsilon") {
            return Cost { seconds, bytes };
        }
        let patterns = learning.patterns.count as f64;
        let second = params.own_number("K2").unwrap_or(0.0);
        let smaller = second.min(patterns - second);
        let spins = learning.sizes[0] as f64;
        // A few copies of the links, in whole tiles, and the patterns that the smaller layer feels through them.
        let links = (patterns - smaller) * (smaller + 16.0);
        Cost { seconds, bytes: bytes + 96.0 * links + spins * (patterns + 16.0 * smaller) }
    }

    fn build(&self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let params = cell.params;
        let Data(data) = cell.model()?;
        let couplings =
            stored_couplings(stored, || learn(data, &learning(params)?).map_err(|cause| anyhow!(cause)))?;
        let second = params.count("K2")?;
        let step = params.number("dt")?;
        // Without a second layer, its parameters are not taken.
        let steps = ["D", "D_star"].map(|scale| step / params.optional(scale).unwrap_or(1.0));
        let [epsilon, z0, z0_2] = ["epsilon", "z0", "z0_2"].map(|name| params.optional(name).unwrap_or(0.0));
        let sizes = [data.shape.patterns - second, second];
        let hidden = HiddenLayers::new(sizes, epsilon, [z0, z0_2], steps, cell.origin());
        let base = Sample::new(couplings, Some(data));
        let dynamics = Machine { system: Arc::clone(&base.0), hidden };
        Ok(Arc::new(BuiltOn {
            base,
            dynamics,
            own_arrays: |machine| arrays::of_hidden_layers(&machine.hidden),
        }))
    }
}

fn is_set(params: &Params, name: &str) -> bool {
    params.own.get(name).is_some_and(|value| value.number() != Some(0.0))
}

/// Of Hopfield's network on the same patterns.
fn learning(params: &Params) -> Result<Learning> {
    let model = params.model()?;
    let patterns = model.patterns.clone().ok_or_else(|| anyhow!("the dataset declares no patterns"))?;
    Ok(Learning::plain(model.sizes.clone(), patterns, Rule::Storage))
}

fn describe(data: &Description, params: &Params) -> Description {
    let mut model = Description::on_patterns_of(data);
    model.is_pairwise = true;
    if let Ok(learning) = learning(params) {
        let second = params.own_number("K2").unwrap_or(0.0);
        let sizes = [learning.patterns.count as f64 - second, second];
        model.effort = HiddenLayers::effort(learning.effort(), sizes, is_set(params, "epsilon"));
    }
    match ["epsilon", "z0", "z0_2"].into_iter().find(|name| is_set(params, name)) {
        // Its visible units are then Hopfield's network.
        None => model.theory = data.theory.clone(),
        Some(name) => {
            let reason =
                format!("the model sets `{name}`, which this theory leaves out; simulate it instead");
            model = model.without(Ability::Theory, reason);
        }
    }
    for update in Update::ALL.into_iter().filter(|&update| update != Update::Sequential) {
        let reason =
            "a Boltzmann machine always steps its hidden units and then all visible ones; remove `update`";
        model = model.without(Ability::Update(update), reason);
    }
    model
        .without(Ability::ZeroTemperature, "a Boltzmann machine needs a temperature above 0")
        .without(Ability::Ramps, "a Boltzmann machine's weights depend on its temperature; remove `ramp`")
        .without(
            Ability::ExternalField,
            "a Boltzmann machine takes no external field; its priors `z0` act as one",
        )
}
