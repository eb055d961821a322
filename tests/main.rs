//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod project;

mod analysis;
mod diff;
mod figures;
mod language;
mod reruns;
mod theory;
