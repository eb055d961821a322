//! What the samplers ask of one sample of a model.

use hebbflow_kernels::Isa;

use crate::{Chain, Conditions, Direction, Layer, Spins, Stretches, SweepOrder};

/// How a sample moves. Implement it only to be faster than a [`crate::SpinModel`], or for units that are not ±1.
///
/// Nothing is asked of it that its [`crate::Description`] says it lacks.
pub trait Dynamics: Send + Sync {
    /// Takes over some chains, new or from a checkpoint. The error says why the model does not exist for them.
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        chains: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String>;

    /// Starts an enumeration at the state with every spin down. It visits all layers but `summed`, which is one of
    /// the description's independent layers.
    fn walk(&self, temperature: f64, summed: Option<Layer>) -> Result<Box<dyn Walk + '_>, String>;

    /// Whether a state is as likely as the one with every spin reversed.
    fn has_flip_symmetry(&self) -> bool;

    /// Whether its ensembles are certain to leave [`Ensemble::log_weight`] at −H/T, so that tempering need not ask them.
    fn has_boltzmann_weights(&self) -> bool {
        false
    }

    /// Each state after one update of every spin at once at T = 0, if there is a quicker way to that than an ensemble.
    fn step_at_once(&self, _states: &[Vec<Spins>]) -> Option<Vec<Vec<Spins>>> {
        None
    }

    /// The error says why there is no such model at this temperature.
    fn exists_at(&self, _temperature: f64) -> Result<(), String> {
        Ok(())
    }

    /// Why something is infinite at β = 0, if it is.
    fn divergence_at_zero_beta(&self, _measured: Measured) -> Option<&'static str> {
        None
    }
}

/// What an observable is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measured {
    Spins,
    Energy,
    HiddenUnits,
}

/// Independent chains on one sample. They are swept together only to share the sample's trips through the
/// processor's cache: no chain's states may depend on the others, or on the number of threads.
///
/// The methods from [`Self::energies`] on only repeat the others for several chains, and so no model has to write them.
pub trait Ensemble {
    /// Makes one sweep of every chain by the heat bath, P(σ_i = +1) = (1 + tanh βh_i)/2, where h_i includes the
    /// chain's external field. At T = 0 a zero field keeps the spin.
    fn sweep(&mut self);

    /// Its stream may lag, unless it is a [`Self::snapshot`].
    fn chain(&self, index: usize) -> &Chain;

    fn set_conditions(&mut self, index: usize, conditions: Conditions);

    /// H without the external field's part, and not yet divided by the size.
    fn energy(&self, index: usize) -> f64;

    /// Whether no sweep will change the chain while its conditions stay, as at a fixed point at T = 0. It is then
    /// no longer looked at after each one.
    fn is_settled(&self, _index: usize) -> bool {
        false
    }

    /// Says how many sweeps are to come, so that the ensemble can tell what is worth preparing. It changes no result.
    fn expect_sweeps(&mut self, _count: u64) {}

    /// A quicker way to the same states and energies, if it has one under the present conditions. Some dozens of
    /// its sweeps must take well under a second, since a run cannot be stopped between them.
    fn stretches(&mut self) -> Option<&mut dyn Stretches> {
        None
    }

    /// A chain from which a new ensemble goes on exactly as this one would. Whatever does not follow from its
    /// spins bit for bit, such as a running sum of floats, belongs in its `kept`.
    fn snapshot(&self, index: usize) -> Chain {
        self.chain(index).clone()
    }

    /// ln of the weight that a chain's state has at some temperature, where `energy` is its H.
    fn log_weight(&self, _index: usize, energy: f64, temperature: f64) -> f64 {
        -energy / temperature
    }

    /// The activity of a pattern's hidden unit, where that is a variable of its own.
    fn hidden(&self, _index: usize, _pattern: usize) -> Option<f64> {
        None
    }

    /// Σ x_i σ_i / N.
    #[inline(always)]
    fn overlap_with(&self, index: usize, layer: Layer, direction: &Direction) -> f64 {
        direction.overlap(&self.chain(index).spins[layer.index()])
    }

    /// Of two chains of this ensemble, or of copies that were taken of them earlier.
    #[inline(always)]
    fn overlap_between(&self, a: &Chain, b: &Chain, layer: Layer) -> f64 {
        a.spins[layer.index()].overlap(&b.spins[layer.index()])
    }

    fn energies(&self, indices: &[usize], energies: &mut [f64]) {
        for (&index, energy) in indices.iter().zip(energies) {
            *energy = self.energy(index);
        }
    }

    fn overlaps_with(&self, indices: &[usize], layer: Layer, direction: &Direction, overlaps: &mut [f64]) {
        Isa::active().run(
            #[inline(always)]
            || {
                for (&index, overlap) in indices.iter().zip(overlaps) {
                    *overlap = self.overlap_with(index, layer, direction);
                }
            },
        );
    }

    /// Within each group of so many chains, for the pairs (a, b) with b < a, in the order of a and then of b.
    fn overlaps_within(&self, indices: &[usize], group: usize, layer: Layer, overlaps: &mut [f64]) {
        Isa::active().run(
            #[inline(always)]
            || {
                let mut first = 0;
                let [mut a, mut b] = [1, 0];
                for overlap in overlaps {
                    let [own, other] = [indices[first + a], indices[first + b]];
                    *overlap = self.overlap_between(self.chain(own), self.chain(other), layer);
                    b += 1;
                    if b == a {
                        [a, b] = [a + 1, 0];
                    }
                    if a == group {
                        first += group;
                        a = 1;
                    }
                }
            },
        );
    }

    /// The chains of each pair trade their conditions. A pair may be of one chain twice.
    fn swap_conditions(&mut self, pairs: &[[usize; 2]]) {
        for &[a, b] in pairs.iter().filter(|[a, b]| a != b) {
            let of_a = self.chain(a).conditions;
            self.set_conditions(a, self.chain(b).conditions);
            self.set_conditions(b, of_a);
        }
    }
}

/// One state after another, for an enumeration. The spins that it visits are numbered through their layers.
pub trait Walk {
    fn flip(&mut self, spin: usize);

    /// H, without the terms that hold a spin of the summed layer.
    fn energy(&self) -> f64;

    /// At T = 0, energies and fields closer than this are equal.
    fn resolution(&self) -> f64 {
        1e-9
    }

    /// Writes H for each state of the first spins, and returns true, if it has a quicker way to that than flips. Those
    /// spins are all down, and a set bit of an energy's place stands for one that is up.
    fn tabulate(&mut self, _energies: &mut [f64]) -> bool {
        false
    }

    /// Whether it is certain that no term of H holds more than two spins, so that weights follow from one another.
    fn is_quadratic(&self) -> bool {
        false
    }

    /// Whether H is certain to stay the same when every spin is reversed, so that half the states are enough.
    fn is_even(&self) -> bool {
        false
    }

    /// The field on each spin of the summed layer.
    fn summed_fields(&self) -> &[f64] {
        &[]
    }
}
