//! Boxes on the page, in points, with y growing downward.

pub type Point = [f64; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Rect {
    pub fn width(self) -> f64 {
        self.right - self.left
    }

    pub fn height(self) -> f64 {
        self.bottom - self.top
    }

    pub fn center(self) -> Point {
        [self.left.midpoint(self.right), self.top.midpoint(self.bottom)]
    }

    pub fn contains(self, [x, y]: Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub(crate) fn sized(width: f64, height: f64) -> Self {
        Self { left: 0.0, top: 0.0, right: width, bottom: height }
    }

    pub(crate) fn at([x, y]: Point) -> Self {
        Self { left: x, top: y, right: x, bottom: y }
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(crate) fn grown(self, by: f64) -> Self {
        Self { left: self.left - by, top: self.top - by, right: self.right + by, bottom: self.bottom + by }
    }

    pub(crate) fn shifted(self, [x, y]: Point) -> Self {
        Self { left: self.left + x, top: self.top + y, right: self.right + x, bottom: self.bottom + y }
    }

    pub(crate) fn scaled(self, by: f64) -> Self {
        Self { left: self.left * by, top: self.top * by, right: self.right * by, bottom: self.bottom * by }
    }

    /// The part of a polygon that lies inside, by the method of Sutherland and Hodgman.
    pub(crate) fn clip_polygon(self, mut corners: Vec<Point>) -> Vec<Point> {
        for (axis, edge, inward) in
            [(0, self.left, 1.0), (0, self.right, -1.0), (1, self.top, 1.0), (1, self.bottom, -1.0)]
        {
            let mut kept = Vec::new();
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                let [from_depth, to_depth] = [from, to].map(|corner| inward * (corner[axis] - edge));
                if from_depth >= 0.0 {
                    kept.push(from);
                }
                if (from_depth >= 0.0) != (to_depth >= 0.0) {
                    let mut crossing = between(from, to, from_depth / (from_depth - to_depth));
                    crossing[axis] = edge;
                    kept.push(crossing);
                }
            }
            corners = kept;
        }
        corners
    }

    /// Closed: the last corner is the first again.
    pub(crate) fn outline(self) -> Vec<Point> {
        let Self { left, top, right, bottom } = self;
        vec![[left, top], [right, top], [right, bottom], [left, bottom], [left, top]]
    }

    /// The part of a segment that lies inside, by the method of Liang and Barsky. An end that is
    /// inside already keeps its bits.
    pub(crate) fn clip(self, from: Point, to: Point) -> Option<[Point; 2]> {
        let mut enter = 0.0_f64;
        let mut leave = 1.0_f64;
        for (axis, low, high) in [(0, self.left, self.right), (1, self.top, self.bottom)] {
            let travel = to[axis] - from[axis];
            if travel != 0.0 {
                let at_low = (low - from[axis]) / travel;
                let at_high = (high - from[axis]) / travel;
                enter = enter.max(at_low.min(at_high));
                leave = leave.min(at_low.max(at_high));
            } else if !(low..=high).contains(&from[axis]) {
                return None;
            }
        }
        let cut = |end, fraction| if self.contains(end) { end } else { between(from, to, fraction) };
        (enter <= leave).then(|| [cut(from, enter), cut(to, leave)])
    }
}

pub fn between(from: Point, to: Point, fraction: f64) -> Point {
    [0, 1].map(|axis| from[axis] + fraction * (to[axis] - from[axis]))
}

/// The larger of the distances along x and along y.
pub fn separation(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).abs().max((to[1] - from[1]).abs())
}

/// Points along a line, no further apart than `step`.
pub fn along(line: &[Point], step: f64) -> impl Iterator<Item = Point> {
    line.windows(2).flat_map(move |ends| {
        let steps = (separation(ends[0], ends[1]) / step) as usize + 1;
        (0..=steps).map(move |done| between(ends[0], ends[1], done as f64 / steps as f64))
    })
}
