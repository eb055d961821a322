//! ⟨σ_i⟩, ⟨σ_i σ_j⟩ and so on up to four spins, for a few operations a state.

use super::walk::Walk;

/// The smallest blocks have this many spins.
const LEAF: usize = 4;

/// For each order k up to 4, Σ weight × σ_S over the states of the lowest spins, for each set S of k of them.
/// Sets are in the order of their bit masks, so those without the highest spin come first.
#[derive(Clone, Default)]
pub struct Correlations([Vec<f64>; 5]);

impl Correlations {
    /// Visits every state along a Gray code. Its two halves differ in the highest spin, so the sums for n spins
    /// are the sums and differences of two sets of sums for n − 1: a Walsh transform, cut off at order 4.
    pub fn gather(walk: &mut Walk, weight: &mut impl FnMut(&Walk) -> f64) -> Correlations {
        let mut levels = vec![Correlations::default(); walk.size().saturating_sub(LEAF) + 1];
        block(walk, &mut levels, weight);
        levels.pop().unwrap_or_default()
    }

    pub fn total(&self) -> f64 {
        self.0[0][0]
    }

    pub fn singles(&self) -> &[f64] {
        &self.0[1]
    }

    /// ⟨q²⟩ = Σ_ij ⟨σ_i σ_j⟩²/N² and ⟨q⁴⟩ = Σ_ijkl ⟨σ_i σ_j σ_k σ_l⟩²/N⁴, counting how often each set of two or
    /// four is what remains when equal indices cancel.
    pub fn overlap_moments(&self) -> [f64; 2] {
        let size = self.singles().len() as f64;
        let [pairs, fours] = [2, 4].map(|order| {
            self.0[order].iter().map(|sum| (sum / self.total()) * (sum / self.total())).sum::<f64>()
        });
        let fourth = 3.0 * size * size - 2.0 * size + (12.0 * size - 16.0) * pairs + 24.0 * fours;
        [(size + 2.0 * pairs) / (size * size), fourth / (size * size * size * size)]
    }
}

/// Fills the last level.
fn block(walk: &mut Walk, levels: &mut [Correlations], weight: &mut impl FnMut(&Walk) -> f64) {
    let Some((own, below)) = levels.split_last_mut() else { return };
    if below.is_empty() {
        return leaf(walk, own, weight);
    }
    let highest = LEAF + below.len() - 1;
    own.0.iter_mut().for_each(Vec::clear);
    for half in 0..2 {
        if half == 1 {
            walk.flip(highest);
        }
        block(walk, below, weight);
        let (lower, sign) =
            (&below[below.len() - 1].0, if walk.spins() >> highest & 1 == 1 { 1.0 } else { -1.0 });
        for (order, sums) in own.0.iter_mut().enumerate() {
            let (without, with) =
                (&lower[order], order.checked_sub(1).map_or(&[][..], |fewer| &lower[fewer]));
            sums.resize(without.len() + with.len(), 0.0);
            sums.iter_mut().zip(without).for_each(|(sum, part)| *sum += part);
            sums[without.len()..].iter_mut().zip(with).for_each(|(sum, part)| *sum += sign * part);
        }
    }
}

fn leaf(walk: &mut Walk, own: &mut Correlations, weight: &mut impl FnMut(&Walk) -> f64) {
    let (states, mut sums) = (1 << walk.size().min(LEAF), [0.0; 1 << LEAF]);
    for step in 0..states {
        if step > 0 {
            walk.flip(usize::trailing_zeros(step) as usize);
        }
        sums[walk.spins() as usize % states] = weight(walk);
    }
    for bit in [1, 2, 4, 8] {
        for down in (0..1 << LEAF).filter(|state| state & bit == 0) {
            (sums[down], sums[down | bit]) = (sums[down | bit] + sums[down], sums[down | bit] - sums[down]);
        }
    }
    own.0.iter_mut().for_each(Vec::clear);
    for (set, &sum) in sums[..states].iter().enumerate() {
        own.0[set.count_ones() as usize].push(sum);
    }
}
