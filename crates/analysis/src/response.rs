//! The errors of fitted parameters, from how they respond to each point.

use hebbflow_errors::{
    Averaging, Certainty, Draw, ENOUGH_MEMBERS, Fluctuation, Measurement, Members, Source,
};

use crate::least_squares::Place;
use crate::linear::{Factors, length, multiply};
use crate::points::{Points, values};
use crate::series::Autocovariance;

/// Residuals below this share of y are the rounding of values that were kept to 12 digits.
const LAST_DIGITS: f64 = 1e-11;

/// A minimum of Σ (weight × (y − f))², to first order in the points.
pub struct Response<'a> {
    pub points: Points<'a>,
    pub minimum: &'a Place,
    pub weights: &'a [f64],
    /// ∂f/∂x at each point, for each variable that is not exact.
    pub slopes: &'a [(usize, Vec<f64>)],
    /// The scatter of y that the residuals show, where the points have no errors of their own.
    pub scatter: Option<f64>,
}

impl Response<'_> {
    pub fn parameters(&self) -> Vec<Measurement> {
        let influences = self.influences();
        let pairs = self.minimum.parameters.iter().zip(&influences);
        let own: Vec<_> = pairs.map(|(&value, influence)| self.propagated(value, influence)).collect();
        match self.scatter {
            Some(_)
                if self.minimum.telling_points <= own.len() && own.iter().all(|own| own.spread() == 0.0) =>
            {
                own.iter().map(|own| Measurement::unknown(own.value)).collect()
            }
            _ if self.lies_along_members() => self.with_members(own, &influences),
            Some(scatter) => self.with_scatter(&own, influences, scatter),
            None => own,
        }
    }

    /// ∂θ/∂y = (JᵀWJ)⁻¹JᵀW, a row for each parameter.
    pub fn influences(&self) -> Vec<Vec<f64>> {
        let mut rows = self.minimum.factors.inverse_rows();
        rows.iter_mut().for_each(|row| multiply(row, self.weights));
        rows
    }

    /// δθ = Σ influence × (δy − ∂f/∂x δx). The residuals stand in for errors that are unknown.
    fn propagated(&self, value: f64, influence: &[f64]) -> Measurement {
        let of_y = influence.iter().copied().zip(self.points.y);
        if self.slopes.is_empty() && self.scatter.is_none() {
            return Measurement::propagated(value, of_y);
        }
        let of_x = self.slopes.iter().flat_map(|(variable, slopes)| {
            let factors = influence.iter().zip(slopes).map(|(influence, slope)| -influence * slope);
            factors.zip(&self.points.x[*variable].inexact)
        });
        let counts = |point: &Measurement| self.scatter.is_none() || point.certainty != Certainty::Unknown;
        Measurement::propagated(value, of_y.chain(of_x).filter(|(_, point)| counts(point)))
    }

    /// Whether the law meets the points but for rounding.
    fn is_perfect(&self) -> bool {
        let mut weighted = values(self.points.y);
        multiply(&mut weighted, self.weights);
        libm::sqrt(self.minimum.cost) <= LAST_DIGITS * length(&weighted) + self.minimum.rounding
    }

    /// Adds an independent scatter of every y: the covariance s² G Gᵀ for the influences G, which for equal
    /// weights is the usual s² (JᵀJ)⁻¹. A triangular factor of it needs only a draw for each parameter.
    fn with_scatter(&self, own: &[Measurement], influences: Vec<Vec<f64>>, scatter: f64) -> Vec<Measurement> {
        let Some(factors) = Factors::new(influences) else {
            return own.iter().map(|own| Measurement::unknown(own.value)).collect();
        };
        let is_random = self.points.y.iter().any(|y| y.certainty >= Certainty::Estimated);
        let certainty =
            if is_random || !self.is_perfect() { Certainty::Estimated } else { Certainty::Approximate };
        let first = self.draw("scatter");
        let with_scatter = |(own, sizes): (&Measurement, &Vec<f64>)| {
            let fluctuation = Fluctuation::of_row(first, sizes.iter().map(|size| scatter * size));
            let added = Measurement { certainty, fluctuation, ..Default::default() };
            Measurement::propagated(own.value, [(1.0, own), (1.0, &added)])
        };
        own.iter().zip(factors.triangle()).map(with_scatter).collect()
    }

    /// A draw that no other fit has.
    pub fn draw(&self, name: &str) -> Draw {
        let numbers = self.minimum.parameters.iter().chain([&self.minimum.cost]);
        numbers.fold(Draw::named(name), |draw, &number| draw.with_number(number))
    }

    /// The outermost random axis that the points differ along.
    fn outermost(&self) -> Option<&Members> {
        self.points.members.iter().find(|axis| axis.labels.iter().any(|&label| label != axis.labels[0]))
    }

    /// Whether the points are members of a random axis, and have too few members of their own, such as samples,
    /// to tell how they move together.
    pub fn lies_along_members(&self) -> bool {
        let has_enough =
            |y: &Measurement| y.fluctuation.members().is_some_and(|count| count >= ENOUGH_MEMBERS);
        self.outermost().is_some() && !self.points.y.iter().any(has_enough) && !self.is_perfect()
    }

    /// δθ is the mean over the points of n × influence × residual, so it has that mean's error. What the points'
    /// own errors give is the floor.
    fn with_members(&self, own: Vec<Measurement>, influences: &[Vec<f64>]) -> Vec<Measurement> {
        let count = self.weights.len();
        let rows = Vec::from_iter(0..count);
        // A fit draws the law towards each point, which shrinks its residual's variance by 1 − leverage.
        let restored = |row: usize| {
            let left = (1.0 - self.minimum.factors.leverage(row)).max(1e-6);
            self.minimum.residuals[row] / libm::sqrt(left)
        };
        let residuals: Vec<f64> = (0..count).map(restored).collect();
        let chain =
            self.one_chain().and_then(|order| Autocovariance::new(&self.minimum.residuals, order, own.len()));

        let mut parameters = Vec::new();
        for (own, influence) in own.into_iter().zip(influences) {
            let shares: Vec<f64> =
                influence.iter().zip(self.weights).map(|(slope, weight)| slope / weight).collect();
            let terms: Vec<f64> = shares
                .iter()
                .zip(&residuals)
                .map(|(share, residual)| count as f64 * share * residual)
                .collect();
            let averaging = Averaging {
                values: &terms,
                row: &|row| Measurement::exact(terms[row]),
                may_be_shared: false,
                axes: self.points.members,
                paced_by: &[&residuals],
            };
            let mut mean = averaging.mean(&rows);
            if let Some(chain) = &chain {
                let factor = chain.error_of_sum(&shares) / mean.spread();
                if factor.is_finite() && factor > 1.0 {
                    mean = Measurement::propagated(mean.value, [(factor, &mean)]);
                }
            }
            parameters.push(with_floor(mean, own));
        }
        parameters
    }

    /// The points in the order of time, if each is one step of one chain.
    fn one_chain(&self) -> Option<Vec<usize>> {
        let times = &self.outermost().filter(|axis| axis.source == Source::Time)?.labels;
        let mut order = Vec::from_iter(0..times.len());
        order.sort_by_key(|&row| times[row]);
        order.windows(2).all(|pair| times[pair[0]] != times[pair[1]]).then_some(order)
    }
}

/// `own`'s value, with the larger of the two errors.
fn with_floor(along_members: Measurement, own: Measurement) -> Measurement {
    if own.spread() == 0.0 {
        return Measurement { value: own.value, ..along_members };
    } else if along_members.certainty == Certainty::Unknown {
        return own;
    }
    let floor = Some(Box::new(own.whole_fluctuation().into_owned()));
    Measurement { value: own.value, floor, may_be_shared: own.may_be_shared, ..along_members }
}
