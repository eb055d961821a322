//! Whole layers at once.

use hebbflow_kernels::{Field, heat_bath, quench};
use hebbflow_model::Layer;
use hebbflow_physics::Flips;

use super::{Network, Walker};

impl<F: Field> Network<'_, F> {
    /// Draws these layers anew, all from the fields that the present state gives.
    pub(super) fn update_at_once(&self, walkers: &mut [&mut Walker<F>], layers: &[Layer], flips: &mut Flips) {
        for &layer in layers {
            self.find_fields(walkers, layer, 0..self.couplings.size(layer));
        }
        for walker in walkers {
            let before: Vec<_> =
                layers.iter().map(|layer| walker.chain.spins[layer.index()].clone()).collect();
            layers.iter().for_each(|&layer| self.draw(walker, layer));
            for (&layer, before) in layers.iter().zip(before) {
                flips.between(&before, &walker.chain.spins[layer.index()]);
                self.follow(walker, layer, flips);
            }
        }
    }

    fn draw(&self, Walker { chain, messages, fields, .. }: &mut Walker<F>, layer: Layer) {
        let (fields, drive) = (self.fields(messages, fields, layer), self.drive(chain.temperature));
        if drive.mean != 0.0 || drive.bias != 0.0 {
            let (before, mut thresholds) = (chain.spins[layer.index()].clone(), [0.0; 64]);
            let total = before.total();
            for (site, &field) in fields[..before.size()].iter().enumerate() {
                if site % 64 == 0 {
                    thresholds = self.thresholds(chain, before.words()[site / 64]);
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
