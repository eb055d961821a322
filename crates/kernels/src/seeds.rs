//! BLAKE3 on several short messages at once. One alone would leave the processor waiting for each of its steps.

use wide::bytemuck::cast;

use crate::Lanes;
use crate::register::{Aligned, Register};

/// So many blocks of output seed one [`Lanes`].
const BLOCKS: usize = 4;
const WIDTH: usize = BLOCKS * Message::TOGETHER;
const INITIAL: [u32; 8] =
    [0x6a09_e667, 0xbb67_ae85, 0x3c6e_f372, 0xa54f_f53a, 0x510e_527f, 0x9b05_688c, 0x1f83_d9ab, 0x5be0_cd19];
/// The block starts its chunk, ends it, and is the root.
const FLAGS: u32 = 0b1011;
/// Where each of a round's words stood in the round before.
const SHUFFLE: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];

/// Bytes that fit one block.
#[derive(Clone, Copy, Debug)]
pub struct Message {
    /// Those past the end are 0.
    bytes: [u8; 64],
    length: usize,
}

impl Message {
    /// So many take no longer than one.
    pub const TOGETHER: usize = 4;
    pub const EMPTY: Message = Message { bytes: [0; 64], length: 0 };

    /// It panics if there is no room.
    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes[self.length..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }
}

kernel! {
    /// Seeds each [`Lanes`] with the first 256 bytes that BLAKE3 gives for its message.
    pub fn hash_seeds(messages: &[Message; Message::TOGETHER], seeds: &mut [Lanes; Message::TOGETHER]), with R {
        let Aligned(words) = &mut Aligned([[0; WIDTH]; 16]);
        let Aligned(lengths) = &mut Aligned([0; WIDTH]);
        for (place, message) in messages.iter().enumerate() {
            lengths[BLOCKS * place..][..BLOCKS].fill(message.length as u32);
            words[BLOCKS * place..][..BLOCKS].fill(cast(message.bytes));
        }
        transpose::<R>(words);
        let Aligned(output) = &mut Aligned([[0; WIDTH]; 16]);
        for lane in 0..WIDTH {
            let mut message = [0; 16];
            for place in 0..16 {
                message[place] = words[place][lane];
            }
            let block = compress(message, lengths[lane], (lane % BLOCKS) as u32);
            for place in 0..16 {
                output[place][lane] = block[place];
            }
        }
        transpose::<R>(output);
        for (seed, blocks) in seeds.iter_mut().zip(output.as_chunks::<BLOCKS>().0) {
            *seed = Lanes(cast(*blocks));
        }
    }
}

type Square = [[u32; WIDTH]; 16];

/// Each riffle turns the eight bits of an entry's place by one.
#[inline(always)]
fn transpose<R: Register>(square: &mut Square) {
    let Aligned(other) = &mut Aligned([[0; WIDTH]; 16]);
    for _ in 0..2 {
        riffle::<R>(square, other);
        riffle::<R>(other, square);
    }
}

/// Takes entries from the two halves in turn.
#[inline(always)]
fn riffle<R: Register>(from: &Square, to: &mut Square) {
    let half = size_of::<Square>() / 2;
    for part in 0..half / R::BYTES {
        let first = part * R::BYTES;
        // SAFETY: only a `kernel!` names `R`, and every register ends within its square.
        unsafe {
            let early = R::load(from.as_ptr().byte_add(first));
            let [low, high] = early.interleave_ints(R::load(from.as_ptr().byte_add(half + first)));
            low.store(to.as_mut_ptr().byte_add(2 * first));
            high.store(to.as_mut_ptr().byte_add(2 * first + R::BYTES));
        }
    }
}

/// So many messages take [`hash_messages`] no longer than one.
pub const HASHED_TOGETHER: usize = 16;

kernel! {
    /// The BLAKE3 hash of each message.
    pub fn hash_messages(messages: &[Message; HASHED_TOGETHER]) -> [[u8; 32]; HASHED_TOGETHER] {
        let Aligned(words) = &mut Aligned([[0; HASHED_TOGETHER]; 16]);
        let Aligned(lengths) = &mut Aligned([0; HASHED_TOGETHER]);
        for (lane, message) in messages.iter().enumerate() {
            lengths[lane] = message.length as u32;
            for (row, word) in words.iter_mut().zip(cast::<_, [u32; 16]>(message.bytes)) {
                row[lane] = word;
            }
        }
        let Aligned(output) = &mut Aligned([[0; HASHED_TOGETHER]; 8]);
        for lane in 0..HASHED_TOGETHER {
            let mut message = [0; 16];
            for place in 0..16 {
                message[place] = words[place][lane];
            }
            let block = compress(message, lengths[lane], 0);
            for place in 0..8 {
                output[place][lane] = block[place];
            }
        }
        std::array::from_fn(|lane| cast::<[u32; 8], _>(std::array::from_fn(|place| output[place][lane])))
    }
}

/// The block of output with this number.
#[inline(always)]
fn compress(mut message: [u32; 16], length: u32, number: u32) -> [u32; 16] {
    let [a, b, c, d, e, f, g, h] = INITIAL;
    let mut state = [a, b, c, d, e, f, g, h, a, b, c, d, number, 0, length, FLAGS];
    // Written out, or the loop around this would not be vectorised.
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    round(&mut state, &mut message);
    for place in 0..8 {
        state[place] ^= state[place + 8];
        state[place + 8] ^= INITIAL[place];
    }
    state
}

/// Mixes the columns of the state, taken as a square, and then its diagonals.
#[inline(always)]
fn round(state: &mut [u32; 16], message: &mut [u32; 16]) {
    for first in 0..4 {
        mix(state, [first, 4 + first, 8 + first, 12 + first], [message[2 * first], message[2 * first + 1]]);
    }
    for first in 0..4 {
        let diagonal = [first, 4 + (first + 1) % 4, 8 + (first + 2) % 4, 12 + (first + 3) % 4];
        mix(state, diagonal, [message[8 + 2 * first], message[9 + 2 * first]]);
    }
    let before = *message;
    for place in 0..16 {
        message[place] = before[SHUFFLE[place]];
    }
}

#[inline(always)]
fn mix(state: &mut [u32; 16], [a, b, c, d]: [usize; 4], words: [u32; 2]) {
    for half in 0..2 {
        state[a] = state[a].wrapping_add(words[half]).wrapping_add(state[b]);
        state[d] = (state[d] ^ state[a]).rotate_right([16, 8][half]);
        state[c] = state[c].wrapping_add(state[d]);
        state[b] = (state[b] ^ state[c]).rotate_right([12, 7][half]);
    }
}
