//! Random whole numbers with given weights, nearly all at one look-up and without a branch: Walker's aliases.

use hebbflow_kernels::{Isa, Lanes, fill_words};

use super::combine;
use crate::law::Law;

/// A cell has so many equal parts.
const PARTS: u32 = 1 << 16;
/// Stands for an outcome that the cells leave out.
const LEFT_OUT: i32 = i32::MIN;

/// The numbers that are drawn together.
const STRETCH: usize = 512;

/// How many cells a table has, which is a power of two.
#[derive(Clone, Copy)]
pub struct Window {
    /// Takes 32 bits to the place of a cell.
    shift: u32,
}

impl Window {
    /// One that holds all but a rare outcome of a law with this variance, which is below 10⁷.
    pub fn for_variance(variance: f64) -> Window {
        Window { shift: ((7.0 * libm::sqrt(variance) + 5.0) as u32).leading_zeros() }
    }

    #[inline(always)]
    pub fn cells(self) -> u32 {
        1 << (32 - self.shift)
    }

    /// The cell that uniform bits choose.
    #[inline(always)]
    fn place(self, bits: u32) -> u32 {
        bits >> self.shift
    }

    /// What the same bits choose within that cell.
    #[inline(always)]
    fn outcome(self, bits: u32, cell: u32) -> i32 {
        let place = if bits % PARTS < cell / PARTS { self.place(bits) } else { cell % PARTS };
        if place == 0 { LEFT_OUT } else { place as i32 - (self.cells() / 2) as i32 }
    }

    /// Replaces each number of a table by an outcome of that table plus `base`, wrapped around below 0. The tables lie
    /// one after another in `cells`. Where those give no outcome, `rest` does, from the number's place and its bits.
    #[inline]
    pub fn draw(
        self,
        cells: &[u32],
        numbers: &mut [u32],
        base: u32,
        mut lanes: Lanes,
        rest: impl Fn(usize, u32, &mut Lanes) -> i32,
    ) {
        let mark = base.wrapping_add_signed(LEFT_OUT);
        let mut words = [[0; 8]; STRETCH / 16];
        for (stretch, numbers) in numbers.chunks_mut(STRETCH).enumerate() {
            fill_words(Isa::active(), &mut lanes, &mut words[..numbers.len().div_ceil(16)]);
            let randoms: &[u32] = bytemuck::cast_slice(&words);
            combine(numbers, randoms, move |table, bits| table * self.cells() + self.place(bits));
            replace_by_cells(cells, numbers);
            combine(numbers, randoms, move |cell, bits| base.wrapping_add_signed(self.outcome(bits, cell)));
            let mut next = 0;
            while let Some(gap) = find_rare(&numbers[next..], mark) {
                next += gap;
                let outcome = rest(STRETCH * stretch + next, randoms[next], &mut lanes);
                numbers[next] = base.wrapping_add_signed(outcome);
            }
        }
    }
}

/// Only this goes one by one.
fn replace_by_cells(cells: &[u32], places: &mut [u32]) {
    let (eights, rest) = places.as_chunks_mut::<8>();
    for eight in eights {
        eight.iter_mut().for_each(|place| *place = cells[*place as usize]);
    }
    rest.iter_mut().for_each(|place| *place = cells[*place as usize]);
}

/// The first place of a number.
fn find_rare(numbers: &[u32], wanted: u32) -> Option<usize> {
    Isa::active().run(
        #[inline(always)]
        move || {
            let mut first = 0;
            for stretch in numbers.as_chunks::<16>().0 {
                if stretch.iter().fold(false, |is_found, &number| is_found | (number == wanted)) {
                    break;
                }
                first += stretch.len();
            }
            (first..numbers.len()).find(|&place| numbers[place] == wanted)
        },
    )
}

/// A distribution with one peak, exact to double precision. Outcomes are counted from its `centre`.
///
/// Its cells are equally likely, and each is shared between its own outcome and one other. To stay in the processor's
/// cache they are few and coarse, and the first one's outcome stands for all that they leave out.
pub struct AliasTable {
    window: Window,
    /// The own outcome's parts, times [`PARTS`], plus the other's place. So a cell of 0 leaves out everything.
    cells: Vec<u32>,
    centre: usize,
    rest: Law,
}

impl AliasTable {
    /// From at most 2¹⁶ weights. The cells hold at most a share of each, which becomes the share that they do hold.
    pub fn new(weights: &[f64], shares: &mut [f64], centre: usize, window: Window) -> AliasTable {
        let all_parts = window.cells() * PARTS;
        let total: f64 = weights.iter().sum();
        // One part is always left for the rest, so that its law exists.
        let parts_of_a_weight = f64::from(all_parts - 1) / total;
        let mut parts = vec![0; window.cells() as usize];
        let mut rest = weights.to_vec();
        for (outcome, (weight, share)) in rest.iter_mut().zip(shares).enumerate() {
            let place = (outcome + parts.len() / 2).saturating_sub(centre);
            if place == 0 || place >= parts.len() {
                *share = 0.0;
                continue;
            }
            parts[place] = (*weight * *share * parts_of_a_weight) as u32;
            let held = total * f64::from(parts[place]) / f64::from(all_parts);
            *share = held / *weight;
            *weight -= held;
        }
        parts[0] = all_parts - parts.iter().sum::<u32>();
        AliasTable { window, cells: shared_cells(parts), centre, rest: Law::new(&rest, 8) }
    }

    #[inline]
    pub fn cells(&self) -> &[u32] {
        &self.cells
    }

    /// So many outcomes, each plus `base`.
    pub fn draw(&self, count: usize, base: u32, lanes: Lanes) -> Vec<u32> {
        let mut numbers = vec![0; count];
        self.window
            .draw(&self.cells, &mut numbers, base, lanes, |_, _, lanes| self.draw_rest(lanes.words()[0]));
        numbers
    }

    /// The outcome for uniform bits, unless it is one that the cells leave out.
    pub fn look_up(&self, bits: u32) -> Option<i32> {
        let outcome = self.window.outcome(bits, self.cells[self.window.place(bits) as usize]);
        (outcome != LEFT_OUT).then_some(outcome)
    }

    /// One of those, for a uniform word.
    pub fn draw_rest(&self, word: u64) -> i32 {
        self.rest.draw(word) as i32 - self.centre as i32
    }
}

/// From each place's parts, which fill them all. A place that has more than a cell's fills up the cells of those that
/// have fewer, until it has fewer itself.
fn shared_cells(mut parts: Vec<u32>) -> Vec<u32> {
    let mut cells: Vec<_> = (0..parts.len() as u32).collect();
    let (mut light, heavy): (Vec<_>, Vec<_>) = (0..parts.len()).partition(|&place| parts[place] < PARTS);
    for donor in heavy {
        while parts[donor] >= PARTS {
            let Some(taker) = light.pop() else { return cells };
            cells[taker] = parts[taker] * PARTS + donor as u32;
            parts[donor] -= PARTS - parts[taker];
        }
        light.push(donor);
    }
    cells
}
