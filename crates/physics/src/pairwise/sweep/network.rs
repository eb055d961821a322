//! The sums that follow from a chain's spins, and the fields that follow from those.

use std::sync::{Arc, OnceLock};

use hebbflow_kernels::{Field, Isa, Multiplier, WordChange, signed_sum, subtract_signed, sum_of_products};
use hebbflow_model::{Chain, Layer};
use hebbflow_samplers::share::in_parts;

use super::drives::Drives;
use super::intake::{Intake, Later, Within};
use super::screened::Guess;
use super::side_by_side::Numbered;
use crate::pairwise::{Block, Blocks, Couplings, Storage};

/// A chain, with the sums that follow from its spins.
pub struct Walker<F> {
    pub chain: Chain,
    /// For each layer, Σ σ_i × (row i): the fields that it makes if the couplings
    /// are dense, and its overlaps with the factors if not.
    pub messages: Vec<Vec<F>>,
    /// By layer, once any has been estimated.
    pub guesses: Vec<Guess>,
    /// In the latest sweep. Before the first, every spin counts.
    pub flips: usize,
    /// Whether the sweep before this one flipped at most a spin for each word.
    pub is_quiet: bool,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    pub is_settled: bool,
}

impl<F> Walker<F> {
    /// It has no sums until a network has started them.
    pub fn new(chain: Chain) -> Self {
        let flips = chain.spins.iter().map(|spins| spins.size()).sum();
        Walker { chain, messages: Vec::new(), guesses: Vec::new(), flips, is_quiet: false, is_settled: false }
    }

    pub fn begin_sweep(&mut self) {
        self.is_quiet = self.flips <= self.chain.spins.iter().map(|spins| spins.words().len()).sum();
        self.flips = 0;
    }
}

/// The couplings, in the shapes that sweeps read them in.
pub struct Network<'a, F> {
    pub isa: Isa,
    pub drives: Drives<'a>,
    given: &'a Blocks,
    /// What the given factors make, while that is quicker to sweep.
    multiplied_out: Option<Arc<Blocks>>,
    /// Of the given rows, by layer.
    multipliers: Vec<Multiplier<'a>>,
    /// By layer.
    intakes: Vec<Intake<F>>,
    numbered: OnceLock<Numbered>,
}

impl<'a, F: Field> Network<'a, F> {
    pub fn new(couplings: &'a Couplings, given: &'a Blocks, multiplied_out: Option<Arc<Blocks>>) -> Self {
        let isa = Isa::active();
        let blocks = multiplied_out.as_deref().unwrap_or(given);
        Network {
            isa,
            drives: Drives::new(couplings, given),
            given,
            multipliers: given.rows.iter().map(|rows| Multiplier::new(isa, rows)).collect(),
            intakes: couplings.layers().iter().map(|&layer| Intake::new(isa, blocks, layer)).collect(),
            multiplied_out,
            numbered: OnceLock::new(),
        }
    }

    #[inline(always)]
    pub fn blocks(&self) -> &Blocks {
        self.multiplied_out.as_deref().unwrap_or(self.given)
    }

    #[inline(always)]
    pub fn intake(&self, layer: Layer) -> &Intake<F> {
        &self.intakes[layer.index()]
    }

    #[inline(always)]
    pub fn is_factored(&self) -> bool {
        self.blocks().storage == Storage::Factored
    }

    /// By word, for a layer whose spins feel one another `within` it.
    pub fn later<'n>(&'n self, layer: Layer, within: &'n Within<F>) -> &'n [Later<F>] {
        within.later(self.isa, self.blocks(), &self.multipliers[layer.index()])
    }

    /// For chains that go side by side.
    pub fn numbered(&self) -> &Numbered {
        self.numbered.get_or_init(|| Numbered::new(self))
    }

    /// The block whose message is a layer's fields as it stands, if there is one.
    #[inline]
    pub fn ready_made(&self, layer: Layer) -> Option<&Block> {
        self.intake(layer).plain().filter(|_| !self.is_factored())
    }

    /// Makes the walkers' sums afresh, as if each spin had just turned from zero.
    pub fn start(&self, walkers: &mut [Walker<F>]) {
        let all_rows = &self.blocks().rows;
        for walker in walkers.iter_mut() {
            walker.guesses.clear();
            walker.messages =
                all_rows.iter().map(|rows| vec![F::default(); rows.stride().next_multiple_of(64)]).collect();
        }
        for (layer, rows) in all_rows.iter().enumerate() {
            for word in 0..rows.rows().div_ceil(64) {
                let flipped = u64::MAX >> (64 - (rows.rows() - 64 * word).min(64));
                let mut changes = Vec::with_capacity(walkers.len());
                for Walker { chain, messages, .. } in walkers.iter_mut() {
                    changes.push(WordChange {
                        flipped,
                        up: chain.spins[layer].words()[word],
                        sums: &mut messages[layer],
                    });
                }
                rows.add_word(self.isa, word, &mut changes, 0);
            }
        }
    }

    /// Makes [`Self::fields`] right on whole words of a layer, from the spin `first` on. Each walker has its `room`.
    pub fn find_fields(
        &self,
        walkers: &[&mut Walker<F>],
        layer: Layer,
        first: usize,
        rooms: &mut [&mut [F]],
    ) {
        if self.is_factored() {
            self.multiply_factors(walkers, layer, first, rooms);
        } else if self.ready_made(layer).is_none() {
            for (walker, room) in walkers.iter().zip(rooms) {
                self.intake(layer).gather(&walker.messages, first, room);
            }
        }
    }

    fn multiply_factors(
        &self,
        walkers: &[&mut Walker<F>],
        layer: Layer,
        first: usize,
        rooms: &mut [&mut [F]],
    ) {
        let intake = self.intake(layer);
        let vectors: Vec<_> = walkers.iter().map(|walker| intake.vector(&walker.messages)).collect();
        let terms = vectors.len() * self.given.rows[layer.index()].columns();
        in_parts(first, rooms, terms, |first, rooms| {
            self.multipliers[layer.index()].products(first, &vectors, rooms)
        });
        let Some(diagonal) = intake.diagonal().get(first..).filter(|diagonal| !diagonal.is_empty()) else {
            return;
        };
        for (walker, room) in walkers.iter().zip(rooms) {
            subtract_signed(
                self.isa,
                diagonal,
                &walker.chain.spins[layer.index()].words()[first / 64..],
                room,
            );
        }
    }

    /// A layer's fields in units of the scale, after [`Self::find_fields`] with the same `first` and `room`.
    #[inline]
    pub fn fields<'w>(&self, messages: &'w [Vec<F>], layer: Layer, first: usize, room: &'w [F]) -> &'w [F] {
        match self.ready_made(layer) {
            Some(block) => &messages[block.from.index()][block.first_column + first..][..room.len()],
            None => room,
        }
    }

    /// H, for symmetric couplings.
    pub fn energy(&self, walker: &Walker<F>) -> f64 {
        let mut both_ways = 0.0;
        for block in self.blocks().list.iter().filter(|block| block.from >= block.to) {
            let product = self.block_product(walker, block);
            // The processor converts only 64 bits by itself.
            let one_way = block.strength
                * i64::try_from(product).map_or_else(|_| to_float(product), |short| short as f64);
            both_ways += if block.from == block.to { one_way } else { 2.0 * one_way };
        }
        self.drives.energy(both_ways, &walker.chain.spins)
    }

    /// σ·Wτ is σ·h for dense couplings, and Σ_pq G_pq (x_p·τ)(x_q·σ) less the diagonal for factored ones.
    fn block_product(&self, walker: &Walker<F>, block: &Block) -> i128 {
        if !self.is_factored() {
            let spins = walker.chain.spins[block.to.index()].words();
            return signed_sum(self.isa, &walker.messages[block.from.index()][block.first_column..], spins);
        }
        let source = block.linked(&walker.messages[block.from.index()]);
        let within = self.intake(block.to).within.as_ref().filter(|_| block.from == block.to);
        sum_of_products(self.isa, &walker.messages[block.to.index()], &source)
            - within.map_or(0, |own| own.trace)
    }
}

#[cold]
#[inline(never)]
fn to_float(whole: i128) -> f64 {
    whole as f64
}
