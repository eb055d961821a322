/// Eight xoshiro256++ generators in step, so that one vector instruction advances several.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lanes(pub [[u64; 8]; 4]);

impl Lanes {
    pub fn from_seed(seed: &[u8; 256]) -> Lanes {
        let words = seed.as_chunks::<8>().0;
        Lanes(std::array::from_fn(|row| {
            std::array::from_fn(|lane| u64::from_le_bytes(words[8 * row + lane]))
        }))
    }

    /// One word from each generator.
    #[inline(always)]
    pub fn words(&mut self) -> [u64; 8] {
        let [a, b, c, d] = &mut self.0;
        let mut words = [0; 8];
        for lane in 0..8 {
            words[lane] = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
            let shifted = b[lane] << 17;
            c[lane] ^= a[lane];
            d[lane] ^= b[lane];
            b[lane] ^= c[lane];
            a[lane] ^= d[lane];
            c[lane] ^= shifted;
            d[lane] = d[lane].rotate_left(45);
        }
        words
    }
}
