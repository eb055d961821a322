//! A first point of the retrieval branch.
//!
//! The layers start on the archetype and relax in turn under a weak noise, and Newton's method finishes the job. Weak
//! noise is not always a solution: spins without a field, such as those whose examples tie, make the modes diverge at
//! low T. Then the noise is raised until it is one.

use hebbflow_numerics::roots::{root, sample};
use hebbflow_numerics::{Course, Curve, Failure, newton};

use super::cluster::Cluster;
use super::equations::{Fields, Reaction, SaddlePoint, responses, total_noise};
use super::{ByLayer, MOST_LAYERS};
use crate::field::Field;
use crate::unsolved::{Result, unsolved};

/// The first noise, as a share of the signal.
const WEAK_NOISE: f64 = 0.1;
const NOISE_FACTOR: f64 = 1.4;
const MOST_NOISES: usize = 120;
/// Newton's method is tried after each of these numbers of sweeps.
const SWEEPS: [usize; 6] = [1, 4, 16, 64, 256, 1024];
/// Frustrated layers have several states to fall into, and must have chosen before Newton's method takes over.
const SETTLED: f64 = 1e-4;
/// Signals that are all below this share of their noises are lost.
const LOST: f64 = 1e-3;
/// A smaller gap stands for a load below 10⁻¹⁸, along which rounding makes the branch hard to follow.
const LEAST_GAP: f64 = 1e-9;

pub enum Foothold {
    /// A stable solution at a positive load, from which the load rises with the noise.
    Rising(Box<Curve>),
    /// A solution that carries no load to speak of.
    Marginal(Fields),
    /// Every noise that the modes allow destroys the signal.
    None,
}

/// The signals of the archetype, weakened as near the critical temperature, each under a weak noise.
pub fn archetype(cluster: &Cluster, critical_temperature: f64) -> Fields {
    let layers = cluster.count();
    let overlap = libm::sqrt((3.0 * (1.0 - cluster.temperature / critical_temperature)).min(1.0));
    let mut fields = Fields::default();
    let mut root_load = f64::INFINITY;
    for (a, field) in fields[..layers].iter_mut().enumerate() {
        field.signal = overlap * cluster.gains[a].iter().map(|gain| gain.abs()).sum::<f64>();
        root_load = root_load.min(WEAK_NOISE * field.signal / cluster.bare_noise(a));
    }
    for (a, field) in fields[..layers].iter_mut().enumerate() {
        field.noise = root_load * cluster.bare_noise(a);
    }
    fields
}

/// The branch from a noise below the grain of the signal, if that has one and the modes allow it.
pub fn below_grain(cluster: &Cluster, archetype: &Fields) -> Option<Foothold> {
    let grain = (0..cluster.count()).map(|a| cluster.grain(a, archetype[a].signal)).fold(1.0, f64::min);
    if grain == 1.0 {
        return None;
    }
    match try_noise(cluster, with_total_noise(archetype, grain * total_noise(archetype))) {
        Ok(Outcome::Found(foothold @ Foothold::Rising(_))) => Some(foothold),
        _ => None,
    }
}

/// What `start` settles into at its own noise, or at the nearest one that will do.
pub fn find(cluster: &Cluster, start: &Fields, may_quieten: bool) -> Result<Foothold> {
    let mut too_quiet = if may_quieten { 0.0 } else { total_noise(start) };
    let mut too_loud = f64::INFINITY;
    let mut noise = total_noise(start) * if may_quieten { 1.0 } else { 1.05 };
    let mut trouble = None;
    for _ in 0..MOST_NOISES {
        match try_noise(cluster, with_total_noise(start, noise)) {
            Ok(Outcome::Found(foothold)) => return Ok(foothold),
            Ok(Outcome::TooLoud) => too_loud = noise,
            Ok(Outcome::TooQuiet) => too_quiet = noise,
            Err(failure) => {
                trouble = Some(failure);
                too_quiet = noise;
            }
        }
        if too_loud < 1.01 * too_quiet || too_loud < 1e-9 * total_noise(start) {
            break;
        }
        noise = match too_loud {
            f64::INFINITY => noise * NOISE_FACTOR,
            _ => libm::sqrt(too_quiet * too_loud).max(too_loud / 8.0),
        };
    }
    match trouble {
        Some(failure) => unsolved(&format!("no retrieval state was found to start from: {failure}")),
        None => Ok(Foothold::None),
    }
}

enum Outcome {
    Found(Foothold),
    /// The modes diverge.
    TooQuiet,
    /// The signal is lost, or the load already falls.
    TooLoud,
}

fn try_noise(cluster: &Cluster, mut fields: Fields) -> std::result::Result<Outcome, Failure> {
    let mut equations = SaddlePoint::retrieval(cluster).by_noise();
    let noise = total_noise(&fields);
    let is_frustrated = cluster.strengths.as_flattened().iter().any(|&strength| strength < 0.0);
    let mut cause = Failure::NoConvergence;
    for sweeps in SWEEPS {
        let change = relax(cluster, &mut fields, sweeps)?;
        if is_lost(&fields, LOST) {
            return Ok(Outcome::TooLoud);
        }
        let is_last = sweeps == SWEEPS[SWEEPS.len() - 1];
        if is_frustrated && change > SETTLED && !is_last {
            continue;
        }
        let scales = equations.point(&scales(cluster, &fields), noise);
        let guess = equations.point(&fields, noise);
        match newton(&mut equations, &guess, &scales) {
            Ok(point) => {
                let found = equations.fields(&point);
                let reaction = Reaction::new(cluster, &found);
                let is_same_state =
                    (0..cluster.count()).map(|a| found[a].signal * fields[a].signal).sum::<f64>() > 0.0;
                if reaction.signals_are_stable(cluster) && (is_same_state || is_lost(&found, LOST)) {
                    return judge(cluster, &found, &reaction);
                }
            }
            Err(failure) => cause = failure,
        }
        if change < SETTLED && Reaction::new(cluster, &fields).feedback.gap < 0.0 {
            return Ok(Outcome::TooQuiet);
        }
        // A symmetry can hold the layers on a saddle.
        fields[0].signal *= 1.01;
    }
    Err(cause)
}

fn judge(cluster: &Cluster, fields: &Fields, reaction: &Reaction) -> std::result::Result<Outcome, Failure> {
    let gap = reaction.feedback.gap;
    if is_lost(fields, LOST) {
        return Ok(Outcome::TooLoud);
    } else if gap.abs() < LEAST_GAP {
        return Ok(Outcome::Found(Foothold::Marginal(*fields)));
    } else if gap < 0.0 {
        return Ok(Outcome::TooQuiet);
    }
    let mut equations = SaddlePoint::retrieval(cluster);
    let start = equations.point(fields, reaction.root_load);
    let mut curve = Curve::new(&mut equations, &start, course(cluster, &start))?;
    let noise_slope =
        curve.knot(&mut equations, 0).map(|knot| knot.tangent[..cluster.count()].iter().sum::<f64>());
    Ok(if noise_slope > Some(0.0) {
        Outcome::Found(Foothold::Rising(Box::new(curve)))
    } else {
        Outcome::TooLoud
    })
}

/// How the retrieval branch is followed from the point `start` to higher loads.
pub fn course(cluster: &Cluster, start: &[f64]) -> Course {
    let equations = SaddlePoint::retrieval(cluster);
    let fields = equations.fields(start);
    let scales = scales(cluster, &fields);
    // The load at which the noise would be as strong as the signal.
    let growth =
        (0..cluster.count()).map(|a| scales[a].noise / fields[a].noise).fold(f64::INFINITY, f64::min);
    let scales = equations.point(&scales, growth * start[start.len() - 1] / 2.0);
    Course { towards: f64::INFINITY, scales, longest_step: 0.5, ends_at: &[] }
}

/// A layer's signal and noise are small beside the terms that its signal is the sum of.
fn scales(cluster: &Cluster, fields: &Fields) -> Fields {
    let layers = cluster.count();
    let overlaps = overlaps(cluster, fields);
    let mut scales = Fields::default();
    for a in 0..layers {
        let terms: f64 = (0..layers).map(|b| (cluster.gains[a][b] * overlaps[b]).abs()).sum();
        let noise = fields[a].noise;
        scales[a] = Field { signal: terms.max(noise), noise: noise.max(terms * cluster.grain(a, terms)) };
    }
    scales
}

/// Each layer's u.
fn overlaps(cluster: &Cluster, fields: &Fields) -> ByLayer {
    responses(cluster, fields).map(|layer| layer.u)
}

/// Whether every signal is below this share of its noise.
pub fn is_lost(fields: &Fields, share: f64) -> bool {
    fields.iter().all(|field| field.signal.abs() <= share * field.noise)
}

fn with_total_noise(fields: &Fields, noise: f64) -> Fields {
    let factor = noise / total_noise(fields);
    fields.map(|field| Field { noise: factor * field.noise, ..field })
}

/// Updates the layers' signals in turn, σ last, and shares out the noise anew. It gives the last relative change.
fn relax(cluster: &Cluster, fields: &mut Fields, sweeps: usize) -> std::result::Result<f64, Failure> {
    let layers = cluster.count();
    let mut overlaps = overlaps(cluster, fields);
    let mut change: f64 = 0.0;
    for _ in 0..sweeps {
        let before = *fields;
        for a in (1..layers).chain([0]) {
            fields[a].signal = next_signal(cluster, a, fields[a].noise, &overlaps)?;
            overlaps[a] = cluster.respond(a, fields[a]).u;
        }
        if layers > 1 {
            share_out_noise(cluster, fields);
        }
        let moved = |a: usize| {
            let distance =
                (fields[a].signal - before[a].signal).abs() + (fields[a].noise - before[a].noise).abs();
            distance / (fields[a].signal.abs() + fields[a].noise)
        };
        change = (0..layers).map(moved).fold(0.0, f64::max);
        if change < 1e-12 {
            break;
        }
    }
    Ok(change)
}

/// A layer that inhibits itself would swing back and forth, so its own equation is solved.
fn next_signal(
    cluster: &Cluster,
    a: usize,
    noise: f64,
    overlaps: &ByLayer,
) -> std::result::Result<f64, Failure> {
    let own = cluster.gains[a][a];
    let from_others: f64 =
        (0..MOST_LAYERS).filter(|&b| b != a).map(|b| cluster.gains[a][b] * overlaps[b]).sum();
    if own >= 0.0 || from_others == 0.0 {
        return Ok(from_others + own.max(0.0) * overlaps[a]);
    }
    let mut excess =
        |signal: f64| Ok(signal - from_others - own * cluster.respond(a, Field { signal, noise }).u);
    let ends = [sample(&mut excess, 0.0)?, sample(&mut excess, from_others)?];
    root(&mut excess, ends, 0.0).map(|found| found.x)
}

/// Goes half of the way to the shares that the modes ask for. Where they diverge, they are first made to respond less.
fn share_out_noise(cluster: &Cluster, fields: &mut Fields) {
    let Reaction { responses, mut feedback, .. } = Reaction::new(cluster, fields);
    let mut chi = responses.map(|layer| layer.chi);
    while feedback.gap <= 0.0 && chi.iter().all(|chi| chi.is_finite()) {
        chi = chi.map(|chi| 0.7 * chi);
        feedback = cluster.modes.feedback(&chi, &responses.map(|layer| layer.q));
    }
    let noise = total_noise(fields);
    for (a, field) in fields[..cluster.count()].iter_mut().enumerate() {
        field.noise = libm::sqrt(field.noise * libm::sqrt(feedback.variances[a] / cluster.sizes[a]));
    }
    *fields = with_total_noise(fields, noise);
}
