//! A cell's parameters as the samplers take them.

use hebbflow_api::{Cell, Params};
use hebbflow_model::Layer;
use hebbflow_samplers::{Experiment, Schedule, Start, Update};

use super::burn_in;
use crate::columns;
use crate::sample;

fn layer(name: &str) -> Option<Layer> {
    Layer::BOTH.into_iter().zip(["sigma", "tau"]).find(|known| known.1 == name).map(|known| known.0)
}

pub fn schedule(params: &Params) -> Schedule {
    let count = |name| params.optional(name).map(|count| count as u64);
    Schedule {
        update: match params.text("update") {
            "shuffled" => Update::Shuffled,
            "parallel" => Update::Parallel,
            "tempering" => Update::Tempering,
            _ => Update::Sequential,
        },
        first: layer(params.text("first")).unwrap_or(Layer::Tau),
        clamp: layer(params.text("clamp")),
        burn_in: count("burn_in").unwrap_or(0),
        sweeps: count("sweeps").unwrap_or(1),
        every: count("every"),
        all_patterns: params.text("patterns") == "all",
        tests_burn_in: burn_in::is_automatic(params),
    }
}

pub fn experiment(cell: &Cell) -> Experiment {
    let number = |name, otherwise: f64| cell.params.optional(name).unwrap_or(otherwise);
    Experiment {
        origin: sample::origin(cell),
        temperature: number("T", 0.0),
        replicas: number("replicas", 1.0) as usize,
        target: columns::target(cell.params),
        start: match cell.params.text("start") {
            "archetype" => Start::Archetype,
            "example" => Start::Example,
            "new-example" => Start::NewExample,
            _ => Start::Random,
        },
        cue: [number("cue", 1.0), number("cue_bar", 1.0)],
        trial: number("_trial", 0.0) as u64,
    }
}
