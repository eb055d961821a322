//! Tables: made from cells, joined, filtered, and cut into the groups that other cells read.

pub mod assemble;
pub mod filter;
pub mod group;
pub mod join;
pub mod nulls;
mod outputs;
pub mod partners;
mod stand_ins;
pub mod uneven;
