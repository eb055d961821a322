//! Replicates: what a value would be in other runs of the whole experiment.

use crate::Draw;

pub const REPLICATES: usize = 256;

/// How far a value moves in each replicate. Their root mean square is its error.
pub type Replicates = [f64; REPLICATES];

const BLOCKS: usize = 8;
const SLOTS_IN_BLOCK: usize = REPLICATES / BLOCKS;

/// Σ size × draw in each replicate. A draw has the same 256 values wherever it stands, so correlations survive.
///
/// Drawing those values would cost 256 steps a term. Instead each term is added to eight slots that its name
/// picks, and the slots are then mixed by a rotation, which keeps sums of squares and products.
pub fn of_terms(terms: &[(Draw, f64)]) -> Replicates {
    let mut slots = [0.0; REPLICATES];
    for &(draw, size) in terms {
        let mut bits = draw.with(0).0;
        for block in slots.as_chunks_mut::<SLOTS_IN_BLOCK>().0 {
            let signed = f64::from_bits(size.to_bits() ^ (bits << 63));
            block[(bits >> 1) as usize % SLOTS_IN_BLOCK] += signed;
            bits >>= 8;
        }
    }
    hadamard(&mut slots);
    let scale = 1.0 / libm::sqrt((BLOCKS * REPLICATES) as f64);
    for (index, words) in slots.chunks_mut(64).enumerate() {
        let signs = Draw::default().with(index as u64).0;
        for (place, slot) in words.iter_mut().enumerate() {
            *slot *= if (signs >> place) & 1 == 1 { scale } else { -scale };
        }
    }
    hadamard(&mut slots);
    slots
}

fn hadamard(values: &mut Replicates) {
    for level in 0..REPLICATES.ilog2() {
        for pair in values.chunks_exact_mut(2 << level) {
            let (first, second) = pair.split_at_mut(1 << level);
            for (a, b) in first.iter_mut().zip(second) {
                (*a, *b) = (*a + *b, *a - *b);
            }
        }
    }
}

/// Summed in units of the largest, so that the squares of tiny or huge errors stay in range.
#[inline]
pub fn length(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let squares: f64 = values.clone().map(|value| value * value).sum();
    match root_in_range(squares) {
        Some(length) => length,
        None => length_out_of_range(values, squares),
    }
}

#[cold]
fn length_out_of_range(values: impl Iterator<Item = f64> + Clone, squares: f64) -> f64 {
    match values.clone().fold(0.0, |largest: f64, value| largest.max(value.abs())) {
        0.0 => squares.abs(),
        largest => largest * libm::sqrt(values.map(|value| (value / largest) * (value / largest)).sum()),
    }
}

/// Of a sum of squares, unless some may have left the range of floats.
#[inline]
pub fn root_in_range(squares: f64) -> Option<f64> {
    (1e-280..1e280).contains(&squares).then(|| libm::sqrt(squares))
}

pub fn root_mean_square(replicates: &Replicates) -> f64 {
    length(replicates.iter().copied()) / libm::sqrt(REPLICATES as f64)
}

/// Deviations whose root mean square is within a tenth of the half-width of the results' central 68%, so that no
/// runaway decides it. A replicate without a result counts as the farthest; `None` if too many have none.
pub fn tamed(results: &Replicates) -> Option<Replicates> {
    let runaway = |index: usize| if index.is_multiple_of(2) { f64::INFINITY } else { f64::NEG_INFINITY };
    let results: Replicates =
        std::array::from_fn(|index| if results[index].is_nan() { runaway(index) } else { results[index] });
    let mut sorted = results;
    sorted.sort_by(f64::total_cmp);
    let [low, median, high] = [0.1587, 0.5, 0.8413].map(|share| sorted[(share * REPLICATES as f64) as usize]);
    let half_width = Some((high - low) / 2.0).filter(|width| width.is_finite())?;
    let clipped = results.map(|result| (result - median).clamp(3.0 * (low - median), 3.0 * (high - median)));
    let spread = root_mean_square(&clipped);
    let scale = if spread > 0.0 { spread.clamp(half_width / 1.1, half_width * 1.1) / spread } else { 0.0 };
    Some(clipped.map(|deviation| deviation * scale))
}
