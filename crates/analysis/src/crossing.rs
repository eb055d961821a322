//! Where a tabulated curve meets a level.

use crate::linear::straight_line;

/// Rising values of x, and how far the curve is above its level at each.
#[derive(Clone, Debug)]
pub struct Curve {
    pub x: Vec<f64>,
    pub excess: Vec<f64>,
    /// Whether lines are straight in ln x.
    pub log: bool,
}

impl Curve {
    fn scaled(&self, x: f64) -> f64 {
        if self.log { libm::log(x) } else { x }
    }

    fn unscaled(&self, x: f64) -> f64 {
        if self.log { libm::exp(x) } else { x }
    }

    /// Where the line between neighbours crosses, each with the index of the point before. A stretch that lies
    /// on the level has a root at each end.
    pub fn roots(&self) -> Vec<(usize, f64)> {
        let (mut roots, last) = (Vec::new(), self.x.len().saturating_sub(1));
        for (index, &here) in self.excess.iter().enumerate() {
            let inside_a_stretch =
                index > 0 && index < last && self.excess[index - 1] == 0.0 && self.excess[index + 1] == 0.0;
            if here == 0.0 && !inside_a_stretch {
                roots.push((index.min(last.saturating_sub(1)), self.x[index]));
            } else if index < last && here.signum() * self.excess[index + 1] < 0.0 && here != 0.0 {
                roots.push((index, self.root_with_slope(index, self.slope(index))));
            }
        }
        roots
    }

    /// Between a point and the next.
    pub fn slope(&self, index: usize) -> f64 {
        (self.excess[index + 1] - self.excess[index])
            / (self.scaled(self.x[index + 1]) - self.scaled(self.x[index]))
    }

    fn root_with_slope(&self, index: usize, slope: f64) -> f64 {
        self.unscaled(self.scaled(self.x[index]) - self.excess[index] / slope)
    }

    /// A resample's version of a root of `mean`: its nearest root. One that has none is not dropped, which would
    /// shrink the error, but continued with the mean's slope.
    pub fn root_like(&self, mean: &Curve, (index, root): (usize, f64)) -> f64 {
        let nearest = self
            .roots()
            .into_iter()
            .map(|(_, own)| own)
            .min_by(|a, b| (a - root).abs().total_cmp(&(b - root).abs()));
        nearest.unwrap_or_else(|| {
            if self.x.len() > 1 { self.root_with_slope(index, mean.slope(index)) } else { f64::NAN }
        })
    }

    /// The root of the least-squares line through all the points, and that line's slope. A line that
    /// is flatter than `flattest`, or slopes the other way, is followed at that slope instead.
    pub fn root_of_line(&self, flattest: Option<f64>) -> (f64, f64) {
        let scaled: Vec<_> = self.x.iter().map(|&x| self.scaled(x)).collect();
        let [centre, height, slope] = straight_line(&scaled, &self.excess);
        let followed = flattest.filter(|flattest| slope / flattest < 1.0).unwrap_or(slope);
        (self.unscaled(centre - height / followed), slope)
    }

    /// The root, between a point and the next, of the polynomial through all the points.
    pub fn root_of_polynomial(&self, index: usize) -> f64 {
        let nodes: Vec<_> = self.x.iter().map(|&x| self.scaled(x)).collect();
        let basis = |own: f64, at: f64| {
            nodes.iter().filter(|&&node| node != own).map(|node| (at - node) / (own - node)).product::<f64>()
        };
        let excess = |at: f64| {
            nodes.iter().zip(&self.excess).map(|(&node, excess)| excess * basis(node, at)).sum::<f64>()
        };
        let (mut low, mut high) = (nodes[index], nodes[index + 1]);
        for _ in 0..60 {
            let middle = (low + high) / 2.0;
            if (excess(middle) < 0.0) == (self.excess[index] < 0.0) { low = middle } else { high = middle }
        }
        self.unscaled(high)
    }
}
