//! Holds every way of getting an error to its coverage, against a truth that was found another way.
//! The slow ones are ignored unless asked for: `just calibration`.

mod chains;
mod coverage;
mod fits;
mod means;
mod thresholds;
