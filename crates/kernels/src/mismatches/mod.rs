//! The product of two bit matrices: how examples become unsupervised couplings.

mod carries;
mod tables;

use std::ops::Range;

use wide::bytemuck::cast;

use crate::register::Register;

kernel! {
    /// Adds to `counts[i][k]` the number of bits in which column `columns.start + i` of `a` and column k
    /// of `b` differ. Both hold equally many rows of bytes, `a_width` and `b_width` long.
    pub fn count_mismatches(
        a: &[u8], a_width: usize, columns: Range<usize>, b: &[u8], b_width: usize, counts: &mut [u32],
    ), with R {
        assert!(a_width > 0 && b_width > 0 && a.len() / a_width == b.len() / b_width, "the rows do not match");
        assert!(columns.start <= columns.end && columns.end <= a_width, "there are no such columns");
        assert!(columns.len() <= counts.len() / b_width, "there is no room for the counts");
        if !R::HAS_LOOK_UP {
            return by_words(a, a_width, columns, b, b_width, counts);
        }
        let a = Columns { bytes: a, width: a_width, first: columns.start, count: columns.len() };
        let b = Columns { bytes: b, width: b_width, first: 0, count: b_width };
        // A few columns past the last whole register would leave most of one idle, so they change sides.
        let few = if b_width % R::BYTES <= R::BYTES / 3 && a.count >= R::BYTES { b_width % R::BYTES } else { 0 };
        let whole = b_width - few;
        if R::HAS_TERNARY_LOGIC && carries::are_quicker(a) {
            carries::count::<R>(a, b.part(0, whole), counts);
        } else {
            let add = |i: usize, sums: &[u16]| {
                counts[i * b_width..].iter_mut().zip(sums).for_each(|(count, &sum)| *count += u32::from(sum));
            };
            // SAFETY: `R` is this function's instruction set.
            unsafe { tables::count::<R>(a, b.part(0, whole), add) };
        }
        // SAFETY: as above.
        unsafe {
            tables::count::<R>(b.part(whole, few), a, |k, sums| {
                let column = counts[whole + k..].iter_mut().step_by(b_width);
                column.zip(sums).for_each(|(count, &sum)| *count += u32::from(sum));
            });
        }
    }
}

/// XOR and popcount, on 64 rows of each column at a time.
fn by_words(a: &[u8], a_width: usize, columns: Range<usize>, b: &[u8], b_width: usize, counts: &mut [u32]) {
    let gather = |rows: &[u8], width: usize| {
        let mut gathered = vec![[0_u64; 8]; width];
        for (index, row) in rows.chunks_exact(width).enumerate() {
            for (words, &byte) in gathered.iter_mut().zip(row) {
                words[index / 8] |= u64::from(byte) << (index % 8 * 8);
            }
        }
        gathered
    };
    for (a, b) in a.chunks(64 * a_width).zip(b.chunks(64 * b_width)) {
        let (a, b) = (gather(a, a_width), gather(b, b_width));
        for (a, counts) in a[columns.clone()].iter().zip(counts.chunks_exact_mut(b_width)) {
            for (b, count) in b.iter().zip(counts) {
                *count += a.iter().zip(b).map(|(a, b)| (a ^ b).count_ones()).sum::<u32>();
            }
        }
    }
}

/// Some columns of rows of bytes.
#[derive(Clone, Copy)]
struct Columns<'a> {
    bytes: &'a [u8],
    width: usize,
    first: usize,
    count: usize,
}

impl Columns<'_> {
    fn rows(self) -> usize {
        self.bytes.len() / self.width
    }

    /// At most `count` of their rows.
    fn rows_from(self, first: usize, count: usize) -> Self {
        let end = self.rows().min(first + count);
        Columns { bytes: &self.bytes[first * self.width..end * self.width], ..self }
    }

    /// At most `count` of them.
    fn part(self, first: usize, count: usize) -> Self {
        Columns { first: self.first + first, count: count.min(self.count - first), ..self }
    }

    /// 64 bytes of a row, from some column on. They may run into the next row, whose counts nobody reads.
    #[inline(always)]
    fn line(self, row: usize, column: usize) -> [u64; 8] {
        let bytes = &self.bytes[(row * self.width + self.first + column).min(self.bytes.len())..];
        match bytes.first_chunk::<64>() {
            Some(whole) => cast(*whole),
            None => {
                let mut padded = [0; 64];
                padded[..bytes.len()].copy_from_slice(bytes);
                cast(padded)
            }
        }
    }

    /// A register of the same.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set.
    #[inline(always)]
    unsafe fn load<R: Register>(self, row: usize, column: usize) -> R {
        // SAFETY: the caller has `R`'s instruction set, and no register is longer than a line.
        unsafe { R::load(self.line(row, column).as_ptr()) }
    }
}
