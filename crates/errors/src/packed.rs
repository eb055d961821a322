//! Fluctuations as tables and the cache hold them.

use std::sync::Arc;

use crate::replicates::{self, REPLICATES};
use crate::{Certainty, Draw, Fluctuation, Measurement};

/// A fluctuation of more terms is kept as replicates.
const MOST_TERMS: usize = 1024;

const MAY_BE_SHARED: u8 = 1;
const HAS_FLOOR: u8 = 2;
/// Stands where the number of runs is due.
const IS_REPLICATES: u32 = u32::MAX;

/// A measurement's fluctuation and floor in units of `scale`, so that multiples of one have the same `shape`.
///
/// The shape is a byte of flags and then each fluctuation: a u32 count of runs, each with its first draw as u64,
/// its length as u32 and its sizes as f32; or `u32::MAX` and 256 replicates as f32.
#[derive(Clone, Debug, PartialEq)]
pub struct Packed {
    pub scale: f64,
    pub shape: Arc<[u8]>,
}

impl Packed {
    /// `None` if nothing fluctuates.
    pub fn of(measurement: &Measurement) -> Option<Packed> {
        let Measurement { fluctuation, floor, may_be_shared, .. } = measurement;
        let spread = Some(measurement.spread()).filter(|spread| spread.is_normal())?;
        let first = fluctuation
            .replicates
            .as_ref()
            .map(|all| all[0])
            .or(fluctuation.terms.first().map(|term| term.1));
        let scale = first.map_or(spread, |first| spread.copysign(first));

        let mut shape = Vec::with_capacity(32 + 4 * fluctuation.terms.len().min(MOST_TERMS));
        shape.push((u8::from(*may_be_shared) * MAY_BE_SHARED) | (u8::from(floor.is_some()) * HAS_FLOOR));
        write(fluctuation, scale, &mut shape);
        if let Some(floor) = floor {
            write(floor, scale, &mut shape);
        }
        Some(Packed { scale, shape: shape.into() })
    }

    pub fn may_be_shared(&self) -> bool {
        self.shape.first().is_some_and(|flags| flags & MAY_BE_SHARED != 0)
    }

    pub fn unpack(&self, value: f64, certainty: Certainty) -> Measurement {
        self.read(value, certainty).unwrap_or_else(|| Measurement::unknown(value))
    }

    fn read(&self, value: f64, certainty: Certainty) -> Option<Measurement> {
        let (flags, mut rest) = self.shape.split_first()?;
        let fluctuation = read(&mut rest)?;
        let floor = if flags & HAS_FLOOR != 0 { Some(Box::new(read(&mut rest)?)) } else { None };
        let mut measurement =
            Measurement { value, certainty, fluctuation, floor, may_be_shared: self.may_be_shared() };
        // Dividing by the spread undoes what single precision did to it.
        let factor = self.scale / measurement.spread();
        measurement.fluctuation.scale(factor);
        measurement.floor.iter_mut().for_each(|floor| floor.scale(factor));
        Some(measurement)
    }
}

fn write(fluctuation: &Fluctuation, scale: f64, bytes: &mut Vec<u8>) {
    if fluctuation.replicates.is_some() || fluctuation.terms.len() > MOST_TERMS {
        let deviations = fluctuation.deviations();
        // Replicates give the size of terms only to a few percent.
        let factor = match replicates::root_mean_square(&deviations) {
            0.0 => 0.0,
            drawn => fluctuation.size() / drawn / scale,
        };
        bytes.extend(IS_REPLICATES.to_le_bytes());
        bytes.extend(deviations.iter().flat_map(|deviation| ((deviation * factor) as f32).to_le_bytes()));
        return;
    }
    let runs = fluctuation.terms.chunk_by(|a, b| a.0.nth(1) == b.0);
    bytes.extend((runs.clone().count() as u32).to_le_bytes());
    for run in runs {
        bytes.extend(run[0].0.0.to_le_bytes());
        bytes.extend((run.len() as u32).to_le_bytes());
        bytes.extend(run.iter().flat_map(|term| ((term.1 / scale) as f32).to_le_bytes()));
    }
}

fn take<const LENGTH: usize>(bytes: &mut &[u8]) -> Option<[u8; LENGTH]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

fn take_sizes<'a>(bytes: &mut &'a [u8], count: usize) -> Option<impl Iterator<Item = f64> + use<'a>> {
    let sizes = bytes.split_off(..4 * count)?;
    Some(sizes.as_chunks().0.iter().map(|&size| f32::from_le_bytes(size).into()))
}

fn read(bytes: &mut &[u8]) -> Option<Fluctuation> {
    let runs = u32::from_le_bytes(take(bytes)?);
    if runs == IS_REPLICATES {
        let deviations: Vec<f64> = take_sizes(bytes, REPLICATES)?.collect();
        return Some(Fluctuation::of_deviations(deviations.try_into().ok()?));
    }
    let mut terms = Vec::new();
    for _ in 0..runs {
        let first = Draw(u64::from_le_bytes(take(bytes)?));
        let length = u32::from_le_bytes(take(bytes)?);
        terms.extend(
            take_sizes(bytes, length as usize)?
                .enumerate()
                .map(|(index, size)| (first.nth(index as u64), size)),
        );
    }
    Some(Fluctuation { terms, replicates: None })
}
