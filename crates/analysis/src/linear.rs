//! Small dense least squares, with sums in a fixed order.

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The unweighted line through points, as the mean x, the height there, and the slope.
pub fn straight_line(x: &[f64], y: &[f64]) -> [f64; 3] {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let (centre, height) = (mean(x), mean(y));
    let offsets: Vec<_> = x.iter().map(|x| x - centre).collect();
    let rises: Vec<_> = y.iter().map(|y| y - height).collect();
    [centre, height, dot(&offsets, &rises) / dot(&offsets, &offsets)]
}

/// A = QR by modified Gram–Schmidt, which keeps the digits that the normal equations would square away.
pub struct Factors {
    /// Q's columns.
    q: Vec<Vec<f64>>,
    /// R's columns, down to the diagonal.
    r: Vec<Vec<f64>>,
}

impl Factors {
    /// `None` if the columns are not independent.
    pub fn new(columns: Vec<Vec<f64>>) -> Option<Factors> {
        let mut factors = Factors { q: Vec::new(), r: Vec::new() };
        for mut column in columns {
            let length = libm::sqrt(dot(&column, &column));
            let mut parts = factors.project(&mut column);
            let left = Some(libm::sqrt(dot(&column, &column)))
                .filter(|&left| left > 1e-13 * length && left.is_finite())?;
            column.iter_mut().for_each(|entry| *entry /= left);
            parts.push(left);
            factors.q.push(column);
            factors.r.push(parts);
        }
        Some(factors)
    }

    /// Takes Q's columns out of a vector, and returns how much of each it held.
    fn project(&self, vector: &mut [f64]) -> Vec<f64> {
        let take_out = |unit: &Vec<f64>| {
            let part = dot(unit, vector);
            vector.iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= part * unit);
            part
        };
        self.q.iter().map(take_out).collect()
    }

    fn back_substitute(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for (index, column) in self.r.iter().enumerate().rev() {
            vector[index] /= column[index];
            for row in 0..index {
                vector[row] -= column[row] * vector[index];
            }
        }
        vector
    }

    /// The x that makes |Ax − b| least.
    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        self.back_substitute(self.project(&mut b))
    }

    /// The diagonal of (AᵀA)⁻¹.
    pub fn variances(&self) -> Vec<f64> {
        let count = self.r.len();
        let inverse: Vec<_> = (0..count)
            .map(|unit| self.back_substitute((0..count).map(|row| f64::from(row == unit)).collect()))
            .collect();
        (0..count).map(|row| inverse.iter().map(|column| column[row] * column[row]).sum()).collect()
    }
}
