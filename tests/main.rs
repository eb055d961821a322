//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod project;

mod analysis;
mod language;
mod reruns;
mod theory;
