use hebbflow_model::Layer;
use hebbflow_physics::{Spins, Stream, System};

use crate::Experiment;

/// All that a chain's future depends on.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Chain {
    pub temperature: f64,
    /// By layer.
    pub spins: Vec<Spins>,
    /// Gaussian spins or hidden units; empty until their ensemble has started them.
    pub reals: Vec<f64>,
    pub stream: Stream,
}

impl Chain {
    pub fn start(system: &System, experiment: &Experiment, replica: usize) -> Chain {
        let layers = system.couplings.layers().iter();
        let address =
            [experiment.temperature.to_bits(), experiment.target as u64, experiment.trial, replica as u64];
        Chain {
            temperature: experiment.temperature,
            spins: layers.map(|&layer| experiment.first_state(system, layer, replica)).collect(),
            reals: Vec::new(),
            stream: experiment.origin.stream("chain", &address),
        }
    }
}

/// Independent chains on one system. They are swept together only to share the couplings' trips through the
/// processor's cache: no chain's states depend on the others.
pub trait Ensemble {
    /// Updates every spin of every chain once.
    fn sweep(&mut self);

    fn chain(&self, index: usize) -> &Chain;

    fn set_temperature(&mut self, index: usize, temperature: f64);

    /// H, not yet divided by the size.
    fn energy(&self, index: usize) -> f64;

    /// ln of the weight that a chain's state has at some temperature, where `energy` is its H.
    fn log_weight(&self, _index: usize, energy: f64, temperature: f64) -> f64 {
        -energy / temperature
    }

    /// The mean square spin, where spins are not ±1.
    fn self_overlap(&self, _index: usize) -> Option<f64> {
        None
    }

    /// The activity of a pattern's hidden unit, where that is a variable of its own.
    fn hidden(&self, _index: usize, _pattern: usize) -> Option<f64> {
        None
    }

    fn overlap_with(&self, index: usize, layer: Layer, pattern: &Spins) -> f64 {
        self.chain(index).spins[layer.index()].overlap(pattern)
    }

    /// Of two chains of this ensemble, or of copies that were taken of them earlier.
    fn overlap_between(&self, a: &Chain, b: &Chain, layer: Layer) -> f64 {
        a.spins[layer.index()].overlap(&b.spins[layer.index()])
    }
}

/// An experiment's chains after some number of sweeps.
pub struct Moment<'a> {
    pub ensemble: &'a dyn Ensemble,
    pub experiment: &'a Experiment,
    /// Their places in the ensemble: the replicas, and then any witnesses.
    pub chains: &'a [usize],
    /// H/L of each.
    pub energies: &'a [f64],
    pub sweep: u64,
}
