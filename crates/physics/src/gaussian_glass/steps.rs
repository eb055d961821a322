//! The Metropolis step of one Gaussian spin, for one chain or for a chain in each lane of a vector.

use std::ops::Range;

use hebbflow_kernels::{Isa, Matrix, dot, exponential_noise, normal_noise};
use hebbflow_model::{Chain, Layer, Site};

/// Spins whose fields are summed together, for all chains while their bonds are in cache.
pub const BLOCK: usize = 32;

/// What one chain's steps depend on, during one sweep.
pub struct Steps {
    weight: Weight,
    /// Σ z².
    pub squares: f64,
    normals: Vec<[f32; BLOCK]>,
    /// −ln u, for Metropolis's rule.
    slacks: Vec<[f32; BLOCK]>,
}

#[derive(Clone, Copy)]
struct Weight {
    beta: f64,
    /// 1 − κ.
    of_prior: f64,
    /// β²/4N, and its root.
    quartic: f64,
    least_precision: f64,
}

impl Weight {
    /// A spin after its step, in the field h. It keeps Σ z² up to date.
    ///
    /// Given the others, with S their sum of squares, a spin has the weight exp(βhz − az²/2 − bz⁴), where
    /// a = 1 − κ + β²S/N and b = β²/4N. A Gaussian of nearly that width is proposed, and Metropolis's rule
    /// makes up the difference.
    #[inline(always)]
    fn step(self, old: f64, field: f64, normal: f32, slack: f32, squares: &mut f64) -> f64 {
        let others = (*squares - old * old).max(0.0);
        let quadratic = self.of_prior + 4.0 * self.quartic * others;
        let precision = quadratic.max(self.least_precision);
        let width = 1.0 / precision.sqrt();
        let new = (self.beta * field * width + f64::from(normal)) * width;
        let growth = new * new - old * old;
        let gain = growth * ((precision - quadratic) / 2.0 - self.quartic * (new * new + old * old));
        let is_taken = -f64::from(slack) < gain;
        *squares = if is_taken { others + new * new } else { *squares };
        if is_taken { new } else { old }
    }
}

impl Steps {
    pub fn new(isa: Isa, kappa: f64, chain: &mut Chain) -> Steps {
        let size = chain.reals.len();
        let beta = 1.0 / chain.temperature();
        let quartic = beta * beta / (4.0 * size as f64);
        let mut normals = vec![[0.0; BLOCK]; size.div_ceil(BLOCK)];
        let mut slacks = normals.clone();
        normal_noise(isa, &mut chain.stream.lanes, &mut normals);
        exponential_noise(isa, &mut chain.stream.lanes, &mut slacks);
        Steps {
            weight: Weight { beta, of_prior: 1.0 - kappa, quartic, least_precision: quartic.sqrt() },
            squares: dot(isa, &chain.reals, &chain.reals),
            normals,
            slacks,
        }
    }

    /// Makes the sweep's step with this number, and returns the spin's change. `field` is from the bonds.
    #[inline(always)]
    pub fn make(&mut self, turn: usize, chain: &mut Chain, site: Site, field: f64) -> f64 {
        let old = chain.reals[site.index];
        let normal = self.normals.as_flattened()[turn];
        let slack = self.slacks.as_flattened()[turn];
        let new = self.weight.step(old, field + chain.external_field(site), normal, slack, &mut self.squares);
        chain.reals[site.index] = new;
        new - old
    }
}

/// A block of spins in several chains. Each step has to wait for its chain's last, but not for the other lanes.
pub struct Abreast<const CHAINS: usize> {
    betas: [f64; CHAINS],
    of_priors: [f64; CHAINS],
    quartics: [f64; CHAINS],
    least_precisions: [f64; CHAINS],
    squares: [f64; CHAINS],
    spins: [[f64; CHAINS]; BLOCK],
    /// From the bonds, before any step in the block.
    fields: [[f64; CHAINS]; BLOCK],
    externals: [[f64; CHAINS]; BLOCK],
    normals: [[f32; CHAINS]; BLOCK],
    slacks: [[f32; CHAINS]; BLOCK],
}

impl<const CHAINS: usize> Abreast<CHAINS> {
    /// Lanes that take no chain mean nothing.
    #[inline(always)]
    pub fn empty() -> Self {
        Abreast {
            betas: [0.0; CHAINS],
            of_priors: [1.0; CHAINS],
            quartics: [0.0; CHAINS],
            least_precisions: [0.0; CHAINS],
            squares: [0.0; CHAINS],
            spins: [[0.0; CHAINS]; BLOCK],
            fields: [[0.0; CHAINS]; BLOCK],
            externals: [[0.0; CHAINS]; BLOCK],
            normals: [[0.0; CHAINS]; BLOCK],
            slacks: [[0.0; CHAINS]; BLOCK],
        }
    }

    #[inline(always)]
    pub fn take(
        &mut self,
        lane: usize,
        block: Range<usize>,
        chain: &Chain,
        steps: &Steps,
        fields: &[f64; BLOCK],
    ) {
        self.betas[lane] = steps.weight.beta;
        self.of_priors[lane] = steps.weight.of_prior;
        self.quartics[lane] = steps.weight.quartic;
        self.least_precisions[lane] = steps.weight.least_precision;
        self.squares[lane] = steps.squares;
        set_lane(&mut self.spins, lane, &chain.reals[block.clone()]);
        set_lane(&mut self.fields, lane, fields);
        set_lane(&mut self.normals, lane, &steps.normals[block.start / BLOCK]);
        set_lane(&mut self.slacks, lane, &steps.slacks[block.start / BLOCK]);
        if chain.feels_external_field() {
            for (externals, index) in self.externals.iter_mut().zip(block) {
                externals[lane] = chain.external_field(Site { layer: Layer::Sigma, index });
            }
        }
    }

    /// Steps each spin in turn. The bonds are symmetric, in units of `scale`.
    #[inline(always)]
    pub fn update(&mut self, block: Range<usize>, bonds: &Matrix, scale: f64) {
        let mut changes = [[0.0; CHAINS]; BLOCK];
        for (place, index) in (0..BLOCK).zip(block.clone()) {
            let mut fields = self.fields[place];
            for (changes, bond) in changes[..place].iter().zip(&bonds.row_part::<BLOCK>(index, block.start)) {
                for lane in 0..CHAINS {
                    fields[lane] += changes[lane] * (bond * scale);
                }
            }
            let old = self.spins[place];
            let mut new = old;
            let mut squares = self.squares;
            for lane in 0..CHAINS {
                let weight = Weight {
                    beta: self.betas[lane],
                    of_prior: self.of_priors[lane],
                    quartic: self.quartics[lane],
                    least_precision: self.least_precisions[lane],
                };
                let field = fields[lane] + self.externals[place][lane];
                let normal = self.normals[place][lane];
                new[lane] =
                    weight.step(old[lane], field, normal, self.slacks[place][lane], &mut squares[lane]);
                changes[place][lane] = new[lane] - old[lane];
            }
            self.spins[place] = new;
            self.squares = squares;
        }
    }

    #[inline(always)]
    pub fn give_back(&self, lane: usize, block: Range<usize>, chain: &mut Chain, steps: &mut Steps) {
        steps.squares = self.squares[lane];
        for (spin, spins) in chain.reals[block].iter_mut().zip(&self.spins) {
            *spin = spins[lane];
        }
    }
}

#[inline(always)]
fn set_lane<T: Copy, const CHAINS: usize>(lanes: &mut [[T; CHAINS]; BLOCK], lane: usize, values: &[T]) {
    for (lanes, &value) in lanes.iter_mut().zip(values) {
        lanes[lane] = value;
    }
}
