use std::ops::Deref;

use hebbflow_model::{Chain, Conditions, Ensemble, Site, SpinModel, State, SweepOrder};

use super::tracked::Tracked;
use super::visits::{SingleSpins, pull, sweep_single_spins};
use crate::share::{Taken, in_groups};

/// A spin is taken to cost as much as this many products of bytes.
const COST_OF_A_SPIN: usize = 1000;

/// Sweeps chains by asking the model for one field after another.
pub fn heat_bath_ensemble<'a, M: SpinModel + 'a>(
    model: impl Deref<Target = M> + 'a,
    order: &SweepOrder,
    chains: Vec<Chain>,
) -> Result<Box<dyn Ensemble + 'a>, String> {
    let walkers = chains.into_iter().map(|chain| Walker::new(&*model, chain)).collect::<Result<_, _>>()?;
    Ok(Box::new(Walkers { model, order: order.clone(), walkers, _thread: Taken::new() }))
}

struct Walkers<M: SpinModel, Pointer> {
    model: Pointer,
    order: SweepOrder,
    walkers: Vec<Walker<M>>,
    _thread: Taken,
}

struct Walker<M: SpinModel> {
    chain: Chain,
    tracked: Tracked<M::Sums>,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    is_settled: bool,
}

impl<M: SpinModel> Walker<M> {
    fn new(model: &M, mut chain: Chain) -> Result<Walker<M>, String> {
        let tracked = match &std::mem::take(&mut chain.kept)[..] {
            [] => Tracked::new(model, &chain.spins),
            kept => postcard::from_bytes(kept).map_err(|_| "its sums cannot be read back")?,
        };
        Ok(Walker { chain, tracked, is_settled: false })
    }
}

/// A walker with its model, for one sweep.
struct Sweeping<'a, M: SpinModel> {
    model: &'a M,
    walker: &'a mut Walker<M>,
}

impl<M: SpinModel> SingleSpins for Sweeping<'_, M> {
    /// The field, by which the energy changes.
    type Finding = f64;

    fn chain_mut(&mut self) -> &mut Chain {
        &mut self.walker.chain
    }

    #[inline]
    fn turns_over(&mut self, site: Site, noise: f32) -> Option<f64> {
        let Walker { chain, tracked, .. } = &*self.walker;
        let field = tracked.field(self.model, &chain.spins, site);
        let pull = pull(field + chain.external_field(site), chain.temperature(), noise);
        (pull * f64::from(State(&chain.spins).spin(site)) < 0.0).then_some(field)
    }

    #[inline]
    fn turn_over(&mut self, site: Site, field: Option<f64>) {
        let Walker { chain, tracked, .. } = &mut *self.walker;
        let field = field.unwrap_or_else(|| tracked.field(self.model, &chain.spins, site));
        tracked.flip(self.model, &mut chain.spins, site, field);
    }
}

impl<M: SpinModel, Pointer: Deref<Target = M>> Ensemble for Walkers<M, Pointer> {
    fn sweep(&mut self) {
        let moving: Vec<_> = self.walkers.iter_mut().filter(|walker| !walker.is_settled).collect();
        let Some(first) = moving.first() else { return };
        let spins: usize = first.chain.spins.iter().map(|layer| layer.size()).sum();
        let model = &*self.model;
        let order = &self.order;
        in_groups(moving, spins * COST_OF_A_SPIN, |walkers| {
            let mut sites = Vec::new();
            for walker in walkers {
                walker.is_settled = sweep_single_spins(&mut Sweeping { model, walker }, order, &mut sites);
            }
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn is_settled(&self, index: usize) -> bool {
        self.walkers[index].is_settled
    }

    fn set_conditions(&mut self, index: usize, conditions: Conditions) {
        let walker = &mut self.walkers[index];
        walker.is_settled &= !walker.chain.change_conditions(conditions);
    }

    fn energy(&self, index: usize) -> f64 {
        let walker = &self.walkers[index];
        walker.tracked.energy(&*self.model, &walker.chain.spins)
    }

    fn snapshot(&self, index: usize) -> Chain {
        let walker = &self.walkers[index];
        let kept = postcard::to_allocvec(&walker.tracked).expect("a model's sums must be serialisable");
        Chain { kept, ..walker.chain.clone() }
    }
}
