use super::corrector::{Corrector, LAST_STEP, Plane};
use super::{Equations, Event, Knot, locate, step};
use crate::Failure;

const MOST_KNOTS: usize = 5000;
/// A start, or a value beyond the edge of the domain's last knot, may be this far from its solution.
const NEARBY: f64 = 1e-3;

/// How a curve is followed.
#[derive(Clone, Debug)]
pub struct Course {
    /// The value that the parameter sets out towards, and where the curve ends. It may be infinite. A curve that
    /// serves many cells must not take it from them.
    pub towards: f64,
    /// For each coordinate, a positive size below which it counts as small.
    pub scales: Vec<f64>,
    /// The longest step, as a share of the coordinates' sizes. Features much shorter than it can be missed.
    pub longest_step: f64,
    /// The events at which the curve ends. It goes on through the others.
    pub ends_at: &'static [Event],
}

/// Why a curve goes no further.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// The parameter has reached [`Course::towards`].
    Arrived,
    /// One of [`Course::ends_at`].
    Event(Event),
    /// No step could be taken, for this cause. With [`Failure::Undefined`] or [`Failure::NotFinite`] the last knot
    /// lies at the edge of the equations' domain, as where a variance under a root reaches 0.
    Stalled(Failure),
}

/// The solutions that are connected to one start, found by pseudo-arclength continuation as they are needed.
///
/// The knots depend only on the equations, the start and the course, and never on what was asked. So one curve can
/// answer many questions, and each answer has the bits that it would have alone. Every call must pass the same equations.
#[derive(Clone, Debug)]
pub struct Curve {
    course: Course,
    corrector: Corrector,
    knots: Vec<Knot>,
    next_length: f64,
    end: Option<End>,
}

impl Curve {
    /// The curve through the solution `start`, which [`newton`](super::newton) can find.
    pub fn new(equations: &mut dyn Equations, start: &[f64], course: Course) -> Result<Curve, Failure> {
        let mut corrector = Corrector::new(&course.scales);
        corrector.measure_at(start);
        let knot = corrector.correct(equations, start.to_vec(), Plane::FixedParameter, NEARBY, LAST_STEP)?;
        let way = course.towards - knot.parameter();
        Ok(Curve {
            knots: vec![knot.facing(way.signum())],
            next_length: course.longest_step / 2.0,
            end: (way == 0.0).then_some(End::Arrived),
            corrector,
            course,
        })
    }

    pub fn start(&self) -> &Knot {
        &self.knots[0]
    }

    /// The knot with this index, or `None` if the curve ends before it. Knot 0 is the start.
    pub fn knot(&mut self, equations: &mut dyn Equations, index: usize) -> Option<&Knot> {
        while self.knots.len() <= index && self.end.is_none() {
            self.end = self.extend(equations).unwrap_or_else(|cause| Some(End::Stalled(cause)));
        }
        self.knots.get(index)
    }

    /// Follows the curve to its last knot.
    pub fn end(&mut self, equations: &mut dyn Equations) -> (End, &Knot) {
        loop {
            if let Some(end) = self.end.clone() {
                return (end, self.last());
            }
            self.knot(equations, self.knots.len());
        }
    }

    /// The first point with this value of the parameter, or `None` if the curve ends without one.
    pub fn at(&mut self, equations: &mut dyn Equations, parameter: f64) -> Result<Option<Vec<f64>>, Failure> {
        let mut index = 0;
        while self.knot(equations, index).is_some() {
            if let Some(point) = self.before_knot(equations, index, parameter)? {
                return Ok(Some(point));
            }
            index += 1;
        }
        match self.end(equations).0 {
            End::Stalled(cause) => self.on_edge(equations, parameter).map(Some).ok_or(cause),
            End::Arrived | End::Event(_) => Ok(None),
        }
    }

    /// The point with this value of the parameter, if it lies after knot `index − 1` and no later than knot `index`.
    pub fn before_knot(
        &mut self,
        equations: &mut dyn Equations,
        index: usize,
        parameter: f64,
    ) -> Result<Option<Vec<f64>>, Failure> {
        let Some(to) = self.knot(equations, index) else { return Ok(None) };
        if to.parameter() == parameter && (index == 0 || to.event.is_some()) {
            return Ok(Some(to.point.clone()));
        }
        let from = &self.knots[index.saturating_sub(1)];
        let to = &self.knots[index];
        if !passes(from.parameter() - parameter, to.parameter() - parameter) {
            return Ok(None);
        }
        Ok(Some(locate::at_parameter(&mut self.corrector, equations, [from, to], parameter)?.point))
    }

    /// The first point at which `function` of the point vanishes or changes sign, or `None` if the curve ends first.
    pub fn until(
        &mut self,
        equations: &mut dyn Equations,
        function: &mut dyn FnMut(&[f64]) -> Result<f64, Failure>,
    ) -> Result<Option<Vec<f64>>, Failure> {
        let mut value_at = |knot: &Knot| match function(&knot.point)? {
            value if value.is_finite() => Ok(value),
            _ => Err(Failure::NotFinite),
        };
        let mut before = value_at(&self.knots[0])?;
        if before == 0.0 {
            return Ok(Some(self.knots[0].point.clone()));
        }
        let mut index = 1;
        while let Some(knot) = self.knot(equations, index) {
            let after = value_at(knot)?;
            if passes(before, after) {
                let pair = [&self.knots[index - 1], &self.knots[index]];
                let found =
                    locate::zero(&mut self.corrector, equations, pair, [before, after], &mut value_at);
                return match pair.into_iter().find(|knot| knot.determinant == 0.0) {
                    // Nothing converges at a meeting, so that is where the zero lies, as that of m at m → 0.
                    Some(meeting) if found.is_err() => Ok(Some(meeting.point.clone())),
                    _ => Ok(Some(found?.point)),
                };
            }
            before = after;
            index += 1;
        }
        match self.end(equations).0 {
            End::Stalled(cause) => Err(cause),
            End::Arrived | End::Event(_) => Ok(None),
        }
    }

    fn last(&self) -> &Knot {
        &self.knots[self.knots.len() - 1]
    }

    /// Takes one step, and says whether the curve ended in it.
    fn extend(&mut self, equations: &mut dyn Equations) -> Result<Option<End>, Failure> {
        if self.knots.len() >= MOST_KNOTS {
            return Err(Failure::Endless);
        }
        let towards = self.course.towards;
        let from = &self.knots[self.knots.len() - 1];
        let step = match step::advance(&mut self.corrector, equations, from, self.next_length) {
            Ok(step) => step,
            Err(cause) => {
                let point = self.on_edge(equations, towards).ok_or(cause)?;
                self.knots.push(Knot { point, ..self.last().clone() });
                return Ok(Some(End::Arrived));
            }
        };
        self.next_length = step.next_length.min(self.course.longest_step);
        for knot in step.event.into_iter().chain([step.knot]) {
            let from = &self.knots[self.knots.len() - 1];
            if passes(from.parameter() - towards, knot.parameter() - towards) {
                let arrival = locate::at_parameter(&mut self.corrector, equations, [from, &knot], towards)?;
                self.knots.push(arrival);
                return Ok(Some(End::Arrived));
            }
            let last_event = knot.event.filter(|event| self.course.ends_at.contains(event));
            self.knots.push(knot);
            if let Some(event) = last_event {
                return Ok(Some(End::Event(event)));
            }
        }
        Ok(None)
    }

    /// Steps only approach the edge of the domain, such as p = 0 under a root. This is the solution on the edge itself.
    fn on_edge(&mut self, equations: &mut dyn Equations, parameter: f64) -> Option<Vec<f64>> {
        let mut guess = self.last().point.clone();
        let last = guess.len() - 1;
        if (parameter - guess[last]).abs() > LAST_STEP * self.course.scales[last].max(guess[last].abs()) {
            return None;
        }
        guess[last] = parameter;
        let point = super::newton(equations, &guess, &self.course.scales).ok()?;
        self.corrector.measure_at(&guess);
        let shift: Vec<f64> = point.iter().zip(&guess).map(|(found, guess)| found - guess).collect();
        (self.corrector.length(&shift) <= NEARBY).then_some(point)
    }
}

/// Whether a value that was not 0 has reached or passed 0.
fn passes(before: f64, after: f64) -> bool {
    (before < 0.0 && after >= 0.0) || (before > 0.0 && after <= 0.0)
}
