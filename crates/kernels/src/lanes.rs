use wide::bytemuck::cast_mut;

use crate::register::Register;

/// Eight xoshiro256++ generators in step, so that one vector instruction advances several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub struct Lanes(pub [[u64; 8]; 4]);

impl Lanes {
    pub fn from_seed(seed: &[u8; 256]) -> Lanes {
        Lanes(wide::bytemuck::cast(*seed))
    }

    /// One word from each generator.
    #[inline(always)]
    pub fn words(&mut self) -> [u64; 8] {
        let ([a, b, c, d], mut words) = (&mut self.0, [0; 8]);
        for lane in 0..8 {
            words[lane] = a[lane].wrapping_add(d[lane]).rotate_left(23).wrapping_add(a[lane]);
            let (new_c, new_d) = (c[lane] ^ a[lane], d[lane] ^ b[lane]);
            (a[lane], b[lane], c[lane], d[lane]) =
                (a[lane] ^ new_d, b[lane] ^ new_c, new_c ^ b[lane] << 17, new_d.rotate_left(45));
        }
        words
    }
}

/// A word for each of the eight lanes, in as many of these registers as that takes. Unless it is `WHOLE`, it has only
/// the lanes of one register, for loops that would otherwise run out of those.
///
/// The processor has `R`, since only a `kernel!` names a register's type, and this type stays within the crate.
#[derive(Clone, Copy)]
pub(crate) struct Words<R, const WHOLE: bool = true>([R; 4]);

macro_rules! each_register {
    ($($name:ident($($other:ident: $type:ty),*) => |$part:ident| $method:ident($($argument:expr),*);)*) => {$(
        #[inline(always)]
        pub fn $name(mut self, $($other: $type),*) -> Self {
            for $part in 0..Self::PARTS {
                // SAFETY: the processor has `R`.
                self.0[$part] = unsafe { self.0[$part].$method($($argument),*) };
            }
            self
        }
    )*};
}

impl<R: Register, const WHOLE: bool> Words<R, WHOLE> {
    const PARTS: usize = if WHOLE { 64 / R::BYTES } else { 1 };

    each_register! {
        add(other: Self) => |part| add_words(other.0[part]);
        xor(other: Self) => |part| xor(other.0[part]);
        and(other: Self) => |part| and(other.0[part]);
        or(other: Self) => |part| or(other.0[part]);
        xor_both(a: Self, b: Self) => |part| xor_both(a.0[part], b.0[part]);
        select(set: Self, clear: Self) => |part| select_bits(set.0[part], clear.0[part]);
        look_up(nibbles: Self) => |part| look_up(nibbles.0[part]);
        shift_left(bits: i64) => |part| shift_left(bits);
        shift_right(bits: i64) => |part| shift_right(bits);
    }

    #[inline(always)]
    pub fn splat_byte(byte: u8) -> Self {
        // SAFETY: the processor has `R`.
        Words([unsafe { R::splat(byte as i8) }; 4])
    }

    /// For [`Self::look_up`].
    #[inline(always)]
    pub fn table(bytes: &[u8; 16]) -> Self {
        // SAFETY: the processor has `R`.
        Words([unsafe { R::table(bytes) }; 4])
    }

    /// Adds two bits to each of its own, and returns the carries.
    #[inline(always)]
    pub fn add_bits(&mut self, mut a: Self, b: Self) -> Self {
        for part in 0..Self::PARTS {
            // SAFETY: the processor has `R`.
            [self.0[part], a.0[part]] = unsafe { self.0[part].add_bits(a.0[part], b.0[part]) };
        }
        a
    }

    #[inline(always)]
    fn rotate(self, bits: i64) -> Self {
        self.shift_left(bits).or(self.shift_right(64 - bits))
    }
}

impl<R: Register> Words<R, false> {
    /// One of the registers that make up the eight words.
    #[inline(always)]
    pub fn load_part(words: &[u64; 8], part: usize) -> Self {
        // SAFETY: the processor has `R`, and the register ends within the 64 bytes.
        Words([unsafe { R::load(words.as_ptr().byte_add(part * R::BYTES % 64)) }; 4])
    }

    #[inline(always)]
    pub fn store_part(self, words: &mut [u64; 8], part: usize) {
        // SAFETY: as above.
        unsafe { self.0[0].store(words.as_mut_ptr().byte_add(part * R::BYTES % 64)) }
    }
}

impl<R: Register> Words<R> {
    #[inline(always)]
    pub fn load(words: &[u64; 8]) -> Self {
        // SAFETY: the processor has `R`.
        let mut registers = [unsafe { R::splat(0) }; 4];
        for (part, register) in registers[..Self::PARTS].iter_mut().enumerate() {
            // SAFETY: the processor has `R`, and `PARTS` registers are 64 bytes.
            *register = unsafe { R::load(words.as_ptr().byte_add(part * R::BYTES)) };
        }
        Words(registers)
    }

    #[inline(always)]
    pub fn store(self, bytes: &mut [u8; 64]) {
        for part in 0..Self::PARTS {
            // SAFETY: the processor has `R`, and `PARTS` registers are 64 bytes.
            unsafe { self.0[part].store(bytes.as_mut_ptr().add(part * R::BYTES)) }
        }
    }
}

/// [`Lanes`] in registers.
pub(crate) struct Generators<R, const WHOLE: bool = true>([Words<R, WHOLE>; 4]);

impl<R: Register, const WHOLE: bool> Generators<R, WHOLE> {
    #[inline(always)]
    pub fn next(&mut self) -> Words<R, WHOLE> {
        let [a, b, c, d] = self.0;
        let new_d = d.xor(b);
        self.0 = [a.xor(new_d), b.xor_both(c, a), b.shift_left(17).xor_both(c, a), new_d.rotate(45)];
        a.add(d).rotate(23).add(a)
    }
}

impl<R: Register> Generators<R, false> {
    #[inline(always)]
    pub fn load_part(Lanes([a, b, c, d]): &Lanes, part: usize) -> Self {
        Generators([
            Words::load_part(a, part),
            Words::load_part(b, part),
            Words::load_part(c, part),
            Words::load_part(d, part),
        ])
    }

    #[inline(always)]
    pub fn save_part(self, lanes: &mut Lanes, part: usize) {
        for word in 0..4 {
            self.0[word].store_part(&mut lanes.0[word], part);
        }
    }
}

impl<R: Register> Generators<R> {
    #[inline(always)]
    pub fn load(Lanes([a, b, c, d]): &Lanes) -> Self {
        Generators([Words::load(a), Words::load(b), Words::load(c), Words::load(d)])
    }

    #[inline(always)]
    pub fn save(self, lanes: &mut Lanes) {
        for part in 0..4 {
            self.0[part].store(cast_mut(&mut lanes.0[part]));
        }
    }
}

kernel! {
    /// What successive calls of [`Lanes::words`] give.
    pub fn fill_words(lanes: &mut Lanes, words: &mut [[u64; 8]]), with R {
        let mut state = Generators::<R>::load(lanes);
        for eight in words {
            state.next().store(cast_mut(eight));
        }
        state.save(lanes);
    }
}
