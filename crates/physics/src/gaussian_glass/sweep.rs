//! Metropolis steps of Gaussian spins, one after another.

use std::ops::Range;

use hebbflow_kernels::{Isa, Matrix, dot};
use hebbflow_model::{Chain, Layer, Site, SweepOrder};

use super::steps::{Abreast, BLOCK, Steps};

/// Spins in single precision get a new unit once their sum of squares is so many times the old one's square.
const MOST_GROWTH: f64 = 1e30;
/// Chains whose steps are made together.
const TEAM: usize = 16;

pub struct Glass<'a> {
    pub isa: Isa,
    /// Whole numbers.
    pub bonds: &'a Matrix,
    pub scale: f64,
    pub kappa: f64,
}

/// The chain's `reals` are its spins.
pub struct Walker {
    pub chain: Chain,
    pub energy: f64,
}

/// A chain's spins in single precision, which halves the time of a field and leaves it good to about 10⁻⁶.
struct Singles {
    values: Vec<f32>,
    unit: f64,
}

impl Singles {
    /// `squares` is about Σ z².
    fn new(spins: &[f64], squares: f64) -> Singles {
        let mut singles =
            Singles { values: vec![0.0; spins.len()], unit: squares.max(f64::MIN_POSITIVE).sqrt() };
        singles.follow(spins, squares, 0..spins.len());
        singles
    }

    /// Once the spins of a block have changed.
    #[inline(always)]
    fn follow(&mut self, spins: &[f64], squares: f64, block: Range<usize>) {
        if squares > MOST_GROWTH * self.unit * self.unit {
            *self = Singles::new(spins, squares);
        }
        let inverse = 1.0 / self.unit;
        for (value, spin) in self.values[block.clone()].iter_mut().zip(&spins[block]) {
            *value = (spin * inverse) as f32;
        }
    }
}

impl Glass<'_> {
    pub fn size(&self) -> usize {
        self.bonds.rows()
    }

    /// Σ_k J_ik z_k.
    pub fn field(&self, index: usize, spins: &[f64]) -> f64 {
        self.scale * self.bonds.row_dot(self.isa, index, spins)
    }

    /// −Σ_{i<k} J_ik z_i z_k.
    pub fn energy(&self, spins: &[f64]) -> f64 {
        -spins.iter().enumerate().map(|(index, spin)| spin * self.field(index, spins)).sum::<f64>() / 2.0
    }

    pub fn walker(&self, mut chain: Chain) -> Walker {
        if let Ok(kept) = std::mem::take(&mut chain.kept).try_into() {
            return Walker { chain, energy: f64::from_le_bytes(kept) };
        }
        chain.reals = chain.spins[0].signs().into_iter().map(f64::from).collect();
        let sides = chain.spins[0].sides();
        let mut fields = vec![0_i64; self.bonds.stride()];
        self.bonds.add_rows(self.isa, &sides.up, &sides.down, 0, &mut fields);
        let terms = chain.reals.iter().zip(fields).map(|(spin, field)| spin * (self.scale * field as f64));
        let both_ways: f64 = terms.sum();
        Walker { chain, energy: -both_ways / 2.0 }
    }

    pub fn sweep_scattered(&self, Walker { chain, energy }: &mut Walker, order: &SweepOrder) {
        let mut sites = Vec::new();
        order.list_sites(&chain.spins, &mut chain.stream, &mut sites);
        let mut steps = Steps::new(self.isa, self.kappa, chain);
        for (turn, site) in sites.into_iter().enumerate() {
            let field = self.field(site.index, &chain.reals);
            *energy -= field * steps.make(turn, chain, site, field);
        }
    }

    /// The energy is summed afresh, as −Σ_i z_i Σ_{k<i} J_ik z_k, so that no rounding piles up.
    pub fn sweep_in_turn(&self, walkers: &mut [&mut Walker]) {
        let mut all_steps: Vec<_> =
            walkers.iter_mut().map(|walker| Steps::new(self.isa, self.kappa, &mut walker.chain)).collect();
        let mut all_singles = Vec::new();
        for (walker, steps) in walkers.iter_mut().zip(&all_steps) {
            all_singles.push(Singles::new(&walker.chain.reals, steps.squares));
            walker.energy = 0.0;
        }
        for first in (0..self.size()).step_by(BLOCK) {
            self.isa.run(
                #[inline(always)]
                || self.update_block(first, walkers, &mut all_steps, &mut all_singles),
            );
        }
    }

    #[inline(always)]
    fn update_block(
        &self,
        first: usize,
        walkers: &mut [&mut Walker],
        all_steps: &mut [Steps],
        all_singles: &mut [Singles],
    ) {
        let block = first..self.size().min(first + BLOCK);
        let from_earlier = self.fields_from(0..first, first, all_singles);
        let mut fields = self.fields_from(first..self.size(), first, all_singles);
        for (field, earlier) in fields.as_flattened_mut().iter_mut().zip(from_earlier.as_flattened()) {
            *field += earlier;
        }
        let teams = walkers.chunks_mut(TEAM).zip(all_steps.chunks_mut(TEAM)).zip(fields.chunks(TEAM));
        for ((walkers, steps), fields) in teams {
            match walkers.len() {
                1 => self.step_alone(block.clone(), &mut walkers[0].chain, &mut steps[0], fields[0]),
                2..=4 => self.step_team::<4>(block.clone(), walkers, steps, fields),
                _ => self.step_team::<TEAM>(block.clone(), walkers, steps, fields),
            }
        }
        for ((singles, walker), steps) in all_singles.iter_mut().zip(&*walkers).zip(&*all_steps) {
            singles.follow(&walker.chain.reals, steps.squares, block.clone());
        }
        let from_block = self.fields_from(block.clone(), first, all_singles);
        for ((walker, earlier), own) in walkers.iter_mut().zip(&from_earlier).zip(&from_block) {
            let spins = &walker.chain.reals[block.clone()];
            walker.energy -= dot(self.isa, earlier, spins) + dot(self.isa, own, spins) / 2.0;
        }
    }

    /// In each chain, what some spins add to the fields of the block that begins with `first`.
    #[inline(always)]
    fn fields_from(&self, sources: Range<usize>, first: usize, all_singles: &[Singles]) -> Vec<[f64; BLOCK]> {
        let weights: Vec<_> = all_singles.iter().map(|singles| &singles.values[..]).collect();
        let mut sums = vec![[0.0; BLOCK]; weights.len()];
        self.bonds.weighted_rows(self.isa, sources, first, &weights, &mut sums);
        let mut all_fields = Vec::with_capacity(sums.len());
        for (sums, singles) in sums.iter().zip(all_singles) {
            let mut fields = [self.scale * singles.unit; BLOCK];
            for place in 0..BLOCK {
                fields[place] *= f64::from(sums[place]);
            }
            all_fields.push(fields);
        }
        all_fields
    }

    /// Its vectors run along the block, and give the sums of a team bit for bit.
    #[inline(always)]
    fn step_alone(
        &self,
        block: Range<usize>,
        chain: &mut Chain,
        steps: &mut Steps,
        mut fields: [f64; BLOCK],
    ) {
        for index in block.clone() {
            let bonds = self.bonds.row_part::<BLOCK>(index, block.start);
            let change = steps.make(index, chain, Site { layer: Layer::Sigma, index }, fields[index % BLOCK]);
            for place in 0..BLOCK {
                fields[place] += change * (bonds[place] * self.scale);
            }
        }
    }

    /// For up to `CHAINS` walkers.
    fn step_team<const CHAINS: usize>(
        &self,
        block: Range<usize>,
        walkers: &mut [&mut Walker],
        all_steps: &mut [Steps],
        fields: &[[f64; BLOCK]],
    ) {
        let mut team = Abreast::<CHAINS>::empty();
        for (lane, walker) in (0..CHAINS).zip(&*walkers) {
            team.take(lane, block.clone(), &walker.chain, &all_steps[lane], &fields[lane]);
        }
        self.isa.run(
            #[inline(always)]
            || team.update(block.clone(), self.bonds, self.scale),
        );
        for (lane, walker) in (0..CHAINS).zip(walkers) {
            team.give_back(lane, block.clone(), &mut walker.chain, &mut all_steps[lane]);
        }
    }
}
