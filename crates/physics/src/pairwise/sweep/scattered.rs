//! Single spins, in an order that is left to chance.

use hebbflow_kernels::{Field, Matrix, cold_threshold};
use hebbflow_model::{Layer, Site, SweepOrder};

use super::ledger::Slots;
use super::network::{Network, Walker};
use super::workspace::STRETCH;

/// A [`Site`] in half the memory.
#[derive(Clone, Copy)]
struct Place {
    layer: Layer,
    index: u32,
}

impl Place {
    #[inline(always)]
    fn site(self) -> Site {
        Site { layer: self.layer, index: self.index as usize }
    }
}

/// What the fields of a layer with factors and a plain intake are made from.
struct Source<'n, F> {
    /// The layer whose message it is.
    layer: usize,
    rows: &'n Matrix,
    diagonal: &'n [F],
}

impl<F: Field> Network<'_, F> {
    pub(super) fn update_scattered(&self, walkers: &mut [&mut Walker<F>], order: &SweepOrder) {
        if let Some(slots) = Slots::of(self) {
            return self.update_on_matrix(walkers, order, &slots);
        }
        let sources: Option<Vec<_>> =
            Layer::first(self.blocks().rows.len()).iter().map(|&layer| self.source(layer)).collect();
        match sources.as_deref() {
            Some(sources) => self.tour(
                walkers,
                order,
                #[inline(always)]
                |messages, site, spin| {
                    let source = &sources[site.layer.index()];
                    less_own(
                        source.rows.row_times(site.index, &messages[source.layer]),
                        source.diagonal,
                        site,
                        spin,
                    )
                },
            ),
            None => {
                self.tour(walkers, order, |messages, site, spin| self.gathered_field(messages, site, spin))
            }
        }
    }

    fn source(&self, layer: Layer) -> Option<Source<'_, F>> {
        let intake = self.intake(layer);
        let block = intake.plain().filter(|_| self.is_factored())?;
        let rows = &self.blocks().rows[layer.index()];
        Some(Source { layer: block.from.index(), rows, diagonal: intake.diagonal() })
    }

    /// From several blocks, or through links.
    fn gathered_field(&self, messages: &[Vec<F>], site: Site, spin: i32) -> F {
        let intake = self.intake(site.layer);
        if self.is_factored() {
            let rows = &self.blocks().rows[site.layer.index()];
            return less_own(
                rows.product(self.isa, site.index, &intake.vector(messages)),
                intake.diagonal(),
                site,
                spin,
            );
        }
        let mut field = [F::default()];
        intake.gather(messages, site.index, &mut field);
        field[0]
    }

    /// `field_on` gets a walker's messages, a site and its spin.
    fn tour(
        &self,
        walkers: &mut [&mut Walker<F>],
        order: &SweepOrder,
        field_on: impl Fn(&[Vec<F>], Site, i32) -> F,
    ) {
        let mut in_sequence = Vec::new();
        for &layer in &order.layers {
            in_sequence.extend((0..self.blocks().size(layer) as u32).map(|index| Place { layer, index }));
        }
        let mut places = Vec::new();
        let mut levels = [0.0; 64 * STRETCH];
        for walker in walkers {
            places.clone_from(&in_sequence);
            order.arrange(&mut places, &mut walker.chain.stream);
            for places in places.chunks(levels.len()) {
                self.drives.levels(&mut walker.chain, places.len(), |turn| places[turn].site(), &mut levels);
                self.isa.run(
                    #[inline(always)]
                    || self.visit(walker, places, &levels, &field_on),
                );
            }
        }
    }

    #[inline(always)]
    fn visit(
        &self,
        walker: &mut Walker<F>,
        places: &[Place],
        levels: &[f32],
        field_on: &impl Fn(&[Vec<F>], Site, i32) -> F,
    ) {
        let drive = self.drives.of(&walker.chain);
        let is_cold = walker.chain.temperature() == 0.0;
        let mut total = self.drives.total(&walker.chain.spins[0]);
        let rows = &self.blocks().rows[..];
        let all_spins = &mut walker.chain.spins[..];
        let messages = &mut walker.messages[..];
        for (place, &level) in places.iter().zip(levels) {
            let site = place.site();
            let layer = site.layer.index();
            let spin = all_spins[layer].sign(site.index);
            let threshold = if is_cold { cold_threshold(level, spin > 0) } else { level };
            if (drive.on((*field_on)(messages, site, spin), total - spin) > threshold) != (spin > 0) {
                all_spins[layer].flip(site.index);
                rows[layer].add_row_times(site.index, -2 * spin, &mut messages[layer]);
                total -= 2 * spin;
                walker.flips += 1;
            }
        }
    }
}

/// Takes out what the factors make a spin add to its own field.
#[inline(always)]
fn less_own<F: Field>(field: F, diagonal: &[F], site: Site, spin: i32) -> F {
    field.plus(diagonal.get(site.index).map_or(0, |&own| -own.into() * i64::from(spin)))
}
