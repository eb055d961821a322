//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod project;

mod reruns;

mod adoption;
mod faults;
mod fingerprints;
mod fuzz;
mod input;
mod other_build;
mod pack_format;
mod random_edits;
mod upkeep;
mod workloads;
