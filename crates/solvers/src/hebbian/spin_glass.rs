//! The solution with m = 0.

use hebbflow_numerics::{Course, Curve, Event, Failure, newton};

use super::cluster::Cluster;
use super::equations::{Fields, Reaction, SaddlePoint};
use super::state::largest_instability;
use super::{ByLayer, MOST_LAYERS};
use crate::unsolved::{Result, Unsolved, unsolved};

/// α = 0 is the limit α → 0, and this √α stands for it.
const NO_LOAD: f64 = 1e-12;
/// A search whose noise falls below this share of its first has run into the paramagnet, and only seems to converge.
const NO_NOISE: f64 = 1e-20;

/// T, except that the paramagnet at T = 0 is the limit T → 0. It is stable there only if no strength attracts.
pub fn paramagnet_temperature(cluster: &Cluster) -> f64 {
    let strongest = cluster.strengths.as_flattened().iter().fold(0.0, |most, g| g.abs().max(most));
    cluster.temperature.max(1e-13 * strongest).max(1e-100)
}

/// A number of order 1 that is positive exactly where the paramagnet is stable. With q = 0 and χ = β, Λ is in
/// proportion to α, and this compares √α with the value at which Λ = 1.
pub fn paramagnet_margin(cluster: &Cluster, root_load: f64) -> f64 {
    let temperature = paramagnet_temperature(cluster);
    let chi = [1.0 / temperature; MOST_LAYERS];
    let feedback = cluster.modes.feedback(&chi, &ByLayer::default());
    if feedback.gap <= 0.0 {
        return (temperature / cluster.critical_temperature() - 1.0).min(-f64::MIN_POSITIVE) - root_load;
    }
    let inverse_root_load =
        libm::sqrt(largest_instability(cluster, &feedback, &[1.0; MOST_LAYERS])) / temperature;
    (1.0 - root_load * inverse_root_load) / (1.0 + inverse_root_load)
}

/// The fields of the spin glass, or `None` for the paramagnet.
pub fn solution(cluster: &Cluster, root_load: f64) -> Result<Option<Fields>> {
    // At T = 0 the least load freezes the spins.
    let felt = if cluster.temperature > 0.0 { root_load } else { root_load.max(NO_LOAD) };
    if paramagnet_margin(cluster, felt) >= 0.0 {
        return Ok(None);
    }
    let root_load = root_load.max(NO_LOAD);
    let mut equations = SaddlePoint::spin_glass(cluster);
    let guess = first_guess(cluster, root_load);
    let guess = equations.point(&guess, root_load);
    let scales: Vec<f64> = guess.iter().map(|size| NO_NOISE * size).collect();
    let point = match newton(&mut equations, &guess, &scales) {
        Ok(point) if point[0] > scales[0] => Some(point),
        _ => from_heavy_load(cluster, root_load, scales)
            .map_err(|cause| Unsolved(format!("the spin-glass solution was not found: {cause}")))?,
    };
    match point {
        Some(point) => Ok(Some(equations.fields(&point))),
        None => unsolved("the spin glass of high loads does not reach down to this one"),
    }
}

/// More noise than the solution has. Since χ < 0.8/s, these keep every eigenvalue of χg below 0.8.
fn first_guess(cluster: &Cluster, root_load: f64) -> Fields {
    let mut fields = Fields::default();
    for (a, field) in fields[..cluster.count()].iter_mut().enumerate() {
        field.noise =
            cluster.gains[a].iter().map(|gain| gain.abs()).sum::<f64>() + root_load * cluster.bare_noise(a);
    }
    fields
}

/// The slow and sure way: down the branch from a load so heavy that the modes hardly respond.
fn from_heavy_load(
    cluster: &Cluster,
    root_load: f64,
    scales: Vec<f64>,
) -> std::result::Result<Option<Vec<f64>>, Failure> {
    let mut equations = SaddlePoint::spin_glass(cluster);
    let unloaded = first_guess(cluster, 0.0);
    let enough = |a: usize| 10.0 * (unloaded[a].noise + cluster.temperature) / cluster.bare_noise(a);
    let heavy = (0..cluster.count()).map(enough).fold(2.0 * root_load, f64::max);
    let guess = first_guess(cluster, heavy);
    let start = equations.point(&guess, Reaction::new(cluster, &guess).root_load);
    let start = newton(&mut equations, &start, &scales)?;
    let course = Course { towards: root_load, scales, longest_step: 0.5, ends_at: &[Event::Merger] };
    let mut curve = Curve::new(&mut equations, &start, course)?;
    equations.descend(&mut curve, root_load)
}
