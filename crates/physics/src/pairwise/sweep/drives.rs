//! What turns whole fields into the heat bath's decisions, and into the energy.

use hebbflow_kernels::{Drive, Isa, cold_threshold, cold_thresholds, logistic_noise};
use hebbflow_model::{Chain, Layer, Site, Spins};

use crate::pairwise::{Blocks, Couplings};

/// A spin is up after its update if its drive exceeds its threshold.
#[derive(Clone, Copy)]
pub struct Drives<'a> {
    pub isa: Isa,
    couplings: &'a Couplings,
    scale: f64,
    mean: f64,
}

impl<'a> Drives<'a> {
    pub fn new(couplings: &'a Couplings, blocks: &Blocks) -> Self {
        Drives { isa: Isa::active(), couplings, scale: blocks.scale, mean: blocks.mean }
    }

    /// What turns a field h into a drive: 2β, or at T = 0 anything positive.
    #[inline]
    fn factor(&self, chain: &Chain) -> f64 {
        // The cap keeps products finite, far beyond where noise can matter.
        if chain.temperature() == 0.0 {
            1.0 / self.scale
        } else {
            (2.0 / chain.temperature()).min(1e12 / self.scale)
        }
    }

    /// Turns a field in units of the scale into a drive.
    #[inline]
    pub fn of(&self, chain: &Chain) -> Drive {
        let factor = self.factor(chain);
        Drive {
            gain: (factor * self.scale) as f32,
            mean: (factor * self.mean) as f32,
            bias: (factor * self.couplings.field) as f32,
        }
    }

    /// Σ σᵢ of a layer where a drive depends on it, and else 0.
    #[inline]
    pub fn total(&self, spins: &Spins) -> i32 {
        if self.mean == 0.0 { 0 } else { spins.total() }
    }

    /// Whether the blocks are all that there is of the energy.
    #[inline]
    pub fn has_only_blocks(&self) -> bool {
        self.mean == 0.0 && self.couplings.field == 0.0 && self.couplings.local_fields.is_empty()
    }

    /// Whether a spin's drive is its field times one gain, as the fastest kernels need.
    pub fn is_plain(&self, chain: &Chain) -> bool {
        self.has_only_blocks() && !chain.feels_external_field()
    }

    /// Whether some spin has a field of its own, which [`Self::of`] leaves to its threshold.
    #[inline]
    pub fn has_own_fields(&self, chain: &Chain) -> bool {
        chain.feels_external_field() || !self.couplings.local_fields.is_empty()
    }

    /// The thresholds of the next `count` updates, before any [`cold_threshold`]. `levels` has room for whole sixteens.
    #[inline]
    pub fn levels(&self, chain: &mut Chain, count: usize, site: impl Fn(usize) -> Site, levels: &mut [f32]) {
        if chain.temperature() == 0.0 {
            levels[..count].fill(0.0);
        } else {
            logistic_noise(self.isa, &mut chain.stream.lanes, &mut levels[..count.next_multiple_of(16)]);
        }
        if self.has_own_fields(chain) {
            let own_drive = self.own_drives(chain);
            for (turn, level) in levels[..count].iter_mut().enumerate() {
                *level -= own_drive(site(turn));
            }
        }
    }

    /// What a spin's own fields take from its threshold.
    #[inline]
    pub fn own_drives(&self, chain: &Chain) -> impl Fn(Site) -> f32 {
        let factor = self.factor(chain);
        move |site| (factor * (self.couplings.local_field(site) + chain.external_field(site))) as f32
    }

    /// For a layer's spins from the word `first` on, as far as there is room.
    #[inline]
    pub fn thresholds(&self, chain: &mut Chain, layer: Layer, first: usize, thresholds: &mut [[f32; 64]]) {
        let is_cold = chain.temperature() == 0.0;
        if is_cold && !self.has_own_fields(chain) {
            return cold_thresholds(self.isa, &chain.spins[layer.index()].words()[first..], thresholds);
        }
        let thresholds = thresholds.as_flattened_mut();
        let count = thresholds.len().min(self.couplings.size(layer) - 64 * first);
        self.levels(chain, count, |turn| Site { layer, index: 64 * first + turn }, thresholds);
        if is_cold {
            for (threshold, index) in thresholds[..count].iter_mut().zip(64 * first..) {
                *threshold = cold_threshold(*threshold, chain.spins[layer.index()].is_up(index));
            }
        }
    }

    /// H, where the blocks make `both_ways` of Σ σᵢhᵢ.
    #[inline]
    pub fn energy(&self, mut both_ways: f64, spins: &[Spins]) -> f64 {
        let mut total = 0.0;
        if self.mean != 0.0 || self.couplings.field != 0.0 {
            total = f64::from(spins.iter().map(Spins::total).sum::<i32>());
            both_ways += self.mean * (total * total - spins[0].size() as f64);
        }
        -both_ways / 2.0 - self.couplings.field * total + self.couplings.local_energy(spins)
    }
}
