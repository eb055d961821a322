mod batch;
mod burn_in;
mod cost;
mod drift;
mod histogram;
mod output;
mod protocol;
mod ramp;
mod resolve;
mod start;
mod states;
mod timing;

use hebbflow_api::{
    About, Cell, Cost, Invalid, Output, Params, Reads, Resolver, Result, Review, Stage, Tensor, anyhow, code,
};

use self::batch::Batch;
use crate::sample;

pub struct MonteCarlo;

impl Stage for MonteCarlo {
    fn about(&self) -> About {
        About {
            name: "mc",
            summary: "Heat-bath Monte Carlo. Columns are averages over the measured sweeps and the replicas. Each that ends in `_sigma` has its like for every layer: `m_tau`, `m_phi` and so on.",
            reads: Reads::Model(&[]),
            makes: None,
            params: resolve::params(),
            columns: &[
                ("m_sigma", "the overlap with the target archetype; in a spin glass, the magnetisation"),
                ("m_abs_sigma, m2_sigma, m4_sigma", "its size, square and fourth power"),
                ("n_sigma", "the overlap with the target's examples, for one layer or two"),
                (
                    "hidden_sigma",
                    "with `patterns = \"all\"`: the activity of the pattern's hidden unit, scaled like an overlap",
                ),
                (
                    "winner_sigma",
                    "the pattern whose overlap with the last state, or that of a row in a series, is largest in size over all replicas; an index, which has no mean",
                ),
                (
                    "m_max_sigma",
                    "the size of that overlap; replicas that have found different patterns each count their own",
                ),
                (
                    "c_sigma",
                    "with `since`: the overlap with the chain's own state at that sweep; null before it",
                ),
                (
                    "q_sigma, q2_sigma, q4_sigma",
                    "with two replicas or more: their overlap, its square and its fourth power",
                ),
                (
                    "energy, energy2",
                    "the energy per L, the geometric mean of the layers' sizes, and its square, with the field's part; absent if the couplings are not symmetric",
                ),
                ("ground_energy", "the lowest energy seen, burn-in included"),
                ("self_overlap", "the mean square of Gaussian spins"),
                ("loss", "1 − m_σ m_τ, for two layers"),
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
                    "at T = 0: whether the state at the end of the run is a fixed point or, in parallel updates, in a cycle of two",
                ),
                (
                    "swap_rate, round_trips",
                    "in tempering: the share of this rung's swaps accepted, and a ladder's trips from cold to hot and back",
                ),
                (
                    "first_sigma, last_sigma, archetype_sigma",
                    "with `states`: where the first replica began and ended, and its target, as text with `u` for +1 and `d` for −1",
                ),
                ("sweep, pattern", "the axes that `every` or `times`, and `patterns` add"),
                (
                    "ramp_T, ramp_field",
                    "in a series with a `ramp`: the values that the row's sweep was made with",
                ),
                (
                    "bin, density",
                    "with `histogram`: an axis of the bins' centres, and the probability density there",
                ),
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
        match outputs(cells) {
            Ok(outputs) => outputs.into_iter().map(Ok).collect(),
            Err(error) => cells.iter().map(|_| Err(anyhow!("{error:#}"))).collect(),
        }
    }

    fn review(&self, points: &[(&Params, Vec<&Output>)]) -> Review {
        match points.first() {
            Some((params, _)) if burn_in::is_automatic(params) => burn_in::review(points),
            _ => drift::review(points),
        }
    }

    fn export(&self, cell: &Cell) -> Result<Vec<Tensor>> {
        let subject = sample::subject(cell)?;
        let batch = Batch::simulate(subject, &[*cell], true)?;
        let outcome = batch.outcome(0).map_err(|cause| anyhow!("{cause}"))?;
        states::tensors(subject, batch.protocol(0).1, outcome)
    }

    fn cost(&self, params: &Params) -> Cost {
        cost::of(params).unwrap_or_default()
    }
}

/// Of cells that read one sample.
fn outputs(cells: &[Cell]) -> Result<Vec<Output>> {
    let subject = sample::subject(&cells[0])?;
    let batch = Batch::simulate(subject, cells, false)?;
    let output = |index| match batch.outcome(index) {
        Ok(outcome) => output::of(subject, batch.protocol(index), outcome),
        Err(cause) => Output::null(cause),
    };
    Ok((0..cells.len()).map(output).collect())
}
