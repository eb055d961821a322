//! Compression. It all goes through miniz_oxide, whose bytes depend neither on the processor nor on
//! the features that other crates turn on, as those of the `png` crate's own back end can.

use crate::scene::Raster;

const LEVEL: u8 = 4;
const FILTER_NONE: u8 = 0;
const FILTER_UP: u8 = 2;

pub fn bytes(data: &[u8]) -> Vec<u8> {
    miniz_oxide::deflate::compress_to_vec_zlib(data, LEVEL)
}

/// Image data as PNG holds it, which PDF also reads. A row that repeats the last becomes zeros.
pub fn rows(data: &[u8], row_length: usize) -> Vec<u8> {
    let mut filtered = Vec::with_capacity(data.len() + data.len() / row_length);
    let mut previous: &[u8] = &[];
    for row in data.chunks(row_length) {
        if row == previous {
            filtered.push(FILTER_UP);
            filtered.resize(filtered.len() + row_length, 0);
        } else {
            filtered.push(FILTER_NONE);
            filtered.extend(row);
        }
        previous = row;
    }
    bytes(&filtered)
}

impl Raster {
    pub(super) fn deflated(&self) -> Vec<u8> {
        rows(&self.pixels, self.width)
    }
}
