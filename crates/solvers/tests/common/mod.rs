// Each test file uses its own part of this module.
#![allow(dead_code)]

use hebbflow_model::{Network, Quality, Rule};
use hebbflow_solvers::{Branch, Noise, Signal, Solution, System, solve};

/// A Hebbian network at one temperature.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub network: Network,
    pub signal: Signal,
    pub noise: Noise,
    pub t: f64,
}

impl Case {
    pub fn storage(layers: usize, alpha: f64, t: f64) -> Case {
        let network =
            Network { layers, rule: Rule::Storage, alpha, gamma: 1.0, examples: None, rho: [0.0; 2] };
        Case { network, signal: Signal::Gaussian, noise: Noise::Modes, t }
    }

    pub fn with(mut self, edit: impl FnOnce(&mut Network)) -> Case {
        edit(&mut self.network);
        self
    }

    pub fn system(&self) -> System {
        System::Hebbian { network: self.network, signal: self.signal, noise: self.noise }
    }

    pub fn point(&self) -> (System, f64) {
        (self.system(), self.t)
    }

    pub fn solve(&self, branch: Branch) -> Solution {
        solve(&self.system(), self.t, branch).unwrap_or_else(|cause| panic!("{cause}: {self:?}"))
    }
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        low + (high - low) * ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        libm::exp(self.uniform(libm::log(low), libm::log(high)))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.uniform(0.0, choices.len() as f64) as usize]
    }

    /// Any network, with small loads, low temperatures and poor examples over-represented.
    pub fn any_case(&mut self) -> Case {
        let examples = self.log_uniform(1.0, 1e6) as u64;
        let rho = [(); 2].map(|()| {
            let rs = [self.uniform(0.01, 1.0), self.log_uniform(1e-4, 1.0), 1.0];
            let choices = [Quality { examples, r: self.pick(&rs) }.rho(), self.log_uniform(1e-3, 10.0)];
            self.pick(&choices)
        });
        let alphas = [self.uniform(0.0, 1.0), self.log_uniform(1e-4, 0.2), self.log_uniform(1e-10, 0.1), 0.0];
        let near_one = 1.0 - self.log_uniform(1e-7, 0.1);
        let ts = [self.uniform(0.0, 2.0), self.uniform(0.0, 1.0), self.log_uniform(1e-7, 0.1), near_one, 0.0];
        let (alpha, t, gamma) = (self.pick(&alphas), self.pick(&ts), self.log_uniform(0.1, 10.0));
        self.case(alpha, t, gamma, examples, rho)
    }

    /// A network that brute force can handle, and that retrieves about half of the time.
    pub fn mild_case(&mut self) -> Case {
        let (alpha, t) = (self.log_uniform(0.003, 0.2), self.uniform(0.15, 1.1));
        let (gamma, examples) = (self.log_uniform(0.5, 2.0), self.log_uniform(1.0, 40.0) as u64);
        let rho = [(); 2].map(|()| self.log_uniform(0.01, 0.6));
        self.case(alpha, t, gamma, examples, rho)
    }

    fn case(&mut self, alpha: f64, t: f64, gamma: f64, examples: u64, rho: [f64; 2]) -> Case {
        let layers = self.pick(&[1, 2, 2]);
        let (gamma, rho) = if layers == 1 { (1.0, [rho[0]; 2]) } else { (gamma, rho) };
        let rule = self.pick(&[Rule::Storage, Rule::Supervised, Rule::Unsupervised]);
        Case {
            network: Network { layers, rule, alpha, gamma, examples: Some(examples), rho },
            signal: self.pick(&[Signal::Binomial, Signal::Gaussian]),
            noise: self.pick(&[Noise::Modes, Noise::Modes, Noise::Independent]),
            t,
        }
    }
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, context: impl std::fmt::Debug) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}: {context:?}");
}

#[track_caller]
pub fn assert_same_state(
    found: &Solution,
    expected: &Solution,
    tolerance: f64,
    context: impl std::fmt::Debug,
) {
    let numbers = |s: &Solution| [s.m, s.n.unwrap_or_default(), s.q, [s.energy, s.free_energy]].concat();
    for (a, b) in numbers(found).into_iter().zip(numbers(expected)) {
        assert_close(a, b, tolerance, (&context, found, expected));
    }
}
