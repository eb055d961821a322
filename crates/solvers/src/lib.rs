//! Theory of the infinite network. Nothing here knows of samples.

pub mod snr;
