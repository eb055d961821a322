//! Glasses and ferromagnets on lattices and random regular graphs, in memory that grows with the bonds.

mod graph;
mod lattice;
mod regular;
mod sweep;

use hebbflow_kernels::Neighbours;
use hebbflow_model::{Chain, Dynamics, Ensemble, Layer, Origin, Site, SweepOrder, Walk};
use hebbflow_samplers::PairwiseWalk;

pub use self::graph::Graph;
use self::lattice::Lattice;
use crate::Couplings;
use crate::bonds::BondLaw;
use crate::pairwise::Edge;

/// One sample of H = −Σ J_ik σ_i σ_k − h Σ σ_i, where the first sum runs over the bonds of a graph.
pub struct SparseGlass {
    size: usize,
    form: Form,
    /// Bonds are whole numbers of steps of this size.
    unit: f64,
    h: f64,
}

enum Form {
    Lattice(Box<Lattice>),
    Lists {
        /// Every site has as many bonds.
        graph: Neighbours,
        /// Whether each bond is one step in size.
        are_signs: bool,
    },
}

impl SparseGlass {
    /// The graph must have passed its [`Graph::check`].
    pub fn new(graph: Graph, law: BondLaw, h: f64, origin: Origin) -> SparseGlass {
        let bonds = law.draw(graph.bonds(), &mut origin.stream("graph's bonds", &[]));
        let form = match graph {
            Graph::Lattice { side, dimensions } => {
                Form::Lattice(Box::new(Lattice::new(side, dimensions, bonds)))
            }
            Graph::Regular { size, degree } => Form::Lists {
                graph: regular::draw(size, degree, &bonds, &mut origin.stream("graph", &[])),
                are_signs: law != BondLaw::Gaussian,
            },
        };
        SparseGlass { size: graph.spins(), form, unit: 1.0 / law.steps_in_one(), h }
    }

    fn neighbours(&self) -> &Neighbours {
        match &self.form {
            Form::Lattice(lattice) => lattice.neighbours(),
            Form::Lists { graph, .. } => graph,
        }
    }

    /// The same model as a list of edges. On a side of 2, a pair's two bonds become their sum.
    pub fn couplings(&self) -> Couplings {
        let neighbours = self.neighbours();
        let mut edges = Vec::with_capacity(self.size * neighbours.degree());
        for site in 0..self.size {
            let mut links = neighbours.of(site).to_vec();
            links.sort_unstable_by_key(|link| link.site);
            for to_one in links.chunk_by(|a, b| a.site == b.site) {
                let steps = to_one.iter().map(|link| link.weight).sum();
                edges.push(Edge { from: site as u32, to: to_one[0].site, steps });
            }
        }
        Couplings { field: self.h, ..Couplings::of_edges(vec![self.size], &edges, self.unit) }
    }
}

impl Dynamics for SparseGlass {
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        chains: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        sweep::ensemble(self, order, chains)
    }

    fn walk(&self, _: f64, summed: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        let couplings = self.couplings();
        let coupling = |a: Site, b: Site| couplings.between(a, b);
        Ok(Box::new(PairwiseWalk::new(&couplings.sizes, summed, coupling, |_| self.h)))
    }

    fn has_flip_symmetry(&self) -> bool {
        self.h == 0.0
    }
}
