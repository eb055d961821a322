//! Random bonds, as whole numbers of steps.

use hebbflow_kernels::{Isa, normal_noise};
use hebbflow_model::{Spins, Stream};

/// Gaussian bonds lie on a grid with this many steps for each standard deviation.
const STEPS: f64 = 256.0;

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
        match self {
            BondLaw::Bimodal => {
                Spins::random(count, stream).signs().into_iter().map(|sign| sign as i16).collect()
            }
            BondLaw::Uniform => vec![1; count],
            BondLaw::Gaussian => gaussian(count, stream),
        }
    }
}

/// The whole numbers nearest to normal ones of the variance `STEPS`² − 1/12, to which rounding adds 1/12.
fn gaussian(count: usize, stream: &mut Stream) -> Vec<i16> {
    /// A float near it has whole numbers in its lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let deviation = libm::sqrt(STEPS * STEPS - 1.0 / 12.0) as f32;
    let mut bonds = vec![0; count];
    let mut noise = [[0.0; 32]; 8];
    for bonds in bonds.chunks_mut(noise.as_flattened().len()) {
        normal_noise(Isa::active(), &mut stream.lanes, &mut noise[..bonds.len().div_ceil(32)]);
        for (bond, normal) in bonds.iter_mut().zip(noise.as_flattened()) {
            *bond = (deviation * normal + ROUNDER).to_bits() as i16;
        }
    }
    bonds
}
