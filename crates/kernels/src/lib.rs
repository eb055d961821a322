//! Vector code, chosen at run time. Every kernel gives the same bits as its twin in [`scalar`] on every
//! instruction set: sums are of integers, and floats use only single IEEE operations, never fused.
//!
//! Each kernel is written once and compiled for every instruction set: as plain loops where compilers vectorise
//! them, and else over the `Register` trait.
//!
//! Every public function is sound for any arguments. One that breaks a documented condition may panic or give a
//! meaningless number, but never touches memory that is not its own.
#![allow(unsafe_code)]
#![warn(clippy::undocumented_unsafe_blocks)]

#[cfg(target_endian = "big")]
compile_error!("random bytes are read as little-endian numbers, so results would differ on this processor");

#[macro_use]
mod isa;
mod abreast;
mod add_rows;
mod adders;
mod bath;
mod bernoulli;
mod bits;
mod columns;
mod counters;
mod draw;
mod lanes;
pub mod lattice;
mod limbs;
mod lone;
mod matrix;
mod mismatches;
mod multiplier;
mod neighbours;
mod noise;
mod normal;
mod octets;
mod peak;
mod prefetch;
mod products;
mod reals;
mod register;
pub mod scalar;
mod screen;
mod seeds;
mod single_rows;
mod single_spins;
mod states;
mod strips;
mod subsets;
mod swaps;
mod transpose;
mod visits;

pub use abreast::{Abreast, Bands, Record, Sweeps, energy_of_pairs};
pub use add_rows::{Change, WordChange};
pub use bath::Bath;
pub use bernoulli::{PATCH, dyadic_bits, throw_darts};
pub use bits::{add_bit_counts, add_differences, count_differences, list_bits, signed_sum, subtract_signed};
pub use counters::{Line, PairTable, step_counters, sum_where};
pub use draw::{Undecided, heat_bath, heat_bath_within, quench};
pub use isa::{Isa, keep_loop_scalar};
pub use lanes::{Lanes, fill_words};
pub use lone::LoneChain;
pub use matrix::{Field, Matrix, largest_size};
pub use mismatches::count_mismatches;
pub use multiplier::Multiplier;
pub use neighbours::{Link, Neighbours, Stretch};
pub use noise::{cold_threshold, cold_thresholds, logistic_noise};
pub use normal::{exponential_noise, normal_noise};
pub use octets::{
    add_octet_weights, add_signed, bits_above, count_ups, octet_differences, pack_octets, unpack_octets,
};
pub use peak::idle_work;
pub use products::sum_of_products;
pub use reals::{REAL_TILE, add_weighted, dot};
pub use screen::{Estimate, Screen};
pub use seeds::{HASHED_TOGETHER, Message, hash_messages, hash_seeds};
pub use single_spins::{Drive, Turn, update_in_turn};
pub use states::{boltzmann_weights, walsh_transform, weighted_moments};
pub use strips::{Strip, strip_products};
pub use subsets::{SUBSET_PLACES, SubsetScratch, draw_subsets};
pub use swaps::{Offer, Offers, gain_in_energy};
pub use transpose::transpose_rows;
pub use visits::{ShortFactors, Visitor};
