use hebbflow_kernels::Isa;
use hebbflow_model::{Layer, Site, Walk};

use super::cursor::{subset_sums, write_subset_sums};

/// An enumeration of H = −Σ_{i<j} J_ij σ_i σ_j − Σ b_i σ_i.
pub struct PairwiseWalk {
    visited: usize,
    /// For each visited spin, its couplings to the visited spins and then to the summed ones.
    rows: Vec<f64>,
    /// A set bit is +1.
    spins: u64,
    /// In the order of a row. A visited spin's leaves out the summed layer.
    fields: Vec<f64>,
    energy: f64,
    has_biases: bool,
    /// For each state of the first spins: −4 Σ J_ij over the pairs that are up. It is made on first use.
    among_first: Vec<f64>,
    /// Room for the fields' part of the energy, in each state of the lower and of the upper half of those spins.
    of_halves: [Vec<f64>; 2],
}

impl PairwiseWalk {
    /// `coupling` gives J, which is symmetric and 0 on the diagonal, and `bias` gives b.
    pub fn new(
        sizes: &[usize],
        summed: Option<Layer>,
        coupling: impl Fn(Site, Site) -> f64,
        bias: impl Fn(Site) -> f64,
    ) -> PairwiseWalk {
        let mut sites: Vec<_> =
            Layer::ALL.into_iter().zip(sizes).flat_map(|(layer, &size)| layer.sites(size)).collect();
        sites.sort_by_key(|site| Some(site.layer) == summed);
        let visited = sites.iter().filter(|site| Some(site.layer) != summed).count();
        let mut rows = Vec::with_capacity(visited * sites.len());
        for &own in &sites[..visited] {
            rows.extend(sites.iter().map(|&other| coupling(own, other)));
        }
        let mut biases: Vec<_> = sites.iter().map(|&site| bias(site)).collect();
        round_to_one_grid(&mut rows, &mut biases);

        let has_biases = biases.iter().any(|&bias| bias != 0.0);
        let mut energy = 0.0;
        let mut fields = Vec::with_capacity(sites.len());
        for (column, bias) in biases.into_iter().enumerate() {
            let from_spins = -rows[column..].iter().step_by(sites.len()).sum::<f64>();
            if column < visited {
                energy += from_spins / 2.0 + bias;
            }
            fields.push(from_spins + bias);
        }
        PairwiseWalk {
            visited,
            rows,
            spins: 0,
            fields,
            energy,
            has_biases,
            among_first: Vec::new(),
            of_halves: Default::default(),
        }
    }

    fn pairs_that_are_up(&self, spins: usize) -> Vec<f64> {
        let mut sums = vec![0.0];
        for (spin, row) in self.rows.chunks(self.fields.len()).take(spins).enumerate() {
            let bonds: Vec<_> = row[..spin].iter().map(|coupling| -4.0 * coupling).collect();
            let with_spin: Vec<_> =
                sums.iter().zip(subset_sums(0.0, &bonds)).map(|(sum, own)| sum + own).collect();
            sums.extend(with_spin);
        }
        sums
    }
}

#[inline(always)]
fn add_halves(lower: &[f64], upper: &[f64], pairs: &[f64], energies: &mut [f64]) {
    for (row, upper) in upper.iter().enumerate() {
        let states = row * lower.len()..(row + 1) * lower.len();
        for ((energy, pairs), lower) in energies[states.clone()].iter_mut().zip(&pairs[states]).zip(lower) {
            *energy = upper + lower + pairs;
        }
    }
}

/// Rounds to 2⁻⁵¹ of the largest possible sum, so that a billion flips add no rounding error.
fn round_to_one_grid(rows: &mut [f64], biases: &mut [f64]) {
    let largest: f64 = rows.iter().chain(&*biases).map(|value| value.abs()).sum();
    let unit = libm::exp2(libm::ceil(libm::log2(largest.max(1e-200))) - 51.0);
    for value in rows.iter_mut().chain(biases) {
        *value = libm::round(*value / unit) * unit;
    }
}

impl Walk for PairwiseWalk {
    fn flip(&mut self, spin: usize) {
        self.spins ^= 1 << spin;
        let change = if self.spins >> spin & 1 == 1 { 2.0 } else { -2.0 };
        self.energy -= change * self.fields[spin];
        let row = &self.rows[spin * self.fields.len()..];
        for (field, coupling) in self.fields.iter_mut().zip(row) {
            *field += change * coupling;
        }
    }

    fn energy(&self) -> f64 {
        self.energy
    }

    /// Turning up a set of spins adds −2 Σ h_i − 4 Σ_{i<j} J_ij over it. The first sum is split between two halves of
    /// the spins, so that a state takes two additions.
    fn tabulate(&mut self, energies: &mut [f64]) -> bool {
        if self.visited < self.fields.len() {
            return false;
        }
        let spins = energies.len().ilog2() as usize;
        if self.among_first.len() != energies.len() {
            self.among_first = self.pairs_that_are_up(spins);
        }
        let (lower, upper) = self.fields[..spins].split_at(spins.div_ceil(2));
        let [of_lower, of_upper] = &mut self.of_halves;
        write_subset_sums(0.0, lower.iter().map(|field| -2.0 * field), of_lower);
        write_subset_sums(self.energy, upper.iter().map(|field| -2.0 * field), of_upper);
        Isa::active().run(
            #[inline(always)]
            || add_halves(of_lower, of_upper, &self.among_first, energies),
        );
        true
    }

    fn is_quadratic(&self) -> bool {
        true
    }

    fn is_even(&self) -> bool {
        !self.has_biases
    }

    fn summed_fields(&self) -> &[f64] {
        &self.fields[self.visited..]
    }
}
