//! The points of a collapse, size by size.

/// The critical x, and the exponents a and b.
pub type Exponents = [f64; 3];

#[derive(Clone, Copy)]
pub struct Point {
    /// Among all the points.
    pub place: usize,
    pub x: f64,
    pub y: f64,
    pub error: f64,
}

/// One size's points, in rising x.
#[derive(Clone)]
pub struct Curve {
    pub log_size: f64,
    pub points: Vec<Point>,
}

#[derive(Clone)]
pub struct Curves {
    /// In rising size.
    pub all: Vec<Curve>,
    /// Of the scaled x.
    pub window: [f64; 2],
}

impl Curve {
    /// (x − critical) size^a, as a function of x.
    pub fn scaling(&self, [critical, a, _]: Exponents) -> impl Fn(f64) -> f64 + use<> {
        let stretch = libm::exp(a * self.log_size);
        move |x| (x - critical) * stretch
    }

    /// The x that it tells of: from its first point to its last, and half a step beyond. Grids are often chosen
    /// to end at one scaled x, and the last digit of an exponent should not decide whether those ends count.
    fn reach(&self) -> [f64; 2] {
        let last = self.points.len() - 1;
        let beyond = |end: usize, next: usize| 1.5 * self.points[end].x - 0.5 * self.points[next].x;
        [beyond(0, last.min(1)), beyond(last, last.saturating_sub(1))]
    }
}

impl Curves {
    pub fn new(sizes: &[f64], mut points: Vec<Point>, window: [f64; 2]) -> Curves {
        points.sort_by(|a, b| sizes[a.place].total_cmp(&sizes[b.place]).then(a.x.total_cmp(&b.x)));
        let curve =
            |points: &[Point]| Curve { log_size: libm::log(sizes[points[0].place]), points: points.to_vec() };
        Curves { all: points.chunk_by(|a, b| sizes[a.place] == sizes[b.place]).map(curve).collect(), window }
    }

    /// With at most so many points of each size.
    pub fn thinned(&self, most: usize) -> Curves {
        let thin = |curve: &Curve| {
            let points = curve.points.iter().step_by(curve.points.len().div_ceil(most));
            Curve { log_size: curve.log_size, points: points.copied().collect() }
        };
        Curves { all: self.all.iter().map(thin).collect(), window: self.window }
    }

    /// With something added to each point's y, by its place.
    pub fn shifted(&self, shifts: &[f64]) -> Curves {
        let mut shifted = self.clone();
        for point in shifted.all.iter_mut().flat_map(|curve| &mut curve.points) {
            point.y += shifts[point.place];
        }
        shifted
    }

    pub fn is_in_window(&self, scaled: f64) -> bool {
        (self.window[0]..=self.window[1]).contains(&scaled)
    }

    /// The points in the window that another size can be compared with, each with the number of its curve.
    pub fn overlapping(&self, exponents: Exponents) -> Vec<(usize, Point)> {
        let reaches: Vec<_> =
            self.all.iter().map(|curve| curve.reach().map(curve.scaling(exponents))).collect();
        let mut chosen = Vec::new();
        for (index, curve) in self.all.iter().enumerate() {
            let scaling = curve.scaling(exponents);
            for point in &curve.points {
                let scaled = scaling(point.x);
                let mut others = reaches.iter().enumerate().filter(|(other, _)| *other != index);
                if self.is_in_window(scaled)
                    && others.any(|(_, [low, high])| (*low..=*high).contains(&scaled))
                {
                    chosen.push((index, *point));
                }
            }
        }
        chosen
    }
}
