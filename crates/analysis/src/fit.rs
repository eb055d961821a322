//! Laws fitted to points, with fixed diagonal weights.

use crate::least_squares::{jacobian, minimise};
use crate::linear::{Factors, dot};

pub enum Law<'a> {
    /// y = intercept + slope·x. The parameters are the slope, then the intercept.
    Linear,
    /// y = A x^ν (1 + B x^ω), fitted in ln y. The parameters are ν, A and, given ω, B.
    Power { correction: Option<f64> },
    /// y = f(x, parameters), starting from a guess.
    Formula { function: &'a dyn Fn(f64, &[f64]) -> f64, guess: Vec<f64> },
}

#[derive(Clone, Debug)]
pub struct Data {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// Of each residual: one over its error.
    pub weights: Vec<f64>,
}

#[derive(Clone, Debug)]
pub struct Fit {
    pub parameters: Vec<f64>,
    /// The sum of squared weighted residuals, per degree of freedom; `None` if there is none.
    pub chi2_dof: Option<f64>,
}

impl Law<'_> {
    pub fn parameters(&self) -> usize {
        match self {
            Law::Linear => 2,
            Law::Power { correction } => 2 + usize::from(correction.is_some()),
            Law::Formula { guess, .. } => guess.len(),
        }
    }

    pub fn at(&self, x: f64, parameters: &[f64]) -> f64 {
        match self {
            Law::Linear => parameters[1] + parameters[0] * x,
            Law::Power { correction } => {
                let factor = correction.map_or(1.0, |omega| 1.0 + parameters[2] * libm::pow(x, omega));
                parameters[1] * libm::pow(x, parameters[0]) * factor
            }
            Law::Formula { function, .. } => function(x, parameters),
        }
    }

    /// Weighs points by their errors, or equally without any. A point whose samples all agreed counts as much
    /// as the best of the others.
    pub fn weigh(&self, x: Vec<f64>, y: Vec<f64>, errors: Option<&[f64]>) -> Data {
        let relative =
            |(error, y): (&f64, &f64)| if matches!(self, Law::Power { .. }) { error / y } else { *error };
        let weights = errors.map_or(vec![1.0; x.len()], |errors| {
            let errors: Vec<_> = errors.iter().zip(&y).map(relative).collect();
            let least = errors.iter().copied().filter(|&error| error > 0.0).fold(f64::INFINITY, f64::min);
            errors.iter().map(|error| 1.0 / error.max(least)).collect()
        });
        Data { x, y, weights }
    }

    fn residuals(&self, data: &Data, parameters: &[f64]) -> Vec<f64> {
        let residual = |((&x, &y), weight): ((&f64, &f64), &f64)| match self {
            Law::Power { .. } => weight * libm::log(self.at(x, parameters) / y),
            _ => weight * (self.at(x, parameters) - y),
        };
        data.x.iter().zip(&data.y).zip(&data.weights).map(residual).collect()
    }

    /// The weighted straight line, in logarithms for a power law, and the factors of its design matrix.
    fn line(&self, data: &Data) -> Option<(Vec<f64>, Factors)> {
        let power = matches!(self, Law::Power { .. });
        let weighted = |values: &[f64]| {
            values
                .iter()
                .zip(&data.weights)
                .map(|(&value, weight)| weight * if power { libm::log(value) } else { value })
                .collect()
        };
        let factors = Factors::new(vec![weighted(&data.x), data.weights.clone()])?;
        let mut parameters = factors.solve(weighted(&data.y));
        if power {
            parameters[1] = libm::exp(parameters[1]);
        }
        Some((parameters, factors))
    }

    /// Starts from `near` if it is given. The error is the cause in words.
    pub fn fit(&self, data: &Data, near: Option<&[f64]>) -> Result<Fit, String> {
        let (points, count) = (data.x.len(), self.parameters());
        if points < count {
            return Err(format!("{count} parameters cannot be fitted to {points} point(s)"));
        } else if matches!(self, Law::Power { .. }) && data.x.iter().chain(&data.y).any(|&value| value <= 0.0)
        {
            return Err("a power law needs positive x and y".to_owned());
        }
        let line =
            || self.line(data).map(|(parameters, _)| parameters).ok_or("the points do not determine a line");
        let descend = |guess: &[f64]| {
            let found = minimise(&|parameters| self.residuals(data, parameters), near.unwrap_or(guess));
            found.ok_or("the fit does not converge; a formula may need a better `guess`")
        };
        let parameters = match self {
            Law::Linear | Law::Power { correction: None } => line()?,
            Law::Power { .. } => descend(&[line()?, vec![0.0]].concat())?,
            Law::Formula { guess, .. } => descend(guess)?,
        };
        if near.is_none() && self.variances(data, &parameters).is_none() {
            return Err("the points do not determine every parameter".to_owned());
        }
        let residuals = self.residuals(data, &parameters);
        Ok(Fit {
            parameters,
            chi2_dof: (points > count).then(|| dot(&residuals, &residuals) / (points - count) as f64),
        })
    }

    fn variances(&self, data: &Data, parameters: &[f64]) -> Option<Vec<f64>> {
        let factors = match self {
            Law::Linear => self.line(data)?.1,
            _ => Factors::new(jacobian(&|parameters| self.residuals(data, parameters), parameters))?,
        };
        Some(factors.variances())
    }

    /// The usual standard errors of ordinary least squares, √(s² (JᵀJ)⁻¹ᵢᵢ), with s² from the residuals.
    pub fn standard_errors(&self, data: &Data, fit: &Fit) -> Option<Vec<f64>> {
        let scatter = fit.chi2_dof?;
        Some(
            self.variances(data, &fit.parameters)?
                .into_iter()
                .map(|variance| libm::sqrt(scatter * variance))
                .collect(),
        )
    }

    /// One Gauss–Newton step from a fit towards other data: the linear response of its parameters. It stands in
    /// for a resample that has no fit of its own, since dropping those would shrink the error.
    pub fn respond(&self, data: &Data, fit: &Fit, other: &Data) -> Option<Vec<f64>> {
        let factors =
            Factors::new(jacobian(&|parameters| self.residuals(data, parameters), &fit.parameters))?;
        let change = |index: usize| {
            let moved = self.at(other.x[index], &fit.parameters) - self.at(data.x[index], &fit.parameters);
            let scale = if matches!(self, Law::Power { .. }) { data.y[index] } else { 1.0 };
            data.weights[index] * (other.y[index] - data.y[index] - moved) / scale
        };
        let step = factors.solve((0..data.x.len()).map(change).collect());
        Some(fit.parameters.iter().zip(step).map(|(value, step)| value + step).collect())
    }
}
