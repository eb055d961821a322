//! Least squares in y alone.

use hebbflow_errors::Draw;

use super::Law;
use crate::least_squares::{Descent, Effort, Ending, Linearised, Problem, descend};
use crate::linear::{Factors, cost_of_multiple, dot, length, multiply};

/// A search, which needs many descents, looks at this many points at most.
const FEW_POINTS: usize = 256;

/// Σ (weight × (y − f(x)))².
#[derive(Clone)]
pub struct Vertical<'a> {
    pub law: &'a dyn Law,
    pub x: Vec<Vec<f64>>,
    pub y: Vec<f64>,
    pub weights: Vec<f64>,
}

/// Where a rough descent ended.
#[derive(Clone)]
pub struct Candidate {
    pub parameters: Vec<f64>,
    pub cost: f64,
    pub ending: Ending,
}

impl From<&Descent> for Candidate {
    fn from(Descent { place, ending }: &Descent) -> Candidate {
        Candidate { parameters: place.parameters.clone(), cost: place.cost, ending: *ending }
    }
}

impl<'a> Vertical<'a> {
    /// One point from each of [`FEW_POINTS`] stretches. Even steps could miss a periodic law.
    pub fn thinned(&self) -> Vertical<'a> {
        let count = self.y.len();
        if count <= FEW_POINTS {
            return self.clone();
        }
        let edge = |stretch: usize| stretch * count / FEW_POINTS;
        let pick = |stretch: usize| {
            let width = (edge(stretch + 1) - edge(stretch)) as u64;
            edge(stretch) + (Draw::default().with(stretch as u64).0 % width) as usize
        };
        let select = |column: &Vec<f64>| (0..FEW_POINTS).map(|stretch| column[pick(stretch)]).collect();
        Vertical {
            law: self.law,
            x: self.x.iter().map(select).collect(),
            y: select(&self.y),
            weights: select(&self.weights),
        }
    }

    /// With slopes for the parameters `by` alone.
    fn linearise_by(&self, parameters: &[f64], by: &[usize]) -> Linearised {
        let (mut residuals, mut slopes) = self.law.by_parameters(&self.x, parameters, by);
        multiply(&mut residuals, &self.weights);
        let magnitude = length(&residuals);
        for ((residual, y), weight) in residuals.iter_mut().zip(&self.y).zip(&self.weights) {
            *residual = weight * y - *residual;
        }
        slopes.iter_mut().for_each(|column| multiply(column, &self.weights));
        Linearised { residuals, slopes, magnitude }
    }

    /// Of the best constant.
    pub fn flat_cost(&self) -> f64 {
        cost_of_multiple(&self.weights, self.weighted_y())
    }

    pub fn weighted_values(&self, parameters: &[f64]) -> Vec<f64> {
        let (mut values, _) = self.law.by_parameters(&self.x, parameters, &[]);
        multiply(&mut values, &self.weights);
        values
    }

    pub fn weighted_y(&self) -> Vec<f64> {
        self.y.iter().zip(&self.weights).map(|(y, weight)| weight * y).collect()
    }

    /// The parameters that need a search, out of so many.
    pub fn nonlinear(&self, parameters: usize) -> Vec<usize> {
        (0..parameters).filter(|parameter| !self.law.linear_parameters().contains(parameter)).collect()
    }

    /// Gives the linear parameters their best values for the others.
    fn solve_linear(&self, parameters: &mut [f64]) -> Option<Solved> {
        let linear = self.law.linear_parameters();
        linear.iter().for_each(|&parameter| parameters[parameter] = 0.0);
        let Linearised { mut residuals, slopes, mut magnitude } = self.linearise_by(parameters, linear);
        let factors = Factors::new(slopes)?;
        let solution = factors.back_substitute(factors.project(&mut residuals));
        for ((&parameter, value), column) in linear.iter().zip(solution).zip(factors.triangle()) {
            parameters[parameter] = value;
            magnitude += value.abs() * length(column);
        }
        magnitude.is_finite().then_some(Solved { residuals, factors, magnitude })
    }

    /// With the best linear parameters; `None` where the law has no value.
    pub fn least_cost(&self, parameters: &[f64]) -> Option<f64> {
        let residuals = self.solve_linear(&mut parameters.to_vec())?.residuals;
        Some(dot(&residuals, &residuals)).filter(|cost| cost.is_finite())
    }

    /// Descends in the nonlinear parameters, with the linear ones at their best throughout. This variable
    /// projection needs no guess for those, and straightens the valleys that they make with the others.
    pub fn descend_roughly(&self, start: &[f64]) -> Option<Candidate> {
        let projected = Projected { whole: self, nonlinear: self.nonlinear(start.len()), count: start.len() };
        let first: Vec<f64> = projected.nonlinear.iter().map(|&parameter| start[parameter]).collect();
        let Descent { place, ending } = descend(&projected, &first, Effort::ROUGH)?;
        let (parameters, solved) = projected.complete(&place.parameters)?;
        let ending = match (solved.factors.dependent(), ending) {
            (Some(index), _) => Ending::Flat(self.law.linear_parameters()[index]),
            (None, Ending::Flat(index)) => Ending::Flat(projected.nonlinear[index]),
            (None, ending) => ending,
        };
        Some(Candidate { parameters, cost: place.cost, ending })
    }
}

impl Problem for Vertical<'_> {
    fn linearise(&self, parameters: &[f64]) -> Option<Linearised> {
        Some(self.linearise_by(parameters, &Vec::from_iter(0..parameters.len())))
    }
}

struct Solved {
    residuals: Vec<f64>,
    /// Of the linear parameters' slopes.
    factors: Factors,
    magnitude: f64,
}

/// The problem in the nonlinear parameters alone.
struct Projected<'a> {
    whole: &'a Vertical<'a>,
    nonlinear: Vec<usize>,
    /// Of all parameters.
    count: usize,
}

impl Projected<'_> {
    fn complete(&self, values: &[f64]) -> Option<(Vec<f64>, Solved)> {
        let mut parameters = vec![0.0; self.count];
        self.nonlinear.iter().zip(values).for_each(|(&parameter, &value)| parameters[parameter] = value);
        let solved = self.whole.solve_linear(&mut parameters)?;
        Some((parameters, solved))
    }
}

impl Problem for Projected<'_> {
    /// The slopes are Kaufman's: what the linear parameters cannot make up for.
    fn linearise(&self, values: &[f64]) -> Option<Linearised> {
        let (parameters, Solved { residuals, factors, magnitude }) = self.complete(values)?;
        let mut slopes = self.whole.linearise_by(&parameters, &self.nonlinear).slopes;
        for column in &mut slopes {
            let absorbed = length(&factors.project(column));
            // What rounding leaves of a column that is absorbed whole points nowhere.
            if length(column) < 1e-12 * absorbed {
                column.fill(0.0);
            }
        }
        Some(Linearised { residuals, slopes, magnitude })
    }
}
