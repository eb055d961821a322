//! Spins ±1 that feel one another in pairs.

mod blocks;
mod row_products;
mod sparse;
mod sparse_teams;
mod sweep;
mod system;
pub(crate) mod weights;
mod whole;

use hebbflow_model::{Effort, Layer, Site, Spins};

pub use self::blocks::{Block, Blocks, DensePiece, FactorLink, Storage};
pub(crate) use self::row_products::RowProducts;
pub use self::sparse::{Edge, Sparse};
pub(crate) use self::sweep::bytes_of_multiplied_out;
pub use self::system::System;

/// The field on spin i is h_i = Σ_k J_ik σ_k + b_i, with J_ii = 0. If J is symmetric,
/// H = −Σ_{i<k} J_ik σ_i σ_k − Σ b_i σ_i, where i and k run through all layers.
pub struct Couplings {
    /// The spins in each layer.
    pub sizes: Vec<usize>,
    pub form: Form,
    /// The part of b that all spins share.
    pub field: f64,
    /// The rest, by layer; empty if there is none.
    pub local_fields: Vec<Vec<f64>>,
}

/// How J is held. Either way it is whole numbers times a scale, so that fields are exact sums in any order.
pub enum Form {
    Blocks(Blocks),
    Sparse(Sparse),
}

/// Of a chain on blocks, where a spin's row has so many entries.
pub fn effort(spins: usize, row_length: f64) -> Effort {
    let spins = spins as f64;
    let chain_bytes = (spins + 2.0 * row_length) * 16.0;
    // Longer rows of factors are multiplied out.
    let row_length = row_length.min(spins / 2.0);
    Effort {
        // On a matrix only the spins that flip cost a row, and as a rule they are few.
        sweep_seconds: spins * (row_length.min(spins / 4.0) * 1e-11 + 7e-10),
        scattered_sweep_seconds: spins * ((row_length * 1e-10).min(spins * 3.5e-12) + 5.5e-9),
        start_seconds: 0.0,
        chain_bytes,
    }
}

/// Of a chain on layers of these sizes, where a spin has so many edges.
pub fn effort_on_edges(sizes: &[usize], degree: f64) -> Effort {
    let spins = sizes.iter().sum();
    let alone = Effort::per_spin(spins, 1e-8 + 2e-10 * degree);
    if sizes.len() > 1 {
        return alone;
    }
    // Between a chain's share of a full team, and a chain that has no company.
    Effort { sweep_seconds: spins as f64 * (2.6e-9 + 2.5e-11 * degree), ..alone }
}

impl Couplings {
    /// Without fields.
    pub fn of_blocks(blocks: Blocks) -> Couplings {
        let sizes = blocks.rows.iter().map(|rows| rows.rows()).collect();
        Couplings { sizes, form: Form::Blocks(blocks), field: 0.0, local_fields: Vec::new() }
    }

    /// Without fields. Each J is an edge's steps times `unit`, and no edge may be given twice.
    pub fn of_edges(sizes: Vec<usize>, edges: &[Edge], unit: f64) -> Couplings {
        let form = Form::Sparse(Sparse::new(&sizes, edges, unit));
        Couplings { sizes, form, field: 0.0, local_fields: Vec::new() }
    }

    pub fn layers(&self) -> &'static [Layer] {
        Layer::first(self.sizes.len())
    }

    pub fn size(&self, layer: Layer) -> usize {
        self.sizes[layer.index()]
    }

    /// The layer that makes this one's fields in a plain memory: itself if it is alone, τ for σ, and else σ.
    pub fn source(&self, layer: Layer) -> Layer {
        if layer == Layer::Sigma && self.sizes.len() > 1 { Layer::Tau } else { Layer::Sigma }
    }

    /// What spin k of σ's [`Self::source`] adds to the field of σ's spin i: W_ik, or J_ik.
    pub fn get(&self, i: usize, k: usize) -> f64 {
        self.between(
            Site { layer: Layer::Sigma, index: i },
            Site { layer: self.source(Layer::Sigma), index: k },
        )
    }

    /// What the spin `from`, when it is up, adds to the field of the spin `to`.
    pub fn between(&self, to: Site, from: Site) -> f64 {
        match &self.form {
            _ if to == from => 0.0,
            Form::Blocks(blocks) => blocks.between(to, from),
            Form::Sparse(sparse) => sparse.between(to, from),
        }
    }

    /// b.
    pub fn bias(&self, site: Site) -> f64 {
        self.field + self.local_field(site)
    }

    fn local_field(&self, site: Site) -> f64 {
        self.local_fields.get(site.layer.index()).map_or(0.0, |fields| fields[site.index])
    }

    pub fn has_fields(&self) -> bool {
        self.field != 0.0 || self.local_fields.iter().flatten().any(|&field| field != 0.0)
    }

    /// The part of H that the local fields make.
    #[inline]
    fn local_energy(&self, spins: &[Spins]) -> f64 {
        let mut energy = 0.0;
        for (fields, spins) in self.local_fields.iter().zip(spins) {
            for (index, field) in fields.iter().enumerate() {
                energy -= field * f64::from(spins.sign(index));
            }
        }
        energy
    }

    pub fn blocks(&self) -> Option<&Blocks> {
        match &self.form {
            Form::Blocks(blocks) => Some(blocks),
            Form::Sparse(_) => None,
        }
    }
}
