//! Whether the measured sweeps still drift, under a burn-in that the user chose.

use hebbflow_api::errors::{ENOUGH_MEMBERS, mean_of, standard_error};
use hebbflow_api::{Name, Output, Params, Review, numbers_named};
use hebbflow_model::{Layer, by_layer_name};
use hebbflow_samplers::{Observable, Quantity, Schedule, Track};

use super::protocol;
use crate::columns;

/// So many stay in the processor's cache while each name is looked up.
const OUTPUTS_AT_ONCE: usize = 64;

/// A drift that no one chain shows may stand out in the mean of many. So each cell keeps how much these changed,
/// unless that is 0; the other observables follow them.
fn pooled_name(observable: Observable) -> Option<Name> {
    const OF_M: [Name; 6] = by_layer_name!("_m_", "_change");
    const OF_Q: [Name; 6] = by_layer_name!("_q2_", "_change");
    match observable {
        Observable::Energy => Some("_energy_change"),
        Observable::Of(layer, Quantity::MAbs) => Some(OF_M[layer.index()]),
        Observable::Of(layer, Quantity::Q2) => Some(OF_Q[layer.index()]),
        Observable::SelfOverlap => Some("_self_overlap_change"),
        _ => None,
    }
}

/// All that have a [`pooled_name`].
fn pooled(layers: usize) -> impl Iterator<Item = (Observable, Name)> {
    let of_layers =
        move |quantity| Layer::first(layers).iter().map(move |&layer| Observable::Of(layer, quantity));
    let all = std::iter::once(Observable::Energy)
        .chain(of_layers(Quantity::MAbs))
        .chain(of_layers(Quantity::Q2))
        .chain([Observable::SelfOverlap]);
    all.filter_map(|observable| Some((observable, pooled_name(observable)?)))
}

/// The largest drift of a row's observables, for each pattern's row; NaN if too few sweeps were measured.
pub fn of_patterns(tracks: &[Track], patterns: usize) -> Vec<f64> {
    let mut largest = vec![f64::NAN; patterns];
    for track in tracks {
        let rows = track.pattern.map_or(0..patterns, |pattern| pattern..pattern + 1);
        if let Some(drift) = track.drift {
            largest[rows].iter_mut().for_each(|largest| *largest = largest.max(drift.sigmas));
        }
    }
    largest
}

/// With all patterns, `drift` is a column of its own, and the review reads the target's as `_drift`.
pub fn write(tracks: &[Track], schedule: &Schedule, target: usize, output: &mut Output) {
    let of_target = tracks.iter().filter(|track| track.pattern.is_none_or(|pattern| pattern == target));
    let drifts = of_target.filter_map(|track| Some((track.observable, track.drift?)));
    match drifts.clone().map(|(_, drift)| drift.sigmas).reduce(f64::max) {
        Some(largest) => output.measured(drift_name(schedule), largest, None),
        None => output.status("autocorrelation and drift need 8 measured sweeps"),
    }
    let is_reviewed = is_reviewed(schedule);
    for (observable, drift) in drifts.filter(|(_, drift)| is_reviewed && drift.change != 0.0) {
        if let Some(name) = pooled_name(observable) {
            output.measured(name, drift.change, None);
        }
    }
}

fn drift_name(schedule: &Schedule) -> Name {
    if schedule.all_patterns { "_drift" } else { "drift" }
}

/// An automatic burn-in has a better test. A series from the first state or at chosen times is meant to show the
/// drift, and so is a ramp.
fn is_reviewed(schedule: &Schedule) -> bool {
    let shows_drift = schedule.times.is_some() || (schedule.every.is_some() && schedule.burn_in == 0);
    !schedule.tests_burn_in && !shows_drift && schedule.is_steady()
}

pub fn review(points: &[(&Params, Vec<&Output>)]) -> Review {
    match points.iter().find_map(|(params, samples)| evidence(params, samples)) {
        Some(evidence) => Review::Doubtful(format!("{evidence}; if equilibrium is meant, raise `burn_in`")),
        None => Review::Sound,
    }
}

/// Both bounds are so high that a point in equilibrium seldom passes them.
fn evidence(params: &Params, samples: &[&Output]) -> Option<String> {
    let schedule = protocol::schedule(params).ok().filter(is_reviewed)?;
    let pooled: Vec<_> = pooled(params.model().ok()?.layers).collect();
    let mut drifts = Vec::with_capacity(samples.len());
    let mut changes = Vec::from_iter(pooled.iter().map(|_| Vec::with_capacity(samples.len())));
    for outputs in samples.chunks(OUTPUTS_AT_ONCE) {
        drifts.extend(numbers_named(outputs, drift_name(&schedule)).flatten());
        for (changes, (_, name)) in changes.iter_mut().zip(&pooled) {
            changes.extend(numbers_named(outputs, name).map(|change| change.unwrap_or(0.0)));
        }
    }
    let count = drifts.len() as f64;

    for ((observable, _), changes) in
        pooled.into_iter().zip(changes).filter(|_| drifts.len() >= ENOUGH_MEMBERS)
    {
        let change = mean_of(changes.iter().copied());
        // Student's law has wider tails for fewer samples.
        if change.abs() > (3.6 + 20.0 / count) * standard_error(&changes, change) {
            let verb = if change > 0.0 { "rises" } else { "falls" };
            return Some(format!("`{}` still {verb} over the measured sweeps", columns::name(observable)));
        }
    }
    // The median, since the drifts of slow chains have a long tail.
    let middle = drifts.len().checked_sub(1)? / 2;
    let (_, typical, _) = drifts.select_nth_unstable_by(middle, f64::total_cmp);
    (*typical > 2.5 + 2.5 / count.sqrt()).then(|| "the measured sweeps still drift".to_owned())
}
