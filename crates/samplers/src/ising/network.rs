//! The sums that follow from a chain's spins, and the fields that follow from those.

use hebbflow_kernels::{Change, Drive, Field, Isa, subtract_signed};
use hebbflow_model::Layer;
use hebbflow_physics::{Couplings, Flips, Form};

use super::screened::Guess;
use super::share::in_parts;
use crate::ensemble::Chain;

/// Adding an entry of a scattered row takes as long as this many products.
const COST_OF_ADDING: usize = 4;

/// A chain, with the sums that follow from its spins.
pub struct Walker<F> {
    pub chain: Chain,
    /// For each layer, Σ σ_i × (row i): the fields that it makes if the couplings
    /// are dense, and its overlaps with the factors if not.
    pub messages: Vec<Vec<F>>,
    /// Factored couplings' fields, while they are needed.
    pub fields: Vec<Vec<F>>,
    /// By layer.
    pub guesses: [Guess; 2],
    /// Of the spins just updated.
    pub flips: Flips,
    pub moved: bool,
    /// At T = 0, a sweep that changes nothing is the last that needs computing.
    pub settled: bool,
}

/// The couplings, in the shapes that sweeps read them in.
pub struct Network<'a, F> {
    pub isa: Isa,
    pub couplings: &'a Couplings,
    pub factored: bool,
    /// The factors' weights, unless all are 1.
    pub weights: Option<&'a [i32]>,
    /// With one layer, the J_ii that factors would give, which every field leaves out.
    pub diagonal: Vec<F>,
    /// Their sum.
    pub trace: i128,
    /// With one layer, twice each spin's couplings within its block of 64.
    pub doubled: Vec<[F; 64]>,
}

impl<'a, F: Field> Network<'a, F> {
    pub fn new(couplings: &'a Couplings) -> Self {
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
        network
    }

    pub fn walker(&self, chain: Chain) -> Walker<F> {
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
    pub fn find_messages(&self, walkers: &mut [&mut Walker<F>]) {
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
    pub fn follow(&self, walkers: &mut [&mut Walker<F>], layer: Layer) {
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
    pub fn weighted<'m>(&self, messages: &'m [Vec<F>], layer: Layer) -> std::borrow::Cow<'m, [F]> {
        let mut message = std::borrow::Cow::from(&messages[self.couplings.source(layer).index()]);
        if let Some(weights) = self.weights {
            for (value, &weight) in message.to_mut().iter_mut().zip(weights) {
                *value = F::wrap((*value).into() * i64::from(weight));
            }
        }
        message
    }

    /// Fills in every walker's `fields` on some spins of a layer, if the couplings are factored.
    pub fn find_fields(&self, walkers: &mut [&mut Walker<F>], layer: Layer, sites: std::ops::Range<usize>) {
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
    pub fn fields<'w>(&self, messages: &'w [Vec<F>], fields: &'w [Vec<F>], layer: Layer) -> &'w [F] {
        if self.factored { &fields[layer.index()] } else { &messages[self.couplings.source(layer).index()] }
    }

    /// Turns an integer field into 2βh; at T = 0, into some multiple of h.
    pub fn drive(&self, temperature: f64) -> Drive {
        let Couplings { scale, mean, field, .. } = *self.couplings;
        // The cap keeps products finite, far beyond where noise can matter.
        let factor = if temperature == 0.0 { 1.0 / scale } else { (2.0 / temperature).min(1e12 / scale) };
        Drive { gain: (factor * scale) as f32, mean: (factor * mean) as f32, bias: (factor * field) as f32 }
    }
}
