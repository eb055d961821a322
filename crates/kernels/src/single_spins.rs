//! The heat bath for spins that feel one another, and so must be updated in turn.

use crate::Field;
#[cfg(target_arch = "x86_64")]
use crate::lanes::Registers;
use crate::lanes::Words;

/// What a spin is compared with its threshold: `gain`·h + `mean`·(the sum of the other spins) + `bias`.
#[derive(Clone, Copy, Debug)]
pub struct Drive {
    pub gain: f32,
    pub mean: f32,
    pub bias: f32,
}

impl Drive {
    #[inline(always)]
    pub fn on<F: Field>(&self, field: F, other_spins: i32) -> f32 {
        field.to_f32() * self.gain + (self.mean * other_spins as f32 + self.bias)
    }
}

kernel! {
    /// Updates up to 64 spins in order, and returns them. `doubled` holds twice the couplings among them, a
    /// row for each; `total` is the sum of all the network's spins.
    pub fn update_in_turn[F: Field](
        spins: u64, total: i32, fields: &[F; 64], doubled: &[[F; 64]], drive: Drive, thresholds: &[f32; 64],
    ) -> u64 {
        one_by_one(spins, total, *fields, doubled, drive, thresholds)
    } with R {
        if drive.mean == 0.0 && F::BITS == 32 {
            let mut fields = *fields;
            let spins = flip_to_flip::<Registers<R>, F, 0>(spins, &mut fields, doubled, drive, thresholds);
            flip_to_flip::<Registers<R>, F, 32>(spins, &mut fields, doubled, drive, thresholds)
        } else {
            one_by_one(spins, total, *fields, doubled, drive, thresholds)
        }
    }
}

/// Adds a row, or takes it away if its spin was up. A mask avoids a branch that cannot be predicted.
#[inline(always)]
fn follow<F: Field, const FIRST: usize>(fields: &mut [F; 64], row: &[F; 64], was_up: bool) {
    let mask = F::wrap(-i64::from(was_up));
    for place in FIRST..64 {
        fields[place] =
            fields[place].plus(F::wrap(row[place].into() ^ mask.into()).plus(-mask.into()).into());
    }
}

#[inline(always)]
fn one_by_one<F: Field>(
    mut spins: u64,
    mut total: i32,
    mut fields: [F; 64],
    doubled: &[[F; 64]],
    drive: Drive,
    thresholds: &[f32; 64],
) -> u64 {
    for (index, row) in doubled.iter().take(64).enumerate() {
        let spin = 2 * (spins >> index & 1) as i32 - 1;
        if (drive.on(fields[index], total - spin) > thresholds[index]) != (spin > 0) {
            spins ^= 1 << index;
            total -= 2 * spin;
            follow::<F, 0>(&mut fields, row, spin > 0);
        }
    }
    spins
}

/// Compares the rest of the block at once to find the next spin that flips, and so spends no time on those that
/// stay. Returns the spins after the half that begins at `FIRST`.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
#[inline(always)]
fn flip_to_flip<W: Words, F: Field, const FIRST: usize>(
    mut spins: u64,
    fields: &mut [F; 64],
    doubled: &[[F; 64]],
    drive: Drive,
    thresholds: &[f32; 64],
) -> u64 {
    let present = u64::MAX.checked_shr(64 - doubled.len().min(64) as u32).unwrap_or(0);
    let mut waiting = present & (0xffff_ffff << FIRST);
    loop {
        let mut drives = [0.0; 64];
        for place in FIRST..FIRST + 32 {
            drives[place] = fields[place].to_f32() * drive.gain + drive.bias;
        }
        let flipping = (W::above::<FIRST, 32>(&drives, thresholds) ^ spins) & waiting;
        if flipping == 0 {
            return spins;
        }
        let bit = flipping & flipping.wrapping_neg();
        follow::<F, FIRST>(fields, &doubled[flipping.trailing_zeros() as usize], spins & bit != 0);
        (spins, waiting) = (spins ^ bit, waiting & !(bit | (bit - 1)));
    }
}
