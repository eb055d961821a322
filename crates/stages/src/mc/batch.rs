//! Simulates the cells of one sample together.

use hebbflow_api::{Cell, Checkpoint, Value};
use hebbflow_physics::System;
use hebbflow_samplers::{Experiment, Journal, Outcome, Schedule, simulate};

use super::protocol;

/// What some cells gave. Those with one schedule are swept together, and so are the rungs of one ladder.
pub struct Batch {
    /// By run, then by experiment.
    outcomes: Vec<Vec<Result<Outcome, String>>>,
    /// Each cell's run, and its experiment in that.
    places: Vec<(usize, usize)>,
}

struct Run {
    schedule: Schedule,
    experiments: Vec<Experiment>,
}

impl Batch {
    pub fn simulate(system: &System, cells: &[Cell]) -> Batch {
        let mut runs = Vec::new();
        let places: Vec<_> = cells.iter().map(|cell| place(cell, &mut runs)).collect();
        let mut journals: Vec<_> =
            runs.iter().map(|run| Checkpoints(vec![None; run.experiments.len()])).collect();
        for (cell, &(run, experiment)) in cells.iter().zip(&places) {
            journals[run].0[experiment] = cell.checkpoint;
        }
        let runs = runs.iter().zip(&journals);
        let outcomes = runs.map(|(run, journal)| simulate(system, &run.schedule, &run.experiments, journal));
        Batch { outcomes: outcomes.collect(), places }
    }

    /// The error says why the cell's system does not exist.
    pub fn outcome(&self, cell: usize) -> Result<&Outcome, &str> {
        let (run, experiment) = self.places[cell];
        self.outcomes[run][experiment].as_ref().map_err(String::as_str)
    }
}

/// Finds the cell's run and its experiment there, and adds them if they are new.
fn place(cell: &Cell, runs: &mut Vec<Run>) -> (usize, usize) {
    let schedule = protocol::schedule(cell.params);
    let own = protocol::experiment(cell);
    let temperatures = cell.params.items("_ladder").iter().filter_map(Value::number);
    let ladder: Vec<_> = temperatures.map(|temperature| Experiment { temperature, ..own }).collect();
    let known = runs
        .iter()
        .position(|run| run.schedule == schedule && (ladder.is_empty() || run.experiments == ladder));
    let run = known.unwrap_or_else(|| {
        runs.push(Run { schedule, experiments: ladder });
        runs.len() - 1
    });
    let experiments = &mut runs[run].experiments;
    let experiment = experiments.iter().position(|other| *other == own).unwrap_or_else(|| {
        experiments.push(own);
        experiments.len() - 1
    });
    (run, experiment)
}

/// Each experiment's cell's.
struct Checkpoints<'a>(Vec<Option<&'a dyn Checkpoint>>);

impl Checkpoints<'_> {
    /// A ladder's first rung may not be among the missing cells, and then the next that is stands in.
    fn of(&self, experiment: usize) -> Option<&dyn Checkpoint> {
        self.0[experiment..].iter().find_map(|checkpoint| *checkpoint)
    }
}

impl Journal for Checkpoints<'_> {
    fn load(&self, experiment: usize) -> Option<Vec<u8>> {
        self.of(experiment)?.load()
    }

    fn is_due(&self) -> bool {
        self.of(0).is_some_and(Checkpoint::is_due)
    }

    fn save(&self, experiment: usize, bytes: &[u8]) {
        self.of(experiment).into_iter().for_each(|checkpoint| checkpoint.save(bytes));
    }
}
