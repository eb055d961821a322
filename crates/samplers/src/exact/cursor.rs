use hebbflow_model::Walk;

/// The states of so many spins are weighed together, and stay in the processor's nearest cache.
pub const MOST_BLOCK_SPINS: usize = 10;

/// Where an enumeration is. A block is the states of the first spins, with the others as they are.
pub struct Cursor<'a> {
    walk: Box<dyn Walk + 'a>,
    /// How many spins it flips.
    pub size: usize,
    /// A set bit is +1.
    pub spins: u64,
    /// Whether the result is no longer wanted.
    must_stop: &'a dyn Fn() -> bool,
}

impl<'a> Cursor<'a> {
    pub fn new(walk: Box<dyn Walk + 'a>, size: usize, must_stop: &'a dyn Fn() -> bool) -> Cursor<'a> {
        Cursor { walk, size, spins: 0, must_stop }
    }

    pub fn block_spins(&self) -> usize {
        self.size.min(MOST_BLOCK_SPINS)
    }

    pub fn block_states(&self) -> usize {
        1 << self.block_spins()
    }

    /// The error is for a result that is no longer wanted.
    pub fn go_on(&self) -> Result<(), String> {
        if (self.must_stop)() { Err("it was stopped".to_owned()) } else { Ok(()) }
    }

    #[inline]
    pub fn flip(&mut self, spin: usize) {
        self.spins ^= 1 << spin;
        self.walk.flip(spin);
    }

    pub fn summed_fields(&self) -> &[f64] {
        self.walk.summed_fields()
    }

    /// H, with the summed layer, if any, aligned to its fields.
    #[inline]
    pub fn energy(&self) -> f64 {
        self.walk.energy() - self.summed_fields().iter().map(|field| field.abs()).sum::<f64>()
    }

    /// Goes through the block along a Gray code, and tells `visit` each state's place in it.
    pub fn visit_block(&mut self, mut visit: impl FnMut(usize, &Cursor)) {
        let states = self.block_states();
        for step in 0..states {
            if step > 0 {
                self.flip(step.trailing_zeros() as usize);
            }
            visit(self.spins as usize & (states - 1), self);
        }
    }

    /// Writes [`Self::energy`] for each state of the block.
    pub fn find_energies(&mut self, energies: &mut [f64]) {
        if !self.walk.tabulate(energies) {
            self.visit_block(|state, cursor| energies[state] = cursor.energy());
        }
    }

    /// Of any state.
    pub fn lowest_energy(&mut self) -> Result<f64, String> {
        let mut energies = vec![f64::INFINITY; self.block_states().next_multiple_of(16)];
        // Several, so that no comparison waits for the last.
        let mut lowest = [f64::INFINITY; 16];
        for step in 0..1_u64 << (self.size - self.block_spins()) {
            self.go_on()?;
            if step > 0 {
                self.flip(self.block_spins() + step.trailing_zeros() as usize);
            }
            self.find_energies(&mut energies[..self.block_states()]);
            for energies in energies.as_chunks::<16>().0 {
                for (lowest, &energy) in lowest.iter_mut().zip(energies) {
                    *lowest = if energy < *lowest { energy } else { *lowest };
                }
            }
        }
        Ok(lowest.into_iter().fold(f64::INFINITY, f64::min))
    }
}

/// For each state of some spins, `base` plus the terms of those that are up.
pub fn subset_sums(base: f64, terms: &[f64]) -> Vec<f64> {
    let mut sums = Vec::new();
    write_subset_sums(base, terms.iter().copied(), &mut sums);
    sums
}

/// The same, in room that serves block after block.
pub fn write_subset_sums(base: f64, terms: impl ExactSizeIterator<Item = f64>, sums: &mut Vec<f64>) {
    sums.resize(1 << terms.len(), 0.0);
    sums[0] = base;
    for (spin, term) in terms.enumerate() {
        let (downs, ups) = sums.split_at_mut(1 << spin);
        ups.iter_mut().zip(downs).for_each(|(up, down)| *up = *down + term);
    }
}
