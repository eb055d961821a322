//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod arrays;
mod project;

mod analysis;
mod diff;
mod figures;
mod language;
mod own_datasets;
mod own_programs;
mod own_tables;
mod reruns;
mod starting;
mod theory;
