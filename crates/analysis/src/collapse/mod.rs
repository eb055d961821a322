//! Finite-size scaling: y = size^−b f((x − critical) size^a).
//!
//! The exponents are those of the best spline f through all sizes. Curves that are interpolated point by point
//! would carry their noise into the cost as a host of small minima, and no error could be read from those.

mod curves;
mod errors;
mod master;
mod noise;
mod quality;
mod search;
mod spline;

use hebbflow_errors::Measurement;

pub use self::curves::Exponents;
use self::curves::{Curves, Point};
use self::master::{DEGREE, Overlap};
use self::search::{Search, Settled};
use crate::linear::largest;
use crate::points::{Points, noise};

/// Curves do not collapse if they miss each other by this many errors, squared, and by a fifth of their height.
const GROSS_MISFIT: f64 = 10.0;
const GROSS_SHARE: f64 = 0.04;

pub struct Scaling<'a> {
    /// With one variable.
    pub points: Points<'a>,
    /// Each point's, above 0.
    pub sizes: &'a [f64],
    /// Of the scaled x.
    pub window: [f64; 2],
    pub guess: Exponents,
    /// Which of the exponents stay as guessed.
    pub held: [bool; 3],
}

pub struct Collapse {
    pub exponents: [Measurement; 3],
    /// Houdayer and Hartmann's S.
    pub quality: f64,
}

/// Why there is no collapse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoCollapse {
    /// This point's error is unknown, though others have one.
    MissingError(usize),
    OneSize,
    NoOverlap,
    NoMinimum,
    /// The curves are far apart even at the best exponents, which have this quality.
    Apart(f64),
}

impl Scaling<'_> {
    pub fn collapse(&self) -> Result<Collapse, NoCollapse> {
        let errors = self.points.errors().map_err(NoCollapse::MissingError)?;
        let has_errors = errors.are_known;
        let mut sizes = errors.sizes;
        // In this unit the squares of y and of the weights stay in range.
        let unit = largest(&sizes);
        let mut curves = self.curves(&sizes, unit);
        if curves.all.len() < 2 {
            return Err(NoCollapse::OneSize);
        }
        let free: Vec<usize> = (0..3).filter(|&index| !self.held[index]).collect();
        let mut exponents = self.guess.map(Measurement::exact);
        let mut is_apart = false;
        if !free.is_empty() {
            let mut best = search(&curves, self.guess, &free, has_errors)?;
            if has_errors && self.points.x[0].is_noisy() {
                self.add_errors_of_x(&best, &mut sizes, unit)?;
                curves = self.curves(&sizes, unit);
                best = search(&curves, best.exponents, &free, has_errors)?;
            }
            is_apart = has_errors && best.misfit > GROSS_MISFIT && best.misfit > GROSS_SHARE * best.signal;
            let found = errors::exponents(self.points, &curves, &best, has_errors, unit);
            for (&index, found) in free.iter().zip(found.ok_or(NoCollapse::NoMinimum)?) {
                exponents[index] = found;
            }
        }
        // Without errors, S is in the squared unit of y.
        let scale = if has_errors { 1.0 } else { unit * unit };
        match scale * quality::quality(&curves, exponents.each_ref().map(|exponent| exponent.value)) {
            quality if quality.is_nan() => Err(NoCollapse::NoOverlap),
            quality if is_apart => Err(NoCollapse::Apart(quality)),
            quality => Ok(Collapse { exponents, quality }),
        }
    }

    fn curves(&self, errors: &[f64], unit: f64) -> Curves {
        let point = |place: usize| Point {
            place,
            x: self.points.x[0].values[place],
            y: self.points.y[place].value / unit,
            error: errors[place] / unit,
        };
        Curves::new(self.sizes, (0..errors.len()).map(point).collect(), self.window)
    }

    /// An error of x counts as one of y, by the curve's slope.
    fn add_errors_of_x(&self, best: &Settled, errors: &mut [f64], unit: f64) -> Result<(), NoCollapse> {
        let slopes = best.overlap.master(best.coefficients, DEGREE).slopes(best.exponents);
        for ((_, point), slope) in best.overlap.points.iter().zip(slopes.ok_or(NoCollapse::NoMinimum)?) {
            let from_x = unit * slope * noise(&self.points.x[0].inexact[point.place]);
            errors[point.place] = libm::hypot(errors[point.place], from_x);
        }
        Ok(())
    }
}

fn search(
    curves: &Curves,
    guess: Exponents,
    free: &[usize],
    has_errors: bool,
) -> Result<Settled, NoCollapse> {
    Search { curves, guess, free, has_errors }.best().ok_or_else(|| match Overlap::new(curves, guess, free) {
        Some(_) => NoCollapse::NoMinimum,
        None => NoCollapse::NoOverlap,
    })
}
