//! A chain, and what every method needs to know of it.

use hebbflow_kernels::{Bath, Isa, Link, Neighbours};
use hebbflow_model::{Chain, Conditions, Direction, Spins};

use crate::sparse_glass::{Form, SparseGlass};

pub struct Walker {
    pub chain: Chain,
    /// Σ Jσσ' over the bonds, in steps.
    pub sum: i64,
    /// In steps.
    pub temperature: f64,
    /// h and the external field together, in steps: where the field points down, and where it points up.
    pub biases: [f64; 2],
    pub bath: Bath,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    pub is_settled: bool,
    /// Where the external field points up, unless it does so everywhere.
    direction: Option<Spins>,
    earlier_spins: Vec<u64>,
}

impl Walker {
    /// Its method finds the sum.
    pub fn new(glass: &SparseGlass, chain: Chain) -> Result<Walker, String> {
        let direction = match chain.field_directions.first() {
            Some(Direction::Signs(signs)) => (signs.total() < signs.size() as i32).then(|| signs.clone()),
            Some(Direction::Graded(_)) => {
                return Err("on a sparse graph, a field must be equally strong on all spins".into());
            }
            None => None,
        };
        let conditions = chain.conditions;
        let mut walker = Walker {
            chain,
            sum: 0,
            temperature: 0.0,
            biases: [0.0; 2],
            bath: Bath::new(0.0, [0.0; 2]),
            is_settled: false,
            direction,
            earlier_spins: Vec::new(),
        };
        walker.set_conditions(glass, conditions);
        Ok(walker)
    }

    pub fn set_conditions(&mut self, glass: &SparseGlass, conditions: Conditions) {
        self.is_settled &= !self.chain.change_conditions(conditions);
        self.temperature = conditions.temperature / glass.unit;
        self.biases = [-1.0, 1.0].map(|sign| tidy((glass.h + sign * conditions.field) / glass.unit));
        self.bath = match &glass.form {
            Form::Lists { graph, are_signs: true } => {
                Bath::of_signs(graph.degree(), self.temperature, self.biases)
            }
            _ => Bath::new(self.temperature, self.biases),
        };
    }

    #[inline]
    pub fn spins(&self) -> &Spins {
        &self.chain.spins[0]
    }

    /// The sites that feel the second of its biases, unless they all do.
    #[inline]
    pub fn direction(&self) -> Option<&Spins> {
        self.direction.as_ref().filter(|_| self.chain.feels_external_field())
    }

    /// For the sites from 64·`word` on.
    #[inline]
    pub fn draw_thresholds(&mut self, word: usize, thresholds: &mut [[i32; 64]]) {
        let direction = self.direction.as_ref().filter(|_| self.chain.feels_external_field());
        let choices = direction.map_or(&[][..], |direction| &direction.words()[word..]);
        self.bath.draw(Isa::active(), &mut self.chain.stream.lanes, choices, thresholds);
    }

    /// Sets the sum, and returns what the bonds add to each site's field.
    pub fn find_fields(&mut self, graph: &Neighbours) -> Vec<i32> {
        let spins = self.spins().signs();
        let field = |links: &[Link]| links.iter().map(|link| link.weight * spins[link.site as usize]).sum();
        let fields: Vec<i32> = (0..graph.sites()).map(|site| field(graph.of(site))).collect();
        self.sum = fields.iter().zip(&spins).map(|(field, spin)| i64::from(field * spin)).sum::<i64>() / 2;
        fields
    }

    pub fn remember_spins(&mut self) {
        self.chain.spins[0].words().clone_into(&mut self.earlier_spins);
    }

    pub fn settle_if_unmoved(&mut self) {
        self.is_settled = self.spins().words() == self.earlier_spins;
    }
}

/// Fields that are meant to add up to a whole number of steps leave a tie, although neither is exact in binary.
fn tidy(bias: f64) -> f64 {
    let whole = if bias == 0.0 { 0.0 } else { libm::round(bias) };
    if (bias - whole).abs() < 1e-12 * whole.abs() { whole } else { bias }
}
