//! The built-in kinds, a module each.
//!
//! A kind's fingerprint covers the modules that it names and the crates that those name, so shared modules stay
//! small: what a simulation uses must not name a solver.

mod columns;
mod coupling;
mod dataset;
mod fit;
mod mc;
mod network;
mod one_step;
mod phase_line;
mod roots;
mod rs;
mod sample;
mod snr;
mod snr_threshold;
mod temperature;
mod theory;
mod threshold;

use hebbflow_api::Kind;

pub fn all() -> Vec<Kind> {
    vec![
        Kind::new(dataset::Dataset),
        Kind::new(coupling::Coupling),
        Kind::new(mc::MonteCarlo),
        Kind::new(one_step::OneStep),
        Kind::new(rs::ReplicaSymmetric),
        Kind::new(phase_line::PhaseLine),
        Kind::new(snr::SignalToNoise),
        Kind::new(snr_threshold::SnrThreshold),
        Kind::new(threshold::Threshold),
        Kind::new(fit::Fit),
    ]
}
