//! What the drives of chains abreast must exceed.

use wide::bytemuck::cast_mut;

use super::across::{Across, BAND, CHAINS, halves, widened};
use crate::isa::keep_loop_scalar;
use crate::lanes::Generators;
use crate::noise::{add_series, reduce};
use crate::register::Register;
use crate::{Lanes, cold_threshold};

/// Those of a word of 64 spins.
const BANDS_IN_A_WORD: usize = 4;
const LEAD: usize = BAND / 2;

pub struct Thresholds {
    /// For each pair of a band, the generator of every chain that draws for it. So the noise needs no transposing.
    generators: [Lanes; BAND],
    /// What they give next. It is worked out ahead, while the processor would only be waiting for spins.
    noise: Noise,
    /// Whether some generators have been replaced since.
    is_stale: bool,
    /// All ones for each chain that has noise.
    is_warm: Across,
    /// For each band and pair, what is added to the noise of a spin that is down, and of one that is up. It is empty
    /// while that is 0 throughout, and one band stands for all while they are alike.
    levels: Vec<[[Across; 2]; BAND]>,
}

/// A whole logarithm would hold up the next pair, so a pair's noise is drawn at its turn, reduced at the next, and
/// finished [`LEAD`] turns before it is used.
struct Noise {
    values: [Across; BAND],
    /// The z of each logarithm, while that is half taken.
    reduced: [Across; BAND],
}

/// The thresholds of one band. Each pair's turn must be followed once by `finish` and once by `renew`, in order.
pub struct OfBand<'a> {
    generators: &'a mut [Lanes; BAND],
    noise: &'a mut Noise,
    is_warm: &'a Across,
    levels: Option<&'a [[Across; 2]; BAND]>,
    /// By which the generators move on: not at all if every chain is cold, and after the last band to a whole word.
    steps: usize,
}

impl Thresholds {
    #[inline]
    pub fn new() -> Thresholds {
        Thresholds {
            generators: [const { Lanes([[0; CHAINS]; 4]) }; BAND],
            noise: Noise { values: [Across::ZERO; BAND], reduced: [Across::ZERO; BAND] },
            is_stale: false,
            is_warm: Across::ZERO,
            levels: Vec::new(),
        }
    }

    pub fn set_noise(&mut self, chain: usize, generators: Option<&Lanes>) {
        self.is_warm.set(chain, if generators.is_some() { u32::MAX } else { 0 });
        match generators {
            Some(Lanes(own)) => {
                self.is_stale = true;
                for (pair, Lanes(shared)) in self.generators.iter_mut().enumerate() {
                    shared.iter_mut().zip(own).for_each(|(shared, own)| shared[chain] = own[pair]);
                }
            }
            None if self.levels.is_empty() => self.levels.push([[Across::ZERO; 2]; BAND]),
            None => {}
        }
        let if_up = if generators.is_some() { 0.0 } else { cold_threshold(0.0, true) };
        for [down, up] in self.levels.as_flattened_mut() {
            down.set(chain, 0);
            up.set(chain, if_up.to_bits());
        }
    }

    pub fn noise(&self, chain: usize) -> Option<Lanes> {
        let part = |part: usize| self.generators.each_ref().map(|Lanes(shared)| shared[part][chain]);
        (self.is_warm.0[chain] != 0).then(|| Lanes(std::array::from_fn(part)))
    }

    pub fn set_levels(&mut self, chain: usize, bands: usize, levels: impl IntoIterator<Item = f32>) {
        self.levels.resize(bands, self.levels.first().copied().unwrap_or([[Across::ZERO; 2]; BAND]));
        let is_cold = self.is_warm.0[chain] == 0;
        let mut levels = levels.into_iter();
        for pair in self.levels.as_flattened_mut() {
            // Spins past the last have no level.
            let both = [levels.next(), levels.next()].map(Option::unwrap_or_default);
            for (across, is_up) in pair.iter_mut().zip([false, true]) {
                let [low, high] =
                    both.map(|level| if is_cold { cold_threshold(level, is_up) } else { level });
                across.0[chain] = halves(low.to_bits(), high.to_bits());
            }
        }
    }

    /// Call it before a sweep.
    #[inline(always)]
    pub(crate) fn prepare<R: Register>(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            for pair in 0..BAND {
                look_ahead::<R>(&self.generators[pair], &mut self.noise.values[pair]);
                if pair + 1 < BAND {
                    self.noise.reduce(pair);
                }
                if pair < LEAD {
                    self.noise.add_series(pair);
                }
                keep_loop_scalar();
            }
        }
    }

    #[inline(always)]
    pub(crate) fn of_band(&mut self, band: usize, is_last: bool) -> OfBand<'_> {
        let levels = self.levels.get(band).or(self.levels.first());
        let steps = match is_last {
            _ if levels.is_some() && self.is_warm.0 == [0; CHAINS] => 0,
            true => BANDS_IN_A_WORD - band % BANDS_IN_A_WORD,
            false => 1,
        };
        OfBand {
            generators: &mut self.generators,
            noise: &mut self.noise,
            is_warm: &self.is_warm,
            levels,
            steps,
        }
    }
}

impl OfBand<'_> {
    /// For one register of the chains, which has this pair of `spins`.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    pub(crate) unsafe fn get<R: Register>(&self, pair: usize, part: usize, spins: R) -> R {
        // SAFETY: the caller has `R`.
        unsafe {
            let noise = self.noise.values[pair].part::<R>(part);
            let Some(levels) = self.levels else { return noise };
            let [down, up] = &levels[pair];
            let is_up = widened(spins).ints_to_floats().floats_above(R::splat(0));
            noise.and(self.is_warm.part(part)).add_floats(is_up.select_bits(up.part(part), down.part(part)))
        }
    }

    /// Goes on with the noise that this band has yet to use, once the first chains have had this pair's turn.
    #[inline(always)]
    pub(crate) fn finish(&mut self, pair: usize) {
        if self.steps == 0 || pair >= LEAD {
            return;
        }
        if pair == 0 {
            self.noise.reduce(BAND - 1);
        }
        self.noise.add_series(pair + LEAD);
    }

    /// Goes on with the next band's, once all chains have had this pair's turn.
    #[inline(always)]
    pub(crate) fn renew<R: Register>(&mut self, pair: usize) {
        if self.steps == 0 {
            return;
        }
        let mut generators = Generators::<R>::load(&self.generators[pair]);
        for step in 0..BANDS_IN_A_WORD {
            if step < self.steps {
                generators.next();
            }
        }
        generators.save(&mut self.generators[pair]);
        look_ahead::<R>(&self.generators[pair], &mut self.noise.values[pair]);
        if pair > 0 {
            self.noise.reduce(pair - 1);
        }
        if pair >= LEAD {
            self.noise.add_series(pair - LEAD);
        }
    }
}

impl Noise {
    #[inline(always)]
    fn reduce(&mut self, pair: usize) {
        for (value, z) in floats(&mut self.values[pair]).iter_mut().zip(floats(&mut self.reduced[pair])) {
            (*value, *z) = reduce(value.to_bits());
        }
    }

    #[inline(always)]
    fn add_series(&mut self, pair: usize) {
        for (value, z) in floats(&mut self.values[pair]).iter_mut().zip(floats(&mut self.reduced[pair])) {
            *value = add_series(*value, *z);
        }
    }
}

/// Writes the bits that the generators will give next.
#[inline(always)]
fn look_ahead<R: Register>(generators: &Lanes, bits: &mut Across) {
    Generators::<R>::load(generators).next().store(cast_mut(&mut bits.0));
}

#[inline(always)]
fn floats(across: &mut Across) -> &mut [f32; 2 * CHAINS] {
    cast_mut(&mut across.0)
}
