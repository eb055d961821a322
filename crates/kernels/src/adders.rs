//! Carry-save adders. Each bit of a register has a counter, whose binary digits lie in as many registers. Two inputs
//! enter the lowest digit at once, two of its carries the next, and so on, which takes one full adder for each input.
//!
//! These functions serve `N` sets of counters side by side, since each addition to one waits for its last.

use crate::lanes::Words;
use crate::register::Register;

/// Defines a function that adds so many inputs, from `first` on, to the digits up to `$digit`, and returns the carries
/// out of that one.
macro_rules! adder {
    ($name:ident, $digit:literal, |$digits:ident, $first:ident, $input:ident| $half:expr) => {
        #[inline(always)]
        pub(crate) fn $name<R: Register, const WHOLE: bool, const N: usize>(
            $digits: &mut [[Words<R, WHOLE>; N]],
            $first: usize,
            $input: impl Fn(usize) -> [Words<R, WHOLE>; N] + Copy,
        ) -> [Words<R, WHOLE>; N] {
            let mut carries = $half;
            let $first = $first + (1 << $digit);
            let others = $half;
            for set in 0..N {
                carries[set] = $digits[$digit][set].add_bits(carries[set], others[set]);
            }
            carries
        }
    };
}

adder!(add_two, 0, |digits, first, input| input(first));
adder!(add_four, 1, |digits, first, input| add_two(digits, first, input));
adder!(add_eight, 2, |digits, first, input| add_four(digits, first, input));
adder!(add_sixteen, 3, |digits, first, input| add_eight(digits, first, input));
