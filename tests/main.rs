//! Drives the real binary in temporary folders. One test program, so that it is linked once.

mod arrays;
mod made_up;
mod other_build;
mod project;
mod workloads;

mod adoption;
mod calibration;
mod cases;
mod cluster;
mod collapses;
mod derive;
mod diff;
mod faults;
mod figures;
mod filters;
mod fingerprints;
mod fits;
mod fuzz;
mod input;
mod joins;
mod language;
mod own_datasets;
mod own_programs;
mod own_tables;
mod pack_format;
mod precision;
mod random_edits;
mod reruns;
mod results_folder;
mod shards;
mod simulation;
mod starting;
mod theory;
mod thresholds;
mod upkeep;
