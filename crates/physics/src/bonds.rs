//! Random bonds, as whole numbers of steps.

use std::sync::LazyLock;

use hebbflow_kernels::{Isa, fill_words};
use hebbflow_model::{Spins, Stream};

use crate::law::Law;

/// Gaussian bonds lie on a grid with this many steps for each standard deviation.
const STEPS: f64 = 256.0;
/// Eight deviations. One bond in 10¹⁵ would be larger.
const LARGEST: i16 = 2048;

/// P(k) ∝ exp(−k²/2`STEPS`²), from −`LARGEST` on.
static GAUSSIAN: LazyLock<Law> = LazyLock::new(|| {
    let weight = |steps: i16| libm::exp(-0.5 * (f64::from(steps) / STEPS) * (f64::from(steps) / STEPS));
    Law::new(&(-LARGEST..=LARGEST).map(weight).collect::<Vec<_>>(), 14)
});

/// Each has the mean square 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BondLaw {
    Gaussian,
    /// ±1.
    Bimodal,
    /// Always 1: the ferromagnet.
    Uniform,
}

impl BondLaw {
    pub const NAMES: [&'static str; 3] = ["gaussian", "bimodal", "uniform"];

    pub fn named(name: &str) -> Option<BondLaw> {
        let place = BondLaw::NAMES.iter().position(|known| *known == name)?;
        Some([BondLaw::Gaussian, BondLaw::Bimodal, BondLaw::Uniform][place])
    }

    pub fn steps_in_one(self) -> f64 {
        match self {
            BondLaw::Gaussian => STEPS,
            BondLaw::Bimodal | BondLaw::Uniform => 1.0,
        }
    }

    /// More bonds extend fewer.
    pub fn draw(self, count: usize, stream: &mut Stream) -> Vec<i16> {
        let mut bonds = vec![0; count];
        self.fill(&mut bonds, stream);
        bonds
    }

    /// With what [`Self::draw`] gives.
    pub fn fill(self, bonds: &mut [i16], stream: &mut Stream) {
        match self {
            BondLaw::Bimodal => {
                let signs = Spins::random(bonds.len(), stream).signs();
                bonds.iter_mut().zip(signs).for_each(|(bond, sign)| *bond = sign as i16);
            }
            BondLaw::Uniform => bonds.fill(1),
            BondLaw::Gaussian => {
                let law = &*GAUSSIAN;
                let mut words = [[0; 8]; 8];
                for bonds in bonds.chunks_mut(64) {
                    fill_words(Isa::active(), &mut stream.lanes, &mut words[..bonds.len().div_ceil(8)]);
                    for (bond, &word) in bonds.iter_mut().zip(words.as_flattened()) {
                        *bond = law.draw(word) as i16 - LARGEST;
                    }
                }
            }
        }
    }
}
