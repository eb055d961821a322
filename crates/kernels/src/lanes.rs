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
        step(&mut self.0)
    }
}

/// A word for each of the eight lanes: an array, or vector registers.
pub(crate) trait Words: Copy {
    fn from_array(words: [u64; 8]) -> Self;
    fn to_array(self) -> [u64; 8];
    fn add(self, other: Self) -> Self;
    fn xor(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    fn shift_left(self, bits: i64) -> Self;
    fn shift_right(self, bits: i64) -> Self;
    fn is_zero(self) -> bool;
    /// A bit for each of some places, a multiple of 16 of them, where `a` is above `b`.
    fn above<const FIRST: usize, const COUNT: usize>(a: &[f32; 64], b: &[f32; 64]) -> u64;

    #[inline(always)]
    fn rotate(self, bits: i64) -> Self {
        self.shift_left(bits).xor(self.shift_right(64 - bits))
    }
}

#[inline(always)]
pub(crate) fn step<W: Words>(state: &mut [W; 4]) -> W {
    let [a, b, c, d] = *state;
    let (new_c, new_d) = (c.xor(a), d.xor(b));
    *state = [a.xor(new_d), b.xor(new_c), new_c.xor(b.shift_left(17)), new_d.rotate(45)];
    a.add(d).rotate(23).add(a)
}

#[inline(always)]
pub(crate) fn load<W: Words>(lanes: &Lanes) -> [W; 4] {
    let [a, b, c, d] = lanes.0;
    [W::from_array(a), W::from_array(b), W::from_array(c), W::from_array(d)]
}

#[inline(always)]
pub(crate) fn save<W: Words>([a, b, c, d]: [W; 4]) -> Lanes {
    Lanes([a.to_array(), b.to_array(), c.to_array(), d.to_array()])
}

macro_rules! each_lane {
    ($($name:ident($other:ident: $type:ty) => |$word:ident, $lane:ident| $value:expr;)*) => {$(
        #[inline(always)]
        fn $name(mut self, $other: $type) -> Self {
            for ($lane, slot) in self.iter_mut().enumerate() {
                let $word = *slot;
                *slot = $value;
            }
            self
        }
    )*};
}

impl Words for [u64; 8] {
    each_lane! {
        add(other: Self) => |word, lane| word.wrapping_add(other[lane]);
        xor(other: Self) => |word, lane| word ^ other[lane];
        and(other: Self) => |word, lane| word & other[lane];
        shift_left(bits: i64) => |word, _lane| word << bits;
        shift_right(bits: i64) => |word, _lane| word >> bits;
    }

    #[inline(always)]
    fn from_array(words: [u64; 8]) -> Self {
        words
    }

    #[inline(always)]
    fn to_array(self) -> [u64; 8] {
        self
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline(always)]
    fn above<const FIRST: usize, const COUNT: usize>(a: &[f32; 64], b: &[f32; 64]) -> u64 {
        pack(&std::array::from_fn(|place| {
            u8::from(a[place] > b[place] && (FIRST..FIRST + COUNT).contains(&place))
        }))
    }
}

/// A bit for each byte, which is 0 or 1.
#[inline(always)]
pub(crate) fn pack(flags: &[u8; 64]) -> u64 {
    let mut word = 0;
    for (index, eight) in flags.as_chunks::<8>().0.iter().enumerate() {
        // The product gathers the lowest bit of each byte in its top byte.
        word |= (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index);
    }
    word
}

#[cfg(target_arch = "x86_64")]
pub(crate) use vector::Registers;

#[cfg(target_arch = "x86_64")]
mod vector {
    use super::Words;
    use crate::register::Register;

    /// Two registers of 256 bits, or the first of two of 512.
    ///
    /// SAFETY, for every method: this type is named only in the vector body of a `kernel!`, which runs only where
    /// the processor has `R`'s instruction set.
    #[derive(Clone, Copy)]
    pub struct Registers<R>([R; 2]);

    macro_rules! each_register {
        ($($name:ident($other:ident: $type:ty) => $method:ident($first:expr, $second:expr);)*) => {$(
            #[inline(always)]
            fn $name(self, $other: $type) -> Self {
                unsafe { Registers([self.0[0].$method($first), if R::BYTES == 64 { self.0[1] } else { self.0[1].$method($second) }]) }
            }
        )*};
    }

    impl<R: Register> Words for Registers<R> {
        each_register! {
            add(other: Self) => add_words(other.0[0], other.0[1]);
            xor(other: Self) => xor(other.0[0], other.0[1]);
            and(other: Self) => and(other.0[0], other.0[1]);
            shift_left(bits: i64) => shift_left(bits, bits);
            shift_right(bits: i64) => shift_right(bits, bits);
        }

        #[inline(always)]
        fn from_array(words: [u64; 8]) -> Self {
            unsafe { Registers([R::load(words.as_ptr()), R::load(words[8 - R::BYTES / 8..].as_ptr())]) }
        }

        #[inline(always)]
        fn to_array(self) -> [u64; 8] {
            let mut words = [0; 8];
            for part in 0..64 / R::BYTES {
                unsafe { self.0[part].store(words[4 * part..].as_mut_ptr()) }
            }
            words
        }

        #[inline(always)]
        fn is_zero(self) -> bool {
            let [first, second] = self.0;
            // The bits of either, without a branch between them.
            unsafe { if R::BYTES == 64 { first } else { first.xor(second).xor(first.and(second)) }.is_zero() }
        }

        #[inline(always)]
        fn above<const FIRST: usize, const COUNT: usize>(a: &[f32; 64], b: &[f32; 64]) -> u64 {
            let mut word = 0;
            for part in 4 * FIRST / R::BYTES..4 * (FIRST + COUNT) / R::BYTES {
                let first = part * R::BYTES / 4;
                word |= unsafe { R::above(a[first..first + R::BYTES / 4].as_ptr(), b[first..].as_ptr()) }
                    << first;
            }
            word
        }
    }
}
