//! Derivatives along an axis, by finite differences.

use hebbflow_api::errors::{Certainty, Draw, ENOUGH_MEMBERS};
use hebbflow_api::{Column, ColumnBuilder, Error, Lists, Measurement, Name, Role, Table, Values};

/// A truncation error counts only beyond this many variances of its own noise.
const NOISE_VARIANCES: f64 = 3.0;
/// Relative to the terms of a difference.
const ROUNDING: f64 = 1e-14;

/// `lines` are the rows that differ only along the axis.
pub fn derivative(table: &Table, y: &Column, axis: Name, lines: &Lists) -> Result<Column, String> {
    let x = table.as_used(axis).map_err(|error| error.to_string())?;
    y.require_numbers().map_err(|error| error.to_string())?;
    let curve = Curve {
        x: &x,
        y,
        regimes: table.with_role(Role::Regime).map(|column| &column.values).collect(),
        samples: table.sample_counts().collect(),
    };
    let mut slopes = vec![(f64::NAN, Error::default()); table.rows()];
    for line in lines.iter() {
        // T has no value at β = 0, which leaves the other points as they are.
        let mut line: Vec<_> = line.iter().copied().filter(|&row| !x.values.is_null(row)).collect();
        line.sort_by_key(|&row| x.values.key(row));
        // Two typed loads may round to one K/N.
        let places: Vec<_> = line.chunk_by(|&a, &b| x.values.key(a) == x.values.key(b)).collect();
        let distinct: Vec<_> = places.iter().map(|rows| rows[0]).collect();
        for (index, rows) in places.iter().enumerate() {
            if let Some(slope) = curve.slope(&distinct, index) {
                rows.iter().for_each(|&row| slopes[row] = (slope.value, Error::from(&slope)));
            }
        }
    }
    let mut column = ColumnBuilder::new(y.name, Role::Output);
    slopes.iter().for_each(|(value, error)| column.push(&(*value).into(), error));
    Ok(column.finish())
}

struct Curve<'a> {
    x: &'a Column,
    y: &'a Column,
    regimes: Vec<&'a Values>,
    /// For each row, how many its point has.
    samples: Vec<usize>,
}

impl Curve<'_> {
    /// The slope of the parabola through a point and its neighbours, or at an end the slope to the next. It is
    /// null if one of them is in another phase. Its error includes what one more point would change.
    fn slope(&self, line: &[usize], index: usize) -> Option<Measurement> {
        let at = line[index];
        let first = index.saturating_sub(1);
        let end = line.len().min(index + 2);
        let near = Some(&line[first..end]).filter(|near| near.len() > 1 && self.is_smooth(near))?;
        let weights = self.weights(near, at);
        let value = self.weighted(near, &weights);
        let slope = self.measure(near, &weights, value, value);

        let wider = [line.get(first..end + 1), first.checked_sub(1).map(|before| &line[before..end])];
        let wider = wider.into_iter().flatten().filter(|rows| self.is_smooth(rows));
        let mut changes: Vec<_> = wider.map(|rows| self.change(rows, near, at, value)).collect();
        if changes.is_empty() && near.len() == 3 {
            changes.push(self.change(near, &near[1..], at, value));
        }
        let draw = Draw::named(self.y.name).with_number(self.x.values.number(at));
        match changes.into_iter().max_by(|a, b| a.abs().total_cmp(&b.abs())) {
            Some(change) => Some(slope.with_method_error(draw, change)),
            None if slope.certainty == Certainty::Exact => Some(Measurement::unknown(value)),
            None => Some(slope),
        }
    }

    fn is_smooth(&self, rows: &[usize]) -> bool {
        rows.iter().all(|&row| !self.y.values.is_null(row))
            && self.regimes.iter().all(|regime| regime.agree(rows.iter().copied()))
    }

    /// The slope at xᵢ of the polynomial through some rows is Σ w_j (y_j − yᵢ), with
    /// w_j = Π_{k≠i,j} (xᵢ − x_k) / Π_{k≠j} (x_j − x_k), and wᵢ = −Σ w_j.
    fn weights(&self, rows: &[usize], at: usize) -> Vec<f64> {
        let gap = |a: usize, b: usize| self.x.values.number(a) - self.x.values.number(b);
        let weight = |row: usize| {
            let others = rows.iter().filter(|&&other| other != row && other != at);
            others.map(|&other| gap(at, other) / gap(row, other)).product::<f64>() / gap(row, at)
        };
        let own = -rows.iter().filter(|&&row| row != at).map(|&row| weight(row)).sum::<f64>();
        rows.iter().map(|&row| if row == at { own } else { weight(row) }).collect()
    }

    /// The weights add up to 0, so any row can serve as the origin.
    fn weighted(&self, rows: &[usize], weights: &[f64]) -> f64 {
        let origin = self.y.values.number(rows[0]);
        rows.iter().zip(weights).map(|(&row, weight)| weight * (self.y.values.number(row) - origin)).sum()
    }

    /// Moving x by δ is like moving y by −slope × δ.
    fn measure(&self, rows: &[usize], weights: &[f64], value: f64, slope: f64) -> Measurement {
        let mut inputs = Vec::with_capacity(2 * rows.len());
        for (&row, &weight) in rows.iter().zip(weights) {
            inputs.push((weight, self.y.measurement(row)));
            inputs.push((-slope * weight, self.x.measurement(row)));
        }
        Measurement::propagated(value, inputs.iter().map(|(factor, input)| (*factor, input)))
    }

    /// How the slope through `more` differs from that through `fewer`, beyond rounding and noise. It keeps its
    /// sign, so that among many samples the noise cancels in their mean.
    fn change(&self, more: &[usize], fewer: &[usize], at: usize, slope: f64) -> f64 {
        let mut weights = self.weights(more, at);
        let offset = usize::from(more[0] != fewer[0]);
        weights[offset..].iter_mut().zip(self.weights(fewer, at)).for_each(|(own, other)| *own -= other);
        let change = self.weighted(more, &weights);
        let term = |row: usize| self.y.values.number(row).abs() + (slope * self.x.values.number(row)).abs();
        let terms: f64 = more.iter().zip(&weights).map(|(&row, weight)| weight.abs() * term(row)).sum();
        if change.abs() <= ROUNDING * terms {
            return 0.0;
        } else if self.samples[at] >= ENOUGH_MEMBERS {
            return change;
        }
        let noise = self.measure(more, &weights, change, slope).spread();
        f64::sqrt((change * change - NOISE_VARIANCES * noise * noise).max(0.0)).copysign(change)
    }
}
