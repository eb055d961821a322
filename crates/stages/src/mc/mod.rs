mod batch;
mod burn_in;
mod drift;
mod output;
mod protocol;
mod resolve;
mod states;

use hebbflow_api::{
    About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Review, Stage, Tensor, anyhow, code,
};
use hebbflow_samplers::Update;

use self::batch::Batch;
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
                    "the pattern whose overlap with the last state is largest in size; an index, which has no mean",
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
                    "by how many errors the halves of the measured sweeps differ, in the observable where that is most; 1 or 2 in equilibrium",
                ),
                (
                    "converged, two_cycle",
                    "at T = 0: whether the last state is a fixed point or, in parallel updates, in a cycle of two",
                ),
                (
                    "swap_rate, round_trips",
                    "in tempering: the share of this rung's swaps accepted, and a ladder's trips from cold to hot and back",
                ),
                (
                    "first_sigma, first_tau, last_sigma, last_tau, archetype_sigma, archetype_tau",
                    "with `states`: where the first replica began and ended, and its target, as text with `u` for +1 and `d` for −1",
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

    fn compute_batch(&self, cells: &[Cell]) -> Vec<Result<Output>> {
        let Ok(Sample(system)) = cells[0].model() else {
            return cells.iter().map(|_| Err(anyhow!("the input cannot be simulated"))).collect();
        };
        let batch = Batch::simulate(system, cells);
        let output = |(index, cell)| match batch.outcome(index) {
            Ok(outcome) => Ok(output::of(cell, system, outcome)),
            Err(cause) => Ok(Output::null(cause)),
        };
        cells.iter().enumerate().map(output).collect()
    }

    fn review(&self, points: &[(&Params, Vec<&Output>)]) -> Review {
        match points.first() {
            Some((params, _)) if burn_in::is_automatic(params) => burn_in::review(points),
            _ => drift::review(points),
        }
    }

    fn export(&self, cell: &Cell) -> Result<Vec<Tensor>> {
        let Sample(system) = cell.model()?;
        let batch = Batch::simulate(system, &[*cell]);
        let outcome = batch.outcome(0).map_err(|cause| anyhow!("{cause}"))?;
        states::tensors(system, &protocol::experiment(cell), outcome)
    }

    fn cost(&self, params: &Params) -> Cost {
        let schedule = protocol::schedule(params);
        let replicas = params.optional("replicas").unwrap_or(1.0);
        let spins = network::sizes(params).iter().sum::<usize>() as f64;
        let plan = params.get("K").and_then(|_| sample::plan(params).ok());
        let row = plan.map_or(spins / 2.0, |plan| plan.row_length());
        let slowdown = if schedule.update == Update::Shuffled || params.text("spins") == "gaussian" {
            10.0
        } else {
            1.0
        };
        let patterns = if schedule.all_patterns { params.optional("K").unwrap_or(1.0) } else { 1.0 };
        let rows = patterns * schedule.every.map_or(1, |every| 1 + schedule.sweeps / every) as f64;
        let sweep = replicas * (spins * (row * 1.8e-11 + 1e-9) * slowdown + 3e-7);
        let measurement = replicas * (patterns + replicas / 20.0) * (spins * 2e-10 + 1e-7);
        let witnesses = if schedule.tests_burn_in && replicas == 1.0 { 2.0 } else { 1.0 };
        let seconds = (schedule.burn_in as f64 * witnesses + schedule.sweeps as f64) * sweep
            + schedule.sweeps as f64 * measurement;
        let series = (10.0 + 13.0 * patterns) * 8.0 * schedule.sweeps.min(1024) as f64;
        let members = 16.0 * replicas * (3.0 * replicas + 13.0 * patterns);
        let outputs = if schedule.every.is_some() && replicas == 1.0 { 400.0 } else { 3e3 } * rows;
        let state = if params.text("spins") == "gaussian" { 8.0 * spins } else { spins / 4.0 } + 400.0;
        let snapshots = if schedule.tests_burn_in { 128.0 * 8.0 * state } else { 0.0 };
        let chains = replicas * (spins + 2.0 * row) * 16.0 + 4.0 * patterns * spins;
        Cost { seconds, bytes: chains + series + members + outputs + snapshots }
    }
}
