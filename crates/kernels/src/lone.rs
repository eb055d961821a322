//! The heat bath in turn for one chain by itself. Flips add their rows as they stand, so nothing has to be
//! prepared, and a spin that stays as it is costs little more than its field.

use wide::{f32x4, i32x4};

use crate::bits::bits_where;
use crate::matrix::{Entries, with_entries};
use crate::prefetch::fetch;
use crate::register::Register;
use crate::{Drive, Field, Isa, Line, Matrix, WordChange};

/// One chain on a layer that has a spin for each row of a matrix. A spin is up after its turn if its drive exceeds its
/// threshold.
pub struct LoneChain<'a, F> {
    pub spins: &'a mut [u64],
    /// Σ σᵢ × (row i), for whole words of columns.
    pub sums: &'a mut [F],
    pub thresholds: &'a [[f32; 64]],
    /// The other spins' sum has no part in it.
    pub drive: Drive,
}

impl Matrix {
    /// Sweeps a chain whose fields are its sums from `first_column` on. Returns how many spins flipped.
    pub fn sweep_dense<F: Field>(&self, isa: Isa, first_column: usize, chain: LoneChain<F>) -> usize {
        with_entries!(&self.entries, entries => sweep_dense(isa, isa, self, &entries[first_column..], first_column, chain))
    }

    /// Whether its entries are bytes, and every sum of its rows with signs fits in 16 bits.
    pub fn has_short_overlaps(&self) -> bool {
        matches!(self.entries, Entries::Narrow(_)) && self.rows() * self.bound() as usize <= i16::MAX as usize
    }

    /// Sweeps a chain in which the field of spin i is (row i) · (the sums) − σᵢ `diagonal[i]`, and fits in 32 bits. It
    /// needs [`Self::has_short_overlaps`]. Returns how many spins flipped.
    pub fn sweep_factors<F: Field>(&self, isa: Isa, diagonal: &[F], chain: LoneChain<F>) -> usize {
        let Entries::Narrow(entries) = &self.entries else { panic!("the factors must be bytes") };
        sweep_factors(isa, entries, self.stride(), &diagonal[..self.rows()], chain)
    }
}

/// So much of a row is on its way while its word settles.
const FETCHED_BYTES: usize = 1024;

/// From 63 − k on, the change of spin k of a word as each spin of it feels that in the same sweep: if it turns down, and
/// if it turns up.
static FELT_LATER: [[i32; 128]; 2] = {
    let mut changes = [[0; 128]; 2];
    let mut place = 64;
    while place < 128 {
        changes[0][place] = -2;
        changes[1][place] = 2;
        place += 1;
    }
    changes
};

kernel! {
    /// A word is settled in rounds, as [`crate::update_in_turn`] does it, and then its rows are added together.
    /// `entries` begin at the `first_column` of the couplings.
    fn sweep_dense[T: Field, F: Field](
        adder: Isa,
        couplings: &Matrix,
        entries: &[T],
        first_column: usize,
        chain: LoneChain<F>,
    ) -> usize, with R {
        let LoneChain { spins, sums, thresholds, drive } = chain;
        let mut flips = 0;
        for word in 0..couplings.rows().div_ceil(64) {
            let thresholds = &thresholds[word];
            let present = u64::MAX >> (64 - (couplings.rows() - 64 * word).min(64));
            let mut fields: [F; 64] = sums[first_column..].as_chunks().0[word];
            let mut up = spins[word];
            loop {
                let wanted = bits_where::<R>(
                    #[inline(always)]
                    |spin| drive.on(fields[spin], 0) > thresholds[spin],
                );
                let flipping = (wanted ^ up) & present;
                up ^= flipping;
                // No later spin feels the last, and its row may end before the word does.
                let mut felt = flipping & present >> 1;
                if felt == 0 {
                    break;
                }
                while felt != 0 {
                    let place = felt.trailing_zeros() as usize;
                    let row = &entries[(64 * word + place) * couplings.stride()..];
                    fetch(row.as_ptr(), FETCHED_BYTES / size_of::<T>());
                    let row = &row[64 * word..][..64];
                    let changes = &FELT_LATER[(up >> place & 1) as usize][63 - place..][..64];
                    for spin in 0..64 {
                        fields[spin] = fields[spin].plus(row[spin].into() * i64::from(changes[spin]));
                    }
                    felt &= felt - 1;
                }
            }
            let flipped = up ^ std::mem::replace(&mut spins[word], up);
            if flipped.is_power_of_two() {
                let place = flipped.trailing_zeros() as usize;
                couplings.add_row_times(64 * word + place, 4 * (up >> place & 1) as i32 - 2, sums);
            } else if flipped != 0 {
                couplings.add_word(adder, word, &mut [WordChange { flipped, up, sums: &mut *sums }], 1);
            }
            flips += flipped.count_ones() as usize;
        }
        flips
    }
}

kernel! {
    fn sweep_factors[F: Field](entries: &[i8], stride: usize, diagonal: &[F], chain: LoneChain<F>) -> usize, with R {
        let LoneChain { spins, sums, thresholds, drive } = chain;
        assert!(diagonal.len().checked_mul(stride) == Some(entries.len()));
        let sums = sums[..stride].as_chunks_mut::<32>().0;
        let mut overlaps = vec![Line([0; 32]); sums.len()];
        for (line, sums) in overlaps.iter_mut().zip(&*sums) {
            line.0.iter_mut().zip(sums).for_each(|(overlap, &sum)| *overlap = sum.into() as i16);
        }
        let mut flips = 0;
        for (word, diagonal) in diagonal.chunks(64).enumerate() {
            let rows = &entries[64 * word * stride..][..diagonal.len() * stride];
            let thresholds = thresholds[word].as_chunks::<4>().0;
            // A spin keeps its value until its turn, and so does its part in its own product.
            let before = spins[word];
            let mut own = [[0; 4]; 16];
            for (place, (own, &entry)) in own.as_flattened_mut().iter_mut().zip(diagonal).enumerate() {
                let entry = entry.into() as i32;
                *own = if before >> (place % 64) & 1 == 1 { entry } else { entry.wrapping_neg() };
            }
            for four in 0..diagonal.len().div_ceil(4) {
                let count = (diagonal.len() - 4 * four).min(4);
                let mut starts = [rows.as_ptr().wrapping_add(4 * four * stride); 4];
                for place in 1..4 {
                    starts[place] = starts[place - 1].wrapping_add(if place < count { stride } else { 0 });
                }
                let ups = (before >> (4 * four)) as u32;
                let mut to_come = (1 << count) - 1;
                while to_come != 0 {
                    // SAFETY: `R` is this function's instruction set, each start is that of one of the `rows`, and
                    // there are at most `stride` overlaps.
                    let products = unsafe { four_products::<R>(starts, &overlaps) };
                    let flipping = (wanted_ups(products, own[four], drive, thresholds[four]) ^ ups) & to_come;
                    if flipping == 0 {
                        break;
                    }
                    let place = flipping.trailing_zeros() as usize;
                    let times = if ups >> place & 1 == 1 { -2 } else { 2 };
                    // SAFETY: as above.
                    unsafe { add_row::<R>(&rows[(4 * four + place) * stride..][..stride], times, &mut overlaps) };
                    spins[word] ^= 1 << (4 * four + place);
                    to_come &= (u32::MAX - 1) << place;
                    flips += 1;
                }
            }
        }
        for (sums, line) in sums.iter_mut().zip(&overlaps) {
            sums.iter_mut().zip(&line.0).for_each(|(sum, &overlap)| *sum = F::wrap(overlap.into()));
        }
        flips
    }
}

/// A bit for each of four spins whose drive exceeds its threshold. It makes the operations of [`Drive::on`].
#[inline(always)]
fn wanted_ups(products: [i32; 4], own: [i32; 4], drive: Drive, thresholds: [f32; 4]) -> u32 {
    let fields = (i32x4::from_array(products) - i32x4::from_array(own)).round_float();
    let drives = fields * f32x4::splat(drive.gain) + f32x4::splat(drive.bias);
    drives.simd_gt(f32x4::from_array(thresholds)).to_bitmask()
}

/// # Safety
/// The processor must have `R`'s instruction set, and each row an entry for every overlap.
#[inline(always)]
unsafe fn four_products<R: Register>(rows: [*const i8; 4], overlaps: &[Line]) -> [i32; 4] {
    // SAFETY: the caller's promises. A line is a whole number of registers.
    unsafe {
        let mut totals = [R::splat(0); 4];
        for part in 0..size_of_val(overlaps) / R::BYTES {
            let values = R::load(overlaps.as_ptr().byte_add(part * R::BYTES));
            for place in 0..4 {
                let entries = R::widen(rows[place].add(part * R::BYTES / 2));
                totals[place] = totals[place].add_products(entries, values);
            }
        }
        R::totals(totals)
    }
}

/// # Safety
/// As for [`four_products`].
#[inline(always)]
unsafe fn add_row<R: Register>(row: &[i8], times: i16, overlaps: &mut [Line]) {
    for part in 0..size_of_val(overlaps) / R::BYTES {
        // SAFETY: the caller's promises. A line is a whole number of registers.
        unsafe {
            let place = overlaps.as_mut_ptr().byte_add(part * R::BYTES);
            let entries = R::widen(row.as_ptr().add(part * R::BYTES / 2));
            R::load(place).add_shorts(entries.mul_shorts(R::splat_short(times))).store(place);
        }
    }
}
