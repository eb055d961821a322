//! Whole layers at once.

use hebbflow_kernels::{Field, heat_bath, quench};
use hebbflow_model::Layer;

use super::network::{Network, Walker};

impl<F: Field> Network<'_, F> {
    /// Draws these layers anew, all from the fields that the present state gives.
    pub(super) fn update_at_once(&self, walkers: &mut [&mut Walker<F>], layers: &[Layer]) {
        let before = |layer: Layer, walkers: &[&mut Walker<F>]| {
            walkers.iter().map(|walker| walker.chain.spins[layer.index()].clone()).collect::<Vec<_>>()
        };
        let befores: Vec<_> = layers.iter().map(|&layer| before(layer, walkers)).collect();
        for &layer in layers {
            let screen = self.screen(walkers, layer);
            let (mut screened, mut others): (Vec<_>, Vec<_>) = (walkers
                .iter_mut()
                .map(|walker| &mut **walker))
            .partition(|walker| screen.is_some_and(|screen| self.can_estimate(walker, layer, screen)));
            if let Some(screen) = screen {
                self.draw_from_estimates(&mut screened, layer, screen);
            }
            self.find_fields(&mut others, layer, 0..self.couplings.size(layer));
            others.iter_mut().for_each(|walker| self.draw(walker, layer));
        }
        for (&layer, befores) in layers.iter().zip(befores) {
            for (walker, before) in walkers.iter_mut().zip(befores) {
                walker.flips.between(before.words(), walker.chain.spins[layer.index()].words(), 0);
            }
            self.follow(walkers, layer);
        }
    }

    fn draw(&self, Walker { chain, messages, fields, .. }: &mut Walker<F>, layer: Layer) {
        let (fields, drive) = (self.fields(messages, fields, layer), self.drive(chain.temperature));
        if drive.mean != 0.0 || drive.bias != 0.0 {
            let before = chain.spins[layer.index()].clone();
            let (total, mut thresholds) = (before.total(), [0.0; 64]);
            for (site, &field) in fields[..before.size()].iter().enumerate() {
                if site % 64 == 0 {
                    self.thresholds(chain, before.words()[site / 64], &mut thresholds);
                }
                if (drive.on(field, total - before.sign(site)) > thresholds[site % 64]) != before.is_up(site)
                {
                    chain.spins[layer.index()].flip(site);
                }
            }
        } else if chain.temperature == 0.0 {
            chain.spins[layer.index()].edit(|words| quench(self.isa, fields, words));
        } else {
            let lanes = &mut chain.stream.lanes;
            chain.spins[layer.index()].edit(|words| heat_bath(self.isa, lanes, drive.gain, fields, words));
        }
    }
}
