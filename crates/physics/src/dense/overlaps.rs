//! How many spins of one chain agree with each pattern.

use hebbflow_kernels::{Isa, Line, step_counters};

use super::Depths;
use super::window::Window;

/// The patterns in a window have a short counter each, and are stepped together. The few others are listed.
pub struct Overlaps {
    pub window: Window,
    /// By pattern; 0 for those that are listed, and for the padding.
    pub counters: Vec<Line>,
    pub listed: Vec<Listed>,
    /// K.
    count: usize,
    /// Room to work in.
    leaving: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Listed {
    pub pattern: usize,
    pub agreeing: usize,
}

fn counter(counters: &mut [Line], pattern: usize) -> &mut i16 {
    &mut counters[pattern / 32].0[pattern % 32]
}

impl Overlaps {
    pub fn new(isa: Isa, depths: &Depths, agreements: &[usize]) -> Overlaps {
        let window = Window::around(isa, depths, agreements);
        let count = agreements.len();
        let lines = if window.agreements.is_empty() { 0 } else { count.div_ceil(32) };
        let mut counters = vec![Line::default(); lines.next_multiple_of(Line::GROUP)];
        let mut listed = Vec::new();
        for (pattern, &agreeing) in agreements.iter().enumerate() {
            if window.agreements.contains(&agreeing) {
                *counter(&mut counters, pattern) = window.counter(agreeing);
            } else {
                listed.push(Listed { pattern, agreeing });
            }
        }
        Overlaps { window, counters, listed, count, leaving: Vec::new() }
    }

    /// How many patterns are in the window.
    pub fn inside(&self) -> usize {
        self.count - self.listed.len()
    }

    /// Follows the flip of a spin with this row, which is now up or down.
    #[inline]
    pub fn flip(&mut self, isa: Isa, row: &[Line], is_up: bool) {
        let Overlaps { window, counters, listed, leaving, .. } = self;
        step_counters(isa, counters, row, is_up, window.top(), leaving);
        listed.retain_mut(|Listed { pattern, agreeing }| {
            *agreeing = *agreeing + 2 * usize::from(Line::bit(row, *pattern) == is_up) - 1;
            let enters = window.agreements.contains(agreeing);
            if enters {
                *counter(counters, *pattern) = window.counter(*agreeing);
            }
            !enters
        });
        for pattern in leaving.drain(..).map(|pattern| pattern as usize) {
            let agreeing = window.agreeing(std::mem::take(counter(counters, pattern)));
            listed.push(Listed { pattern, agreeing });
        }
    }

    /// Each pattern's agreements, in no order.
    fn each(&self) -> impl Iterator<Item = Listed> {
        let inside =
            self.counters.iter().flat_map(|line| line.0).enumerate().filter(|&(_, counter)| counter != 0);
        let inside =
            inside.map(|(pattern, counter)| Listed { pattern, agreeing: self.window.agreeing(counter) });
        inside.chain(self.listed.iter().copied())
    }

    /// By pattern.
    pub fn agreements(&self) -> Vec<usize> {
        let mut agreements = vec![0; self.count];
        self.each().for_each(|Listed { pattern, agreeing }| agreements[pattern] = agreeing);
        agreements
    }

    /// The pairs (b, n), in order, for which the flip of a spin changes H by Σ n D(b). Each pattern counts where
    /// b other spins agree with it: as +1 if this one does too, and else as −1.
    pub fn steps_of_flip(&self, row: &[Line], is_up: bool) -> Vec<(usize, i64)> {
        let first = self.window.agreements.start.saturating_sub(1);
        let mut steps: Vec<_> = (first..self.window.agreements.end).map(|others| (others, 0)).collect();
        let tallied = first..self.window.agreements.end;
        self.each().for_each(|Listed { pattern, agreeing }| {
            let agrees = Line::bit(row, pattern) == is_up;
            let others = agreeing - usize::from(agrees);
            let sign = 2 * i64::from(agrees) - 1;
            if tallied.contains(&others) {
                steps[others - first].1 += sign;
            } else {
                steps.push((others, sign));
            }
        });
        merged(steps)
    }

    /// H. Patterns are summed by their agreements, so that the window changes no bit of it.
    pub fn energy(&self, depths: &Depths) -> f64 {
        // Four tallies, so that no count waits for the last.
        let mut tallies = vec![[0_u32; 4]; self.window.top() as usize];
        for four in self.counters.iter().flat_map(|line| line.0.as_chunks::<4>().0) {
            for (tally, &counter) in four.iter().enumerate() {
                tallies[counter as usize][tally] += 1;
            }
        }
        let window = &self.window;
        let inside =
            window.agreements.clone().zip(&tallies[window.counter(window.agreements.start) as usize..]);
        let inside = inside.map(|(agreeing, tallies)| (agreeing, tallies.iter().sum::<u32>().into()));
        let listed = merged(self.listed.iter().map(|listed| (listed.agreeing, 1)).collect());
        let (below, above) = listed.split_at(listed.partition_point(|pair| pair.0 < window.agreements.start));
        let counts =
            below.iter().copied().chain(inside.filter(|pair| pair.1 != 0)).chain(above.iter().copied());
        -counts.map(|(agreeing, count)| count as f64 * depths.nearest[agreeing]).sum::<f64>()
    }
}

/// In order, with one pair for each first number, and none whose second is 0.
fn merged(mut pairs: Vec<(usize, i64)>) -> Vec<(usize, i64)> {
    pairs.sort_by_key(|pair| pair.0);
    pairs.dedup_by(|later, earlier| {
        let is_same = later.0 == earlier.0;
        if is_same {
            earlier.1 += later.1;
        }
        is_same
    });
    pairs.retain(|pair| pair.1 != 0);
    pairs
}
