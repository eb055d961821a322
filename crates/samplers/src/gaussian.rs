//! The Gaussian spin glass.

use hebbflow_model::Layer;
use hebbflow_physics::{Couplings, Spins};

use crate::ensemble::{Chain, Ensemble};

/// A chain's `reals` are its spins, and then its energy, which follows every move.
pub struct GaussianGlass<'a> {
    couplings: &'a Couplings,
    kappa: f64,
    shuffled: bool,
    chains: Vec<Chain>,
    /// The couplings' integers, row after row.
    rows: Vec<f32>,
}

/// In eight running sums, so that it is vectorised and still has one order.
fn dot<T: Copy + Into<f64>>(a: &[T], b: &[f64]) -> f64 {
    let ((a_eights, a_rest), (b_eights, b_rest)) = (a.as_chunks::<8>(), b[..a.len()].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_eights.iter().zip(b_eights) {
        for lane in 0..8 {
            sums[lane] += a[lane].into() * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(&a, b)| a.into() * b)).sum()
}

impl<'a> GaussianGlass<'a> {
    pub fn new(couplings: &'a Couplings, kappa: f64, shuffled: bool, mut chains: Vec<Chain>) -> Self {
        let size = couplings.size(Layer::Sigma);
        let rows: Vec<_> =
            (0..size * size).map(|place| couplings.entry(place / size, place % size) as f32).collect();
        for chain in chains.iter_mut().filter(|chain| chain.reals.is_empty()) {
            chain.reals = chain.spins[0].signs().into_iter().map(f64::from).collect();
            let both_ways: f64 =
                rows.chunks(size).zip(&chain.reals).map(|(row, spin)| spin * dot(row, &chain.reals)).sum();
            chain.reals.push(-couplings.scale * both_ways / 2.0);
        }
        GaussianGlass { couplings, kappa, shuffled, chains, rows }
    }

    fn spins(&self, index: usize) -> &[f64] {
        &self.chains[index].reals[..self.couplings.size(Layer::Sigma)]
    }
}

impl Ensemble for GaussianGlass<'_> {
    /// Given the others, with S their sum of squares, a spin has the weight exp(βhz − az²/2 − bz⁴), where
    /// a = 1 − κ + β²S/N and b = β²/4N. A Gaussian of nearly that width is proposed, and Metropolis's rule
    /// makes up the difference.
    fn sweep(&mut self) {
        let size = self.couplings.size(Layer::Sigma);
        for Chain { temperature, reals, stream, .. } in &mut self.chains {
            let (beta, mut order) = (1.0 / *temperature, Vec::from_iter(0..size));
            stream.choose(&mut order, if self.shuffled { size } else { 0 });
            let (quartic, mut squares) = (beta * beta / (4.0 * size as f64), dot(&reals[..size], reals));
            for site in order {
                let (old, field) =
                    (reals[site], self.couplings.scale * dot(&self.rows[site * size..][..size], reals));
                let others = (squares - old * old).max(0.0);
                let quadratic = 1.0 - self.kappa + 4.0 * quartic * others;
                let precision = quadratic.max(libm::sqrt(quartic));
                let new = beta * field / precision + stream.normal() / libm::sqrt(precision);
                let excess = |z: f64| (precision - quadratic) * z * z / 2.0 - quartic * z * z * z * z;
                if libm::log(stream.uniform()) < excess(new) - excess(old) {
                    (reals[site], squares) = (new, others + new * new);
                    reals[size] -= field * (new - old);
                }
            }
        }
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.chains[index]
    }

    fn set_temperature(&mut self, index: usize, temperature: f64) {
        self.chains[index].temperature = temperature;
    }

    fn energy(&self, index: usize) -> f64 {
        self.chains[index].reals[self.couplings.size(Layer::Sigma)]
    }

    fn log_weight(&self, index: usize, energy: f64, temperature: f64) -> f64 {
        let spins = self.spins(index);
        let squares = dot(spins, spins) / temperature;
        -energy / temperature - squares * squares / (4.0 * spins.len() as f64)
    }

    fn self_overlap(&self, index: usize) -> Option<f64> {
        Some(self.overlap_between(&self.chains[index], &self.chains[index], Layer::Sigma))
    }

    fn overlap_with(&self, index: usize, _: Layer, pattern: &Spins) -> f64 {
        dot(&pattern.signs(), self.spins(index)) / pattern.size() as f64
    }

    fn overlap_between(&self, a: &Chain, b: &Chain, _: Layer) -> f64 {
        let size = self.couplings.size(Layer::Sigma);
        dot(&a.reals[..size], &b.reals) / size as f64
    }
}
