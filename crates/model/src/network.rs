use crate::Quality;

/// A layer of spins. One-layer networks have only σ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Layer {
    Sigma,
    Tau,
}

impl Layer {
    pub const BOTH: [Layer; 2] = [Layer::Sigma, Layer::Tau];

    pub fn other(self) -> Layer {
        Layer::BOTH[1 - self.index()]
    }

    pub fn index(self) -> usize {
        self as usize
    }
}

/// How couplings are learnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// From the archetypes themselves.
    Storage,
    /// From the mean example of each archetype.
    Supervised,
    /// From every example, without labels.
    Unsupervised,
}

/// One kind of noise that each archetype other than the target adds to a field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mode {
    pub weight: f64,
    pub multiplicity: f64,
}

/// A network in the limit of many spins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network {
    /// 1 or 2. With one layer γ = 1 and both qualities are σ's.
    pub layers: usize,
    pub rule: Rule,
    /// α = K/N.
    pub alpha: f64,
    /// γ = √(N/N̄).
    pub gamma: f64,
    /// M, or `None` in the big-data limit. The unsupervised rule always has it.
    pub examples: Option<u64>,
    /// ρ and ρ̄.
    pub rho: [f64; 2],
}

impl Network {
    /// Patterns per spin of a layer: α, or ᾱ = αγ².
    pub fn load(&self, layer: Layer) -> f64 {
        match layer {
            Layer::Sigma => self.alpha,
            Layer::Tau => self.alpha * self.gamma * self.gamma,
        }
    }

    /// λ = K/L = αγ.
    pub fn lambda(&self) -> f64 {
        self.alpha * self.gamma
    }

    /// The ρ that reaches the couplings: none under the storage rule, which ignores the examples.
    pub fn learnt_rho(&self, layer: Layer) -> f64 {
        if self.rule == Rule::Storage { 0.0 } else { self.rho[layer.index()] }
    }

    /// The examples that reach the couplings, or `None` in the big-data limit.
    pub fn learnt_quality(&self, layer: Layer) -> Option<Quality> {
        match self.rule {
            Rule::Storage => Some(Quality { examples: 1, r: 1.0 }),
            _ => self.examples.map(|examples| Quality::from_rho(examples, self.rho[layer.index()])),
        }
    }

    /// The mean example, with (w, n) = (1, 1), and under the unsupervised rule its M − 1 residuals, with
    /// w = √(ρρ̄ / ((1+ρ)(1+ρ̄))). They are the eigenvectors of the examples' covariance r²11ᵀ + (1−r²)I.
    pub fn modes(&self) -> [Mode; 2] {
        let [rho, rho_bar] = self.rho;
        let residuals = match (self.rule, self.examples) {
            (Rule::Unsupervised, Some(examples)) => Mode {
                weight: libm::sqrt(rho * rho_bar / ((1.0 + rho) * (1.0 + rho_bar))),
                multiplicity: (examples - 1) as f64,
            },
            _ => Mode { weight: 0.0, multiplicity: 0.0 },
        };
        [Mode { weight: 1.0, multiplicity: 1.0 }, residuals]
    }
}
