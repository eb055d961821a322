//! The unsupervised rule as a dense matrix, from examples that are streamed.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hebbflow_kernels::{Isa, Matrix, count_mismatches};
use hebbflow_model::Layer;
use rayon::prelude::*;

use crate::Dataset;
use crate::dataset::{BLOCK, add_counts};

/// σ's rows for the same examples up to another M.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    pub data: &'a Dataset,
    pub rows: &'a Matrix,
}

/// Σ G Σ_a η_i η̄_k, which for each weight is the number of examples less twice those that differ.
pub fn dense_rows(data: &Dataset, pairs: &[([usize; 2], i32)], earlier: Option<Earlier>) -> Vec<Matrix> {
    let layers = data.shape.layers();
    let (size, width) = (data.size(Layer::Sigma), data.size(layers[layers.len() - 1]));
    let mut entries = earlier.map_or_else(|| vec![0; size * width], |earlier| earlier.rows.to_rows());
    let (longer, first, sign) = match earlier.map(|earlier| earlier.data) {
        Some(known) if known.shape.examples > data.shape.examples => (known, data.shape.examples, -1),
        known => (data, known.map_or(0, |known| known.shape.examples), 1),
    };
    for weight in pairs.iter().map(|&(_, weight)| weight).collect::<BTreeSet<_>>() {
        let patterns: Vec<_> = pairs.iter().filter(|pair| pair.1 == weight).map(|pair| pair.0).collect();
        let examples = (patterns.len() * (longer.shape.examples - first)) as i64;
        for (entry, different) in entries.iter_mut().zip(mismatches(longer, first, &patterns, size, width)) {
            *entry += sign * weight * (examples - 2 * i64::from(different)) as i32;
        }
    }
    if layers.len() == 1 {
        entries.iter_mut().step_by(size + 1).for_each(|diagonal| *diagonal = 0);
    }
    let matrix = Matrix::from_rows(width, &entries);
    let transposed = (layers.len() == 2).then(|| matrix.transposed());
    std::iter::once(matrix).chain(transposed).collect()
}

/// Streams the examples from `first` on, as many at a time as stay in cache. Threads share out the examples if each can have a
/// copy of the counts, and else the rows of the counts.
fn mismatches(data: &Dataset, first: usize, patterns: &[[usize; 2]], size: usize, width: usize) -> Vec<u32> {
    let (blocks, rows_in_block) = (data.blocks() - first / BLOCK, data.block_bytes(Layer::Sigma, 0) / size);
    let block = |unit: usize| first / BLOCK + unit % blocks;
    let (units, together) =
        (patterns.len() * blocks, ((1 << 17) / size.max(width)).max(240).div_ceil(rows_in_block));
    let (groups, is_small) = (units.div_ceil(together), size * width <= 1 << 18);
    let (shares, band) = if is_small { (rayon::current_num_threads().min(groups), size) } else { (1, 256) };
    let next = AtomicUsize::new(0);
    let share = |_| {
        let (mut counts, mut octets) = (vec![0; size * width], vec![Vec::new(); data.shape.sizes.len()]);
        for group in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&group| group < groups)
        {
            for (octets, &layer) in octets.iter_mut().zip(data.shape.layers()) {
                let own = group * together..units.min((group + 1) * together);
                let bytes = |unit: usize| data.block_bytes(layer, block(unit));
                octets.resize(own.clone().map(bytes).sum(), 0);
                let mut rest = &mut octets[..];
                let parts: Vec<_> =
                    own.filter_map(|unit| Some((unit, rest.split_off_mut(..bytes(unit))?))).collect();
                parts.into_par_iter().with_min_len(if is_small { together } else { 1 }).for_each(
                    |(unit, part)| {
                        data.write_block(layer, patterns[unit / blocks][layer.index()], block(unit), part);
                        clear_examples(part, data.size(layer), first.saturating_sub(block(unit) * BLOCK));
                    },
                );
            }
            counts.par_chunks_mut(band * width).enumerate().for_each(|(index, counts)| {
                let columns = index * band..index * band + counts.len() / width;
                count_mismatches(
                    Isa::active(),
                    &octets[0],
                    size,
                    columns,
                    &octets[octets.len() - 1],
                    width,
                    counts,
                );
            });
        }
        counts
    };
    (0..shares).into_par_iter().map(share).reduce_with(add_counts).unwrap_or_default()
}

/// The first `count` become the same in every spin, and so add no mismatch.
fn clear_examples(octets: &mut [u8], size: usize, count: usize) {
    let (whole, rest) = octets.split_at_mut(count / 8 * size);
    whole.fill(0);
    rest.iter_mut().take(size).for_each(|byte| *byte &= 0xff << (count % 8));
}
