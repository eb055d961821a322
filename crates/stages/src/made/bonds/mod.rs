//! Couplings that were given as numbers, checked and held as whole multiples of one unit.

mod edges;
mod header;
mod matrix;

use hebbflow_api::Result;
use hebbflow_kernels::Matrix;
use hebbflow_model::Layer;
use hebbflow_physics::Couplings;
use hebbflow_physics::pairwise::{Blocks, DensePiece, Edge};
use hebbflow_physics::steps::snapped;

use super::fields::Fields;
use super::grid::Grid;
use super::outline::{Outline, Wiring};
use super::sizes::Sizes;

/// What the rows of a grid are.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    /// Entry (i, k) is what spin k adds to the field of spin i. Of two layers, i is σ's and k is τ's.
    Matrix,
    /// Each is i, k and that entry.
    Edges {
        /// If it is unset it is 0, unless that is in doubt.
        first_index: Option<usize>,
        /// Whether a row leaves the entry (k, i) alone.
        is_directed: bool,
    },
}

/// What messages advise, which depends on who gave the numbers.
pub struct Mends {
    two_layers: &'static str,
    edges: &'static str,
    directed: &'static str,
    index: &'static str,
    first_index: &'static str,
    columns: &'static str,
}

impl Mends {
    pub const OF_A_FILE: Mends = Mends {
        two_layers: "set `layers = 2`",
        edges: "give it as edges (`format = \"edges\"`)",
        directed: "give the edges as directed (`directed = true`)",
        index: "mend it, or set `first_index`",
        first_index: "set `first_index` to 0 or 1",
        columns: "list the others in `leave_out`",
    };
    pub const OF_A_PROGRAM: Mends = Mends {
        two_layers: "set `params = { layers = 2 }`",
        edges: "give it as `edges`",
        directed: "give the edges as `directed_edges`",
        index: "mend it",
        first_index: "number them from 0, set `params = { N = … }`",
        columns: "remove the others",
    };
}

pub struct Bonds {
    /// The spins in each layer.
    pub sizes: Vec<usize>,
    entries: Entries,
    unit: f64,
    /// A pair of entries that shows them not to be symmetric, in words.
    asymmetry: Option<String>,
}

enum Entries {
    /// Row after row, as they were given.
    Dense(Vec<i32>),
    Sparse(Vec<Edge>),
}

impl Form {
    /// What else says how large the layers are. A matrix shows that by itself.
    pub fn sizes(self, mut known: Sizes, fields: &Fields) -> Sizes {
        if let Form::Edges { .. } = self {
            fields.suggest_sizes(&mut known);
        }
        known
    }
}

impl Bonds {
    pub fn new(grid: Grid, form: Form, sizes: &Sizes, mends: &Mends) -> Result<Bonds> {
        match form {
            Form::Matrix => matrix::read(grid, sizes, mends),
            Form::Edges { first_index, is_directed } => {
                edges::read(grid, first_index, is_directed, sizes, mends)
            }
        }
    }

    pub fn outline(&self) -> Outline {
        let edges = match &self.entries {
            Entries::Dense(_) => None,
            Entries::Sparse(edges) => Some(edges.len()),
        };
        let wiring = Wiring { edges, asymmetry: self.asymmetry.clone(), is_triangular: self.is_triangular() };
        Outline { sizes: self.sizes.clone(), patterns: None, wiring: Some(wiring) }
    }

    /// Whether it is a lone layer's matrix with entries on only one side of the diagonal.
    fn is_triangular(&self) -> bool {
        let (Entries::Dense(steps), Some(_), &[size]) = (&self.entries, &self.asymmetry, &self.sizes[..])
        else {
            return false;
        };
        let rows = || steps.chunks(size).enumerate();
        let is_empty = |entries: &[i32]| entries.iter().all(|&entry| entry == 0);
        rows().all(|(i, row)| is_empty(&row[..i])) || rows().all(|(i, row)| is_empty(&row[i..]))
    }

    /// `local_fields` are by layer, or empty.
    pub fn couplings(&self, mut local_fields: Vec<Vec<f64>>) -> Couplings {
        local_fields.iter_mut().flatten().for_each(|field| *field = snapped(*field, self.unit));
        let couplings = match &self.entries {
            Entries::Dense(steps) => Couplings::of_blocks(self.blocks(steps)),
            Entries::Sparse(edges) => Couplings::of_edges(self.sizes.clone(), edges, self.unit),
        };
        Couplings { local_fields, ..couplings }
    }

    /// A block's row is what one spin adds to the others' fields, which is a column of the given matrix.
    fn blocks(&self, steps: &[i32]) -> Blocks {
        let entries = Matrix::from_rows(steps.len() / self.sizes[0], steps);
        if self.sizes.len() == 1 {
            let entries = if self.asymmetry.is_some() { entries.transposed() } else { entries };
            return Blocks::of_one_layer(entries, self.unit);
        }
        let piece = DensePiece { from: Layer::Sigma, to: Layer::Tau, entries, strength: self.unit };
        Blocks::of_pieces(&self.sizes, vec![piece.reversed(), piece])
    }
}

fn unlike(i: usize, k: usize, forth: f64, back: f64) -> String {
    format!("entry ({i}, {k}) is {forth}, and ({k}, {i}) is {back}")
}
