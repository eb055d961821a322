//! Small dense least squares, with sums in a fixed order.

use hebbflow_errors::root_in_range;

/// A column is a combination of the earlier ones if less than this share of it is left without them.
const LEAST_SHARE: f64 = 1e-12;

/// Summed in four lanes, which the processor can work on at once.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_fours, a_rest) = a.as_chunks::<4>();
    let (b_fours, b_rest) = b.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        for lane in 0..4 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest
}

pub fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

/// Also of entries whose squares are out of range.
pub fn length(vector: &[f64]) -> f64 {
    root_in_range(dot(vector, vector)).unwrap_or_else(|| hebbflow_errors::length(vector.iter().copied()))
}

/// √(whole² − part²), or 0 if the part is the larger.
pub fn leg(whole: f64, part: f64) -> f64 {
    libm::sqrt((whole - part).max(0.0)) * libm::sqrt(whole + part)
}

/// Adds factor × other.
pub fn add_multiple(vector: &mut [f64], factor: f64, other: &[f64]) {
    vector.iter_mut().zip(other).for_each(|(entry, other)| *entry += factor * other);
}

/// The squared distance from a target to the nearest multiple of a vector.
pub fn cost_of_multiple(vector: &[f64], mut target: Vec<f64>) -> f64 {
    let unit = length(vector);
    let along: f64 = vector.iter().zip(&target).map(|(entry, target)| entry / unit * target).sum();
    add_multiple(&mut target, -along / unit, vector);
    dot(&target, &target)
}

/// Entry by entry.
pub fn multiply(vector: &mut [f64], factors: &[f64]) {
    vector.iter_mut().zip(factors).for_each(|(entry, factor)| *entry *= factor);
}

/// A = QR by modified Gram–Schmidt, which keeps the digits that the normal equations would square away.
/// A column that depends on the earlier ones is 0 in Q and on R's diagonal.
pub struct Factors {
    /// Q's columns.
    q: Vec<Vec<f64>>,
    /// R's columns, down to the diagonal.
    r: Vec<Vec<f64>>,
}

impl Factors {
    /// `None` unless every entry is finite.
    pub fn new(columns: Vec<Vec<f64>>) -> Option<Factors> {
        let mut factors = Factors { q: Vec::new(), r: Vec::new() };
        for mut column in columns {
            let mut parts = factors.project(&mut column);
            let left = Some(length(&column)).filter(|left| left.is_finite())?;
            let is_new = left.is_normal() && left > LEAST_SHARE * length(&parts);
            let scale = if is_new { 1.0 / left } else { 0.0 };
            column.iter_mut().for_each(|entry| *entry *= scale);
            parts.push(if is_new { left } else { 0.0 });
            factors.q.push(column);
            factors.r.push(parts);
        }
        Some(factors)
    }

    /// R's columns, down to the diagonal. They have the lengths and the products of A's.
    pub fn triangle(&self) -> &[Vec<f64>] {
        &self.r
    }

    /// The first column that depends on the earlier ones.
    pub fn dependent(&self) -> Option<usize> {
        self.r.iter().position(|column| column.last() == Some(&0.0))
    }

    /// Takes Q's columns out of a vector, and returns how much of each it held.
    pub fn project(&self, vector: &mut [f64]) -> Vec<f64> {
        let mut parts = Vec::with_capacity(self.q.len() + 1);
        for unit in &self.q {
            let part = dot(unit, vector);
            add_multiple(vector, -part, unit);
            parts.push(part);
        }
        parts
    }

    /// R⁻¹ × parts, with 0 for the dependent columns.
    pub fn back_substitute(&self, mut parts: Vec<f64>) -> Vec<f64> {
        for (index, column) in self.r.iter().enumerate().rev() {
            let share = if column[index] == 0.0 { 0.0 } else { parts[index] / column[index] };
            add_multiple(&mut parts[..index], -share, column);
            parts[index] = share;
        }
        parts
    }

    /// The x that makes |Ax − b| least.
    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        self.back_substitute(self.project(&mut b))
    }

    /// The rows of R⁻¹, whose products are the entries of (AᵀA)⁻¹.
    pub fn inverse_triangle(&self) -> Vec<Vec<f64>> {
        let mut rows = vec![Vec::new(); self.q.len()];
        for index in 0..self.q.len() {
            let parts = (0..self.q.len()).map(|other| f64::from(other == index)).collect();
            rows.iter_mut().zip(self.back_substitute(parts)).for_each(|(row, entry)| row.push(entry));
        }
        rows
    }

    /// The rows of R⁻¹Qᵀ: how each entry of the solution moves with each of b.
    pub fn inverse_rows(&self) -> Vec<Vec<f64>> {
        let combined = |shares: Vec<f64>| {
            let mut row = vec![0.0; self.q[0].len()];
            self.q.iter().zip(shares).for_each(|(unit, share)| add_multiple(&mut row, share, unit));
            row
        };
        self.inverse_triangle().into_iter().map(combined).collect()
    }

    /// A diagonal entry of QQᵀ: the share of this entry of b that the solution absorbs.
    pub fn leverage(&self, row: usize) -> f64 {
        self.q.iter().map(|unit| unit[row] * unit[row]).sum()
    }
}
