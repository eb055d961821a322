//! Finding a threshold with few probes.

use crate::{Curve, Lattice};

#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub lattice: Lattice,
    pub low: f64,
    pub high: f64,
    pub log: bool,
    /// Starts from the upper bound, and so finds the last crossing.
    pub downward: bool,
    /// Whether the curve is known only within errors.
    pub noisy: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Probe these next.
    Needs(Vec<f64>),
    /// The threshold is the root of the least-squares line through these probes.
    Line { probes: Vec<f64>, rising: bool },
    /// The bounds leave nothing to probe.
    OutOfRange,
    /// The curve has no noise, and this is the threshold.
    Exact(f64),
    /// The curve is null at this probe.
    NullAt(f64),
    /// No landmark is on the other side of the level from the first, which is above it or not.
    NoCrossing { above: bool },
}

impl Search {
    /// Replays the search on the probes so far. `excess` gives how far above the level the curve is, NaN where
    /// it is null, and `None` where it has not been probed.
    pub fn advance(&self, excess: impl Fn(f64) -> Option<f64>) -> Progress {
        let known = |x: f64| match excess(x) {
            None => Err(Progress::Needs(vec![x])),
            Some(excess) if excess.is_nan() => Err(Progress::NullAt(x)),
            Some(excess) => Ok(excess),
        };
        if self.low > self.high {
            return Progress::OutOfRange;
        }
        let on_lattice = self.lattice.within(self.low, self.high);
        // The bounds themselves are probed only if the lattice between them shows no crossing.
        let mut with_bounds = [&[(self.low, true)], &on_lattice[..], &[(self.high, true)]].concat();
        with_bounds.dedup_by_key(|point| point.0);
        match (!on_lattice.is_empty()).then(|| self.replay(on_lattice, &known)) {
            None | Some(Err(Progress::NoCrossing { .. })) => self.replay(with_bounds, &known),
            Some(result) => result,
        }
        .unwrap_or_else(|unfinished| unfinished)
    }

    fn replay(
        &self,
        mut points: Vec<(f64, bool)>,
        excess: &dyn Fn(f64) -> Result<f64, Progress>,
    ) -> Result<Progress, Progress> {
        if self.downward {
            points.reverse();
        }
        let above = excess(points[0].0)? >= 0.0;
        let has_crossed = |x: f64| Ok((excess(x)? >= 0.0) != above);

        let (mut near, mut far) = (0, None);
        for index in (1..points.len()).filter(|&index| points[index].1) {
            if has_crossed(points[index].0)? {
                far = Some(index);
                break;
            }
            near = index;
        }
        let mut far = far.ok_or(Progress::NoCrossing { above })?;
        while far - near > 1 {
            let middle = (near + far) / 2;
            if has_crossed(points[middle].0)? { far = middle } else { near = middle }
        }
        if self.noisy {
            let four = points[near.saturating_sub(1)..points.len().min(far + 2)].iter().map(|point| point.0);
            return Ok(Progress::Line { probes: all_known(four, excess)?.x, rising: above == self.downward });
        }

        let (mut near, mut far) = (points[near].0, points[far].0);
        // A root at zero has no twelfth digit.
        while (far - near).abs() > 1e-15 * (self.high - self.low) || self.log {
            let middle = self.lattice.round((near + far) / 2.0);
            if middle == near || middle == far {
                break;
            }
            if has_crossed(middle)? { far = middle } else { near = middle }
        }
        self.between_neighbours(near.min(far), near.max(far), excess).map(Progress::Exact)
    }

    /// Whole numbers cannot be bisected further, so a cubic through four of them finds the fraction.
    fn between_neighbours(
        &self,
        low: f64,
        high: f64,
        excess: &dyn Fn(f64) -> Result<f64, Progress>,
    ) -> Result<f64, Progress> {
        if let Some(&on_level) = [low, high].iter().find(|&&x| excess(x) == Ok(0.0)) {
            return Ok(on_level);
        } else if high - low != 1.0 {
            return Ok((low + high) / 2.0);
        }
        let four =
            [low - 1.0, low, high, high + 1.0].into_iter().filter(|x| (self.low..=self.high).contains(x));
        let curve = Curve { log: self.log, ..all_known(four, excess)? };
        Ok(curve.root_of_polynomial(usize::from(curve.x[0] < low)))
    }
}

/// Asks for all the missing ones in one round.
fn all_known(
    probes: impl Iterator<Item = f64>,
    excess: &dyn Fn(f64) -> Result<f64, Progress>,
) -> Result<Curve, Progress> {
    let mut x: Vec<_> = probes.collect();
    x.sort_by(f64::total_cmp);
    let missing: Vec<_> =
        x.iter().copied().filter(|&x| matches!(excess(x), Err(Progress::Needs(_)))).collect();
    if !missing.is_empty() {
        return Err(Progress::Needs(missing));
    }
    Ok(Curve { excess: x.iter().map(|&x| excess(x)).collect::<Result<_, _>>()?, x, log: false })
}
