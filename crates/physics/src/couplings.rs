use hebbflow_kernels::Matrix;
use hebbflow_model::Layer;

/// What the rows of [`Couplings`] are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A spin's row holds its couplings to the other layer, or to its own if there is only one.
    Dense,
    /// A spin's row holds its entry in each factor: W_ik = Σ_p w_p x_ip x̄_kp, without the diagonal.
    Factored { weights: Vec<i32> },
}

/// Integers times one scale: H = −Σ W_ik σ_i τ_k, or −Σ_{i<j} (J_ij + `mean`) σ_i σ_j − `field` Σ σ_i.
pub struct Couplings {
    /// A matrix for each layer, with a row for each spin.
    pub rows: Vec<Matrix>,
    pub form: Form,
    pub scale: f64,
    pub mean: f64,
    pub field: f64,
}

impl Couplings {
    pub fn new(rows: Vec<Matrix>, form: Form, scale: f64) -> Couplings {
        Couplings { rows, form, scale, mean: 0.0, field: 0.0 }
    }

    pub fn layers(&self) -> &'static [Layer] {
        &Layer::BOTH[..self.rows.len()]
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.rows[layer.index()].rows()
    }

    /// The layer whose spins make this one's fields.
    pub fn source(&self, layer: Layer) -> Layer {
        if self.rows.len() == 1 { layer } else { layer.other() }
    }

    /// L = √(N N̄), which energies are divided by.
    pub fn volume(&self) -> f64 {
        libm::sqrt(self.size(Layer::Sigma) as f64 * self.size(self.source(Layer::Sigma)) as f64)
    }

    /// No integer field can be larger in size.
    pub fn field_bound(&self) -> u128 {
        let bound = |layer: Layer| u128::from(self.rows[layer.index()].bound());
        let entry = match &self.form {
            Form::Dense => bound(Layer::Sigma),
            Form::Factored { weights } => {
                let total: u128 = weights.iter().map(|weight| u128::from(weight.unsigned_abs())).sum();
                total.max(1) * bound(Layer::Sigma) * bound(self.source(Layer::Sigma))
            }
        };
        entry * self.rows.iter().map(|rows| rows.rows() as u128).max().unwrap_or(0)
    }

    /// The integer that couples spin i of σ to spin k of its source, with any diagonal left in.
    pub fn entry(&self, i: usize, k: usize) -> i64 {
        let (own, other) = (&self.rows[0], &self.rows[self.rows.len() - 1]);
        match &self.form {
            Form::Dense => own.get(i, k),
            Form::Factored { weights } => weights
                .iter()
                .enumerate()
                .map(|(p, &weight)| i64::from(weight) * own.get(i, p) * other.get(k, p))
                .sum(),
        }
    }

    /// W_ik, or J_ik with its mean.
    pub fn get(&self, i: usize, k: usize) -> f64 {
        if self.rows.len() == 1 && i == k { 0.0 } else { self.scale * self.entry(i, k) as f64 + self.mean }
    }
}
