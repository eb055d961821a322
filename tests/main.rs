//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod project;

mod diff;
mod figures;
mod reruns;
