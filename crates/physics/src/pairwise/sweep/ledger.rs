//! Single spins in an order that is left to chance, on a dense matrix.
//!
//! Such a sweep spends its time in storing the fields after each flip. So flips go to sums of 16 bits, which take half as
//! many stores, and those are added to the fields before they could overflow.

use hebbflow_kernels::{Drive, Field, Matrix, cold_threshold};
use hebbflow_model::{Layer, Site, SweepOrder};

use super::network::{Network, Walker};
use super::workspace::STRETCH;

/// Short sums that can take fewer rows do not repay their upkeep.
const LEAST_RUN: usize = 4;

/// With all messages laid end to end, each spin has a slot: the place of its field.
pub(super) struct Slots {
    /// By layer: where its message begins, and at last where they end.
    messages: Vec<usize>,
    /// By layer: the slot of its first spin, which is a multiple of 64.
    firsts: Vec<usize>,
    /// By word of slots.
    layers: Vec<Layer>,
}

impl Slots {
    /// `None` unless the fields of every layer stand ready in some message.
    pub fn of<F: Field>(network: &Network<F>) -> Option<Slots> {
        let all_rows = &network.blocks().rows;
        let mut messages = vec![0];
        for (layer, rows) in all_rows.iter().enumerate() {
            messages.push(messages[layer] + rows.stride().next_multiple_of(64));
        }
        let mut firsts = Vec::new();
        let mut layers = vec![Layer::Sigma; messages[all_rows.len()] / 64];
        for (layer, rows) in Layer::ALL.into_iter().zip(all_rows) {
            let block = network.ready_made(layer)?;
            let first = messages[block.from.index()] + block.first_column;
            layers[first / 64..][..rows.rows().div_ceil(64)].fill(layer);
            firsts.push(first);
        }
        Some(Slots { messages, firsts, layers })
    }

    #[inline(always)]
    fn site(&self, slot: usize) -> Site {
        let layer = self.layers[slot / 64];
        Site { layer, index: slot - self.firsts[layer.index()] }
    }
}

/// One chain during one sweep, by slot. A field is its booked part plus twice its recent one.
struct Ledger<'a, F, Short> {
    slots: &'a Slots,
    rows: &'a [Matrix],
    /// The rows that a recent sum is sure to hold.
    run: usize,
    booked: Vec<F>,
    recent: Vec<Short>,
    /// By layer: the rows in its recent sums.
    counts: [usize; Layer::ALL.len()],
    spins: Vec<u64>,
    /// Σ σᵢ, if a drive depends on it.
    total: i32,
    flips: usize,
}

impl<F: Field> Network<'_, F> {
    pub(super) fn update_on_matrix(&self, walkers: &mut [&mut Walker<F>], order: &SweepOrder, slots: &Slots) {
        let bound = self.blocks().rows.iter().map(Matrix::bound).fold(1, u32::max);
        match i16::MAX as usize / bound as usize {
            run @ LEAST_RUN.. => self.keep_ledgers::<i16>(walkers, order, slots, run),
            _ => self.keep_ledgers::<F>(walkers, order, slots, usize::MAX),
        }
    }

    fn keep_ledgers<Short: Field>(
        &self,
        walkers: &mut [&mut Walker<F>],
        order: &SweepOrder,
        slots: &Slots,
        run: usize,
    ) {
        let mut in_sequence = Vec::new();
        for &layer in &order.layers {
            let first = slots.firsts[layer.index()];
            in_sequence.extend(first as u32..(first + self.blocks().size(layer)) as u32);
        }
        let mut ledger = Ledger::<F, Short>::new(slots, &self.blocks().rows, run);
        let mut turns = Vec::new();
        let mut levels = [0.0; 64 * STRETCH];
        for walker in walkers {
            turns.clone_from(&in_sequence);
            order.arrange(&mut turns, &mut walker.chain.stream);
            ledger.open(walker, self.drives.total(&walker.chain.spins[0]));
            let drive = self.drives.of(&walker.chain);
            let is_cold = walker.chain.temperature() == 0.0;
            for turns in turns.chunks(levels.len()) {
                let site = |turn: usize| slots.site(turns[turn] as usize);
                self.drives.levels(&mut walker.chain, turns.len(), site, &mut levels);
                self.isa.run(
                    #[inline(always)]
                    || ledger.visit(turns, &levels, drive, is_cold),
                );
            }
            self.isa.run(
                #[inline(always)]
                || ledger.close(walker),
            );
        }
    }
}

impl<'a, F: Field, Short: Field> Ledger<'a, F, Short> {
    fn new(slots: &'a Slots, rows: &'a [Matrix], run: usize) -> Self {
        let words = slots.layers.len();
        Ledger {
            slots,
            rows,
            run,
            booked: Vec::with_capacity(64 * words),
            recent: vec![Short::default(); 64 * words],
            counts: [0; Layer::ALL.len()],
            spins: vec![0; words],
            total: 0,
            flips: 0,
        }
    }

    fn open(&mut self, walker: &Walker<F>, total: i32) {
        self.booked.clear();
        walker.messages.iter().for_each(|message| self.booked.extend_from_slice(message));
        for (spins, first) in walker.chain.spins.iter().zip(&self.slots.firsts) {
            self.spins[first / 64..][..spins.words().len()].copy_from_slice(spins.words());
        }
        self.total = total;
    }

    /// Hands the chain back to its walker.
    #[inline(always)]
    fn close(&mut self, walker: &mut Walker<F>) {
        for (layer, (message, spins)) in walker.messages.iter_mut().zip(&mut walker.chain.spins).enumerate() {
            self.book(layer);
            message.copy_from_slice(&self.booked[self.slots.messages[layer]..self.slots.messages[layer + 1]]);
            spins.edit(|words| {
                words.copy_from_slice(&self.spins[self.slots.firsts[layer] / 64..][..words.len()])
            });
        }
        walker.flips += std::mem::take(&mut self.flips);
    }

    #[inline(always)]
    fn visit(&mut self, turns: &[u32], levels: &[f32], drive: Drive, is_cold: bool) {
        let mut turns = turns.iter().zip(levels);
        loop {
            let total = self.total;
            // The usual case has a loop of its own, with half the instructions.
            let next = if drive.mean == 0.0 && !is_cold {
                self.next_flip(
                    &mut turns,
                    #[inline(always)]
                    |field, level, _| drive.on(field, 0) > level,
                )
            } else {
                self.next_flip(
                    &mut turns,
                    #[inline(always)]
                    |field, level, is_up| {
                        let threshold = if is_cold { cold_threshold(level, is_up) } else { level };
                        drive.on(field, total + 1 - 2 * i32::from(is_up)) > threshold
                    },
                )
            };
            let Some(slot) = next else { return };
            self.flip(slot);
        }
    }

    /// `wants_up` gets a spin's field, its level, and whether it is up.
    #[inline(always)]
    fn next_flip<'t>(
        &self,
        turns: &mut impl Iterator<Item = (&'t u32, &'t f32)>,
        wants_up: impl Fn(F, f32, bool) -> bool,
    ) -> Option<usize> {
        let spins = &self.spins[..];
        let booked = &self.booked[..];
        let recent = &self.recent[..booked.len()];
        for (&slot, &level) in turns {
            let slot = slot as usize;
            let is_up = spins[slot / 64] >> (slot % 64) & 1 == 1;
            if wants_up(booked[slot].plus(recent[slot].into().wrapping_mul(2)), level, is_up) != is_up {
                return Some(slot);
            }
        }
        None
    }

    #[inline(always)]
    fn flip(&mut self, slot: usize) {
        let site = self.slots.site(slot);
        let layer = site.layer.index();
        self.spins[slot / 64] ^= 1 << (slot % 64);
        let spin = 2 * (self.spins[slot / 64] >> (slot % 64) & 1) as i32 - 1;
        self.rows[layer].add_row_times(site.index, spin, &mut self.recent[self.slots.messages[layer]..]);
        self.total += 2 * spin;
        self.flips += 1;
        self.counts[layer] += 1;
        if self.counts[layer] == self.run {
            self.book(layer);
        }
    }

    /// Empties the recent sums of a layer's message.
    #[inline(always)]
    fn book(&mut self, layer: usize) {
        let message = self.slots.messages[layer]..self.slots.messages[layer + 1];
        for (booked, recent) in self.booked[message.clone()].iter_mut().zip(&mut self.recent[message]) {
            *booked = booked.plus(std::mem::take(recent).into().wrapping_mul(2));
        }
        self.counts[layer] = 0;
    }
}
