//! Thresholds along an axis whose values this stage picks.

use hebbflow_analysis::threshold::{Finder, Lattice, Probe, Progress};
use hebbflow_api::{Cell, Output, Result, Search};

use super::{above_level, give, means, null_at, scale, too_noisy};
use crate::roots;

/// `None` if the bounds hold no value.
fn lattice(search: &Search, bounds: [f64; 2]) -> Option<Lattice> {
    Lattice::new(bounds, scale(search.log), search.whole)
}

pub fn first_probe(search: &Search) -> f64 {
    lattice(search, [search.low, search.high]).map_or(search.low, |lattice| lattice.first())
}

pub fn most_probes(search: &Search, is_noisy: bool) -> usize {
    lattice(search, [search.low, search.high])
        .map_or(1, |lattice| Finder { lattice, is_downward: false }.most_probes(is_noisy))
}

/// `None` if `within` leaves nothing to probe.
fn progress(cell: &Cell, search: &Search) -> Result<Option<Progress>> {
    let Some(lattice) = lattice(search, roots::narrowed(cell.params, [search.low, search.high])) else {
        return Ok(None);
    };
    let level = cell.params.number("level")?;
    let probes = means(cell)?.into_iter().zip(cell.rows()?.points()).map(|(mean, rows)| Probe {
        asked: mean.typed,
        used: mean.x.value,
        excess: above_level(mean.y, level),
        samples: rows.len(),
    });
    let finder = Finder { lattice, is_downward: cell.params.text("pick") == "last" };
    Ok(Some(finder.advance(probes.collect())))
}

pub fn probes(cell: &Cell, search: &Search) -> Result<Vec<f64>> {
    Ok(match progress(cell, search)? {
        Some(Progress::Needs(probes)) => probes,
        _ => Vec::new(),
    })
}

pub fn threshold(cell: &Cell, search: &Search) -> Result<Output> {
    let params = cell.params;
    let along = params.text("along");
    let threshold = match progress(cell, search)? {
        None => Err("`within` lies outside the bounds of the search".to_owned()),
        Some(Progress::Found(threshold)) => Ok(threshold),
        Some(Progress::TooNoisy) => Err(too_noisy()),
        Some(Progress::NullAt(x)) => Err(null_at(params, x)),
        Some(Progress::PoleAt(x)) => Err(format!(
            "no crossing: {} changes side only through a pole, at {along} = {x:.6}",
            params.text("y")
        )),
        Some(Progress::Needs(probes)) => Err(format!("the search still lacks {along} = {}", probes[0])),
        Some(Progress::NoCrossing { is_above }) => {
            let [low, high] = roots::narrowed(params, [search.low, search.high]);
            let side = if is_above { "above" } else { "below" };
            let y = params.text("y");
            Err(format!(
                "no crossing: {y} stays {side} the level at every probe of {along} from {low} to {high}"
            ))
        }
    };
    let mut output = Output::default();
    give(params, threshold, &mut output);
    Ok(output)
}
