//! Roughly what a cell takes, for `plan` and for scheduling.

use hebbflow_api::{Cost, Params, Result};
use hebbflow_model::{Units, Update};

use super::protocol;
use crate::targets;

/// What a chain at T = 0 usually takes to settle.
const SWEEPS_OF_A_QUENCH: f64 = 12.0;
/// The histories of more do not stay in the processor's cache.
const MOST_CACHED_PATTERNS: f64 = 2000.0;

pub fn of(params: &Params) -> Result<Cost> {
    let model = params.model()?;
    let schedule = protocol::schedule(params)?;
    let replicas = params.number("replicas")?;
    let spins = model.spins() as f64;
    let measured_patterns = targets::count(model, schedule.compared).ok().filter(|_| schedule.all_patterns);
    let patterns = measured_patterns.map_or(1.0, |count| count as f64);
    let bins = schedule.histogram.map_or(0.0, |histogram| histogram.bins.count as f64);

    let effort = model.effort;
    let of_chain = if schedule.order.update.is_scattered() {
        effort.scattered_sweep_seconds
    } else {
        effort.sweep_seconds
    };
    // Only the spins that flip cost much, and in a hot chain more of them do.
    let heat = params.own_number("T").unwrap_or(0.0).clamp(1.0, 1.4);
    let sweep = replicas * (heat * of_chain + 1e-8);
    let of_reading = spins * 2e-11 + if patterns > MOST_CACHED_PATTERNS { 1.2e-7 } else { 3e-8 };
    let measurement = replicas * (patterns + replicas / 20.0) * of_reading + bins * 5e-9;
    let witnesses = if schedule.tests_burn_in && replicas == 1.0 { 2.0 } else { 1.0 };
    let sweeps = schedule.sweeps as f64;
    let mut made = schedule.burn_in as f64 * witnesses + sweeps;
    let mut measured = sweeps;
    // Parallel updates may end in a cycle, and random ones never know that they have ended.
    let settles = params.own_number("T") == Some(0.0)
        && schedule.ramps.is_empty()
        && matches!(schedule.order.update, Update::Sequential | Update::Shuffled);
    if settles {
        made = made.min(SWEEPS_OF_A_QUENCH);
        measured = measured.min(SWEEPS_OF_A_QUENCH);
    }
    let reports = schedule.report_count() as f64 * (measurement + 6e-7);
    let errors = 2e-6 * patterns;
    let seconds = effort.start_seconds + made * sweep + measured * measurement + reports + errors;

    let rows = patterns * schedule.report_count() as f64 + bins / 4.0;
    let series = (16.0 + (4.0 + 12.0 * model.layers as f64) * patterns + bins) * 8.0 * sweeps.min(1024.0);
    let members = 24.0 * replicas * (3.0 * replicas + 13.0 * patterns) + 4.0 * bins * replicas * replicas;
    let outputs = if schedule.is_series() && replicas == 1.0 { 400.0 } else { 3e3 } * rows;
    let state = if model.units == Units::Real { 8.0 * spins } else { spins / 4.0 } + 400.0;
    let snapshots =
        if schedule.tests_burn_in { 2.0 * 8.0 * (8e6 / spins).clamp(8.0, 64.0) * state } else { 0.0 };
    let chains = replicas * effort.chain_bytes + 4.0 * patterns * spins;
    Ok(Cost { seconds, bytes: chains + series + members + outputs + snapshots })
}
