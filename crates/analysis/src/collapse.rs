//! Finite-size scaling: y = size^−b f((x − critical) size^a).

use crate::simplex;

/// Straight lines would cut the corners of a coarse size more than a fine one's, which biases the exponents by
/// about their own error on typical data.
const NODES: usize = 4;
const MOST_ROUNDS: usize = 8;

/// One size's points, as (x, y, error of y), in rising x.
#[derive(Clone, Debug)]
pub struct SizeCurve {
    size: f64,
    points: Vec<[f64; 3]>,
}

impl SizeCurve {
    /// Points at one x become their weighted mean.
    pub fn new(size: f64, points: &[[f64; 3]]) -> SizeCurve {
        let merged = |same: &[[f64; 3]]| {
            let [y, variance] = weighted_mean(same.iter().map(|&[_, y, error]| [y, error * error]));
            [same[0][0], y, libm::sqrt(variance)]
        };
        SizeCurve { size, points: points.chunk_by(|a, b| a[0] == b[0]).map(merged).collect() }
    }

    fn scaled(&self, [critical, a, b]: [f64; 3]) -> Vec<[f64; 3]> {
        let (stretch, lift) = (libm::pow(self.size, a), libm::pow(self.size, b));
        self.points.iter().map(|[x, y, error]| [(x - critical) * stretch, y * lift, error * lift]).collect()
    }
}

/// Of values and their variances. Not finite if there are none.
fn weighted_mean(values: impl Iterator<Item = [f64; 2]>) -> [f64; 2] {
    let add = |[sum, total]: [f64; 2], [value, variance]: [f64; 2]| {
        [sum + value / variance, total + 1.0 / variance]
    };
    let [sum, total] = values.fold([0.0; 2], add);
    [sum / total, 1.0 / total]
}

/// The cubic through the points around x, and its variance. `None` outside them.
fn interpolate(points: &[[f64; 3]], x: f64) -> Option<[f64; 2]> {
    let after = Some(points.partition_point(|point| point[0] <= x))
        .filter(|after| (1..points.len()).contains(after))?;
    let count = NODES.min(points.len());
    let nodes = &points[after.saturating_sub(NODES / 2).min(points.len() - count)..][..count];
    Some(nodes.iter().fold([0.0; 2], |[value, variance], &[at, y, error]| {
        let others = nodes.iter().filter(|other| other[0] != at);
        let share: f64 = others.map(|other| (x - other[0]) / (at - other[0])).product();
        [value + share * y, variance + (share * error) * (share * error)]
    }))
}

pub struct Scaling<'a> {
    pub curves: &'a [SizeCurve],
    /// Of the scaled x.
    pub window: [f64; 2],
}

impl Scaling<'_> {
    /// The curve and the place on it of each point that these values put in the window.
    fn within(&self, values: [f64; 3]) -> Vec<(usize, usize)> {
        let of_curve = |(index, curve): (usize, &SizeCurve)| {
            let points = curve.scaled(values).into_iter().enumerate();
            let inside = points.filter(|(_, point)| (self.window[0]..=self.window[1]).contains(&point[0]));
            inside.map(move |(place, _)| (index, place))
        };
        self.curves.iter().enumerate().flat_map(of_curve).collect()
    }

    /// Houdayer and Hartmann's S = mean of (y − Y)²/(dy² + dY²), near 1 for a collapse within errors. Y is the
    /// weighted mean of the other sizes' curves there. Infinite if too few points overlap.
    fn quality(&self, values: [f64; 3], chosen: &[(usize, usize)]) -> f64 {
        let curves: Vec<_> = self.curves.iter().map(|curve| curve.scaled(values)).collect();
        let miss = |&(index, place): &(usize, usize)| {
            let [x, y, error] = curves[index][place];
            let others = curves.iter().enumerate().filter(|(other, _)| *other != index);
            let [master, variance] = weighted_mean(others.filter_map(|(_, other)| interpolate(other, x)));
            (y - master) * (y - master) / (error * error + variance)
        };
        let misses = chosen.iter().map(miss).filter(|miss| miss.is_finite());
        let (sum, count) = misses.fold((0.0, 0), |(sum, count), miss| (sum + miss, count + 1));
        if count > 3 { sum / f64::from(count) } else { f64::INFINITY }
    }

    /// The best (critical, a, b) near a guess, and its quality. Those that are not `free` stay as guessed.
    ///
    /// The points are chosen anew only between searches, since a search could otherwise gain by pushing the
    /// worst of them out of the window.
    pub fn fit(&self, guess: [f64; 3], free: [bool; 3]) -> Option<([f64; 3], f64)> {
        let (mut best, mut tried) = (self.refine(guess, free)?, vec![self.within(guess)]);
        while tried.len() < MOST_ROUNDS && !tried.contains(&self.within(best.0)) {
            tried.push(self.within(best.0));
            best = self.refine(best.0, free)?;
        }
        Some(best)
    }

    /// One search, on the points that the guess puts in the window.
    pub fn refine(&self, guess: [f64; 3], free: [bool; 3]) -> Option<([f64; 3], f64)> {
        let largest = self.curves.iter().max_by(|a, b| a.size.total_cmp(&b.size))?;
        let spacing = (largest.points.last()?[0] - largest.points[0][0]) / largest.points.len() as f64;
        let (places, chosen): (Vec<_>, _) =
            ((0..3).filter(|&place| free[place]).collect(), self.within(guess));
        let complete = |values: &[f64]| {
            let mut all = guess;
            places.iter().zip(values).for_each(|(&place, &value)| all[place] = value);
            all
        };
        let [start, edges] = [guess, [spacing / 2.0, 0.05, 0.02]]
            .map(|all| places.iter().map(|&place| all[place]).collect::<Vec<_>>());
        let (best, quality) =
            simplex::minimise(&|values| self.quality(complete(values), &chosen), &start, &edges);
        quality.is_finite().then(|| (complete(&best), quality))
    }
}
