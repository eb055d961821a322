//! One spin after another.

use hebbflow_kernels::{Field, Turn, logistic_noise, update_in_turn};
use hebbflow_model::Layer;

use super::network::{Network, Walker};
use crate::ensemble::Chain;

/// At T = 0, what the drive must exceed for the spin to be up afterwards: a zero field keeps it.
fn cold_threshold(is_up: bool) -> f32 {
    if is_up { -f32::MIN_POSITIVE } else { 0.0 }
}

impl<F: Field> Network<'_, F> {
    pub(super) fn find_couplings_within_blocks(&mut self) {
        let rows = &self.couplings.rows[0];
        let row = |site: usize, columns: std::ops::Range<usize>| {
            columns.map(move |column| F::wrap(rows.get(site, column)))
        };
        self.doubled = vec![[F::default(); 64]; rows.rows()];
        for (index, block) in self.doubled.chunks_mut(64).enumerate() {
            let sites = 64 * index..64 * index + block.len();
            if self.factored {
                let vectors: Vec<Vec<F>> =
                    sites.clone().map(|site| row(site, 0..rows.stride()).collect()).collect();
                let vectors: Vec<&[F]> = vectors.iter().map(Vec::as_slice).collect();
                let mut results: Vec<_> = block.iter_mut().map(|row| &mut row[..]).collect();
                rows.products(self.isa, sites, &vectors, &mut results);
                self.diagonal.extend(block.iter().enumerate().map(|(place, row)| row[place]));
            } else {
                for (site, entries) in sites.clone().zip(block.iter_mut()) {
                    entries
                        .iter_mut()
                        .zip(row(site, sites.clone()))
                        .for_each(|(entry, value)| *entry = value);
                }
            }
            block.as_flattened_mut().iter_mut().for_each(|entry| *entry = entry.plus((*entry).into()));
        }
        self.trace = self.diagonal.iter().map(|&own| i128::from(own.into())).sum();
    }

    /// What the drive on each spin of a word must exceed for it to be up afterwards.
    pub(super) fn thresholds(&self, chain: &mut Chain, word: u64, thresholds: &mut [f32; 64]) {
        if chain.temperature == 0.0 {
            *thresholds = std::array::from_fn(|place| cold_threshold(word >> place & 1 == 1));
        } else {
            logistic_noise(self.isa, &mut chain.stream.lanes, thresholds);
        }
    }

    /// One layer, first spin to last. Within a block of 64 only the block's fields follow each flip; the rest
    /// catch up after it, for all chains while its rows are in cache.
    pub(super) fn update_in_order(&self, walkers: &mut [&mut Walker<F>]) {
        let turn = |Walker { chain, .. }: &Walker<F>| Turn {
            spins: 0,
            total: chain.spins[0].total(),
            drive: self.drive(chain.temperature),
            fields: [F::default(); 64],
            thresholds: [0.0; 64],
        };
        let mut turns: Vec<_> = walkers.iter().map(|walker| turn(walker)).collect();
        for (index, doubled) in self.doubled.chunks(64).enumerate() {
            self.find_fields(walkers, Layer::Sigma, 64 * index..64 * index + doubled.len());
            for (walker, turn) in walkers.iter_mut().zip(&mut turns) {
                turn.spins = walker.chain.spins[0].words()[index];
                turn.fields =
                    self.fields(&walker.messages, &walker.fields, Layer::Sigma).as_chunks().0[index];
                self.thresholds(&mut walker.chain, turn.spins, &mut turn.thresholds);
            }
            update_in_turn(self.isa, doubled, &mut turns);
            for (Walker { chain, flips, .. }, turn) in
                walkers.iter_mut().map(|walker| &mut **walker).zip(&mut turns)
            {
                flips.between(&chain.spins[0].words()[index..=index], &[turn.spins], 64 * index);
                chain.spins[0].edit(|words| words[index] = turn.spins);
                turn.total += 2 * (flips.up.len() as i32 - flips.down.len() as i32);
            }
            self.follow(walkers, Layer::Sigma);
        }
    }

    /// Every spin of these layers, in one random order.
    pub(super) fn update_shuffled(&self, walker: &mut Walker<F>, layers: &[Layer]) {
        let sites = |&layer: &Layer| (0..self.couplings.size(layer)).map(move |site| (layer, site));
        let mut order: Vec<_> = layers.iter().flat_map(sites).collect();
        let count = order.len();
        walker.chain.stream.choose(&mut order, count);
        let (drive, mut total) = (self.drive(walker.chain.temperature), walker.chain.spins[0].total());
        for turns in order.chunks(64) {
            let word = turns.iter().rev().fold(0, |word, &(layer, site)| {
                word << 1 | u64::from(walker.chain.spins[layer.index()].is_up(site))
            });
            let mut thresholds = [0.0; 64];
            self.thresholds(&mut walker.chain, word, &mut thresholds);
            for (&(layer, site), threshold) in turns.iter().zip(thresholds) {
                let (rows, spin) =
                    (&self.couplings.rows[layer.index()], walker.chain.spins[layer.index()].sign(site));
                let source = self.weighted(&walker.messages, layer);
                let field = if self.factored { rows.product(self.isa, site, &source) } else { source[site] };
                let own = self.diagonal.get(site).map_or(0, |&own| own.into() * i64::from(spin));
                if (drive.on(field.plus(-own), total - spin) > threshold) != (spin > 0) {
                    walker.chain.spins[layer.index()].flip(site);
                    let flipped = [site as u32];
                    let (up, down) = flipped.split_at(usize::from(spin < 0));
                    rows.add_rows(self.isa, up, down, 1, &mut walker.messages[layer.index()]);
                    (total, walker.moved) = (total - 2 * spin, true);
                }
            }
        }
    }
}
