//! Sums over packed bits.

use crate::Field;

kernel! {
    /// The number of bits in which `a` and `b` differ.
    pub fn count_differences(a: &[u64], b: &[u64]) -> u64 {
        a.iter().zip(b).map(|(a, b)| u64::from((a ^ b).count_ones())).sum()
    }
}

kernel! {
    /// Adds to each count the bits set in its column of `octets`, which has one byte per count in a row.
    pub fn add_bit_counts(octets: &[u8], counts: &mut [u32]) {
        let mut partial = vec![0_u8; counts.len()];
        for rows in octets.chunks(31 * counts.len()) {
            for row in rows.chunks_exact(counts.len()) {
                for (sum, byte) in partial.iter_mut().zip(row) {
                    *sum += byte.count_ones() as u8;
                }
            }
            for (count, sum) in counts.iter_mut().zip(&mut partial) {
                *count += u32::from(std::mem::take(sum));
            }
        }
    }
}

kernel! {
    /// Σ ±vᵢ, with + where bit i is set. There are 64 values for each word, each below 2⁵⁷.
    pub fn signed_sum[F: Field](values: &[F], signs: &[u64]) -> i128 {
        let mut total = 0;
        for (values, word) in values.as_chunks::<64>().0.iter().zip(signs) {
            let mut sum = 0_i64;
            for (bit, value) in values.iter().enumerate() {
                let value: i64 = (*value).into();
                sum += if word >> bit & 1 == 1 { value } else { -value };
            }
            total += i128::from(sum);
        }
        total
    }
}

kernel! {
    /// Lists the places of the bits that are set in `words` and clear in `except`, counting from `first`.
    pub fn list_bits(words: &[u64], except: &[u64], first: u32, places: &mut Vec<u32>) {
        let mut count = 0;
        let total: u32 = words.iter().zip(except).map(|(word, except)| (word & !except).count_ones()).sum();
        places.resize(total as usize + 8, 0);
        for (start, (word, except)) in (first..).step_by(64).zip(words.iter().zip(except)) {
            let mut bits = word & !except;
            let end = count + bits.count_ones() as usize;
            // Eight are written whether or not there are that many, which spares a branch that cannot be predicted.
            loop {
                for place in &mut places[count..count + 8] {
                    *place = start + bits.trailing_zeros();
                    bits &= bits.wrapping_sub(1);
                }
                count = end.min(count + 8);
                if bits == 0 {
                    break;
                }
            }
        }
        places.truncate(count);
    }
}

kernel! {
    /// Subtracts ±vᵢ from up to 64 sums, with + where bit i is set.
    pub fn subtract_signed[F: Field](values: &[F], signs: u64, sums: &mut [F]) {
        for (half, (sums, values)) in sums.chunks_mut(32).zip(values.chunks(32)).take(2).enumerate() {
            let signs = (signs >> (32 * half)) as u32;
            for (bit, (sum, &value)) in (0_u32..32).zip(sums.iter_mut().zip(values)) {
                *sum = sum.plus(if signs >> bit & 1 == 1 { -value.into() } else { value.into() });
            }
        }
    }
}
