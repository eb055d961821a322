mod resolve;

use hebbflow_api::{
    About, Cell, Checkpoint, Cost, Invalid, Output, Params, Reads, Resolver, Result, Stage, Value, anyhow,
    code,
};
use hebbflow_model::Layer;
use hebbflow_samplers::{Experiment, Journal, Outcome, Schedule, Start, Update, simulate};

use crate::columns;
use crate::network;
use crate::sample::{self, Sample};

pub struct MonteCarlo;

impl Stage for MonteCarlo {
    fn about(&self) -> About {
        About {
            name: "mc",
            summary: "Heat-bath Monte Carlo. Columns are averages over the measured sweeps and the replicas.",
            reads: Reads::Model(&["coupling", "spin-glass", "boltzmann"]),
            makes: None,
            params: resolve::params(),
            columns: &[
                (
                    "m_sigma, m_tau",
                    "the overlap with the target archetype; in a spin glass, the magnetisation",
                ),
                (
                    "m_abs_sigma, m_abs_tau, m2_sigma, m2_tau, m4_sigma, m4_tau",
                    "its size, square and fourth power",
                ),
                ("n_sigma, n_tau", "the overlap with the target's examples"),
                (
                    "hidden_sigma, hidden_tau",
                    "with `patterns = \"all\"`: the activity of the pattern's hidden unit, scaled like an overlap",
                ),
                (
                    "winner_sigma, winner_tau",
                    "the pattern whose overlap with the last state is largest in size",
                ),
                (
                    "q_sigma, q_tau, q2_sigma, q2_tau, q4_sigma, q4_tau",
                    "with two replicas or more: their overlap, its square and its fourth power",
                ),
                ("energy, energy2", "the energy per L = √(N N̄), and its square"),
                ("ground_energy", "the lowest energy seen, burn-in included"),
                ("self_overlap", "the mean square of Gaussian spins"),
                ("loss", "1 − m_σ m_τ"),
                (
                    "autocorrelation",
                    "the energy's integrated autocorrelation time, in sweeps; ½ if there is none",
                ),
                (
                    "drift",
                    "the energy's second half minus its first, in errors; far from 0 before equilibrium",
                ),
                (
                    "converged, two_cycle",
                    "at T = 0: whether the last state is a fixed point or, in parallel updates, in a cycle of two",
                ),
                (
                    "swap_rate, round_trips",
                    "in tempering: the share of this rung's swaps accepted, and a ladder's trips from cold to hot and back",
                ),
                ("sweep, pattern", "the axes that `every` and `patterns` add"),
            ],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        resolve::resolve(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        self.compute_batch(&[*cell]).remove(0)
    }

    /// Cells with one schedule are swept together, and so are the rungs of one ladder.
    fn compute_batch(&self, cells: &[Cell]) -> Vec<Result<Output>> {
        let mut runs = Vec::<(Schedule, Vec<Experiment>)>::new();
        let mut place = |cell: &Cell| {
            let (schedule, own) = (schedule(cell.params), experiment(cell));
            let rung =
                |temperature: &Value| Experiment { temperature: temperature.number().unwrap_or(0.0), ..own };
            let ladder: Vec<_> = cell.params.items("_ladder").iter().map(rung).collect();
            let run = runs
                .iter()
                .position(|run| run.0 == schedule && (ladder.is_empty() || run.1 == ladder))
                .unwrap_or_else(|| {
                    runs.push((schedule, ladder));
                    runs.len() - 1
                });
            let experiments = &mut runs[run].1;
            let seat = experiments.iter().position(|other| *other == own).unwrap_or_else(|| {
                experiments.push(own);
                experiments.len() - 1
            });
            (run, seat)
        };
        let places: Vec<_> = cells.iter().map(&mut place).collect();
        let Ok(Sample(system)) = cells[0].model() else {
            return cells.iter().map(|_| Err(anyhow!("the input cannot be simulated"))).collect();
        };
        let mut journals: Vec<_> = runs.iter().map(|run| Checkpoints(vec![None; run.1.len()])).collect();
        for (cell, &(run, seat)) in cells.iter().zip(&places) {
            journals[run].0[seat] = cell.checkpoint;
        }
        let outcomes: Vec<_> = runs
            .iter()
            .zip(&journals)
            .map(|((schedule, experiments), journal)| simulate(system, schedule, experiments, journal))
            .collect();
        places
            .into_iter()
            .map(|(run, seat)| {
                Ok(outcomes[run][seat]
                    .as_ref()
                    .map_or_else(|cause| Output::null(cause), |outcome| output(outcome, &runs[run].0)))
            })
            .collect()
    }

    fn cost(&self, params: &Params) -> Cost {
        let (schedule, replicas) = (schedule(params), params.optional("replicas").unwrap_or(1.0));
        let spins = network::sizes(params).iter().sum::<usize>() as f64;
        let row = sample::plan(params).map_or(spins / 2.0, |plan| plan.row_length());
        let slowdown = if schedule.update == Update::Shuffled || params.text("spins") == "gaussian" {
            10.0
        } else {
            1.0
        };
        let patterns = if schedule.all_patterns { params.optional("K").unwrap_or(1.0) } else { 1.0 };
        let rows = patterns * schedule.every.map_or(1, |every| 1 + schedule.sweeps / every) as f64;
        let sweep = replicas * (spins * (row * 1.8e-11 + 1e-9) * slowdown + 3e-7);
        let measurement = replicas * (patterns + replicas / 20.0) * (spins * 2e-10 + 1e-7);
        let seconds =
            (schedule.burn_in + schedule.sweeps) as f64 * sweep + schedule.sweeps as f64 * measurement;
        let series = (10.0 + 13.0 * patterns) * 8.0 * schedule.sweeps.min(1024) as f64;
        Cost {
            seconds,
            bytes: replicas * (spins + 2.0 * row) * 16.0 + series + 3e3 * rows + 4.0 * patterns * spins,
        }
    }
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

fn layer(name: &str) -> Option<Layer> {
    Layer::BOTH.into_iter().zip(["sigma", "tau"]).find(|known| known.1 == name).map(|known| known.0)
}

fn schedule(params: &Params) -> Schedule {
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
    }
}

fn experiment(cell: &Cell) -> Experiment {
    let number = |name, otherwise: f64| cell.params.optional(name).unwrap_or(otherwise);
    Experiment {
        origin: sample::origin(cell),
        temperature: number("T", 0.0),
        replicas: number("replicas", 1.0) as usize,
        target: number("target", 0.0) as usize,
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

fn output(outcome: &Outcome, schedule: &Schedule) -> Output {
    let diagnostics = outcome.diagnostics;
    Output::from_rows(outcome.rows.iter().map(|measured| {
        let mut row = Output::default();
        measured.sweep.into_iter().for_each(|sweep| row.exact("sweep", sweep as f64));
        measured.pattern.into_iter().for_each(|pattern| row.exact("pattern", pattern));
        for &(observable, estimate) in &measured.values {
            row.measured(columns::name(observable), estimate.mean, estimate.error);
        }
        for (name, value) in [("autocorrelation", diagnostics.autocorrelation), ("drift", diagnostics.drift)]
        {
            match value {
                Some(value) => row.measured(name, value, None),
                None => row.status("autocorrelation and drift need 8 measured sweeps"),
            }
        }
        let endings =
            ["converged", "two_cycle"].into_iter().take(1 + usize::from(schedule.update == Update::Parallel));
        let swaps = ["swap_rate", "round_trips"].into_iter().zip(diagnostics.tempering.into_iter().flatten());
        for (name, value) in endings.zip(diagnostics.endings.into_iter().flatten()).chain(swaps) {
            row.measured(name, value, None);
        }
        row
    }))
}
