//! Many sweeps of chains abreast in one call, with the swaps between them.

use std::array::from_fn;

use super::across::{Across, CHAINS};
use super::ladders::LaneLadders;
use super::{Abreast, Bands, Record};
use crate::{Isa, Offers, gain_in_energy};

/// Sweeps of chains whose drives differ only in their gains.
pub struct Sweeps<'a> {
    pub count: usize,
    pub bands: &'a Bands,
    /// What one of the bands' whole numbers is worth.
    pub strength: f64,
    pub offers: Offers<'a>,
}

/// H, from Σ σᵢhᵢ. It is not −x/2, which could be −0.
#[inline(always)]
pub fn energy_of_pairs(both_ways: f64) -> f64 {
    0.0 - both_ways / 2.0
}

impl Sweeps<'_> {
    /// `chains` lists every index once, [`Abreast::CHAINS`] to a team. A chain that is moved takes the gain of its
    /// new place.
    pub fn make(
        self,
        isa: Isa,
        teams: &mut [impl AsMut<Abreast>],
        chains: &mut [usize],
        record: &mut Record,
    ) {
        record.begin(self.count, chains.len(), self.bands.words());
        let is_one_register = isa.register_bytes() == size_of::<Across>();
        let is_plain = teams.iter_mut().all(|team| team.as_mut().state.is_plain());
        match teams {
            // Several teams are swept while each other's swaps wait. A lone one would spend a third of its time on them.
            [team] if is_one_register && is_plain => {
                in_one_register(isa, self, team.as_mut(), chains, record)
            }
            _ => isa.run(
                #[inline(always)]
                || self.make_by_index(isa, teams, chains, record),
            ),
        }
    }

    #[inline(always)]
    fn energies(&self, team: &Abreast) -> [f64; CHAINS] {
        from_fn(|lane| energy_of_pairs(self.strength * team.product(lane) as f64))
    }

    #[inline(always)]
    fn make_by_index(
        mut self,
        isa: Isa,
        teams: &mut [impl AsMut<Abreast>],
        chains: &mut [usize],
        record: &mut Record,
    ) {
        let gains = Vec::from_iter(
            chains.iter().map(|&chain| teams[chain / CHAINS].as_mut().drive(chain % CHAINS).gain),
        );
        let has_swaps = !self.offers.logs.is_empty();
        let mut of_teams = vec![[0.0; CHAINS]; teams.len()];
        for sweep in 0..self.count {
            for (team, energies) in teams.iter_mut().zip(&mut of_teams) {
                team.as_mut().sweep(isa, self.bands);
                *energies = self.energies(team.as_mut());
            }
            let energies = of_teams.as_flattened();
            if has_swaps {
                self.offers.make_next(chains, |gap, [a, b]| gain_in_energy(gap, [energies[a], energies[b]]));
                for (&chain, &gain) in chains.iter().zip(&gains) {
                    teams[chain / CHAINS].as_mut().set_gain(chain % CHAINS, gain);
                }
            }
            let row = sweep * record.stride;
            for ((index, energy), &chain) in
                record.chains[row..].iter_mut().zip(&mut record.energies[row..]).zip(&*chains)
            {
                *index = chain;
                *energy = energies[chain];
            }
            for word in 0..self.bands.words() {
                let row = record.start_of_words(sweep, word);
                for (spins, &chain) in record.words[row..].iter_mut().zip(&*chains) {
                    *spins = teams[chain / CHAINS].as_mut().word(chain % CHAINS, word);
                }
            }
        }
    }
}

kernel! {
    /// What [`Sweeps::make_by_index`] does, for one team with plain drives.
    fn in_one_register(sweeps: Sweeps, team: &mut Abreast, chains: &mut [usize], record: &mut Record), with R {
        let mut ladders = LaneLadders::<R>::new(sweeps.offers, chains, team.state.gains);
        let of_one_product = energy_of_pairs(sweeps.strength);
        for sweep in 0..sweeps.count {
            super::sweep::<R, true>(team, sweeps.bands);
            // They differ from the energies at most in the sign of 0, and the swaps wait less for them.
            let at_once = from_fn(|lane| of_one_product * team.product(lane) as f64);
            team.state.gains = ladders.swap(sweep, at_once);
            let energies = sweeps.energies(team);
            let row = sweep * CHAINS;
            record.chains[row..][..CHAINS].copy_from_slice(&ladders.chains());
            record.energies[row..][..CHAINS].copy_from_slice(&ladders.by_place(energies));
            for word in 0..sweeps.bands.words() {
                let row = record.start_of_words(sweep, word);
                record.words[row..][..CHAINS].copy_from_slice(&ladders.by_place(*team.words(word)));
            }
        }
        chains.copy_from_slice(&ladders.chains()[..chains.len()]);
    }
}
