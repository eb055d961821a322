//! Hebbian networks of one or two layers. One layer is treated as its own partner.

mod curve;
mod modes;
mod retrieval;
mod spin_glass;
mod state;

use std::cell::OnceCell;

use hebbflow_model::{Layer, Network, Quality, Rule};
use modes::Modes;
use state::State;

use crate::field::SignalLaw;
use crate::solution::{Phase, Solution};
use crate::system::{Branch, Line, Noise, Signal, Theory};
use crate::unsolved::{Result, require};

/// Free energies this close are equal. Where retrieval sets in continuously it then counts as stable.
const EQUAL_FREE_ENERGIES: f64 = 1e-13;
/// The table of a binomial signal's values grows as √M.
const MOST_BINOMIAL_EXAMPLES: u64 = 10_000_000_000;

pub struct Hebbian {
    network: Network,
    temperature: f64,
    modes: Modes,
    /// Whether the layers are alike, so that one stands for both.
    mirrored: bool,
    binomial: bool,
    /// Built on first use: only retrieval needs them.
    signals: [OnceCell<SignalLaw>; 2],
}

/// The two solutions at one point.
struct Rivals {
    retrieval: Option<State>,
    spin_glass: State,
    phase: Phase,
}

impl Hebbian {
    pub fn new(mut network: Network, signal: Signal, noise: Noise, temperature: f64) -> Result<Hebbian> {
        if network.layers == 1 {
            network = Network { gamma: 1.0, rho: [network.rho[0]; 2], ..network };
        }
        let binomial = signal == Signal::Binomial && network.rule != Rule::Storage;
        validate(&network, binomial)?;
        let mirrored =
            network.gamma == 1.0 && network.learnt_rho(Layer::Sigma) == network.learnt_rho(Layer::Tau);
        let modes = Modes::new(&network, noise);
        Ok(Hebbian { network, temperature, modes, mirrored, binomial, signals: Default::default() })
    }

    fn root_load(&self) -> f64 {
        libm::sqrt(self.network.lambda())
    }

    fn signal(&self, layer: usize) -> &SignalLaw {
        let layer = if self.network.rho[0] == self.network.rho[1] { 0 } else { layer };
        let rho = self.network.learnt_rho(Layer::BOTH[layer]);
        self.signals[layer].get_or_init(|| match self.network.examples {
            Some(examples) if self.binomial && rho > 0.0 => {
                SignalLaw::binomial(Quality::from_rho(examples, rho))
            }
            _ => SignalLaw::gaussian(rho),
        })
    }

    fn retrieval(&self) -> Result<Option<State>> {
        Ok(retrieval::solution(self)?.map(|point| State::new(self, &point)))
    }

    fn rivals(&self, retrieval: Option<State>) -> Result<Rivals> {
        let spin_glass = State::new(self, &spin_glass::solution(self)?);
        let phase = match &retrieval {
            Some(state) if excess_free_energy(state, &spin_glass) <= 0.0 => Phase::StableRetrieval,
            Some(_) => Phase::MetastableRetrieval,
            None if spin_glass::is_paramagnet(self) => Phase::Paramagnet,
            None => Phase::SpinGlass,
        };
        Ok(Rivals { retrieval, spin_glass, phase })
    }

    /// T(1 − Λ) on retrieval. The m = 0 solution is unstable wherever q > 0, so there the line is the
    /// spin-glass line, whose margin is better conditioned.
    fn stability(&self, branch: Branch) -> Result<f64> {
        let retrieval = match branch {
            Branch::Retrieval => self.retrieval()?,
            Branch::SpinGlass => None,
            Branch::Equilibrium => {
                let rivals = self.rivals(self.retrieval()?)?;
                rivals.retrieval.filter(|_| rivals.phase == Phase::StableRetrieval)
            }
        };
        Ok(retrieval.map_or_else(
            || spin_glass::paramagnet_margin(self),
            |state| self.temperature - state.instability,
        ))
    }
}

impl Theory for Hebbian {
    fn solve(&self, branch: Branch) -> Result<Solution> {
        Ok(self.rivals(self.retrieval()?)?.choose(self, branch))
    }

    fn margin(&self, line: Line) -> Result<f64> {
        match line {
            Line::Retrieval => Ok(retrieval::capacity(self)?.root_load - self.root_load()),
            Line::FirstOrder => {
                let Rivals { retrieval, spin_glass, .. } = self.rivals(self.retrieval()?)?;
                Ok(retrieval.map_or(1.0, |state| excess_free_energy(&state, &spin_glass)))
            }
            Line::SpinGlass => Ok(spin_glass::paramagnet_margin(self)),
            Line::Instability(branch) => self.stability(branch),
        }
    }

    fn state_on(&self, line: Line) -> Result<Solution> {
        match line {
            Line::Retrieval => {
                let fold = retrieval::capacity(self)?.fold.map(|point| State::new(self, &point));
                Ok(self.rivals(fold)?.choose(self, Branch::Retrieval))
            }
            Line::FirstOrder => {
                Ok(Solution { phase: Phase::StableRetrieval, ..self.solve(Branch::Retrieval)? })
            }
            Line::SpinGlass if self.temperature > 0.0 => {
                let spin_glass = State::new(self, &spin_glass::paramagnet(self));
                let retrieves = self.retrieval()?.is_some();
                Ok(spin_glass
                    .solution(self, if retrieves { Phase::StableRetrieval } else { Phase::Paramagnet }))
            }
            Line::SpinGlass => self.solve(Branch::SpinGlass),
            Line::Instability(branch) => self.solve(branch),
        }
    }

    fn needs_retrieval(&self, line: Line) -> bool {
        matches!(line, Line::FirstOrder | Line::Instability(Branch::Retrieval))
    }
}

impl Rivals {
    fn choose(&self, model: &Hebbian, branch: Branch) -> Solution {
        let state = match (branch, &self.retrieval) {
            (Branch::Retrieval, Some(state)) => state,
            (Branch::Equilibrium, Some(state)) if self.phase == Phase::StableRetrieval => state,
            _ => &self.spin_glass,
        };
        state.solution(model, self.phase)
    }
}

fn excess_free_energy(retrieval: &State, spin_glass: &State) -> f64 {
    retrieval.free_energy - spin_glass.free_energy - EQUAL_FREE_ENERGIES * spin_glass.free_energy.abs()
}

fn validate(network: &Network, binomial: bool) -> Result<()> {
    let allowed = |value: f64| (0.0..f64::INFINITY).contains(&value);
    require(matches!(network.layers, 1 | 2), "a network has one layer or two")?;
    require(allowed(network.alpha), "alpha must be finite and not negative")?;
    require(allowed(network.gamma) && network.gamma > 0.0, "gamma must be finite and positive")?;
    require(
        network.rho.into_iter().all(allowed),
        "rho must be finite and not negative, so r must be in (0, 1]",
    )?;
    match network.examples {
        None => {
            require(network.rule != Rule::Unsupervised, "the unsupervised rule needs M")?;
            require(!binomial, "the binomial signal needs M")
        }
        Some(examples) => {
            require(examples > 0, "M must be at least 1")?;
            let too_many = "the binomial signal takes at most 10¹⁰ examples; use the Gaussian signal";
            require(!binomial || examples <= MOST_BINOMIAL_EXAMPLES, too_many)
        }
    }
}
