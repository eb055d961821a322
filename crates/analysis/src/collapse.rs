//! Finite-size scaling: y = size^−b f((x − critical) size^a).

use crate::simplex;

/// One size's points, as (x, y, error of y), in rising x.
#[derive(Clone, Debug)]
pub struct SizeCurve {
    pub size: f64,
    pub points: Vec<[f64; 3]>,
}

pub struct Scaling<'a> {
    pub curves: &'a [SizeCurve],
    /// Of the scaled x.
    pub window: [f64; 2],
}

impl Scaling<'_> {
    /// Houdayer and Hartmann's S = mean of (y − Y)²/(dy² + dY²), near 1 for a collapse within errors. Y is the
    /// weighted line through the two points of every other size that bracket a point. `None` if too few overlap.
    pub fn quality(&self, [critical, a, b]: [f64; 3]) -> Option<f64> {
        let scaled = |curve: &SizeCurve| {
            let (stretch, lift) = (libm::pow(curve.size, a), libm::pow(curve.size, b));
            curve
                .points
                .iter()
                .map(|[x, y, error]| [(x - critical) * stretch, y * lift, error * lift])
                .collect::<Vec<_>>()
        };
        let curves: Vec<_> = self.curves.iter().map(scaled).collect();
        let (mut sum, mut count) = (0.0, 0);
        for (index, curve) in curves.iter().enumerate() {
            for &[x, y, error] in
                curve.iter().filter(|point| (self.window[0]..=self.window[1]).contains(&point[0]))
            {
                let mut moments = [0.0; 5];
                for other in
                    curves.iter().enumerate().filter(|(other, _)| *other != index).map(|(_, other)| other)
                {
                    let after = other.partition_point(|point| point[0] <= x);
                    for &[at, height, error] in
                        other.get(after.wrapping_sub(1)..after + 1).unwrap_or_default()
                    {
                        let (weight, at) = (1.0 / (error * error), at - x);
                        moments
                            .iter_mut()
                            .zip([1.0, at, at * at, height, at * height])
                            .for_each(|(moment, term)| *moment += weight * term);
                    }
                }
                let [total, first, second, heights, products] = moments;
                let determinant = total * second - first * first;
                if determinant > 0.0 {
                    let miss = y - (second * heights - first * products) / determinant;
                    (sum, count) = (sum + miss * miss / (error * error + second / determinant), count + 1);
                }
            }
        }
        (count > 3).then(|| sum / f64::from(count))
    }

    /// The best (critical, a, b) near a guess, and its quality. Those that are not `free` stay as guessed.
    pub fn fit(&self, guess: [f64; 3], free: [bool; 3]) -> Option<([f64; 3], f64)> {
        let largest = self.curves.iter().max_by(|a, b| a.size.total_cmp(&b.size))?;
        let spacing = (largest.points.last()?[0] - largest.points[0][0]) / largest.points.len() as f64;
        let places: Vec<_> = (0..3).filter(|&place| free[place]).collect();
        let complete = |values: &[f64]| {
            let mut all = guess;
            places.iter().zip(values).for_each(|(&place, &value)| all[place] = value);
            all
        };
        let [start, edges] = [guess, [spacing / 2.0, 0.05, 0.02]]
            .map(|all| places.iter().map(|&place| all[place]).collect::<Vec<_>>());
        let (best, quality) = simplex::minimise(
            &|values| self.quality(complete(values)).unwrap_or(f64::INFINITY),
            &start,
            &edges,
        );
        quality.is_finite().then(|| (complete(&best), quality))
    }
}
