//! Site after site, with a chain in each lane of a vector.

use hebbflow_kernels::Neighbours;

use super::{Method, Walker};
use crate::graph_lanes::GraphLanes;

pub struct Abreast<'a, const CHAINS: usize> {
    lanes: GraphLanes<'a, CHAINS>,
}

impl<'a, const CHAINS: usize> Abreast<'a, CHAINS> {
    pub fn new(graph: &'a Neighbours) -> Self {
        Abreast { lanes: GraphLanes::new(graph) }
    }
}

impl<const CHAINS: usize> Method for Abreast<'_, CHAINS> {
    fn begin(&mut self, walkers: &mut [Walker]) {
        for (lane, walker) in walkers.iter_mut().enumerate() {
            walker.find_fields(self.lanes.graph);
            self.lanes.set_spins(lane, walker.spins());
        }
    }

    fn sweep(&mut self, walkers: &mut [Walker]) {
        if walkers.iter().all(|walker| walker.is_settled) {
            return;
        }
        for words in self.lanes.stretches() {
            for (lane, walker) in (0..CHAINS).zip(walkers.iter_mut()) {
                walker.draw_thresholds(words.start, self.lanes.thresholds_mut(lane, &words));
            }
            for word in words {
                let stretch = self.lanes.update(word);
                for (lane, walker) in (0..CHAINS).zip(walkers.iter_mut()) {
                    walker.sum += stretch.gains[lane];
                    walker.chain.spins[0].edit(|words| words[word] = stretch.spins[lane]);
                }
            }
        }
    }
}
