/// The name of one standard normal number that values fluctuate with. Different names are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draw(pub u64);

impl Draw {
    pub fn named(name: &str) -> Draw {
        Draw::default().with_bytes(name.as_bytes())
    }

    /// Another draw, which follows from this one and a word. The mixing is SplitMix64's.
    #[inline]
    pub fn with(self, word: u64) -> Draw {
        let mut bits = (self.0.rotate_left(23) ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Draw(bits ^ (bits >> 31))
    }

    #[inline]
    pub fn with_number(self, number: f64) -> Draw {
        self.with(number.to_bits())
    }

    #[inline]
    pub fn with_bytes(self, bytes: &[u8]) -> Draw {
        let start = self.with(bytes.len() as u64);
        bytes.chunks(8).fold(start, |draw, chunk| {
            draw.with(chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        })
    }

    /// One of a row of draws. Such rows are stored without their names.
    pub fn nth(self, index: u64) -> Draw {
        Draw(self.0.wrapping_add(index))
    }
}
