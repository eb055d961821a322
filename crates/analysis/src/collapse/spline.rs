//! Splines, fitted by least squares in time that is linear in the points.

pub const HIGHEST_DEGREE: usize = 5;
/// Keeps a coefficient that no point determines at 0.
const RIDGE: f64 = 1e-14;

type Band = [f64; HIGHEST_DEGREE + 1];

/// B-splines. Beyond the ends, the outermost polynomials go on.
pub struct Basis {
    degree: usize,
    knots: Vec<f64>,
}

/// The basis functions that are not 0 at one place.
#[derive(Clone, Copy)]
pub struct Row {
    first: usize,
    heights: Band,
}

impl Row {
    pub fn times(self, factor: f64) -> Row {
        Row { heights: self.heights.map(|height| factor * height), ..self }
    }

    pub fn value(&self, coefficients: &[f64]) -> f64 {
        self.heights
            .iter()
            .zip(&coefficients[self.first..])
            .map(|(height, coefficient)| height * coefficient)
            .sum()
    }
}

impl Basis {
    /// With a function for each of these rising sites, which must be more than the degree. The knots are running
    /// means of the sites (de Boor), so that values at the sites determine the spline.
    pub fn new(sites: &[f64], degree: usize) -> Basis {
        let mut knots = vec![sites[0]; degree + 1];
        let inner = sites[1..sites.len() - 1].windows(degree);
        knots.extend(inner.map(|sites| sites.iter().sum::<f64>() / degree as f64));
        knots.resize(sites.len() + degree + 1, sites[sites.len() - 1]);
        Basis { degree, knots }
    }

    pub fn count(&self) -> usize {
        self.knots.len() - self.degree - 1
    }

    pub fn ends(&self) -> [f64; 2] {
        [self.knots[0], self.knots[self.knots.len() - 1]]
    }

    /// By the recursion of Cox and de Boor.
    pub fn at(&self, x: f64) -> Row {
        let piece =
            self.degree + self.knots[self.degree + 1..self.count()].partition_point(|&knot| knot <= x);
        let mut heights = [0.0; HIGHEST_DEGREE + 1];
        heights[0] = 1.0;
        for degree in 1..=self.degree {
            let mut carried = 0.0;
            for (index, height) in heights[..degree].iter_mut().enumerate() {
                let right = self.knots[piece + index + 1];
                let left = self.knots[piece + index + 1 - degree];
                let share = *height / (right - left);
                *height = carried + (right - x) * share;
                carried = (x - left) * share;
            }
            heights[degree] = carried;
        }
        Row { first: piece - self.degree, heights }
    }

    pub fn slope(&self, x: f64, coefficients: &[f64]) -> f64 {
        let [low, high] = self.ends();
        let step = 1e-4 * (high - low) / self.count() as f64;
        (self.at(x + step).value(coefficients) - self.at(x - step).value(coefficients)) / (2.0 * step)
    }
}

/// So many places from the first site to the last, and no more than there are sites. Each gap between sites gets
/// places in proportion to its need, but one at most.
pub fn spread(sites: &[f64], needs: &[f64], count: usize) -> Vec<f64> {
    let mut sorted = needs.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut left = (count - 1) as f64;
    let mut total: f64 = needs.iter().sum();
    for &need in sorted[1..].iter().rev() {
        if need * left <= total {
            break;
        }
        left -= 1.0;
        total -= need;
    }

    let mut places = vec![sites[0]];
    let mut passed = 0.0;
    for (gap, need) in sites.windows(2).zip(needs) {
        let share = (need * left / total).min(1.0);
        while places.len() < count - 1 && places.len() as f64 <= passed + share {
            places.push(gap[0] + (gap[1] - gap[0]) * (places.len() as f64 - passed) / share);
        }
        passed += share;
    }
    places.push(sites[sites.len() - 1]);
    places
}

/// Least squares on fixed rows, through their banded normal equations LDLᵀ.
pub struct Smoother {
    rows: Vec<Row>,
    /// For each column of L, D's entry and then the entries below the diagonal.
    columns: Vec<Band>,
}

impl Smoother {
    pub fn new(rows: Vec<Row>, count: usize) -> Smoother {
        // The padding lets every band be whole.
        let mut columns = vec![[0.0; HIGHEST_DEGREE + 1]; count + HIGHEST_DEGREE];
        for row in &rows {
            for (index, height) in row.heights.iter().enumerate() {
                let entries = columns[row.first + index].iter_mut().zip(&row.heights[index..]);
                entries.for_each(|(entry, other)| *entry += height * other);
            }
        }
        columns.iter_mut().for_each(|column| column[0] = column[0] * (1.0 + RIDGE) + f64::MIN_POSITIVE);
        for index in 0..count {
            let column = columns[index];
            for below in 1..=HIGHEST_DEGREE {
                let factor = column[below] / column[0];
                let entries = columns[index + below].iter_mut().zip(&column[below..]);
                entries.for_each(|(entry, other)| *entry -= factor * other);
                columns[index][below] = factor;
            }
        }
        Smoother { rows, columns }
    }

    /// Takes the best spline out of some values, and returns its coefficients.
    pub fn project(&self, values: &mut [f64]) -> Vec<f64> {
        let count = self.columns.len() - HIGHEST_DEGREE;
        let mut solution = vec![0.0; self.columns.len()];
        for (row, value) in self.rows.iter().zip(values.iter()) {
            solution[row.first..]
                .iter_mut()
                .zip(row.heights)
                .for_each(|(sum, height)| *sum += height * value);
        }
        for index in 0..count {
            for below in 1..=HIGHEST_DEGREE {
                solution[index + below] -= self.columns[index][below] * solution[index];
            }
        }
        for index in (0..count).rev() {
            let column = &self.columns[index];
            let later: f64 = (1..=HIGHEST_DEGREE).map(|below| column[below] * solution[index + below]).sum();
            solution[index] = solution[index] / column[0] - later;
        }
        values.iter_mut().zip(&self.rows).for_each(|(value, row)| *value -= row.value(&solution));
        solution
    }
}
