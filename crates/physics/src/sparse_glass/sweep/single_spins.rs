//! One spin at a time, in any order. Every field is kept, so only a spin that flips reads its bonds.

use hebbflow_kernels::{Bath, Isa, Neighbours};
use hebbflow_model::{Site, SweepOrder, Update};

use super::{Method, Walker};

pub struct SingleSpins<'a> {
    graph: &'a Neighbours,
    order: SweepOrder,
    /// By chain, then by site.
    fields: Vec<Vec<i32>>,
    /// Of the sweep that is being made.
    sites: Vec<Site>,
}

impl<'a> SingleSpins<'a> {
    pub fn new(graph: &'a Neighbours, order: &SweepOrder) -> SingleSpins<'a> {
        SingleSpins { graph, order: order.clone(), fields: Vec::new(), sites: Vec::new() }
    }
}

impl Method for SingleSpins<'_> {
    fn begin(&mut self, walkers: &mut [Walker]) {
        self.fields = walkers.iter_mut().map(|walker| walker.find_fields(self.graph)).collect();
    }

    fn sweep(&mut self, walkers: &mut [Walker]) {
        for (walker, fields) in walkers.iter_mut().zip(&mut self.fields) {
            // A settled chain draws its sites too, or its stream would show when it was last resumed.
            if self.sites.is_empty() || self.order.update.is_scattered() {
                self.order.list_sites(&walker.chain.spins, &mut walker.chain.stream, &mut self.sites);
            }
            if !walker.is_settled {
                visit(self.graph, walker, fields, &self.sites, self.order.update == Update::Parallel);
            }
        }
    }
}

/// If the flips are `at_once`, they wait until every spin has been decided.
fn visit(graph: &Neighbours, walker: &mut Walker, fields: &mut [i32], sites: &[Site], at_once: bool) {
    let mut thresholds = [[0; 64]; Bath::STRETCH];
    let mut choices = Vec::new();
    let mut waiting = Vec::new();
    for sites in sites.chunks(64 * Bath::STRETCH) {
        if let Some(direction) = walker.direction() {
            choices.clear();
            choices.extend(sites.chunks(64).map(|sites| {
                sites.iter().rev().fold(0, |later, site| later << 1 | u64::from(direction.is_up(site.index)))
            }));
        }
        let thresholds = &mut thresholds[..sites.len().div_ceil(64)];
        walker.bath.draw(Isa::active(), &mut walker.chain.stream.lanes, &choices, thresholds);
        for (&Site { index, .. }, &threshold) in sites.iter().zip(thresholds.as_flattened()) {
            let is_up = walker.spins().is_up(index);
            if (2 * fields[index] + i32::from(is_up) > threshold) == is_up {
                continue;
            } else if at_once {
                waiting.push(index);
            } else {
                flip(graph, walker, fields, index);
            }
        }
    }
    for site in waiting {
        flip(graph, walker, fields, site);
    }
}

#[inline]
fn flip(graph: &Neighbours, walker: &mut Walker, fields: &mut [i32], site: usize) {
    let change = -2 * walker.spins().sign(site);
    walker.chain.spins[0].flip(site);
    walker.sum += i64::from(change * fields[site]);
    for link in graph.of(site) {
        fields[link.site as usize] += change * link.weight;
    }
}
