//! The heat bath for spins ±1: P(σ_i = +1) = (1 + tanh βh_i)/2. At T = 0 a zero field keeps the spin.

mod in_turn;
mod layers;
mod screened;
mod share;

use hebbflow_kernels::{Change, Drive, Field, Isa, signed_sum, subtract_signed, sum_of_products};
use hebbflow_model::Layer;
use hebbflow_physics::{Couplings, Flips, Form};

use self::screened::Guess;
use self::share::{Taken, in_groups, in_parts};
use crate::ensemble::{Chain, Ensemble};
use crate::{Schedule, Update};

/// Adding an entry of a scattered row takes as long as this many products.
const COST_OF_ADDING: usize = 4;
/// And drawing a spin, as this many.
const COST_OF_DRAWING: usize = 100;

pub fn ensemble<'a>(
    couplings: &'a Couplings,
    schedule: &Schedule,
    chains: Vec<Chain>,
) -> Box<dyn Ensemble + 'a> {
    // One flip changes a field by up to twice a coupling.
    if couplings.field_bound() < 1 << 30 {
        Box::new(Ising::<i32>::new(couplings, schedule, chains))
    } else {
        Box::new(Ising::<i64>::new(couplings, schedule, chains))
    }
}

/// A chain, with the sums that follow from its spins.
struct Walker<F> {
    chain: Chain,
    /// For each layer, Σ σ_i × (row i): the fields that it makes if the couplings
    /// are dense, and its overlaps with the factors if not.
    messages: Vec<Vec<F>>,
    /// Factored couplings' fields, while they are needed.
    fields: Vec<Vec<F>>,
    /// By layer.
    guesses: [Guess; 2],
    /// Of the spins just updated.
    flips: Flips,
    moved: bool,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    settled: bool,
}

struct Ising<'a, F> {
    network: Network<'a, F>,
    schedule: Schedule,
    walkers: Vec<Walker<F>>,
    _thread: Taken,
}

/// The couplings, in the shapes that sweeps read them in.
struct Network<'a, F> {
    isa: Isa,
    couplings: &'a Couplings,
    factored: bool,
    /// The factors' weights, unless all are 1.
    weights: Option<&'a [i32]>,
    /// With one layer, the J_ii that factors would give, which every field leaves out.
    diagonal: Vec<F>,
    /// Their sum.
    trace: i128,
    /// With one layer, twice each spin's couplings within its block of 64.
    doubled: Vec<[F; 64]>,
}

impl<'a, F: Field> Ising<'a, F> {
    fn new(couplings: &'a Couplings, schedule: &Schedule, chains: Vec<Chain>) -> Self {
        let weights = match &couplings.form {
            Form::Factored { weights } if weights.iter().any(|&weight| weight != 1) => {
                Some(weights.as_slice())
            }
            _ => None,
        };
        let (isa, factored) = (Isa::active(), couplings.form != Form::Dense);
        let mut network = Network {
            isa,
            couplings,
            factored,
            weights,
            diagonal: Vec::new(),
            trace: 0,
            doubled: Vec::new(),
        };
        if couplings.rows.len() == 1 {
            network.find_couplings_within_blocks();
        }
        let mut walkers: Vec<_> = chains.into_iter().map(|chain| network.walker(chain)).collect();
        network.find_messages(&mut walkers.iter_mut().collect::<Vec<_>>());
        Ising { network, schedule: *schedule, walkers, _thread: Taken::new() }
    }
}

impl<F: Field> Network<'_, F> {
    fn walker(&self, chain: Chain) -> Walker<F> {
        let zeros = |length: usize| vec![F::default(); length.next_multiple_of(64)];
        let messages = self.couplings.rows.iter().map(|rows| zeros(rows.stride())).collect();
        let fields =
            chain.spins.iter().map(|spins| zeros(if self.factored { spins.size() } else { 0 })).collect();
        Walker {
            chain,
            messages,
            fields,
            guesses: Default::default(),
            flips: Flips::default(),
            moved: false,
            settled: false,
        }
    }

    /// Starts the walkers' sums, as if each spin had just turned from zero, a band of rows at a time.
    fn find_messages(&self, walkers: &mut [&mut Walker<F>]) {
        for &layer in self.couplings.layers() {
            let opposites: Vec<_> =
                walkers.iter().map(|walker| walker.chain.spins[layer.index()].opposite()).collect();
            let words = self.couplings.size(layer).div_ceil(64);
            for band in (0..words).step_by(2).map(|first| first..words.min(first + 2)) {
                for (Walker { chain, flips, .. }, opposite) in
                    walkers.iter_mut().map(|walker| &mut **walker).zip(&opposites)
                {
                    let spins = &chain.spins[layer.index()].words()[band.clone()];
                    flips.between(&opposite.words()[band.clone()], spins, 64 * band.start);
                }
                self.add_flips(walkers, layer, 0);
            }
        }
    }

    /// Brings the walkers' sums up to date with their `flips`.
    fn follow(&self, walkers: &mut [&mut Walker<F>], layer: Layer) {
        walkers.iter_mut().for_each(|walker| walker.moved |= !walker.flips.is_empty());
        self.add_flips(walkers, layer, 1);
    }

    /// Each flip counts 2^`shift` times.
    fn add_flips(&self, walkers: &mut [&mut Walker<F>], layer: Layer, shift: u32) {
        let (rows, mut all_flips, mut sums) = (
            &self.couplings.rows[layer.index()],
            Vec::with_capacity(walkers.len()),
            Vec::with_capacity(walkers.len()),
        );
        for Walker { flips, messages, .. } in
            walkers.iter_mut().map(|walker| &mut **walker).filter(|walker| !walker.flips.is_empty())
        {
            all_flips.push((&flips.up[..], &flips.down[..]));
            sums.push(&mut messages[layer.index()][..]);
        }
        let count = all_flips.iter().map(|(up, down)| up.len() + down.len()).sum::<usize>();
        in_parts(0, &mut sums, count * COST_OF_ADDING, |first, sums| {
            let changes =
                sums.iter_mut().zip(&all_flips).map(|(sums, &(plus, minus))| Change { plus, minus, sums });
            rows.add_rows_to_all(self.isa, first, &mut changes.collect::<Vec<_>>(), shift)
        });
    }

    /// What a layer's rows are multiplied with to give its fields.
    fn weighted<'m>(&self, messages: &'m [Vec<F>], layer: Layer) -> std::borrow::Cow<'m, [F]> {
        let mut message = std::borrow::Cow::from(&messages[self.couplings.source(layer).index()]);
        if let Some(weights) = self.weights {
            for (value, &weight) in message.to_mut().iter_mut().zip(weights) {
                *value = F::wrap((*value).into() * i64::from(weight));
            }
        }
        message
    }

    /// Fills in every walker's `fields` on some spins of a layer, if the couplings are factored.
    fn find_fields(&self, walkers: &mut [&mut Walker<F>], layer: Layer, sites: std::ops::Range<usize>) {
        if !self.factored || walkers.is_empty() {
            return;
        }
        let rows = &self.couplings.rows[layer.index()];
        let (vectors, mut fields): (Vec<_>, Vec<_>) = (walkers.iter_mut())
            .map(|walker| {
                (self.weighted(&walker.messages, layer), &mut walker.fields[layer.index()][sites.clone()])
            })
            .unzip();
        let vectors: Vec<_> = vectors.iter().map(AsRef::as_ref).collect();
        in_parts(sites.start, &mut fields, vectors.len() * rows.columns(), |first, fields| {
            rows.products(self.isa, first..first + fields[0].len(), &vectors, fields)
        });
        if !self.diagonal.is_empty() {
            for Walker { chain, fields, .. } in walkers.iter_mut().map(|walker| &mut **walker) {
                let words =
                    fields[0][sites.clone()].chunks_mut(64).zip(self.diagonal[sites.clone()].chunks(64));
                for ((fields, diagonal), &word) in words.zip(&chain.spins[0].words()[sites.start / 64..]) {
                    subtract_signed(self.isa, diagonal, word, fields);
                }
            }
        }
    }

    /// Where a layer's fields are, after [`Self::find_fields`].
    fn fields<'w>(&self, messages: &'w [Vec<F>], fields: &'w [Vec<F>], layer: Layer) -> &'w [F] {
        if self.factored { &fields[layer.index()] } else { &messages[self.couplings.source(layer).index()] }
    }

    /// Turns an integer field into 2βh; at T = 0, into some multiple of h.
    fn drive(&self, temperature: f64) -> Drive {
        let Couplings { scale, mean, field, .. } = *self.couplings;
        // The cap keeps products finite, far beyond where noise can matter.
        let factor = if temperature == 0.0 { 1.0 / scale } else { (2.0 / temperature).min(1e12 / scale) };
        Drive { gain: (factor * scale) as f32, mean: (factor * mean) as f32, bias: (factor * field) as f32 }
    }
}

impl<F: Field> Ensemble for Ising<'_, F> {
    fn sweep(&mut self) {
        let Schedule { update, first, clamp, .. } = self.schedule;
        let network = &self.network;
        let walkers: Vec<_> = self.walkers.iter_mut().filter(|walker| !walker.settled).collect();
        if walkers.is_empty() {
            return;
        }
        let mut free = network.couplings.layers().to_vec();
        free.retain(|&layer| Some(layer) != clamp);
        free.sort_by_key(|&layer| layer != first);
        let terms =
            network.couplings.rows.iter().map(|rows| rows.rows() * (rows.columns() + COST_OF_DRAWING)).sum();
        in_groups(walkers, terms, |walkers| {
            match update {
                Update::Parallel => network.update_at_once(walkers, &free),
                Update::Shuffled => {
                    walkers.iter_mut().for_each(|walker| network.update_shuffled(walker, &free))
                }
                _ if network.couplings.rows.len() == 1 => network.update_in_order(walkers),
                _ => free.iter().for_each(|&layer| network.update_at_once(walkers, &[layer])),
            }
            for walker in walkers {
                walker.settled = !std::mem::take(&mut walker.moved) && walker.chain.temperature == 0.0;
            }
        });
    }

    fn chain(&self, index: usize) -> &Chain {
        &self.walkers[index].chain
    }

    fn set_temperature(&mut self, index: usize, temperature: f64) {
        self.walkers[index].chain.temperature = temperature;
    }

    /// σ·Wτ is σ·h for dense couplings, and Σ_p w_p (x_p·σ)(x̄_p·τ) for factored ones.
    fn energy(&self, index: usize) -> f64 {
        let (network, Walker { chain, messages, .. }) = (&self.network, &self.walkers[index]);
        let (couplings, spins) = (network.couplings, &chain.spins[0]);
        let source = network.weighted(messages, Layer::Sigma);
        let both_ways = if network.factored {
            sum_of_products(network.isa, &messages[0], &source) - network.trace
        } else {
            signed_sum(network.isa, &source, spins.words())
        };
        if couplings.rows.len() == 2 {
            return -couplings.scale * both_ways as f64;
        }
        let total = f64::from(spins.total());
        let pairs =
            couplings.scale * both_ways as f64 + couplings.mean * (total * total - spins.size() as f64);
        -pairs / 2.0 - couplings.field * total
    }
}
