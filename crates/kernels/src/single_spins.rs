//! The heat bath for spins that feel one another, and so must be updated in turn.

use crate::Field;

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
        let (mut spins, mut total, mut fields) = (spins, total, *fields);
        for (index, row) in doubled.iter().take(64).enumerate() {
            let spin = 2 * (spins >> index & 1) as i32 - 1;
            if (drive.on(fields[index], total - spin) > thresholds[index]) != (spin > 0) {
                spins ^= 1 << index;
                total -= 2 * spin;
                // Negating by a mask avoids a second branch that cannot be predicted.
                let mask = -i64::from(spin > 0);
                for (field, &coupling) in fields.iter_mut().zip(row) {
                    *field = field.plus((coupling.into() ^ mask).wrapping_sub(mask));
                }
            }
        }
        spins
    }
}
