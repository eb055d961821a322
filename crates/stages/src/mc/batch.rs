//! Simulates the cells of one sample together.

use std::time::{Duration, Instant};

use hebbflow_api::{Cell, Checkpoint, Params, Result, Stop, Value};
use hebbflow_model::{Origin, Update};
use hebbflow_samplers::{Experiment, Journal, Outcome, Schedule, Subject, simulate};

use super::protocol;

/// Beside so much work, writing a checkpoint costs little.
const WORTH_A_FILE: Duration = Duration::from_millis(250);

/// What some cells gave. Those with one schedule are swept together, and so are the rungs of one ladder.
pub struct Batch {
    runs: Vec<Run>,
    /// By run, then by experiment.
    outcomes: Vec<Vec<Result<Outcome, String>>>,
    /// Each cell's run, and its experiment in that.
    places: Vec<(usize, usize)>,
}

struct Run {
    schedule: Schedule,
    experiments: Vec<Experiment>,
}

impl Run {
    /// A ladder is saved in one file, and other experiments in one each.
    fn time_worth_saving(&self) -> Duration {
        let is_ladder = self.schedule.order.update == Update::Tempering;
        WORTH_A_FILE * if is_ladder { 1 } else { self.experiments.len() as u32 }
    }
}

impl Batch {
    /// An export needs the last states, whether or not the cells have them as columns.
    pub fn simulate(subject: Subject, cells: &[Cell], is_for_export: bool) -> Result<Batch> {
        let stop = cells[0].stop;
        let mut runs = Vec::new();
        let mut places = Vec::with_capacity(cells.len());
        for cell in cells {
            places.push(place(cell, &mut runs)?);
            // As a rule there is only one run, and it would be copied again and again as it grew.
            if places.len() == 1 {
                runs[0].experiments.reserve_exact(cells.len() - 1);
            }
        }
        runs.iter_mut().for_each(|run| run.schedule.keeps_last_states |= is_for_export);
        let mut checkpoints = vec![Vec::new(); runs.len()];
        for (cell, &(run, experiment)) in
            cells.iter().zip(&places).filter(|(cell, _)| cell.checkpoint.is_some())
        {
            let known = &mut checkpoints[run];
            known.resize(known.len().max(experiment + 1), None);
            known[experiment] = cell.checkpoint;
        }
        let outcomes = runs.iter().zip(checkpoints).zip(1..).map(|((run, of_experiments), number)| {
            let journal = Checkpoints {
                worth_saving_from: (!of_experiments.is_empty())
                    .then(|| Instant::now() + run.time_worth_saving()),
                is_followed: number < runs.len(),
                of_experiments,
                stop,
            };
            simulate(subject, &run.schedule, &run.experiments, &journal)
        });
        Ok(Batch { outcomes: outcomes.collect(), runs, places })
    }

    pub fn protocol(&self, cell: usize) -> (&Schedule, &Experiment) {
        let (run, experiment) = self.places[cell];
        (&self.runs[run].schedule, &self.runs[run].experiments[experiment])
    }

    /// The error says why the cell's system does not exist.
    pub fn outcome(&self, cell: usize) -> Result<&Outcome, &String> {
        let (run, experiment) = self.places[cell];
        self.outcomes[run][experiment].as_ref()
    }
}

/// What all the samples of a point do.
#[derive(Clone)]
struct Protocol {
    schedule: Schedule,
    /// Each sample puts its own origin in.
    experiment: Experiment,
    /// Empty unless it is a rung of a ladder.
    temperatures: Vec<f64>,
}

fn read_protocol(params: &Params) -> Result<Protocol> {
    let schedule = protocol::schedule(params)?;
    let experiment = protocol::experiment(params, Origin { seed: 0, sample: 0 }, &schedule.ramps)?;
    let ladder = params.own.get("_ladder").map_or(&[][..], Value::items);
    Ok(Protocol { schedule, experiment, temperatures: ladder.iter().filter_map(Value::number).collect() })
}

/// Finds the cell's run and its experiment there, and adds them unless they are a ladder's that is known.
fn place(cell: &Cell, runs: &mut Vec<Run>) -> Result<(usize, usize)> {
    let protocol = cell.once_for_all_samples(read_protocol)?;
    let Protocol { schedule, experiment, temperatures } = &*protocol;
    let own = Experiment { origin: cell.origin(), ..*experiment };
    let is_rung = !temperatures.is_empty();
    // A ladder's rungs differ only in their temperatures.
    let has_the_ladder = |run: &Run| {
        run.experiments.iter().map(|rung| rung.temperature).eq(temperatures.iter().copied())
            && run.experiments[0] == Experiment { temperature: run.experiments[0].temperature, ..own }
    };
    let known = runs.iter().rposition(|run| run.schedule == *schedule && (!is_rung || has_the_ladder(run)));
    let run = known.unwrap_or_else(|| {
        let ladder = temperatures.iter().map(|&temperature| Experiment { temperature, ..own });
        runs.push(Run { schedule: schedule.clone(), experiments: ladder.collect() });
        runs.len() - 1
    });
    let experiments = &mut runs[run].experiments;
    let rung = if is_rung {
        experiments.iter().position(|other| other.temperature == own.temperature)
    } else {
        None
    };
    let experiment = rung.unwrap_or_else(|| {
        experiments.push(own);
        experiments.len() - 1
    });
    Ok((run, experiment))
}

struct Checkpoints<'a> {
    /// Each experiment's cell's, up to the last that has one.
    of_experiments: Vec<Option<&'a dyn Checkpoint>>,
    stop: &'a Stop,
    /// When the run will have done enough for its end to be saved.
    worth_saving_from: Option<Instant>,
    /// Whether another run of the batch comes after it.
    is_followed: bool,
}

impl Checkpoints<'_> {
    /// A ladder's first rung may not be among the missing cells, and then the next that is stands in.
    fn of(&self, experiment: usize) -> Option<&dyn Checkpoint> {
        self.of_experiments.get(experiment..)?.iter().find_map(|checkpoint| *checkpoint)
    }
}

impl Journal for Checkpoints<'_> {
    fn load(&self, experiment: usize) -> Option<Vec<u8>> {
        self.of(experiment)?.load()
    }

    fn is_due(&self) -> bool {
        self.of(0).is_some_and(Checkpoint::is_due)
    }

    fn wants_end(&self, is_followed: bool) -> bool {
        (is_followed || self.is_followed) && self.worth_saving_from.is_some_and(|time| Instant::now() > time)
    }

    fn save(&self, experiment: usize, bytes: &[u8]) {
        self.of(experiment).into_iter().for_each(|checkpoint| checkpoint.save(bytes));
    }

    fn must_stop(&self) -> bool {
        self.stop.is_requested()
    }
}
