//! Averages over the field h = a x + s z on one spin, with x the signal and z standard normal.

mod binomial;
mod complex;
mod fourier;
mod gaussian;
mod lanes;
mod transform;

use binomial::Binomial;
use hebbflow_model::Quality;

pub use gaussian::gaussian_response;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Field {
    /// a.
    pub signal: f64,
    /// s.
    pub noise: f64,
}

/// Averages of g(h) = tanh βh, of its integral and of its derivatives. All are finite at T = 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Response {
    /// E g.
    pub m: f64,
    /// E x g.
    pub u: f64,
    /// E g².
    pub q: f64,
    /// E g′.
    pub chi: f64,
    /// T E ln 2cosh βh.
    pub log_cosh: f64,
    /// ∂u/∂a = E x² g′.
    pub u_by_signal: f64,
    /// ∂χ/∂a = 2 ∂u/∂s² = E x g″.
    pub chi_by_signal: f64,
    /// 2 ∂χ/∂s² = E g‴.
    pub third_derivative: f64,
}

impl Response {
    /// β E sech⁴βh = (4χ − T² E g‴)/6.
    pub fn sech4(&self, temperature: f64) -> f64 {
        ((4.0 * self.chi - temperature * temperature * self.third_derivative) / 6.0).max(0.0)
    }

    /// The response to the opposite signal.
    pub fn reversed(self) -> Response {
        Response { m: -self.m, u: -self.u, chi_by_signal: -self.chi_by_signal, ..self }
    }

    /// Sets q = 1 − Tχ, given the field's moments E h², E h⁴ and E h⁶. In a weak field that difference loses
    /// its digits, and tanh² y = y² − 2y⁴/3 + 17y⁶/45 takes over.
    fn with_overlap(self, [second, fourth, sixth]: [f64; 3], temperature: f64) -> Response {
        let chi = self.chi.max(0.0);
        let t2 = temperature * temperature;
        let q = if second < 1e-4 * t2 {
            (second - (2.0 / 3.0 * fourth - 17.0 / 45.0 * sixth / t2) / t2) / t2
        } else {
            1.0 - temperature * chi
        };
        Response { q, chi, m: self.m.clamp(-1.0, 1.0), ..self }
    }
}

/// The law of the signal x, whose mean square is 1.
pub enum SignalLaw {
    Gaussian { mean: f64, variance: f64 },
    Binomial(Binomial),
}

impl SignalLaw {
    /// Mean 1/√(1+ρ) and variance ρ/(1+ρ). At ρ = 0 it is x = 1.
    pub fn gaussian(rho: f64) -> SignalLaw {
        SignalLaw::Gaussian { mean: 1.0 / libm::sqrt(1.0 + rho), variance: rho / (1.0 + rho) }
    }

    pub fn binomial(quality: Quality) -> SignalLaw {
        SignalLaw::Binomial(Binomial::new(quality))
    }

    pub fn response(&self, field: Field, temperature: f64) -> Response {
        match self {
            SignalLaw::Gaussian { mean, variance } => {
                gaussian::signal_response(*mean, *variance, field, temperature)
            }
            SignalLaw::Binomial(binomial) => binomial.response(field, temperature),
        }
    }
}

/// E h², E h⁴ and E h⁶ of h = y + sz, from those of y.
fn moments_with_noise([second, fourth, sixth]: [f64; 3], noise: f64) -> [f64; 3] {
    let v = noise * noise;
    [second + v, fourth + v * (6.0 * second + 3.0 * v), sixth + 15.0 * v * (fourth + v * (3.0 * second + v))]
}
