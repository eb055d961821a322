//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod other_build;
mod project;
mod workloads;

mod adoption;
mod analysis;
mod diff;
mod faults;
mod figures;
mod fingerprints;
mod fuzz;
mod input;
mod language;
mod pack_format;
mod random_edits;
mod reruns;
mod theory;
mod upkeep;
