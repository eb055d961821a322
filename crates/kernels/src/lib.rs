//! Vector code, chosen at run time. Every kernel gives the same bits as its twin in [`scalar`] on every
//! instruction set: sums are of integers, and floats use only single IEEE operations, never fused.
//!
//! Most kernels are plain Rust that is compiled once per instruction set. The two that compilers do not
//! find, [`Matrix::products`] and [`count_mismatches`], are written once over the `Register` trait.
#![allow(unsafe_code)]

#[macro_use]
mod isa;
mod add_rows;
mod bits;
mod draw;
mod lanes;
mod matrix;
mod mismatches;
mod prefetch;
mod products;
#[cfg(target_arch = "x86_64")]
mod register;
pub mod scalar;
mod screen;
mod single_spins;

pub use add_rows::Change;
pub use bits::{add_bit_counts, count_differences, list_bits, signed_sum, subtract_signed};
pub use draw::{Undecided, bernoulli_bytes, heat_bath, heat_bath_within, logistic_noise, quench};
pub use isa::Isa;
pub use lanes::Lanes;
pub use matrix::{Field, Matrix};
pub use mismatches::count_mismatches;
pub use prefetch::fetch_after;
pub use screen::Screen;
pub use single_spins::{Drive, update_in_turn};
