//! The kinds that run a user's code: [`command`] starts a program for each cell, and [`python`] calls a function in a
//! process that stays. [`sources`] finds the files that make up the key, and [`room`] runs the code among copies of just those.

mod arrays;
mod columns;
pub mod command;
mod form;
mod interpreter;
mod outputs;
mod process;
mod project;
pub mod python;
mod resident;
mod room;
mod shared_samples;
mod sources;
mod version;
mod watchdog;
