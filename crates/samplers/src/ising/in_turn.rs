//! One spin after another.

use hebbflow_kernels::{Field, Lanes, Turn, fetch_after, logistic_noise, update_in_turn};
use hebbflow_model::Layer;

use super::{Network, Walker};

/// Thresholds are cheaper when several blocks have theirs drawn together.
const BLOCKS_DRAWN: usize = 4;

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

    /// What the drive on each spin of some words must exceed for it to be up afterwards.
    pub(super) fn thresholds(
        &self,
        temperature: f64,
        lanes: &mut Lanes,
        words: &[u64],
        thresholds: &mut [[f32; 64]],
    ) {
        if temperature > 0.0 {
            return logistic_noise(self.isa, lanes, &mut thresholds[..words.len()]);
        }
        for (thresholds, word) in thresholds.iter_mut().zip(words) {
            *thresholds = std::array::from_fn(|place| cold_threshold(word >> place & 1 == 1));
        }
    }

    /// One layer, first spin to last. Within a block of 64 only the block's fields follow each flip; the rest
    /// catch up after it, for all chains while its rows are in cache.
    pub(super) fn update_in_order(&self, walkers: &mut [&mut Walker<F>]) {
        let mut totals: Vec<_> = walkers.iter().map(|walker| walker.chain.spins[0].total()).collect();
        let drives: Vec<_> = walkers.iter().map(|walker| self.drive(walker.chain.temperature)).collect();
        let mut thresholds = vec![[[0.0; 64]; BLOCKS_DRAWN]; walkers.len()];
        for (index, doubled) in self.doubled.chunks(64).enumerate() {
            self.find_fields(walkers, Layer::Sigma, 64 * index..64 * index + doubled.len());
            let mut turns = Vec::with_capacity(walkers.len());
            for (((walker, thresholds), &total), &drive) in
                walkers.iter_mut().zip(&mut thresholds).zip(&totals).zip(&drives)
            {
                let Walker { chain, messages, fields, .. } = &mut **walker;
                let words = &chain.spins[0].words()[index..];
                if index % BLOCKS_DRAWN == 0 {
                    let words = &words[..words.len().min(BLOCKS_DRAWN)];
                    self.thresholds(chain.temperature, &mut chain.stream.lanes, words, thresholds);
                }
                let fields = &self.fields(messages, fields, Layer::Sigma).as_chunks().0[index];
                turns.push(Turn {
                    spins: words[0],
                    total,
                    drive,
                    fields,
                    thresholds: &thresholds[index % BLOCKS_DRAWN],
                });
            }
            update_in_turn(self.isa, doubled, &mut turns);
            let afters: Vec<_> = turns.into_iter().map(|turn| turn.spins).collect();
            for ((walker, total), after) in walkers.iter_mut().zip(&mut totals).zip(afters) {
                let before = walker.chain.spins[0].words()[index];
                walker.chain.spins[0].edit(|words| words[index] = after);
                walker.flips.between(&[before], &[after], 64 * index);
                *total += 2 * (walker.flips.up.len() as i32 - walker.flips.down.len() as i32);
            }
            self.follow(walkers, Layer::Sigma);
            fetch_after(doubled);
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
            let mut thresholds = [[0.0; 64]];
            self.thresholds(
                walker.chain.temperature,
                &mut walker.chain.stream.lanes,
                &[word],
                &mut thresholds,
            );
            for (&(layer, site), threshold) in turns.iter().zip(thresholds[0]) {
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
