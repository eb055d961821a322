//! Matrices that are written or read a column at a time.

use wide::bytemuck::cast;

use crate::Matrix;
use crate::matrix::Entries;
use crate::octets::LOWEST;

/// Rows that are turned into columns together.
const BAND: usize = 32;

/// For each byte, its bits as +1 and −1.
static SIGNS: [[i8; 8]; 256] = {
    let mut signs = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        signs[index / 8][index % 8] = if (index / 8) >> (index % 8) & 1 == 1 { 1 } else { -1 };
        index += 1;
    }
    signs
};

impl Matrix {
    pub fn transposed(&self) -> Matrix {
        let mut result = Matrix::zeros(self.columns(), self.rows(), self.bound);
        result.set_columns(0, self);
        result
    }

    /// Writes the rows of a matrix with the same bound as columns, from `first` on.
    pub fn set_columns(&mut self, first: usize, part: &Matrix) {
        assert!(part.bound == self.bound && part.columns() == self.rows(), "the matrices do not match");
        assert!(first.saturating_add(part.rows()) <= self.columns(), "the matrix has no such columns");
        if part.rows() == 0 || part.columns() == 0 {
            return;
        }
        let strides = [part.stride(), self.stride()];
        match (&part.entries, self.entries_to_change()) {
            (Entries::Narrow(from), Entries::Narrow(to)) => transpose(from, to, strides, first),
            (Entries::Medium(from), Entries::Medium(to)) => transpose(from, to, strides, first),
            (Entries::Wide(from), Entries::Wide(to)) => transpose(from, to, strides, first),
            _ => unreachable!("the bound decides the type"),
        }
    }

    /// Writes `count` columns of ±1 from `first` on, in a matrix of bytes. A row of `octets` has eight of them: a byte
    /// for each of the matrix's rows, with a set bit for +1.
    pub fn set_signs(&mut self, first: usize, count: usize, octets: &[u8]) {
        let size = self.rows();
        let stride = self.stride();
        assert!(first.saturating_add(count) <= self.columns(), "the matrix has no such columns");
        assert!(count.div_ceil(8).checked_mul(size) == Some(octets.len()), "the octets do not match");
        let Entries::Narrow(entries) = self.entries_to_change() else { panic!("signs take a byte each") };
        // Some lines of the cache at a time in each row, and no more rows of octets than stay there.
        for start in (0..count).step_by(256) {
            let octets = &octets[start / 8 * size..];
            for (site, row) in entries.chunks_exact_mut(stride).enumerate() {
                let (eights, rest) = row[first + start..first + count.min(start + 256)].as_chunks_mut::<8>();
                for (index, eight) in eights.iter_mut().enumerate() {
                    *eight = SIGNS[usize::from(octets[index * size + site])];
                }
                for (bit, entry) in rest.iter_mut().enumerate() {
                    *entry = SIGNS[usize::from(octets[eights.len() * size + site])][bit];
                }
            }
        }
    }

    /// What [`Self::set_signs`] would make it from, if every entry is +1 or −1.
    pub fn to_octets(&self) -> Option<Vec<u8>> {
        /// Multiplying by it gathers the lowest bit of each byte in the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        let Entries::Narrow(entries) = &self.entries else { return None };
        let size = self.rows();
        let mut octets = vec![0; self.columns().div_ceil(8) * size];
        for (site, row) in entries.chunks_exact(self.stride().max(1)).enumerate() {
            if !row[..self.columns()].iter().fold(true, |all, &entry| all & (entry == 1 || entry == -1)) {
                return None;
            }
            for (index, &eight) in row.as_chunks::<8>().0[..self.columns().div_ceil(8)].iter().enumerate() {
                let bytes: u64 = cast(eight);
                octets[index * size + site] =
                    ((bytes & !(bytes >> 7) & LOWEST).wrapping_mul(GATHER) >> 56) as u8;
            }
        }
        Some(octets)
    }
}

fn transpose<T: Copy>(from: &[T], to: &mut [T], [from_stride, to_stride]: [usize; 2], first: usize) {
    for (band, rows) in from.chunks(BAND * from_stride).enumerate() {
        let count = rows.len() / from_stride;
        for (column, row) in to.chunks_exact_mut(to_stride).enumerate() {
            let part = &mut row[first + BAND * band..][..count];
            for (entry, source) in part.iter_mut().zip(rows.chunks_exact(from_stride)) {
                *entry = source[column];
            }
        }
    }
}
