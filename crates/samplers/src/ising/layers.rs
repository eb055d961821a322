//! Whole layers at once.

use hebbflow_kernels::{Field, Undecided, heat_bath, heat_bath_within, list_bits, quench};
use hebbflow_model::Layer;

use super::{Network, Walker};

impl<F: Field> Network<'_, F> {
    /// Draws these layers anew, all from the fields that the present state gives.
    pub(super) fn update_at_once(&self, walkers: &mut [&mut Walker<F>], layers: &[Layer]) {
        let before = |layer: Layer, walkers: &[&mut Walker<F>]| {
            walkers.iter().map(|walker| walker.chain.spins[layer.index()].clone()).collect::<Vec<_>>()
        };
        let befores: Vec<_> = layers.iter().map(|&layer| before(layer, walkers)).collect();
        for &layer in layers {
            let (sites, is_warm) =
                (0..self.couplings.size(layer), |walker: &&mut Walker<F>| walker.chain.temperature > 0.0);
            match &self.screens[layer.index()] {
                Some(screen) if walkers.iter().all(is_warm) => {
                    let (mut open, mut listed) = (Undecided::default(), Vec::new());
                    let margins = self.multiply(walkers, layer, sites, |vectors, fields| {
                        screen.borrow_mut().estimate(vectors, fields)
                    });
                    walkers.iter_mut().zip(margins).for_each(|(walker, margin)| {
                        self.draw_from_estimates(walker, layer, margin, &mut open, &mut listed)
                    });
                }
                _ => {
                    self.find_fields(walkers, layer, sites);
                    walkers.iter_mut().for_each(|walker| self.draw(walker, layer));
                }
            }
        }
        for (&layer, befores) in layers.iter().zip(befores) {
            for (walker, before) in walkers.iter_mut().zip(befores) {
                walker.flips.between(before.words(), walker.chain.spins[layer.index()].words(), 0);
            }
            self.follow(walkers, layer);
        }
    }

    fn draw_from_estimates(
        &self,
        Walker { chain, messages, fields, .. }: &mut Walker<F>,
        layer: Layer,
        margin: F,
        open: &mut Undecided,
        sites: &mut Vec<u32>,
    ) {
        let (gain, spins) = (self.drive(chain.temperature).gain, &mut chain.spins[layer.index()]);
        spins.edit(|words| {
            heat_bath_within(
                self.isa,
                &mut chain.stream.lanes,
                gain,
                &fields[layer.index()],
                margin,
                words,
                open,
            )
        });
        list_bits(self.isa, &open.words, spins.words(), 0, sites);
        sites.truncate(sites.partition_point(|&site| (site as usize) < spins.size()));
        let exact = self.couplings.rows[layer.index()].some_products(
            self.isa,
            sites,
            &self.weighted(messages, layer),
        );
        spins.edit(|words| {
            for (field, site) in exact.into_iter().zip(sites.iter().map(|&site| site as usize)) {
                words[site / 64] |=
                    u64::from(field.to_f32() * gain > open.thresholds.as_flattened()[site]) << (site % 64);
            }
        });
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
