//! Many chains on one small layer, a team to each register. They reach the states that walkers would.

use hebbflow_kernels::{Abreast, Bands, Isa, Offers, Record, Sweeps, energy_of_pairs};
use hebbflow_model::{Chain, Conditions, Ensemble, Layer, Stretches, SweepOrder};
use hebbflow_samplers::share::{Taken, in_groups, is_worth_sharing};

use super::drives::Drives;
use super::storage::{Shape, multiplied_out};
use crate::pairwise::{Blocks, Couplings, Storage};

const CHAINS: usize = Abreast::CHAINS;
/// In products of bytes, of one sweep of all teams. It takes about a millisecond.
const MOST_IN_A_STRETCH: usize = 1 << 27;

pub struct Teams<'a> {
    drives: Drives<'a>,
    bands: Bands,
    /// What one of the whole numbers is worth.
    strength: f64,
    size: usize,
    chains: Vec<Chain>,
    /// A team for every [`CHAINS`] of them. It has the generators of those that are not cold.
    teams: Vec<Team>,
    /// Whether no chain has been cold or has had fields of its own, so that chains differ only in their drives.
    are_alike: bool,
    _thread: Taken,
}

struct Team {
    lanes: Abreast,
    /// A bit for each chain that is at T = 0.
    cold: u32,
    /// Those of them that the latest sweep left as they were.
    settled: u32,
}

/// The couplings as teams read them, if teams can make these sweeps and would be faster than walkers.
pub fn bands(blocks: &Blocks, order: &SweepOrder, chains: usize) -> Option<Bands> {
    let ([rows], [block]) = (&blocks.rows[..], &blocks.list[..]) else { return None };
    let isa = Isa::active();
    let size = rows.rows();
    // In cycles. A team sums every field afresh and waits for each spin; a walker pays for each flip.
    let of_team = (size * size / 8 + 12 * size) * 64 / isa.register_bytes();
    let of_walker = 300 + 6 * size;
    // Cold walkers cost less than that, so a single team must win by a third.
    let of_teams = (chains.div_ceil(CHAINS) * of_team).max(4 * of_team / 3);
    let suits = order.update.is_in_sequence()
        && order.layers == [Layer::Sigma]
        && block.weight == 1
        && size <= Bands::MOST_SPINS
        && blocks.entry_bound(block) <= i16::MAX as u128
        && of_teams < chains * of_walker;
    match blocks.storage {
        _ if !suits => None,
        Storage::Dense => (rows.columns() == size).then(|| Bands::new(isa, rows)),
        Storage::Factored => Some(Bands::new(isa, &multiplied_out(isa, blocks, &Shape::of(blocks)?).rows[0])),
    }
}

impl<'a> Teams<'a> {
    pub fn new(couplings: &'a Couplings, blocks: &Blocks, bands: Bands, chains: Vec<Chain>) -> Self {
        let drives = Drives::new(couplings, blocks);
        let teams = Vec::from_iter(chains.chunks(CHAINS).map(|chains| {
            let states = chains.iter().map(|chain| chain.spins[0].words());
            Team { lanes: Abreast::new(drives.isa, &bands, states), cold: 0, settled: 0 }
        }));
        let size = blocks.size(Layer::Sigma);
        let strength = blocks.list[0].strength;
        let mut all =
            Teams { drives, bands, strength, size, chains, teams, are_alike: true, _thread: Taken::new() };
        (0..all.chains.len()).for_each(|index| all.enter(index));
        all
    }

    /// Tells a chain's team all that follows from its conditions, and hands it the generators.
    fn enter(&mut self, index: usize) {
        let chain = &self.chains[index];
        let team = &mut self.teams[index / CHAINS];
        let lane = index % CHAINS;
        let is_cold = chain.temperature() == 0.0;
        self.are_alike &= !is_cold && !self.drives.has_own_fields(chain);
        team.cold = team.cold & !(1 << lane) | u32::from(is_cold) << lane;
        team.lanes.set_drive(lane, self.drives.of(chain));
        team.lanes.set_noise(lane, (!is_cold).then_some(&chain.stream.lanes));
        if self.drives.has_own_fields(chain) {
            let own_drive = self.drives.own_drives(chain);
            team.lanes.set_levels(
                lane,
                &self.bands,
                Layer::Sigma.sites(self.size).map(|site| 0.0 - own_drive(site)),
            );
        }
    }

    /// Σ σᵢhᵢ.
    #[inline]
    fn both_ways(&self, index: usize) -> f64 {
        self.strength * self.teams[index / CHAINS].lanes.product(index % CHAINS) as f64
    }

    /// Of one team's sweep, in products of bytes.
    #[inline]
    fn cost(&self) -> usize {
        CHAINS * self.size * (2 * self.size + 300)
    }

    /// For a change of conditions that alters more than a drive.
    #[inline(never)]
    fn enter_again(&mut self, index: usize) {
        let team = &mut self.teams[index / CHAINS];
        team.settled &= !(1 << (index % CHAINS));
        if let Some(generators) = team.lanes.noise(index % CHAINS) {
            self.chains[index].stream.lanes = generators;
        }
        self.enter(index);
    }
}

impl Team {
    fn is_moving(&self, chains: &[Chain]) -> bool {
        self.settled != (1 << chains.len()) - 1
    }

    #[inline]
    fn sweep(&mut self, isa: Isa, bands: &Bands, chains: &mut [Chain]) {
        self.lanes.sweep(isa, bands);
        self.write_spins(bands, chains);
    }

    /// It also finds which chains have settled.
    #[inline]
    fn write_spins(&mut self, bands: &Bands, chains: &mut [Chain]) {
        if bands.words() == 1 && self.cold == 0 {
            for (chain, lane) in chains.iter_mut().zip(0..CHAINS) {
                chain.spins[0].set_word(0, self.lanes.word(lane, 0));
            }
            return;
        }
        let mut unchanged = 0;
        for (chain, lane) in chains.iter_mut().zip(0..CHAINS) {
            let spins = &mut chain.spins[0];
            let mut flipped = 0;
            for index in 0..bands.words() {
                flipped |= spins.words()[index] ^ self.lanes.word(lane, index);
                spins.set_word(index, self.lanes.word(lane, index));
            }
            unchanged |= u32::from(flipped == 0) << lane;
        }
        self.settled = unchanged & self.cold;
    }
}

impl Ensemble for Teams<'_> {
    fn sweep(&mut self) {
        let isa = self.drives.isa;
        let bands = &self.bands;
        let cost = self.cost();
        let is_shared = is_worth_sharing(self.teams.len() * cost);
        let teams = self.teams.iter_mut().zip(self.chains.chunks_mut(CHAINS));
        let moving = teams.filter(|(team, chains)| team.is_moving(chains));
        if !is_shared {
            return moving.for_each(|(team, chains)| team.sweep(isa, bands, chains));
        }
        in_groups(moving.collect(), cost, |group| {
            group.iter_mut().for_each(|(team, chains)| team.sweep(isa, bands, chains))
        });
    }

    fn stretches(&mut self) -> Option<&mut dyn Stretches> {
        let cost = self.teams.len() * self.cost();
        let differ_in_gains = self.are_alike && self.drives.has_only_blocks();
        if differ_in_gains && cost <= MOST_IN_A_STRETCH && !is_worth_sharing(cost) {
            Some(self)
        } else {
            None
        }
    }

    #[inline]
    fn chain(&self, index: usize) -> &Chain {
        &self.chains[index]
    }

    fn snapshot(&self, index: usize) -> Chain {
        let mut chain = self.chains[index].clone();
        if let Some(generators) = self.teams[index / CHAINS].lanes.noise(index % CHAINS) {
            chain.stream.lanes = generators;
        }
        chain
    }

    fn is_settled(&self, index: usize) -> bool {
        self.teams[index / CHAINS].settled >> (index % CHAINS) & 1 == 1
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        let chain = &mut self.chains[index];
        let before = std::mem::replace(&mut chain.conditions, conditions);
        let was_plain = before.temperature != 0.0 && before.field == 0.0;
        if was_plain && conditions.temperature != 0.0 && !self.drives.has_own_fields(chain) {
            self.teams[index / CHAINS].lanes.set_drive(index % CHAINS, self.drives.of(chain));
        } else if before != conditions {
            self.enter_again(index);
        }
    }

    fn swap_conditions(&mut self, pairs: &[[usize; 2]]) {
        for &[a, b] in pairs {
            let [of_a, of_b] = [self.chains[a].conditions, self.chains[b].conditions];
            if !self.are_alike {
                self.set_conditions(a, of_b);
                self.set_conditions(b, of_a);
                continue;
            }
            let drive_of_a = self.teams[a / CHAINS].lanes.drive(a % CHAINS);
            let drive_of_b = self.teams[b / CHAINS].lanes.drive(b % CHAINS);
            self.chains[a].conditions = of_b;
            self.chains[b].conditions = of_a;
            self.teams[a / CHAINS].lanes.set_drive(a % CHAINS, drive_of_b);
            self.teams[b / CHAINS].lanes.set_drive(b % CHAINS, drive_of_a);
        }
    }

    fn energy(&self, index: usize) -> f64 {
        self.drives.energy(self.both_ways(index), &self.chains[index].spins)
    }

    fn energies(&self, indices: &[usize], energies: &mut [f64]) {
        let all = indices.iter().zip(energies);
        if self.drives.has_only_blocks() {
            all.for_each(|(&index, energy)| *energy = energy_of_pairs(self.both_ways(index)));
        } else {
            all.for_each(|(&index, energy)| *energy = self.energy(index));
        }
    }
}

impl Stretches for Teams<'_> {
    fn sweep_stretch(&mut self, count: usize, offers: Offers, chains: &mut [usize], record: &mut Record) {
        let bands = &self.bands;
        let of_places = Vec::from_iter(chains.iter().map(|&index| self.chains[index].conditions));
        let sweeps = Sweeps { count, bands, strength: self.strength, offers };
        sweeps.make(self.drives.isa, &mut self.teams, chains, record);
        for (&index, conditions) in chains.iter().zip(of_places) {
            self.chains[index].conditions = conditions;
        }
        for (team, chains) in self.teams.iter_mut().zip(self.chains.chunks_mut(CHAINS)) {
            team.write_spins(bands, chains);
        }
    }
}

impl AsMut<Abreast> for Team {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Abreast {
        &mut self.lanes
    }
}
