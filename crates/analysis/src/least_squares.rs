//! Levenberg–Marquardt.

use crate::linear::{Factors, add_multiple, dot, length};

/// A problem at one set of parameters, in units of the points' errors.
pub struct Linearised {
    /// Each point less what is fitted to it.
    pub residuals: Vec<f64>,
    /// The derivatives of what is fitted, a column for each parameter.
    pub slopes: Vec<Vec<f64>>,
    /// The length of the numbers that the residuals are differences of, which sets their rounding.
    pub magnitude: f64,
}

pub trait Problem {
    /// `None` where the parameters make no sense.
    fn linearise(&self, parameters: &[f64]) -> Option<Linearised>;
}

#[derive(Clone, Copy)]
pub struct Effort {
    pub steps: usize,
    /// It ends when a full step would gain less than this share of the cost.
    pub tolerance: f64,
    pub first_damping: f64,
}

impl Effort {
    /// From anywhere, to a small share of the errors.
    pub const ROUGH: Effort = Effort { steps: 60, tolerance: 1e-7, first_damping: 1e-2 };
    /// From close by, to the last digits.
    pub const FINE: Effort = Effort { steps: 500, tolerance: 1e-20, first_damping: 1e-18 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Minimum,
    /// The cost does not depend on this parameter, or the others can make up for it.
    Flat(usize),
    /// The cost was still falling, or no step could be found though it should.
    Unsettled,
}

/// A set of parameters, with what a step from there needs.
pub struct Place {
    pub parameters: Vec<f64>,
    pub residuals: Vec<f64>,
    /// Of the slopes.
    pub factors: Factors,
    /// The sum of the squared residuals.
    pub cost: f64,
    /// The length that rounding alone may give the residuals.
    pub rounding: f64,
    /// All but those that the law meets whatever its parameters, as a cusp meets the zeros beyond it.
    pub telling_points: usize,
    /// The residuals' parts along Q's columns.
    parts: Vec<f64>,
}

pub struct Descent {
    pub place: Place,
    pub ending: Ending,
}

impl Place {
    /// `None` unless the cost is finite and at most `limit`.
    pub fn new(problem: &dyn Problem, parameters: Vec<f64>, limit: f64) -> Option<Place> {
        let Linearised { residuals, slopes, magnitude } = problem.linearise(&parameters)?;
        let cost = Some(dot(&residuals, &residuals)).filter(|cost| cost.is_finite() && *cost <= limit)?;
        let is_idle = |&row: &usize| residuals[row] == 0.0 && slopes.iter().all(|column| column[row] == 0.0);
        let telling_points = residuals.len() - (0..residuals.len()).filter(is_idle).count();
        let factors = Factors::new(slopes)?;
        let parts = factors.project(&mut residuals.clone());
        let terms = parameters.iter().zip(factors.triangle());
        let magnitude = magnitude + terms.map(|(value, column)| value.abs() * length(column)).sum::<f64>();
        Some(Place {
            parameters,
            residuals,
            factors,
            cost,
            rounding: f64::EPSILON * magnitude,
            telling_points,
            parts,
        })
    }

    /// At least 1.
    pub fn freedom(&self) -> f64 {
        self.telling_points.saturating_sub(self.parameters.len()).max(1) as f64
    }

    /// Of one residual.
    pub fn variance(&self) -> f64 {
        self.cost / self.freedom()
    }

    /// What a full step would gain if the problem were linear.
    fn gain(&self) -> f64 {
        dot(&self.parts, &self.parts)
    }

    /// The least change of the cost that is no rounding.
    pub fn resolution(&self) -> f64 {
        let summing = f64::EPSILON * libm::sqrt(self.residuals.len() as f64) * self.cost;
        2.0 * self.rounding * (libm::sqrt(self.cost) + self.rounding) + summing
    }

    /// The δ that makes |Rδ − parts|² + damping × |scales δ|² least, and what it should gain.
    fn step(&self, damping: f64, scales: &[f64]) -> Option<(Vec<f64>, f64)> {
        let count = scales.len();
        let triangle = self.factors.triangle();
        let mut columns = triangle.to_vec();
        for (index, column) in columns.iter_mut().enumerate() {
            column.resize(2 * count, 0.0);
            column[count + index] = libm::sqrt(damping) * scales[index];
        }
        let mut target = self.parts.clone();
        target.resize(2 * count, 0.0);
        let step = Factors::new(columns)?.solve(target);

        let mut moved = vec![0.0; count];
        triangle.iter().zip(&step).for_each(|(column, &share)| add_multiple(&mut moved, share, column));
        Some((step, 2.0 * dot(&moved, &self.parts) - dot(&moved, &moved)))
    }

    fn moved(&self, problem: &dyn Problem, share: f64, step: &[f64], limit: f64) -> Option<Place> {
        let mut parameters = self.parameters.clone();
        add_multiple(&mut parameters, share, step);
        Place::new(problem, parameters, limit)
    }

    /// For a place with no way down. A law with a corner can have its minimum where the slope jumps; then a full
    /// step is within the errors, and the cost rises gently on both sides.
    fn is_at_corner(&self, problem: &dyn Problem) -> bool {
        let step = self.factors.back_substitute(self.parts.clone());
        let variance = self.variance();
        let rises_gently = |share: f64| {
            let side = self.moved(problem, share, &step, self.cost + 10.0 * variance);
            side.is_some_and(|side| side.cost > self.cost)
        };
        self.gain() < 2.0 * variance && rises_gently(1.0) && rises_gently(-1.0)
    }

    fn ended(self, is_settled: bool) -> Descent {
        let ending = match self.factors.dependent() {
            Some(parameter) => Ending::Flat(parameter),
            None if is_settled => Ending::Minimum,
            None => Ending::Unsettled,
        };
        Descent { place: self, ending }
    }
}

/// Goes downhill from a start; `None` if the problem has no value there.
///
/// Each parameter is damped by the longest that its column has been (Moré), so that its unit does not matter. The
/// damping follows how well the last step's gain was foreseen (Nielsen).
pub fn descend(problem: &dyn Problem, start: &[f64], effort: Effort) -> Option<Descent> {
    let mut place = Place::new(problem, start.to_vec(), f64::INFINITY)?;
    let mut damping = effort.first_damping;
    let mut scales = vec![0.0_f64; start.len()];
    for _ in 0..effort.steps {
        let gain = place.gain();
        if gain <= effort.tolerance * place.cost || libm::sqrt(gain) <= place.rounding {
            return Some(place.ended(true));
        }
        // The cost no longer shows a gain, but its slope still leads to more digits.
        if gain <= place.resolution() {
            let step = place.factors.back_substitute(place.parts.clone());
            match place.moved(problem, 1.0, &step, place.cost + place.resolution()) {
                Some(next) if next.gain() < 0.9 * gain => place = next,
                _ => return Some(place.ended(true)),
            }
            continue;
        }
        for (scale, column) in scales.iter_mut().zip(place.factors.triangle()) {
            *scale = scale.max(length(column));
        }
        match step_down(problem, &place, &scales, &mut damping) {
            Some(next) => place = next,
            None => {
                let is_settled = place.is_at_corner(problem);
                return Some(place.ended(is_settled));
            }
        }
    }
    Some(place.ended(false))
}

/// Raises the damping until a step lowers the cost. `None` if even one too short to show does not.
fn step_down(problem: &dyn Problem, place: &Place, scales: &[f64], damping: &mut f64) -> Option<Place> {
    let too_little = 1e-3 * place.resolution();
    // Damping that was right before may now hide what is left to gain.
    while *damping > 1e-30 && place.step(*damping, scales)?.1 <= place.resolution() {
        *damping *= 1e-2;
    }
    let mut growth = 2.0;
    loop {
        let (step, foreseen) = place.step(*damping, scales).filter(|step| step.1 > too_little)?;
        if let Some(next) = place.moved(problem, 1.0, &step, place.cost.next_down()) {
            let surprise = 2.0 * (place.cost - next.cost) / foreseen - 1.0;
            *damping = (*damping * (1.0 - surprise * surprise * surprise).max(0.1)).max(1e-30);
            return Some(next);
        }
        *damping *= growth;
        growth = (2.0 * growth).min(64.0);
    }
}
