//! The heat bath on a small dense layer, with a chain in each 64-bit word of a register. The halves of that word belong
//! to a pair of spins. Every field is summed afresh, so nothing waits on a branch, and a sweep costs the same however
//! many spins flip.

mod across;
mod bands;
mod ladders;
mod record;
mod stretch;
mod thresholds;
mod turns;

use self::across::CHAINS;
pub use self::bands::Bands;
pub use self::record::Record;
pub use self::stretch::{Sweeps, energy_of_pairs};
use self::thresholds::Thresholds;
use self::turns::State;
use crate::register::Register;
use crate::{Drive, Isa, Lanes};

/// Up to [`Self::CHAINS`] chains on the same couplings.
pub struct Abreast {
    state: State,
    thresholds: Thresholds,
}

impl Abreast {
    pub const CHAINS: usize = CHAINS;

    /// From each chain's words of spins. Their drives start at 0, and each still needs its noise or its levels.
    #[inline(always)]
    pub fn new<'s>(isa: Isa, bands: &Bands, states: impl IntoIterator<Item = &'s [u64]>) -> Abreast {
        let mut chains = Abreast { state: State::new(bands), thresholds: Thresholds::new() };
        for (chain, words) in states.into_iter().enumerate() {
            chains.state.set_words(chain, words);
        }
        start(isa, &mut chains.state, bands);
        chains
    }

    #[inline]
    pub fn set_drive(&mut self, chain: usize, drive: Drive) {
        self.set_gain(chain, drive.gain);
        self.state.means.set(chain, drive.mean.to_bits());
        self.state.biases.set(chain, drive.bias.to_bits());
    }

    /// Leaves the rest of the drive as it is.
    #[inline]
    pub fn set_gain(&mut self, chain: usize, gain: f32) {
        self.state.gains.set(chain, gain.to_bits());
    }

    #[inline]
    pub fn drive(&self, chain: usize) -> Drive {
        let State { gains, means, biases, .. } = &self.state;
        let [gain, mean, bias] = [gains, means, biases].map(|across| f32::from_bits(across.0[chain] as u32));
        Drive { gain, mean, bias }
    }

    /// From now on, a chain's thresholds hold the [`crate::logistic_noise`] of these generators. Without any it is cold,
    /// and they are the [`crate::cold_threshold`] of its levels. Either way, its levels go back to 0.
    pub fn set_noise(&mut self, chain: usize, generators: Option<&Lanes>) {
        self.thresholds.set_noise(chain, generators);
    }

    /// Where a chain's generators have got to, unless it is cold.
    pub fn noise(&self, chain: usize) -> Option<Lanes> {
        self.thresholds.noise(chain)
    }

    /// What is added to each spin's noise.
    pub fn set_levels(&mut self, chain: usize, bands: &Bands, levels: impl IntoIterator<Item = f32>) {
        self.thresholds.set_levels(chain, bands.count(), levels);
    }

    /// Updates each spin in order: it is up afterwards if its drive exceeds its threshold.
    #[inline]
    pub fn sweep(&mut self, isa: Isa, bands: &Bands) {
        assert!(self.state.pairs.len() == bands.count(), "these are not the chains' bands");
        if self.state.is_plain() {
            sweep_plainly(isa, self, bands);
        } else {
            self.state.find_totals(bands);
            sweep_in_fields(isa, self, bands);
        }
    }

    /// 64 of a chain's spins. Bits past the last spin are clear.
    #[inline]
    pub fn word(&self, chain: usize, word: usize) -> u64 {
        self.words(word)[chain]
    }

    /// That [`Self::word`] of every chain.
    #[inline]
    pub fn words(&self, word: usize) -> &[u64; CHAINS] {
        &self.state.words[word].0
    }

    /// Σ σᵢhᵢ, if the couplings are symmetric.
    #[inline]
    pub fn product(&self, chain: usize) -> i64 {
        self.state.products[chain]
    }
}

impl AsMut<Abreast> for Abreast {
    fn as_mut(&mut self) -> &mut Abreast {
        self
    }
}

kernel! {
    fn start(state: &mut State, bands: &Bands), with R {
        state.start::<R>(bands);
    }
}

kernel! {
    fn sweep_plainly(chains: &mut Abreast, bands: &Bands), with R {
        sweep::<R, true>(chains, bands);
    }
}

kernel! {
    fn sweep_in_fields(chains: &mut Abreast, bands: &Bands), with R {
        sweep::<R, false>(chains, bands);
    }
}

#[inline(always)]
fn sweep<R: Register, const IS_PLAIN: bool>(chains: &mut Abreast, bands: &Bands) {
    let Abreast { state, thresholds } = chains;
    thresholds.prepare::<R>();
    for band in 0..bands.count() {
        let is_last = band + 1 == bands.count();
        let mut of_band = thresholds.of_band(band, is_last);
        state.update_band::<R, IS_PLAIN>(bands, band, &mut of_band);
    }
}
