//! The swaps of replica exchange. Chains are known by their indices, and temperatures belong to places in a list of those.

use std::hint::select_unpredictable;

/// A swap that is offered to two neighbouring rungs of one ladder.
#[derive(Clone, Copy, Debug)]
pub struct Offer {
    /// The colder first.
    pub places: [usize; 2],
    /// β − β'.
    pub gap: f64,
}

/// The offers after some sweeps. Without tempering there are none.
#[derive(Clone, Copy, Default)]
pub struct Offers<'a> {
    /// After the first sweep and after the second, and so on in turn. Neither has a place twice.
    pub in_turn: [&'a [Offer]; 2],
    /// ln u of a uniform u, for one offer after another.
    pub logs: &'a [f64],
}

impl<'a> Offers<'a> {
    /// Takes those of the next sweep, with their logarithms.
    #[inline(always)]
    pub fn take_next(&mut self) -> (&'a [Offer], &'a [f64]) {
        let [offers, later] = self.in_turn;
        let (logs, rest) = self.logs.split_at(offers.len());
        *self = Offers { in_turn: [later, offers], logs: rest };
        (offers, logs)
    }

    /// Makes those of the next sweep. Each is accepted with probability min(1, exp(`gain`)), which is given the offer's
    /// gap and its two chains.
    #[inline(always)]
    pub fn make_next(&mut self, chains: &mut [usize], gain: impl Fn(f64, [usize; 2]) -> f64) {
        let (offers, logs) = self.take_next();
        for (&Offer { places: [cold, hot], gap }, &log) in offers.iter().zip(logs) {
            let [a, b] = [chains[cold], chains[hot]];
            // No branch could be foreseen, and one that fails here has waited for the whole sweep.
            let colder = select_unpredictable(log < gain(gap, [a, b]), b, a);
            chains[cold] = colder;
            chains[hot] = a ^ b ^ colder;
        }
    }
}

/// By how much the ln of two chains' Boltzmann weight would rise in a swap: (β − β')(H − H').
#[inline(always)]
pub fn gain_in_energy(gap: f64, [of_colder, of_hotter]: [f64; 2]) -> f64 {
    gap * (of_colder - of_hotter)
}
