//! Random bits and spins, many at a time.

#[cfg(target_arch = "x86_64")]
use crate::lanes::Registers;
use crate::lanes::{Words, load, pack, save, step};
use crate::{Field, Lanes};

kernel! {
    /// Sets each bit with probability `chance`/2⁶⁴, in groups of 64 bytes.
    ///
    /// A bit waits for its first random zero, and takes digit j of the probability if that comes in round j,
    /// which happens with probability 2⁻ʲ. A dozen rounds settle a group, whatever the probability.
    pub fn bernoulli_bytes(lanes: &mut Lanes, chance: u64, bytes: &mut [u8]) {
        draw_bytes::<[u64; 8]>(lanes, chance, bytes)
    } with R {
        draw_bytes::<Registers<R>>(lanes, chance, bytes)
    }
}

/// Groups seldom need more, and looking sooner costs a branch that is hard to predict.
pub(crate) const SURE_ROUNDS: u32 = 11;

#[inline(always)]
fn draw_bytes<W: Words>(lanes: &mut Lanes, chance: u64, bytes: &mut [u8]) {
    let mut state = load::<W>(lanes);
    // The bits still waiting after round j take digit j + 1 in place of digit j, so they flip where those differ.
    let changes = chance ^ chance << 1;
    let first_digit = W::from_array([(chance as i64 >> 63) as u64; 8]);
    for group in bytes.chunks_mut(64) {
        let (mut ones, mut waiting, mut round) = (first_digit, W::from_array([u64::MAX; 8]), 0);
        for _ in 0..SURE_ROUNDS {
            waiting = waiting.and(step(&mut state));
            ones = if changes << round >> 63 == 1 { ones.xor(waiting) } else { ones };
            round += 1;
        }
        while round < 64 && !waiting.is_zero() {
            waiting = waiting.and(step(&mut state));
            ones = if changes << round >> 63 == 1 { ones.xor(waiting) } else { ones };
            round += 1;
        }
        let drawn = ones.to_array().map(u64::to_le_bytes);
        match group.first_chunk_mut::<64>() {
            Some(whole) => whole.copy_from_slice(drawn.as_flattened()),
            None => group.copy_from_slice(&drawn.as_flattened()[..group.len()]),
        }
    }
    *lanes = save(state);
}

/// ln(u/(1−u)) for a uniform u of 32 bits, to about 10⁻⁷. A spin is up when 2βh exceeds it, which has
/// probability (1 + tanh βh)/2.
///
/// With v = min(u, 1−u), (1−v)/v = 2ᵏ(1+z)/(1−z) for a whole k and |z| < 0.21, and the logarithm of the
/// second factor is the series of 2 atanh z.
#[inline(always)]
pub(crate) fn logistic(random: u32) -> f32 {
    let v = ((random & 0x7fff_ffff) as i32 as f32 + 0.5) * (1.0 / 4_294_967_296.0);
    let rest = 1.0 - v;
    let k = (rest.to_bits().wrapping_sub(v.to_bits()).wrapping_add(1 << 22)) as i32 >> 23;
    let scaled = f32::from_bits(v.to_bits().wrapping_add((k << 23) as u32));
    let z = (rest - scaled) / (rest + scaled);
    let square = z * z;
    let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
    let size = k as f32 * std::f32::consts::LN_2 + z * series;
    f32::from_bits(size.to_bits() ^ (random & 0x8000_0000))
}

#[inline(always)]
fn noise_for_a_word<W: Words>(state: &mut [W; 4]) -> [f32; 64] {
    let words =
        [step(state).to_array(), step(state).to_array(), step(state).to_array(), step(state).to_array()];
    // SAFETY: the sizes are equal, and any bits are a `u32`.
    let halves = unsafe { std::mem::transmute::<[[u64; 8]; 4], [u32; 64]>(words) };
    let mut noise = [0.0; 64];
    for (place, noise) in noise.iter_mut().enumerate() {
        *noise = logistic(halves[place ^ usize::from(cfg!(target_endian = "big"))]);
    }
    noise
}

kernel! {
    /// The next 64 thresholds for 2βh.
    pub fn logistic_noise(lanes: &mut Lanes) -> [f32; 64] {
        draw_noise::<[u64; 8]>(lanes)
    } with R {
        draw_noise::<Registers<R>>(lanes)
    }
}

#[inline(always)]
fn draw_noise<W: Words>(lanes: &mut Lanes) -> [f32; 64] {
    let mut state = load::<W>(lanes);
    let noise = noise_for_a_word(&mut state);
    *lanes = save(state);
    noise
}

kernel! {
    /// Sets bit i with probability 1/(1 + exp(−gain·hᵢ)). There are 64 fields for each word.
    pub fn heat_bath[F: Field](lanes: &mut Lanes, gain: f32, fields: &[F], spins: &mut [u64]) {
        draw_spins::<[u64; 8], F>(lanes, gain, fields, spins)
    } with R {
        draw_spins::<Registers<R>, F>(lanes, gain, fields, spins)
    }
}

#[inline(always)]
fn draw_spins<W: Words, F: Field>(lanes: &mut Lanes, gain: f32, fields: &[F], spins: &mut [u64]) {
    let mut state = load::<W>(lanes);
    for (word, fields) in spins.iter_mut().zip(fields.as_chunks::<64>().0) {
        let mut drives = [0.0; 64];
        for (drive, field) in drives.iter_mut().zip(fields) {
            *drive = field.to_f32() * gain;
        }
        *word = W::above::<0, 64>(&drives, &noise_for_a_word(&mut state));
    }
    *lanes = save(state);
}

/// Spins that estimated fields leave open.
#[derive(Default)]
pub struct Undecided {
    /// A set bit for each.
    pub words: Vec<u64>,
    /// For every spin, what `gain`·h must exceed for it to be up.
    pub thresholds: Vec<[f32; 64]>,
}

kernel! {
    /// Like [`heat_bath`], for fields that may be off by `margin`. A spin that this leaves open is set down.
    pub fn heat_bath_within[F: Field](
        lanes: &mut Lanes, gain: f32, fields: &[F], margin: F, spins: &mut [u64], open: &mut Undecided,
    ) {
        draw_within::<[u64; 8], F>(lanes, gain, fields, margin, spins, open)
    } with R {
        draw_within::<Registers<R>, F>(lanes, gain, fields, margin, spins, open)
    }
}

#[inline(always)]
fn draw_within<W: Words, F: Field>(
    lanes: &mut Lanes,
    gain: f32,
    fields: &[F],
    margin: F,
    spins: &mut [u64],
    open: &mut Undecided,
) {
    let mut state = load::<W>(lanes);
    open.words.resize(spins.len(), 0);
    open.thresholds.resize(spins.len(), [0.0; 64]);
    let results = spins.iter_mut().zip(&mut open.words).zip(&mut open.thresholds);
    for (((word, undecided), noise), fields) in results.zip(fields.as_chunks::<64>().0) {
        *noise = noise_for_a_word(&mut state);
        // Rounding keeps order, so the true drive lies between these.
        let (mut lowest, mut highest) = ([0.0; 64], [0.0; 64]);
        for (place, field) in fields.iter().enumerate() {
            lowest[place] = field.plus(-margin.into()).to_f32() * gain;
            highest[place] = field.plus(margin.into()).to_f32() * gain;
        }
        *word = W::above::<0, 64>(&lowest, noise);
        *undecided = W::above::<0, 64>(&highest, noise) & !*word;
    }
    *lanes = save(state);
}

kernel! {
    /// Sets bit i where hᵢ > 0 and clears it where hᵢ < 0. There are 64 fields for each word.
    pub fn quench[F: Field](fields: &[F], spins: &mut [u64]) {
        for (word, fields) in spins.iter_mut().zip(fields.as_chunks::<64>().0) {
            let (mut up, mut down) = ([0; 64], [0; 64]);
            for spin in 0..64 {
                up[spin] = u8::from(fields[spin] > F::default());
                down[spin] = u8::from(fields[spin] < F::default());
            }
            *word = (*word | pack(&up)) & !pack(&down);
        }
    }
}
