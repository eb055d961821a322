//! A lattice, one sublattice after another. No two spins of one are neighbours, so they are updated at once.

use hebbflow_kernels::Isa;
use hebbflow_kernels::lattice::{FIELDS, Odds, Padded, Plane, TILE, TileThresholds, Verdicts, draw_verdicts};
use hebbflow_model::Spins;

use super::{Method, Walker};
use crate::sparse_glass::lattice::{Lattice, Tiled};

pub struct Sublattices<'a> {
    lattice: &'a Lattice,
    /// The sites of each pass.
    passes: Vec<&'a [Plane]>,
    /// Before a pass and after it.
    spins: [Padded; 2],
    /// The noise of a sweep with bonds of ±1, for the sites that feel each bias.
    verdicts: [Vec<Verdicts>; 2],
    /// The noise of a sweep with other bonds.
    thresholds: Vec<TileThresholds>,
}

impl<'a> Sublattices<'a> {
    /// If all sites are updated `at_once`, a sweep is one pass.
    pub fn new(lattice: &'a Lattice, at_once: bool) -> Sublattices<'a> {
        let torus = &lattice.torus;
        let passes = if at_once {
            vec![torus.every_site()]
        } else {
            torus.sublattices().iter().map(Vec::as_slice).collect()
        };
        let spins = [Padded::new(torus.tiles()), Padded::new(torus.tiles())];
        Sublattices { lattice, passes, spins, verdicts: Default::default(), thresholds: Vec::new() }
    }

    fn load(&mut self, walker: &Walker) {
        let words = walker.spins().words();
        self.spins[0].words_mut()[..words.len()].copy_from_slice(words);
    }

    fn sum(&self) -> i64 {
        let Lattice { torus, tiled, .. } = self.lattice;
        match tiled {
            Tiled::Signs(bonds) => bonds.sum(Isa::active(), torus, &self.spins[0]),
            Tiled::Weights(bonds) => bonds.sum(Isa::active(), torus, &self.spins[0]),
        }
    }

    fn sweep_one(&mut self, walker: &mut Walker) {
        let Lattice { torus, tiled, .. } = self.lattice;
        let isa = Isa::active();
        self.load(walker);
        match tiled {
            Tiled::Signs(_) => self.find_verdicts(walker),
            Tiled::Weights(_) => self.find_thresholds(walker),
        }
        for chosen in &self.passes {
            match tiled {
                Tiled::Signs(bonds) => bonds.update(isa, torus, &self.verdicts[1], chosen, &mut self.spins),
                Tiled::Weights(bonds) => bonds.update(isa, torus, &self.thresholds, chosen, &mut self.spins),
            }
            self.spins.swap(0, 1);
        }
        walker.chain.spins[0].edit(|words| words.copy_from_slice(&self.spins[0].words()[..words.len()]));
        walker.sum = self.sum();
    }

    fn find_thresholds(&mut self, walker: &mut Walker) {
        self.thresholds.resize_with(self.lattice.torus.tiles(), TileThresholds::default);
        let words = walker.spins().words().len();
        let mut drawn = [[0; 64]; TILE / 64];
        for (tile, first) in self.thresholds.iter_mut().zip((0..words).step_by(TILE / 64)) {
            let drawn = &mut drawn[..(words - first).min(TILE / 64)];
            walker.draw_thresholds(first, drawn);
            for (word, thresholds) in drawn.iter().enumerate() {
                tile.set_word(word, thresholds);
            }
        }
    }

    /// Leaves them in the second of `verdicts`.
    fn find_verdicts(&mut self, walker: &mut Walker) {
        let first_bias = usize::from(walker.direction().is_none());
        for (verdicts, bias) in self.verdicts.iter_mut().zip(walker.biases).skip(first_bias) {
            verdicts.resize_with(self.lattice.torus.tiles(), Verdicts::default);
            if walker.temperature == 0.0 {
                cold_verdicts(bias, &self.spins[0], verdicts);
            } else {
                let odds = odds(walker.temperature, bias);
                draw_verdicts(Isa::active(), &mut walker.chain.stream.lanes, &odds, verdicts);
            }
        }
        if let Some(direction) = walker.direction() {
            let [against, along] = &mut self.verdicts;
            merge(direction, against, along);
        }
    }
}

impl Method for Sublattices<'_> {
    fn begin(&mut self, walkers: &mut [Walker]) {
        for walker in walkers {
            self.load(walker);
            walker.sum = self.sum();
        }
    }

    fn sweep(&mut self, walkers: &mut [Walker]) {
        for walker in walkers.iter_mut().filter(|walker| !walker.is_settled) {
            self.sweep_one(walker);
        }
    }
}

/// P(σ = +1) = 1/(1 + exp(−2(field + bias)/T)). The less likely outcome is the one that is computed, so that it keeps
/// its digits at low T.
fn odds(temperature: f64, bias: f64) -> Odds {
    const ONE: f64 = 18_446_744_073_709_551_616.0;
    if bias == 0.0 {
        let step = libm::exp(-4.0 / temperature);
        let weights = [step, step * step, step * step * step];
        return Odds::Symmetric(weights.map(|weight| (2.0 * ONE * weight / (1.0 + weight)) as u64));
    }
    Odds::Any(FIELDS.map(|field| {
        let total = f64::from(field) + bias;
        let against = (ONE / (1.0 + libm::exp(2.0 * total.abs() / temperature))) as u64;
        if total > 0.0 { !against } else { against }
    }))
}

/// A spin follows its field, and a zero field keeps it.
fn cold_verdicts(bias: f64, spins: &Padded, tiles: &mut [Verdicts]) {
    for (verdicts, spins) in tiles.iter_mut().zip(spins.words().as_chunks().0) {
        *verdicts = FIELDS.map(|field| match f64::from(field) + bias {
            0.0 => Plane(*spins),
            total if total > 0.0 => Plane([u64::MAX; 8]),
            _ => Plane::default(),
        });
    }
}

/// Gives the sites where the field points down their verdicts from `against`.
fn merge(direction: &Spins, against: &[Verdicts], along: &mut [Verdicts]) {
    for ((along, against), points_up) in along.iter_mut().zip(against).zip(direction.words().chunks(8)) {
        for (along, against) in along.iter_mut().zip(against) {
            for ((along, against), points_up) in along.0.iter_mut().zip(against.0).zip(points_up) {
                *along = *along & points_up | against & !points_up;
            }
        }
    }
}
