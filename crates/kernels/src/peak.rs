//! The yardstick that the benchmark holds the kernels to.

use std::hint::black_box;

use crate::register::Register;

kernel! {
    /// Keeps every vector unit busy with work that touches no memory, and returns the bytes of all its results.
    pub fn idle_work(turns: usize) -> usize, with R {
        // SAFETY: `R` is this function's instruction set.
        unsafe {
            let mut pairs = black_box([[R::splat(1); 2]; 7]);
            for _ in 0..turns {
                for [a, b] in &mut pairs {
                    *a = a.add_words(*b);
                    *b = b.xor(*a);
                }
            }
            turns * size_of_val(&black_box(pairs))
        }
    }
}
