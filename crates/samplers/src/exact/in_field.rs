//! Any model's enumeration, in an external field.

use hebbflow_model::{Direction, Layer, Walk};

use super::cursor::subset_sums;

/// h, and the x of each layer, in −h Σ_i x_i σ_i.
pub struct ExternalField {
    pub strength: f64,
    pub directions: Vec<Direction>,
}

pub struct WalkInField<'a> {
    walk: Box<dyn Walk + 'a>,
    /// For each visited spin: its layer's place in `layers`, and x_i σ_i in that layer's steps.
    spins: Vec<(usize, i64)>,
    layers: Vec<VisitedLayer>,
    /// h x_k of each summed spin.
    pulls: Vec<f64>,
    summed_fields: Vec<f64>,
}

struct VisitedLayer {
    energy_of_a_step: f64,
    /// Σ x_i σ_i in steps, so that a billion flips add no rounding error.
    steps: i64,
    /// What each state of the first spins adds to that. It is made on first use.
    changes: Vec<f64>,
}

impl<'a> WalkInField<'a> {
    /// `walk` is at the state with every spin down.
    pub fn new(walk: Box<dyn Walk + 'a>, field: &ExternalField, summed: Option<Layer>) -> WalkInField<'a> {
        let mut spins = Vec::new();
        let mut layers = Vec::new();
        let mut pulls = Vec::new();
        for (layer, direction) in Layer::ALL.into_iter().zip(&field.directions) {
            if Some(layer) == summed {
                pulls.extend((0..direction.size()).map(|index| field.strength * direction.entry(index)));
                continue;
            }
            let terms: Vec<_> = direction.steps().into_iter().map(|step| -i64::from(step)).collect();
            spins.extend(terms.iter().map(|&term| (layers.len(), term)));
            let energy_of_a_step = -field.strength * direction.unit();
            layers.push(VisitedLayer { energy_of_a_step, steps: terms.iter().sum(), changes: Vec::new() });
        }
        let mut in_field = WalkInField { walk, spins, layers, summed_fields: pulls.clone(), pulls };
        in_field.find_summed_fields();
        in_field
    }

    fn find_summed_fields(&mut self) {
        let parts = self.walk.summed_fields().iter().zip(&self.pulls);
        for (field, (own, pull)) in self.summed_fields.iter_mut().zip(parts) {
            *field = own + pull;
        }
    }
}

impl Walk for WalkInField<'_> {
    fn flip(&mut self, spin: usize) {
        self.walk.flip(spin);
        let (layer, term) = &mut self.spins[spin];
        *term = -*term;
        self.layers[*layer].steps += 2 * *term;
        self.find_summed_fields();
    }

    fn energy(&self) -> f64 {
        let of_field = self.layers.iter().map(|layer| layer.energy_of_a_step * layer.steps as f64);
        of_field.fold(self.walk.energy(), |energy, term| energy + term)
    }

    fn tabulate(&mut self, energies: &mut [f64]) -> bool {
        if !self.walk.tabulate(energies) {
            return false;
        }
        for (place, layer) in self.layers.iter_mut().enumerate() {
            if layer.changes.len() != energies.len() {
                let first = self.spins[..energies.len().ilog2() as usize].iter();
                let terms = first.map(|&(own, term)| if own == place { -2.0 * term as f64 } else { 0.0 });
                layer.changes = subset_sums(0.0, &Vec::from_iter(terms));
            }
            for (energy, change) in energies.iter_mut().zip(&layer.changes) {
                *energy += layer.energy_of_a_step * (layer.steps as f64 + change);
            }
        }
        true
    }

    fn is_quadratic(&self) -> bool {
        self.walk.is_quadratic()
    }

    fn resolution(&self) -> f64 {
        self.walk.resolution()
    }

    fn summed_fields(&self) -> &[f64] {
        &self.summed_fields
    }
}
