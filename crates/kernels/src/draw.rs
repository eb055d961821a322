//! Random bits and spins, many at a time.

use crate::{Field, Lanes};

kernel! {
    /// Sets each bit with probability `chance`/2⁶⁴, in groups of 64 bytes.
    ///
    /// A bit waits for its first random one, and takes digit j of the probability if that comes in round j,
    /// which happens with probability 2⁻ʲ. About ten rounds settle a group, whatever the probability.
    pub fn bernoulli_bytes(lanes: &mut Lanes, chance: u64, bytes: &mut [u8]) {
        let mut state = lanes.clone();
        for group in bytes.chunks_mut(64) {
            let (mut ones, mut waiting) = ([0_u64; 8], [u64::MAX; 8]);
            for round in 0..64 {
                let digit = ((chance << round) as i64 >> 63) as u64;
                let random = state.words();
                for lane in 0..8 {
                    ones[lane] |= waiting[lane] & random[lane] & digit;
                    waiting[lane] &= !random[lane];
                }
                // Groups seldom settle sooner, and looking costs a branch that is hard to predict.
                if round >= 10 && waiting.iter().fold(0, |any, word| any | word) == 0 {
                    break;
                }
            }
            group.copy_from_slice(&ones.map(u64::to_le_bytes).as_flattened()[..group.len()]);
        }
        *lanes = state;
    }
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
fn noise_for_a_word(lanes: &mut Lanes) -> [f32; 64] {
    let mut random = [0_u32; 64];
    for part in random.as_chunks_mut::<16>().0 {
        for (pair, word) in part.as_chunks_mut::<2>().0.iter_mut().zip(lanes.words()) {
            *pair = [word as u32, (word >> 32) as u32];
        }
    }
    let mut noise = [0.0; 64];
    for (noise, random) in noise.iter_mut().zip(random) {
        *noise = logistic(random);
    }
    noise
}

#[inline(always)]
fn pack(flags: &[u8; 64]) -> u64 {
    let mut word = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        // The product gathers the lowest bit of each byte in its top byte.
        word |= (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index);
    }
    word
}

kernel! {
    /// The next 64 thresholds for 2βh.
    pub fn logistic_noise(lanes: &mut Lanes) -> [f32; 64] {
        noise_for_a_word(lanes)
    }
}

kernel! {
    /// Sets bit i with probability 1/(1 + exp(−gain·hᵢ)). There are 64 fields for each word.
    pub fn heat_bath[F: Field](lanes: &mut Lanes, gain: f32, fields: &[F], spins: &mut [u64]) {
        let mut state = lanes.clone();
        for (word, fields) in spins.iter_mut().zip(fields.as_chunks::<64>().0) {
            let noise = noise_for_a_word(&mut state);
            let mut up = [0; 64];
            for spin in 0..64 {
                up[spin] = u8::from(fields[spin].to_f32() * gain > noise[spin]);
            }
            *word = pack(&up);
        }
        *lanes = state;
    }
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
