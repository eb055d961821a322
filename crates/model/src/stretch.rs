//! Many sweeps in one call, for systems so small that looking at a chain would cost as much as sweeping it.

use hebbflow_kernels::{Offers, Record};

/// An [`crate::Ensemble`] of one layer of spins ±1, whose overlaps are the usual ones.
pub trait Stretches {
    /// Makes so many sweeps, each with its offers. `chains` lists every index once. Conditions belong to places in that
    /// list, so a chain that is moved takes those of its new place.
    fn sweep_stretch(&mut self, sweeps: usize, offers: Offers, chains: &mut [usize], record: &mut Record);
}
