//! The heat bath on single spins in any order, from a few factors of one byte, whose overlaps fit in 16 bits.
//!
//! The chains go side by side. A turn finds the fields of all, four at a time, before it makes any flip. So one wrong
//! guess of a branch serves them all.

use crate::bits::negative;
use crate::isa::keep_loop_scalar;
use crate::register::Register;
use crate::{Drive, Isa, Line, Matrix};

/// The chains whose spins are decided together.
const TEAM: usize = 32;

/// The factors of all layers. Spins are numbered through the layers, each of which begins a word of 64.
pub struct ShortFactors {
    /// The lines of a row, and of a layer's overlaps.
    width: usize,
    layers: usize,
    rows: Vec<[i8; 32]>,
    /// One for each row. No layer in them is beyond `layers`.
    roles: Vec<Role>,
}

#[derive(Clone, Copy)]
struct Role {
    /// The layer whose overlaps give the spin's field.
    source: u16,
    layer: u16,
    /// What the factors make it add to its own field, which is left out.
    own: i32,
}

/// One chain during one sweep.
#[derive(Clone)]
pub struct Visitor {
    /// In the order of their turns.
    pub sites: Vec<u32>,
    /// For each turn: that of a spin that is down, and of one that is up.
    pub thresholds: Vec<[f32; 2]>,
    /// The other spins' sum has no part in it.
    pub drive: Drive,
    pub spins: Vec<u64>,
    /// Layer after layer.
    pub overlaps: Vec<Line>,
}

impl ShortFactors {
    pub const TOGETHER: usize = 4;

    /// Without any spins yet.
    pub fn new(columns: usize, layers: u16) -> ShortFactors {
        ShortFactors {
            width: columns.div_ceil(32),
            layers: layers.into(),
            rows: Vec::new(),
            roles: Vec::new(),
        }
    }

    /// Appends the spins of a `layer`, whose fields come from the overlaps of `source`. The `diagonal` may be empty.
    pub fn add_layer(&mut self, isa: Isa, factors: &Matrix, [layer, source]: [u16; 2], diagonal: &[i32]) {
        assert!(usize::from(layer.max(source)) < self.layers && factors.columns().div_ceil(32) == self.width);
        assert!(Matrix::entry_bytes(factors.bound()) == 1, "the factors must be bytes");
        for site in 0..factors.rows().next_multiple_of(64) {
            if site < factors.rows() {
                let row = factors.row_as_vector::<i8>(isa, site);
                self.rows.extend(&row.as_chunks::<32>().0[..self.width]);
            } else {
                self.rows.extend(std::iter::repeat_n([0; 32], self.width));
            }
            self.roles.push(Role { source, layer, own: diagonal.get(site).copied().unwrap_or(0) });
        }
    }

    /// The lines of one layer's overlaps.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Makes every visit of each chain. They all have equally many.
    pub fn visit(&self, isa: Isa, visitors: &mut [[Visitor; ShortFactors::TOGETHER]]) {
        let Some(turns) = visitors.first().map(|four| four[0].sites.len()) else { return };
        assert!(self.roles.len().checked_mul(self.width) == Some(self.rows.len()));
        for visitor in visitors.as_flattened() {
            assert!(visitor.sites.len() == turns && visitor.thresholds.len() == turns);
            assert!(64 * visitor.spins.len() == self.roles.len());
            assert!(self.layers.checked_mul(self.width) == Some(visitor.overlaps.len()));
        }
        visit(isa, self, turns, visitors);
    }
}

kernel! {
    fn visit(factors: &ShortFactors, turns: usize, visitors: &mut [[Visitor; 4]]), with R {
        for team in visitors.chunks_mut(TEAM / 4) {
            let mut ballot = Ballot::new(team.as_flattened());
            for turn in 0..turns {
                // SAFETY: `R` is this function's instruction set, and its one caller has checked the sizes. A spin is
                // flipped only once its site has been checked.
                unsafe {
                    let mut were_up = 0;
                    for (place, four) in (0..TEAM / 4).zip(&*team) {
                        were_up |= ballot.enter::<R>(place, factors, turn, four) << (4 * place);
                    }
                    let mut flipping = (ballot.ups::<R>() ^ were_up) & u32::MAX >> (TEAM - 4 * team.len());
                    while flipping != 0 {
                        flip::<R>(factors, turn, &mut team.as_flattened_mut()[flipping.trailing_zeros() as usize]);
                        flipping &= flipping - 1;
                    }
                }
            }
        }
    }
}

/// What decides one turn of each chain in a team.
#[derive(Default)]
#[repr(C, align(64))]
struct Ballot {
    products: [i32; TEAM],
    /// The part of each product that the spin makes itself.
    own: [i32; TEAM],
    thresholds: [f32; TEAM],
    gains: [f32; TEAM],
    biases: [f32; TEAM],
}

impl Ballot {
    fn new(team: &[Visitor]) -> Ballot {
        let mut ballot = Ballot::default();
        for (chain, visitor) in team.iter().enumerate() {
            ballot.gains[chain] = visitor.drive.gain;
            ballot.biases[chain] = visitor.drive.bias;
        }
        ballot
    }

    /// Takes the four chains from 4 × `place` on, and returns a bit for each whose spin is up. It panics if a site does
    /// not exist.
    ///
    /// # Safety
    /// The processor must have `R`'s instruction set. Each visitor must have a site and thresholds for this turn, a spin
    /// for each of the factors' roles, and overlaps for each of their layers. Each role must have its row.
    #[inline(always)]
    unsafe fn enter<R: Register>(
        &mut self,
        place: usize,
        factors: &ShortFactors,
        turn: usize,
        four: &[Visitor; 4],
    ) -> u32 {
        let width = factors.width;
        // SAFETY: the caller's promises. Finding a site's role checks that it exists, and a role's layers exist.
        unsafe {
            let mut rows = [factors.rows.as_ptr(); 4];
            let mut sources = [std::ptr::null(); 4];
            let mut ups = 0;
            for (chain, visitor) in four.iter().enumerate() {
                let site = *visitor.sites.get_unchecked(turn) as usize;
                let role = factors.roles[site];
                let is_up = (visitor.spins.get_unchecked(site / 64) >> (site % 64) & 1) as u32;
                rows[chain] = rows[chain].add(site * width);
                sources[chain] = visitor.overlaps.as_ptr().add(usize::from(role.source) * width);
                self.own[4 * place + chain] = role.own.wrapping_mul(2 * is_up as i32 - 1);
                self.thresholds[4 * place + chain] = visitor.thresholds.get_unchecked(turn)[is_up as usize];
                ups |= is_up << chain;
                keep_loop_scalar();
            }
            let mut sums = [R::splat(0); 4];
            for offset in (0..width * 64 / R::BYTES).map(|part| part * R::BYTES / 2) {
                for chain in 0..4 {
                    let row = R::widen(rows[chain].cast::<i8>().add(offset));
                    sums[chain] =
                        sums[chain].add_products(row, R::load(sources[chain].cast::<i16>().add(offset)));
                }
            }
            self.products.as_chunks_mut().0[place] = R::totals(sums);
            ups
        }
    }

    /// A bit for each chain whose spin is up after the turn.
    #[inline(always)]
    fn ups<R: Register>(&self) -> u32 {
        let mut masks = [0; TEAM];
        for (chain, mask) in masks.iter_mut().enumerate() {
            let drive = Drive { gain: self.gains[chain], mean: 0.0, bias: self.biases[chain] };
            let field = self.products[chain].wrapping_sub(self.own[chain]);
            *mask = -i32::from(drive.on(field, 0) > self.thresholds[chain]);
        }
        negative::<R>(&masks)
    }
}

/// # Safety
/// As for [`Ballot::enter`], and this turn's site must exist.
#[inline(always)]
unsafe fn flip<R: Register>(factors: &ShortFactors, turn: usize, visitor: &mut Visitor) {
    // SAFETY: the caller's promises, and a role's layers exist.
    unsafe {
        let site = *visitor.sites.get_unchecked(turn) as usize;
        let word = visitor.spins.get_unchecked_mut(site / 64);
        *word ^= 1 << (site % 64);
        let change = R::splat_short(4 * (*word >> (site % 64) & 1) as i16 - 2);
        let row = factors.rows.as_ptr().add(site * factors.width);
        let layer = usize::from(factors.roles.get_unchecked(site).layer);
        let overlaps = visitor.overlaps.as_mut_ptr().add(layer * factors.width);
        for offset in (0..factors.width * 64 / R::BYTES).map(|part| part * R::BYTES / 2) {
            let place = overlaps.cast::<i16>().add(offset);
            R::load(place).add_shorts(R::widen(row.cast::<i8>().add(offset)).mul_shorts(change)).store(place);
        }
    }
}
