//! The solutions that one parameter leads to from a root, as far as the first fold, jump or broken bound.

use std::sync::Arc;

use hebbflow_api::{Name, Record, Value, round_to_digits};
use hebbflow_numerics::{Course, Curve, End, Equations, Event, Failure, Knot, Matrix};

use super::root::{Root, clear_zeros, require_determined};
use super::system::System;
use crate::evaluator::{Evaluator, SLACK};
use crate::fault::Fault;

/// As shares of the coordinates' sizes. A search for a change of sign looks only at the ends of steps.
const LONGEST_STEP: f64 = 0.2;
const LONGEST_WATCHED_STEP: f64 = 0.05;
/// The scale of a parameter that sets out from 0.
const SCALE_OF_ZERO: f64 = 0.1;
/// The most that an unknown's scale exceeds its size at the start.
const SCALE_OVER_SIZE: f64 = 2.0;
/// As a share of the scale that the first value gave. Below it, rounding would stop the steps.
const LEAST_SCALE: f64 = 1e-6;
/// As a share of a coordinate's size, where curves meet.
const SOLVER_ERROR: f64 = 1e-9;
/// The expression of `until` vanishes at an end if it has fallen to this share of its first value.
const WATCHED_AT_END: f64 = 1e-8;
/// A curve that crosses another this close to a bound crosses it on the bound, as q = 0 is.
const ON_BOUND: f64 = 1e-7;
/// Steps that stall may be this far from the edge of the domain, along their tangent.
const PAST_EDGE: f64 = 1e-5;
/// Steps that stall before a jump are closer to it than this.
const PAST_JUMP: f64 = 1e-9;
/// A jump is at least this many times the rounding error of its equation.
const JUMP_OVER_NOISE: f64 = 1e3;
/// Where several unknowns vanish together, they are found only to this share of their scales.
const MERGER_ERROR: f64 = 1e-4;
/// Steps may pass `to` by this share of it, so that an end right at it is found.
const PAST_TO: f64 = 1e-3;

/// What a branch is followed for.
#[derive(Clone, Copy)]
pub enum Goal {
    /// Values of its parameter, which lie on this side of its start.
    Values { direction: f64 },
    /// A point of its own before this value.
    Until { to: f64 },
}

#[derive(Clone)]
enum Ending {
    /// It has come to `to`.
    Arrived,
    Ends(Vec<f64>),
    /// It could not be followed beyond this value.
    Lost(f64, Failure),
}

/// Its answers never depend on which questions came before.
pub struct Branch {
    name: Name,
    curve: Curve,
    /// 1 if the parameter rises, and else −1.
    direction: f64,
    /// Infinite if there is none.
    to: f64,
    pub scales: Vec<f64>,
    /// How many of the first knots are known to keep the bounds.
    sound_knots: usize,
    ending: Option<Ending>,
    /// Whether its steps only approach its ending.
    has_stalled: bool,
}

/// Equations without values beyond `to`. Steps then close in on it, and cannot leap over all that happens near T = 0.
struct Fenced<'a, 'b> {
    system: &'a mut System<'b>,
    direction: f64,
    to: f64,
}

impl Equations for Fenced<'_, '_> {
    fn linearise(
        &mut self,
        point: &[f64],
        residuals: &mut [f64],
        jacobian: &mut Matrix,
    ) -> Result<(), Failure> {
        if self.direction * (parameter(point) - self.to) > PAST_TO * self.to.abs() {
            return Err(Failure::NoConvergence);
        }
        self.system.linearise(point, residuals, jacobian)
    }
}

impl Branch {
    /// `start` has the parameter's value as its last coordinate.
    pub fn new(system: &mut System, name: Name, start: Root, goal: Goal) -> Result<Branch, String> {
        let Root { point, mut scales } = start;
        let from = parameter(&point);
        scales[system.unknowns()] = if from == 0.0 { SCALE_OF_ZERO } else { from.abs() };
        let (direction, to, longest_step) = match goal {
            Goal::Values { direction } => (direction, direction * f64::INFINITY, LONGEST_STEP),
            Goal::Until { to } => ((to - from).signum(), to, LONGEST_WATCHED_STEP),
        };
        let towards = direction * f64::INFINITY;
        let mut set_out = |scales: &[f64]| {
            let ends_at = &[Event::Fold, Event::Merger];
            let course = Course { towards, scales: scales.to_vec(), longest_step, ends_at };
            Curve::new(system, &point, course).map_err(|failure| {
                format!(
                    "no branch sets out from {name} = {}: {failure}; choose another `from`",
                    Value::from(from)
                )
            })
        };
        let mut curve = set_out(&scales)?;
        let own_scales = scales_at(curve.start(), &scales);
        if own_scales != scales {
            curve = set_out(&own_scales)?;
            scales = own_scales;
        }
        Ok(Branch { name, curve, direction, to, scales, sound_knots: 0, ending: None, has_stalled: false })
    }

    /// The point at which the parameter has this value.
    pub fn at(&mut self, system: &mut System, value: f64) -> Result<Vec<f64>, String> {
        let mut index = 0;
        while self.is_sound(system, index) {
            system.met_noise = false;
            match self.curve.before_knot(system, index, value) {
                Ok(Some(point)) => return self.accepted(system, point),
                Ok(None) => index += 1,
                Err(failure) => return Err(self.explained(&Ending::Lost(value, failure), "")),
            }
        }
        // The value may still lie before a bound that the next knot breaks, or on the very edge of the domain.
        system.met_noise = false;
        let found = match self.has_stalled {
            true => self.curve.at(system, value),
            false => self.curve.before_knot(system, index, value),
        };
        match (found, self.ending()) {
            (Ok(Some(point)), _) if system.complaint(&point).is_none() => self.accepted(system, point),
            (_, Ending::Ends(end)) if self.lead(value, parameter(&end)).abs() <= SOLVER_ERROR => Ok(end),
            (_, ending) => Err(self.explained(&ending, "")),
        }
    }

    pub fn end(&mut self, system: &mut System) -> Result<Vec<f64>, String> {
        let mut index = 0;
        while self.is_sound(system, index) {
            index += 1;
        }
        match self.ending() {
            Ending::Ends(end) => Ok(end),
            Ending::Arrived => {
                let start = self.knot(system, 0).map(|knot| knot.point).unwrap_or_default();
                let names = system.evaluator.theory.definition.unknowns.iter().map(|(name, _)| *name);
                let start: Record =
                    names.zip(start).map(|(name, value)| (name, round_to_digits(value, 3).into())).collect();
                Err(self
                    .explained(&Ending::Arrived, &format!(" without an end, having set out from {start}")))
            }
            lost => Err(self.explained(&lost, "")),
        }
    }

    /// The first point at which the expression of `until` vanishes or changes sign.
    pub fn zero_of_watched(&mut self, system: &mut System) -> Result<Vec<f64>, String> {
        const WHEN: &str = " before `until` changes sign";
        match self.find_zero(system) {
            Ok(Some(point)) if self.is_past_to(&point) => Err(self.explained(&Ending::Arrived, WHEN)),
            Ok(Some(point)) => Ok(point),
            Ok(None) => Err(self.explained(&self.ending(), WHEN)),
            Err(failure) => Err(format!("`until` cannot be followed along the branch: {failure}")),
        }
    }

    fn find_zero(&mut self, system: &mut System) -> Result<Option<Vec<f64>>, Failure> {
        let mut first = None;
        let mut index = 0;
        while self.is_sound(system, index) {
            let Some(knot) = self.knot(system, index) else { break };
            let value = match system.watched(&knot.point) {
                // The last steps come as close to `to` as rounding allows.
                Err(_) if self.lead(parameter(&knot.point), self.to) >= -SOLVER_ERROR => return Ok(None),
                value => value?,
            };
            if value * first.get_or_insert(value).signum() <= 0.0 {
                return self.locate(system, &|system, point| system.watched(point)).map(Some);
            }
            index += 1;
        }
        let (Ending::Ends(end), Some(first)) = (self.ending(), first) else { return Ok(None) };
        let last = system.watched(&end)?;
        if last.abs() <= WATCHED_AT_END * first.abs() {
            return Ok(Some(end));
        } else if last * first > 0.0 {
            return Ok(None);
        }
        // The next knot lies past a bound, where only the sign matters.
        let found = self.locate(system, &|system, point| match system.complaint(point) {
            Some(_) => Ok(last),
            None => system.watched(point),
        });
        found.map(Some)
    }

    /// The first zero of a function that is known to change sign between two knots.
    fn locate(
        &mut self,
        system: &mut System,
        function: &impl Fn(&mut System, &[f64]) -> Result<f64, Failure>,
    ) -> Result<Vec<f64>, Failure> {
        // The curve has the use of `system` meanwhile.
        let evaluator = &mut Evaluator::new(Arc::clone(&system.evaluator.theory));
        let mut watcher = System::new(evaluator, system.stop, system.inputs.clone(), system.moving);
        let point = self.curve.until(system, &mut |point| function(&mut watcher, point))?;
        Ok(self.cleared(system, point.ok_or(Failure::NoConvergence)?))
    }

    fn knot(&mut self, system: &mut System, index: usize) -> Option<Knot> {
        self.curve.knot(&mut Fenced { system, direction: self.direction, to: self.to }, index).cloned()
    }

    /// Whether the branch goes on to this knot. If not, its ending is known. Ask for each knot in turn.
    fn is_sound(&mut self, system: &mut System, index: usize) -> bool {
        if index == self.sound_knots && self.ending.is_none() {
            match self.knot(system, index) {
                Some(knot) if system.complaint(&knot.point).is_none() => self.sound_knots += 1,
                Some(_) => self.ending = Some(self.ending_at_bound(system)),
                None => self.ending = Some(self.ending_of_curve(system)),
            }
        }
        index < self.sound_knots
    }

    fn ending(&self) -> Ending {
        match &self.ending {
            Some(Ending::Ends(end)) if self.is_past_to(end) => Ending::Arrived,
            Some(ending) => ending.clone(),
            None => Ending::Arrived,
        }
    }

    fn ending_at_bound(&mut self, system: &mut System) -> Ending {
        let Some(last) = self.knot(system, self.sound_knots.saturating_sub(1)) else {
            return Ending::Arrived;
        };
        if last.event == Some(Event::Crossing) && system.margin(&last.point) < ON_BOUND {
            return Ending::Ends(self.cleared(system, last.point));
        }
        // Not quite at the bound itself, on which a solution such as q = 0 may lie throughout.
        match self.locate(system, &|system, point| Ok(system.margin(point) - 0.99 * SLACK)) {
            Ok(end) => Ending::Ends(end),
            Err(failure) => Ending::Lost(last.parameter(), failure),
        }
    }

    fn ending_of_curve(&mut self, system: &mut System) -> Ending {
        let (end, last) = self.curve.end(system);
        let last = last.clone();
        self.has_stalled = matches!(end, End::Stalled(_));
        match end {
            End::Event(_) => {
                let mut point = last.point;
                clear_zeros(system, &mut point, &self.scales, MERGER_ERROR);
                Ending::Ends(self.cleared(system, point))
            }
            End::Stalled(_) if self.lead(last.parameter(), self.to) >= -SOLVER_ERROR => Ending::Arrived,
            End::Stalled(failure) => match self.edge_before_stall(system, &last) {
                Some(edge) => Ending::Ends(self.cleared(system, edge)),
                None if jumps_after(system, &last) => Ending::Ends(self.cleared(system, last.point)),
                None => Ending::Lost(last.parameter(), failure),
            },
            End::Arrived => Ending::Arrived,
        }
    }

    /// Right at an edge the knots are mostly rounding, so it is found from the first knot that is close enough.
    fn edge_before_stall(&mut self, system: &mut System, last: &Knot) -> Option<Vec<f64>> {
        (0..self.sound_knots).find_map(|index| {
            let knot = self.knot(system, index)?;
            let is_close = self.lead(last.parameter(), knot.parameter()).abs() <= 10.0 * PAST_EDGE;
            is_close.then(|| edge_after(system, &knot))?
        })
    }

    /// A cell's point, unless something is wrong with it.
    fn accepted(&self, system: &mut System, mut point: Vec<f64>) -> Result<Vec<f64>, String> {
        if let Some(complaint) = system.complaint(&point) {
            return Err(format!("on the branch here, {complaint}"));
        }
        clear_zeros(system, &mut point, &self.scales, SOLVER_ERROR);
        if system.met_noise {
            require_determined(system, &Root { point: point.clone(), scales: self.scales.clone() })?;
        }
        Ok(point)
    }

    /// A point that was found, with 0 where only the solver's error stands.
    fn cleared(&self, system: &mut System, mut point: Vec<f64>) -> Vec<f64> {
        clear_zeros(system, &mut point, &self.scales, SOLVER_ERROR);
        if self.lead(parameter(&point), 0.0).abs() <= SOLVER_ERROR {
            point[system.unknowns()] = 0.0;
        }
        point
    }

    /// How far a value of the parameter lies beyond another, as a share of its size.
    fn lead(&self, value: f64, other: f64) -> f64 {
        self.direction * (value - other) / value.abs().max(parameter(&self.scales))
    }

    fn is_past_to(&self, point: &[f64]) -> bool {
        self.lead(parameter(point), self.to) > SOLVER_ERROR
    }

    fn explained(&self, ending: &Ending, when: &str) -> String {
        let place = |value: f64| format!("{} = {}", self.name, Value::from(round_to_digits(value, 6)));
        match ending {
            Ending::Arrived => format!("the branch reaches {}{when}", place(self.to)),
            Ending::Ends(end) => format!("the branch ends at {}{when}", place(parameter(end))),
            Ending::Lost(value, failure) => format!("the branch is lost at {}: {failure}", place(*value)),
        }
    }
}

/// The scales, lowered for unknowns that are far smaller at the start of a branch and do not soon grow. Steps would
/// otherwise leap over all that those do.
fn scales_at(start: &Knot, scales: &[f64]) -> Vec<f64> {
    let reach = parameter(scales) / start.slope().abs();
    let mut own = scales.to_vec();
    for unknown in (0..scales.len() - 1).filter(|&unknown| start.point[unknown] != 0.0) {
        let size = start.point[unknown].abs().max(reach * start.tangent[unknown].abs());
        own[unknown] = (SCALE_OVER_SIZE * size).clamp(LEAST_SCALE * scales[unknown], scales[unknown]);
    }
    own
}

fn parameter(point: &[f64]) -> f64 {
    point[point.len() - 1]
}

/// The last point before the argument of a square root turns negative, if it does so right after a knot. The solution
/// ceases to be real there.
fn edge_after(system: &mut System, knot: &Knot) -> Option<Vec<f64>> {
    let mut is_past =
        |distance: f64| system.residuals(&knot.ahead(distance)).err() == Some(Fault::NegativeRoot.into());
    if !is_past(PAST_EDGE) {
        return None;
    }
    let mut distance = 0.0;
    for halving in 1..=20 {
        let further = distance + PAST_EDGE / f64::from(1 << halving);
        if !is_past(further) {
            distance = further;
        }
    }
    Some(knot.ahead(distance))
}

/// Whether an equation jumps right after a knot, as m = sign(m + h) does at h = −m. It then fails by as much just
/// past the knot as far further on, where a smooth one would fail by more, and a pole by less.
fn jumps_after(system: &mut System, knot: &Knot) -> bool {
    let [Ok(before), Ok(near), Ok(far)] =
        [-PAST_JUMP, PAST_JUMP, PAST_EDGE].map(|distance| system.examine(&knot.ahead(distance)))
    else {
        return false;
    };
    (0..system.unknowns()).any(|row| {
        let rounding = before.residuals[row].abs() + before.noise[row];
        near.residuals[row].abs() > JUMP_OVER_NOISE * rounding
            && (0.5..2.0).contains(&(far.residuals[row] / near.residuals[row]))
    })
}
