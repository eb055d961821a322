//! The built-in kinds, a module each.

mod arrays;
mod bins;
mod boltzmann;
mod collapse;
mod columns;
mod coupling;
mod coupling_file;
mod dataset;
mod dataset_file;
mod dense;
mod derive;
mod equations;
mod exact;
mod file_keys;
mod fit;
mod fitted_points;
mod frame;
mod histogram;
mod made;
mod mc;
mod one_step;
mod phase_line;
mod roots;
mod rs;
mod sample;
mod script;
mod snr;
mod snr_threshold;
mod spin_glass;
mod table_file;
mod targets;
mod temperature;
mod theory;
mod threshold;

use hebbflow_api::Kind;
pub use sample::{Data, Sample, simulated};
pub use script::python::{Canvas, Painter, Painting};

pub fn all() -> Vec<Kind> {
    vec![
        Kind::new(dataset::Dataset),
        Kind::new(dataset_file::DatasetFile),
        Kind::new(coupling::Coupling),
        coupling_file::kind(),
        Kind::new(dense::Dense),
        Kind::new(spin_glass::SpinGlass),
        Kind::new(boltzmann::Boltzmann),
        Kind::new(mc::MonteCarlo),
        Kind::new(one_step::OneStep),
        Kind::new(exact::Enumeration),
        Kind::new(rs::ReplicaSymmetric),
        Kind::new(phase_line::PhaseLine),
        equations::kind(),
        Kind::new(snr::SignalToNoise),
        Kind::new(snr_threshold::SnrThreshold),
        Kind::new(threshold::Threshold),
        Kind::new(fit::Fit),
        Kind::new(collapse::Collapse),
        Kind::new(derive::Derive),
        Kind::new(histogram::Histogram),
        Kind::new(table_file::TableFile),
        script::python::kind(),
        script::command::kind(),
    ]
}
