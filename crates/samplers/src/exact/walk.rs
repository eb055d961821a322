/// One layer's spins, flipped one at a time, with the fields that they make.
pub struct Walk {
    size: usize,
    /// For each spin, its couplings to its own layer or to the other.
    rows: Vec<f64>,
    has_other_layer: bool,
    spins: u64,
    fields: Vec<f64>,
    /// −H, with one layer.
    depth: f64,
}

impl Walk {
    /// Everything is rounded to 2⁻⁵¹ of the largest possible sum, so that a billion flips add no rounding error.
    pub fn new(mut rows: Vec<f64>, mut biases: Vec<f64>, has_other_layer: bool) -> Walk {
        let largest: f64 = rows.iter().chain(&biases).map(|value| value.abs()).sum();
        let unit = libm::exp2(libm::ceil(libm::log2(largest.max(1e-200))) - 51.0);
        rows.iter_mut().chain(&mut biases).for_each(|value| *value = libm::round(*value / unit) * unit);
        let (size, width) = (biases.len(), rows.len() / biases.len());
        let mut fields: Vec<f64> =
            (0..width).map(|column| -rows[column..].iter().step_by(width).sum::<f64>()).collect();
        let mut depth = 0.0;
        for (field, bias) in fields.iter_mut().zip(biases).filter(|_| !has_other_layer) {
            (depth, *field) = (depth - *field / 2.0 - bias, *field + bias);
        }
        Walk { size, rows, has_other_layer, spins: 0, fields, depth }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// A set bit is +1.
    pub fn spins(&self) -> u64 {
        self.spins
    }

    pub fn fields(&self) -> &[f64] {
        &self.fields
    }

    /// −H, with the other layer, if any, aligned to its fields.
    pub fn depth(&self) -> f64 {
        if self.has_other_layer { self.fields.iter().map(|field| field.abs()).sum() } else { self.depth }
    }

    #[inline]
    pub fn flip(&mut self, site: usize) {
        self.spins ^= 1 << site;
        let (change, width) = (if self.spins >> site & 1 == 1 { 2.0 } else { -2.0 }, self.fields.len());
        if !self.has_other_layer {
            self.depth += change * self.fields[site];
        }
        self.fields
            .iter_mut()
            .zip(&self.rows[site * width..])
            .for_each(|(field, coupling)| *field += change * coupling);
    }

    /// The largest depth of any state, found along a Gray code.
    pub fn deepest(&mut self) -> f64 {
        let first = self.depth();
        (1..1_u64 << self.size).fold(first, |deepest, step| {
            self.flip(step.trailing_zeros() as usize);
            deepest.max(self.depth())
        })
    }
}
