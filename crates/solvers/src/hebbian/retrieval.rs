//! The retrieval branch of a cluster at one temperature, for every load at once.
//!
//! It is followed from a weak noise, through its folds, until the signal is lost. Retrieval at a given load is its
//! first point with that load. Frustration can end a curve while some layers still retrieve; the branch then goes on
//! from the state that they fall into.

use hebbflow_numerics::{Course, Curve, End, Event, Failure, Knot};

use super::cluster::Cluster;
use super::equations::{Fields, Reaction, SaddlePoint, total_noise};
use super::foothold::{self, Foothold, is_lost};
use crate::field::Field;
use crate::unsolved::{Result, Unsolved, require, unsolved};

/// α = 0 is the limit α → 0, and this share of the first √α stands for it.
const NO_LOAD: f64 = 1e-11;
const MOST_PIECES: usize = 12;

/// What is known of a branch so far. Its answers do not depend on what was asked before.
pub struct Retrieval {
    critical_temperature: f64,
    pieces: Vec<Piece>,
    /// The last piece's first knot that has not been looked at.
    next_knot: usize,
    /// The highest load so far.
    top: Capacity,
    /// The state, if the branch has one but carries no load to speak of.
    marginal: Option<Fields>,
    /// `None` while there is more to follow.
    end: Option<Result<()>>,
}

struct Piece {
    curve: Curve,
    start: Vec<f64>,
    /// The way from the start to lower loads, which is seldom needed.
    descent: Option<Curve>,
    /// √α of each knot that has been looked at.
    root_loads: Vec<f64>,
}

/// The largest load that retrieval carries.
#[derive(Clone, Copy)]
pub struct Capacity {
    /// √α. Above the critical temperature it goes on as T_c − T, so that it changes sign there.
    pub root_load: f64,
    /// The solution at that load, unless m has fallen to 0.
    pub fold: Option<Fields>,
}

impl Retrieval {
    pub fn new(cluster: &Cluster) -> Retrieval {
        let critical_temperature = cluster.critical_temperature();
        let depth = critical_temperature - cluster.temperature;
        let mut branch = Retrieval {
            critical_temperature,
            pieces: Vec::new(),
            next_knot: 0,
            // Below the critical temperature some load is carried, even one so small that rounding hides it.
            top: Capacity { root_load: depth.min(f64::MIN_POSITIVE), fold: None },
            marginal: None,
            end: Some(Ok(())),
        };
        if depth > 1e-12 * critical_temperature.abs() {
            let archetype = foothold::archetype(cluster, critical_temperature);
            let found = match foothold::below_grain(cluster, &archetype) {
                Some(foothold) => Ok(foothold),
                None => foothold::find(cluster, &archetype, true),
            };
            branch.end = branch.go_on_from(cluster, found);
        }
        branch
    }

    /// The least noisy solution with m ≠ 0 at this √α, if the branch ever carries that load.
    pub fn solution(&mut self, cluster: &Cluster, root_load: f64) -> Result<Option<Fields>> {
        while self.end.is_none() && (self.next_knot == 0 || self.top.root_load < root_load) {
            self.follow(cluster);
        }
        let carries = |piece: &&mut Piece| piece.root_loads.iter().any(|&load| load >= root_load);
        if let Some(piece) = self.pieces.iter_mut().find(carries) {
            let fields = piece.solution(cluster, root_load)?;
            let is_stable =
                cluster.count() == 1 || Reaction::new(cluster, &fields).signals_are_stable(cluster);
            require(
                is_stable,
                "the retrieval state is unstable here, and the state that replaces it was not found",
            )?;
            return Ok(Some(upright(fields)));
        }
        self.end.clone().transpose()?;
        Ok(self.marginal.filter(|_| root_load == 0.0).map(upright))
    }

    pub fn capacity(&mut self, cluster: &Cluster) -> Result<Capacity> {
        while self.end.is_none() {
            self.follow(cluster);
        }
        self.end.clone().transpose()?;
        Ok(Capacity { fold: self.top.fold.map(upright), ..self.top })
    }

    fn go_on_from(&mut self, cluster: &Cluster, found: Result<Foothold>) -> Option<Result<()>> {
        match found {
            Ok(Foothold::Rising(mut curve)) if self.pieces.len() < MOST_PIECES => {
                let start = curve.knot(&mut SaddlePoint::retrieval(cluster), 0)?.point.clone();
                self.pieces.push(Piece { curve: *curve, start, descent: None, root_loads: Vec::new() });
                self.next_knot = 0;
                None
            }
            Ok(Foothold::Rising(_)) => Some(unsolved("the retrieval branch breaks into too many pieces")),
            Ok(Foothold::Marginal(fields)) if self.pieces.is_empty() => {
                self.marginal = Some(without_noise(cluster, fields, self.critical_temperature));
                Some(Ok(()))
            }
            Ok(Foothold::Marginal(_) | Foothold::None) => Some(Ok(())),
            Err(cause) => Some(Err(cause)),
        }
    }

    /// Looks at one more knot.
    fn follow(&mut self, cluster: &Cluster) {
        let mut equations = SaddlePoint::retrieval(cluster);
        let Some(piece) = self.pieces.last_mut() else { return };
        let Some(knot) = piece.curve.knot(&mut equations, self.next_knot).cloned() else {
            let (end, last) = piece.curve.end(&mut equations);
            let last = last.clone();
            self.end = match end {
                // Corners too sharp to turn lie where the load has fallen, and what follows them is found anew.
                _ if last.parameter() < 0.9 * self.top.root_load => self.fall_from(cluster, &last),
                End::Stalled(cause) => Some(Err(lost(cause))),
                End::Arrived | End::Event(_) => Some(Ok(())),
            };
            return;
        };
        self.next_knot += 1;
        piece.root_loads.push(knot.parameter());
        let fields = equations.fields(&knot.point);
        let is_top = knot.parameter() > self.top.root_load;
        // Rounding blurs the approach to m = 0, and the more so the closer T is to its critical value.
        let blur = libm::sqrt(1e-14 / (1.0 - cluster.temperature / self.critical_temperature));
        let is_faint = is_lost(&fields, blur.max(1e-3));
        let has_vanished = if knot.event.is_some() { is_faint } else { is_lost(&fields, blur) };
        if is_top {
            self.top = Capacity { root_load: knot.parameter(), fold: (!is_faint).then_some(fields) };
        }
        self.end = match knot.event {
            _ if has_vanished || self.is_spent(&knot, &fields) => Some(Ok(())),
            Some(Event::Crossing) if is_top => Some(Err(symmetry_breaks(&knot))),
            Some(Event::Merger) => self.fall_from(cluster, &knot),
            _ if knot.parameter() <= 0.0 => self.fall_from(cluster, &knot),
            _ => None,
        };
    }

    /// Whether the load falls, with signals too weak for it ever to rise as high again.
    fn is_spent(&self, knot: &Knot, fields: &Fields) -> bool {
        let has_fallen = knot.parameter() < 0.7 * self.top.root_load;
        knot.slope() < 0.0 && is_lost(fields, if has_fallen { 1.0 } else { 0.05 })
    }

    /// Goes on from the state that a little more noise leads to.
    fn fall_from(&mut self, cluster: &Cluster, knot: &Knot) -> Option<Result<()>> {
        let here = SaddlePoint::retrieval(cluster).fields(&knot.point);
        // A curve that has turned back to less noise left its last stable state at the top.
        let from = self.top.fold.filter(|top| total_noise(top) > total_noise(&here)).unwrap_or(here);
        self.go_on_from(cluster, foothold::find(cluster, &from, false))
    }
}

impl Piece {
    /// At a √α that some knot reaches.
    fn solution(&mut self, cluster: &Cluster, root_load: f64) -> Result<Fields> {
        let mut equations = SaddlePoint::retrieval(cluster);
        let point = match self.root_loads.iter().position(|&load| load >= root_load) {
            Some(index) if root_load >= self.root_loads[0] => {
                self.curve.before_knot(&mut equations, index, root_load)?
            }
            _ => {
                let least = NO_LOAD * self.root_loads[0];
                let descent = match &mut self.descent {
                    Some(descent) => descent,
                    empty => empty.insert(Curve::new(
                        &mut equations,
                        &self.start,
                        descent(cluster, &self.start, least),
                    )?),
                };
                equations.descend(descent, root_load.max(least)).map_err(lost)?
            }
        };
        match point {
            Some(point) => Ok(equations.fields(&point)),
            None => unsolved("the retrieval state of higher loads does not reach down to this one"),
        }
    }
}

/// The way from `start` down to the √α `least`. Rare ties among the examples matter at very weak noise, so no noise
/// counts as small. Nor does any load, or a step could pass 0 and land where another mode diverges.
fn descent(cluster: &Cluster, start: &[f64], least: f64) -> Course {
    let mut scales = foothold::course(cluster, start).scales;
    for a in 0..cluster.count() {
        scales[a] = NO_LOAD * start[a];
    }
    scales[start.len() - 1] = least;
    Course { towards: least, scales, longest_step: 0.9, ends_at: &[] }
}

fn lost(cause: Failure) -> Unsolved {
    Unsolved(format!("the retrieval branch was lost: {cause}"))
}

fn symmetry_breaks(knot: &Knot) -> Unsolved {
    let alpha = knot.parameter() * knot.parameter();
    Unsolved(format!(
        "the retrieval state breaks a symmetry of the layers at alpha = {alpha:.4e}, and is not followed beyond"
    ))
}

/// A marginal state as its noise vanishes, if it has such a limit.
fn without_noise(cluster: &Cluster, fields: Fields, critical_temperature: f64) -> Fields {
    let start = foothold::archetype(cluster, critical_temperature);
    let quiet = start.map(|field| Field { noise: NO_LOAD * field.noise, ..field });
    match foothold::find(cluster, &quiet, true) {
        Ok(Foothold::Marginal(fields)) => fields,
        _ => fields,
    }
}

/// Of a solution and its mirror image, the one whose first layer with a signal follows the archetype.
fn upright(fields: Fields) -> Fields {
    let strongest = fields.iter().map(|field| field.signal.abs()).fold(0.0, f64::max);
    match fields.iter().find(|field| field.signal.abs() > 1e-9 * strongest) {
        Some(first) if first.signal < 0.0 => fields.map(|field| Field { signal: -field.signal, ..field }),
        _ => fields,
    }
}
