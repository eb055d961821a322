//! The spins of chains abreast, which take their turns two at a time.

use super::Bands;
use super::across::{Across, BAND, CHAINS, first_is_down, halves, narrowed, spread, widened};
use super::thresholds::OfBand;
use crate::register::Register;

/// The spins in a band.
const SPINS: usize = 2 * BAND;

pub struct State {
    /// By band, as [`narrowed`] gives them.
    pub pairs: Vec<[Across; BAND]>,
    /// For every 64 spins, a bit for each that is up.
    pub words: Vec<Across>,
    /// Σ σᵢhᵢ.
    pub products: [i64; CHAINS],
    /// Σ σᵢ, during a sweep that is not plain.
    totals: Across,
    pub gains: Across,
    pub means: Across,
    pub biases: Across,
}

impl State {
    #[inline]
    pub fn new(bands: &Bands) -> State {
        State {
            pairs: vec![[Across::ZERO; BAND]; bands.count()],
            words: vec![Across::ZERO; bands.words()],
            products: [0; CHAINS],
            totals: Across::ZERO,
            gains: Across::ZERO,
            means: Across::ZERO,
            biases: Across::ZERO,
        }
    }

    #[inline]
    pub fn set_words(&mut self, chain: usize, words: &[u64]) {
        self.words.iter_mut().zip(words).for_each(|(across, &word)| across.0[chain] = word);
    }

    /// Makes the rest follow from the words.
    #[inline(always)]
    pub(crate) fn start<R: Register>(&mut self, bands: &Bands) {
        for (pair, across) in self.pairs.as_flattened_mut().iter_mut().enumerate() {
            for part in 0..64 / R::BYTES {
                // SAFETY: only a `kernel!` names `R`.
                unsafe {
                    let bits = self.words[pair / 32].part::<R>(part).shift_right((2 * pair % 64) as i64);
                    let twice = bits.shift_left(1).and(spread(2)).or(bits.and(spread(2)).shift_left(32));
                    across.set_part(part, narrowed(twice.sub_ints(R::splat_int(1))));
                }
            }
        }
        for band in 0..bands.count() {
            let mut sums = Across::ZERO;
            for part in 0..64 / R::BYTES {
                // SAFETY: as above.
                unsafe {
                    let mut fields = [R::splat(0); BAND];
                    self.add_bands(bands, band, 0..bands.count(), part, &mut fields);
                    let mut sum = R::splat(0);
                    for (pair, field) in fields.into_iter().enumerate() {
                        let spins = self.pairs[band][pair].part::<R>(part);
                        let within = bands.within_pairs[band][pair] & halves(0, 0xffff);
                        sum =
                            sum.add_ints(widened(spins).mul_ints(field.add_products(spins, spread(within))));
                    }
                    sums.set_part(part, sum);
                }
            }
            self.add_to_products(&sums, 1);
            self.clear_past_the_end(bands, band);
        }
    }

    /// Whether every drive is just a field times a gain.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.means.0.iter().zip(&self.biases.0).fold(0, |any, (mean, bias)| any | mean | bias) == 0
    }

    pub fn find_totals(&mut self, bands: &Bands) {
        for chain in 0..CHAINS {
            let up: u32 = self.words.iter().map(|word| word.0[chain].count_ones()).sum();
            self.totals.set(chain, (2 * up).wrapping_sub(bands.size as u32));
        }
    }

    #[inline(always)]
    pub(crate) fn update_band<R: Register, const IS_PLAIN: bool>(
        &mut self,
        bands: &Bands,
        band: usize,
        thresholds: &mut OfBand,
    ) {
        let mut changes = Across::ZERO;
        for part in 0..64 / R::BYTES {
            // SAFETY: only a `kernel!` names `R`.
            unsafe { changes.set_part(part, self.update_part::<R, IS_PLAIN>(bands, band, thresholds, part)) };
        }
        self.add_to_products(&changes, 2);
        self.clear_past_the_end(bands, band);
    }

    /// Adds both halves of each word, times a factor.
    #[inline(always)]
    fn add_to_products(&mut self, sums: &Across, factor: i64) {
        for (product, &sum) in self.products.iter_mut().zip(&sums.0) {
            *product += factor * (i64::from(sum as i32) + (sum as i64 >> 32));
        }
    }

    /// If the band is the last.
    #[inline(always)]
    fn clear_past_the_end(&mut self, bands: &Bands, band: usize) {
        if band + 1 == bands.count() {
            let kept = u64::MAX >> (bands.size.wrapping_neg() % 64);
            self.words[band / 4].0.iter_mut().for_each(|word| *word &= kept);
        }
    }

    /// Adds what the spins of some bands make of one band's fields.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn add_bands<R: Register>(
        &self,
        bands: &Bands,
        band: usize,
        sources: std::ops::Range<usize>,
        part: usize,
        fields: &mut [R; BAND],
    ) {
        let pairs = (BAND * sources.start).min(bands.size.div_ceil(2))
            ..(BAND * sources.end).min(bands.size.div_ceil(2));
        let couplings = &bands.on_band(band).as_flattened()[pairs.clone()];
        for (couplings, spins) in couplings.iter().zip(&self.pairs.as_flattened()[pairs]) {
            for pair in 0..BAND {
                // SAFETY: the caller has `R`.
                fields[pair] =
                    unsafe { fields[pair].add_products(spins.part(part), spread(couplings[pair])) };
            }
        }
    }

    /// For one register of the chains. Returns Σ (a spin's change) × (its field), which is half the change of Σ σᵢhᵢ.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn update_part<R: Register, const IS_PLAIN: bool>(
        &mut self,
        bands: &Bands,
        band: usize,
        thresholds: &mut OfBand,
        part: usize,
    ) -> R {
        let couplings = &bands.on_band(band)[band];
        let within_pairs = &bands.within_pairs[band];
        // SAFETY: the caller has `R`.
        unsafe {
            let zero = R::splat(0);
            let mut fields = [zero; BAND];
            // Spins that have just had their turn come last, so that the others need not wait for them.
            for (source, on_pairs) in couplings.iter().enumerate() {
                for pair in 0..BAND {
                    if pair <= source {
                        let spins = self.pairs[band][source].part(part);
                        fields[pair] = fields[pair].add_products_at_once(spins, spread(on_pairs[pair]));
                    }
                }
            }
            self.add_bands(bands, band, band + 1..bands.count(), part, &mut fields);
            self.add_bands(bands, band, 0..band, part, &mut fields);
            let mut turn = BandTurn::<R, IS_PLAIN> {
                part,
                count: bands.size - band * SPINS,
                couplings,
                within_pairs,
                thresholds,
                pairs: &mut self.pairs[band],
                gain: self.gains.part(part),
                mean: self.means.part(part),
                bias: self.biases.part(part),
                fields,
                total: self.totals.part(part),
                latest: zero,
                downs: zero,
                product: zero,
            };
            // Written out, so that the fields stay in registers.
            turn.update::<0>();
            turn.update::<1>();
            turn.update::<2>();
            turn.update::<3>();
            turn.update::<4>();
            turn.update::<5>();
            turn.update::<6>();
            turn.update::<7>();
            let bits = turn
                .downs
                .or(turn.downs.shift_right(32))
                .shift_right(1)
                .xor(R::splat(-1))
                .and(spread(0xffff));
            let word = &mut self.words[band / 4];
            let earlier = if band.is_multiple_of(4) { zero } else { word.part(part) };
            word.set_part(part, earlier.or(bits.shift_left((band % 4 * SPINS) as i64)));
            self.totals.set_part(part, turn.total);
            turn.product
        }
    }
}

/// One register of the chains, while the pairs of a band take their turns.
struct BandTurn<'a, 't, R, const IS_PLAIN: bool> {
    part: usize,
    /// The spins from this band on.
    count: usize,
    couplings: &'a [[u64; BAND]; BAND],
    within_pairs: &'a [u64; BAND],
    thresholds: &'a mut OfBand<'t>,
    pairs: &'a mut [Across; BAND],
    gain: R,
    mean: R,
    bias: R,
    /// Without what a pair's first spin adds to its second, or what the pair just before adds to both.
    fields: [R; BAND],
    /// The pair that last had its turn.
    latest: R,
    total: R,
    /// In one half or the other, bit i + 1 is set if spin i is down.
    downs: R,
    product: R,
}

impl<R: Register, const IS_PLAIN: bool> BandTurn<'_, '_, R, IS_PLAIN> {
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn update<const PAIR: usize>(&mut self) {
        if 2 * PAIR < self.count {
            // SAFETY: the caller has `R`.
            unsafe { self.decide::<PAIR>() };
        }
        if self.part == 0 {
            self.thresholds.finish(PAIR);
        }
        if self.part + 1 == 64 / R::BYTES {
            self.thresholds.renew::<R>(PAIR);
        }
    }

    /// The second spin is decided for both outcomes of the first, so that it need not wait for that.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn decide<const PAIR: usize>(&mut self) {
        // SAFETY: the caller has `R`.
        unsafe {
            let old_pair = self.pairs[PAIR].part::<R>(self.part);
            let threshold = self.thresholds.get(PAIR, self.part, old_pair);
            let within = spread::<R>(self.within_pairs[PAIR]);
            let mut after_down = self.fields[PAIR].sub_ints(within);
            let mut after_up = self.fields[PAIR].add_ints(within);
            if PAIR > 0 {
                let couplings = spread(self.couplings[PAIR - 1][PAIR]);
                after_down = after_down.add_products_at_once(self.latest, couplings);
                after_up = after_up.add_products_at_once(self.latest, couplings);
            }
            // The first spin feels all but itself, and the second all but the pair, and then the first's new value.
            let others = self.total.add_products(old_pair, spread(halves(0xffff, u32::MAX)));
            let second = spread::<R>(halves(0, 1));
            let if_down = spins_above(self.drive(after_down, others.sub_ints(second)), threshold);
            let if_up = spins_above(self.drive(after_up, others.add_ints(second)), threshold);
            let is_down = first_is_down(if_down);
            let spins = is_down.select_bits(if_down, if_up);
            // Where choosing takes one instruction, narrowing both outcomes first shortens the wait.
            let pair = if R::HAS_TERNARY_LOGIC {
                is_down.select_bits(narrowed(if_down), narrowed(if_up))
            } else {
                narrowed(spins)
            };
            for later in PAIR + 2..BAND {
                self.fields[later] =
                    self.fields[later].add_products_at_once(pair, spread(self.couplings[PAIR][later]));
            }
            self.latest = pair;
            self.pairs[PAIR].set_part(self.part, pair);
            self.downs = self.downs.or(spins.and(spread(halves(2, 4) << (2 * PAIR))));
            let changes = spins.add_products_at_once(old_pair, spread(halves(0xffff, 0xffff << 16)));
            self.product = self.product.add_ints(changes.mul_ints(is_down.select_bits(after_down, after_up)));
            if !IS_PLAIN {
                self.total = self.total.add_products(pair.sub_shorts(old_pair), R::splat_short(1));
            }
        }
    }

    /// The operations of [`crate::Drive::on`], in its order.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn drive(&self, field: R, others: R) -> R {
        // SAFETY: the caller has `R`.
        unsafe {
            let plain = field.ints_to_floats().mul_floats(self.gain);
            if IS_PLAIN {
                return plain;
            }
            plain.add_floats(self.mean.mul_floats(others.ints_to_floats()).add_floats(self.bias))
        }
    }
}

/// +1 where the drive exceeds the threshold, and else −1.
///
/// # Safety
/// The processor must have `R`'s instruction set.
#[inline(always)]
unsafe fn spins_above<R: Register>(drive: R, threshold: R) -> R {
    // SAFETY: the caller has `R`.
    unsafe { drive.floats_above(threshold).xor(R::splat(-1)).or(R::splat_int(1)) }
}
