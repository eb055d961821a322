//! One spin after another, for chains that do better on their own than in a team.

use hebbflow_kernels::{Field, LoneChain};
use hebbflow_model::Layer;

use super::network::{Network, Walker};
use super::workspace::{STRETCH, Workspace, at_least};

/// More chains repay a packed copy of the factors, whose trips through the cache they share.
const MOST_ON_FACTORS: usize = 2;
/// More chains flip many of the same spins, and then share the trips of those rows.
const MOST_ON_A_MATRIX: usize = 3;

impl<F: Field> Network<'_, F> {
    /// Updates a layer whose spins feel one another, in those walkers. The others are put first, and it says how many
    /// they are.
    pub(super) fn update_lone_walkers(
        &self,
        walkers: &mut [&mut Walker<F>],
        layer: Layer,
        space: &mut Workspace<F>,
    ) -> usize {
        let Some(block) =
            self.intake(layer).plain().filter(|_| self.suits_lone_walkers(layer, walkers.len()))
        else {
            return walkers.len();
        };
        let are_few = !self.is_factored() && walkers.len() <= MOST_ON_A_MATRIX;
        let mut rest = 0;
        for index in 0..walkers.len() {
            let walker = &mut *walkers[index];
            // A quench is over before it has repaid what a team must prepare from factors.
            if are_few || walker.is_quiet || (self.is_factored() && walker.chain.temperature() == 0.0) {
                self.update_alone(walker, layer, block.first_column, space);
            } else {
                walkers.swap(rest, index);
                rest += 1;
            }
        }
        rest
    }

    fn suits_lone_walkers(&self, layer: Layer, chains: usize) -> bool {
        let has_short_sums = F::BITS == 32 && self.blocks().rows[layer.index()].has_short_overlaps();
        self.blocks().mean == 0.0 && (!self.is_factored() || (chains <= MOST_ON_FACTORS && has_short_sums))
    }

    fn update_alone(
        &self,
        walker: &mut Walker<F>,
        layer: Layer,
        first_column: usize,
        space: &mut Workspace<F>,
    ) {
        let Walker { chain, messages, flips, .. } = walker;
        let rows = &self.blocks().rows[layer.index()];
        let words = rows.rows().div_ceil(64);
        let stretches = at_least(&mut space.thresholds, words.div_ceil(STRETCH), || [[0.0; 64]; STRETCH]);
        let thresholds = &mut stretches.as_flattened_mut()[..words];
        self.drives.thresholds(chain, layer, 0, thresholds);
        let drive = self.drives.of(chain);
        chain.spins[layer.index()].edit(|spins| {
            let lone =
                LoneChain { spins, sums: &mut messages[layer.index()][..], thresholds: &*thresholds, drive };
            *flips += if self.is_factored() {
                rows.sweep_factors(self.isa, self.intake(layer).diagonal(), lone)
            } else {
                rows.sweep_dense(self.isa, first_column, lone)
            };
        });
    }
}
