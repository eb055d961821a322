use std::sync::Arc;

use hebbflow_model::{Chain, Dynamics, Ensemble, Layer, SweepOrder, Walk};
use hebbflow_samplers::{PairwiseWalk, heat_bath_ensemble};

use super::sparse::SparseModel;
use super::sparse_teams::{self, SparseTeams};
use super::{Couplings, Form, sweep};
use crate::Dataset;

/// One sample of a pairwise model, ready to simulate.
pub struct System {
    pub couplings: Couplings,
    /// The patterns that its states are compared with.
    pub data: Option<Arc<Dataset>>,
}

impl System {
    pub fn dataset(&self) -> Option<&Dataset> {
        self.data.as_deref()
    }
}

impl Dynamics for System {
    fn ensemble<'a>(
        &'a self,
        order: &SweepOrder,
        chains: Vec<Chain>,
    ) -> Result<Box<dyn Ensemble + 'a>, String> {
        let couplings = &self.couplings;
        match &couplings.form {
            Form::Blocks(blocks) => Ok(sweep::ensemble(couplings, blocks, order, chains)),
            Form::Sparse(sparse) => {
                let model = SparseModel { couplings, sparse };
                match sparse_teams::graph(model, order, chains.len()) {
                    Some(graph) => Ok(Box::new(SparseTeams::new(model, graph, chains))),
                    None => heat_bath_ensemble(Box::new(model), order, chains),
                }
            }
        }
    }

    fn walk(&self, _: f64, summed: Option<Layer>) -> Result<Box<dyn Walk + '_>, String> {
        let couplings = &self.couplings;
        let coupling = |a, b| couplings.between(a, b);
        Ok(Box::new(PairwiseWalk::new(&couplings.sizes, summed, coupling, |site| couplings.bias(site))))
    }

    fn has_flip_symmetry(&self) -> bool {
        !self.couplings.has_fields()
    }

    fn has_boltzmann_weights(&self) -> bool {
        true
    }
}
