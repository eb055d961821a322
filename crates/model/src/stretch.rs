//! Many sweeps in one call, for systems so small that looking at a chain would cost as much as sweeping it.

/// All that is shown of an ensemble's chains after a sweep in a stretch. Chains are known by their indices.
#[derive(Clone, Copy)]
pub struct Glimpse<'a> {
    /// Each one's H. There may be more of them than chains.
    pub energies: &'a [f64],
    /// For every 64 spins, a word for each of the energies, with the bits of a [`crate::Spins`].
    pub words: &'a [u64],
}

/// Is given each chain's H by its index, and may reorder the chains.
pub type Trade<'a> = &'a mut dyn FnMut(&[f64], &mut [usize]);

/// Is given the chains in their present order.
pub type Look<'a> = &'a mut dyn FnMut(Glimpse, &[usize]);

/// An [`crate::Ensemble`] of one layer of spins ±1, whose overlaps are the usual ones.
pub trait Stretches {
    /// Makes so many sweeps, and calls `trade` and then `look` after each. `chains` lists every index once. Conditions
    /// belong to places in that list, so a chain that is moved takes those of its new place.
    fn sweep_stretch(&mut self, sweeps: u64, chains: &mut [usize], trade: Option<Trade>, look: Look);
}
