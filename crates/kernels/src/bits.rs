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
