//! Couplings from rows of i, k and J.

use anyhow::ensure;
use hebbflow_api::{Result, bail};
use hebbflow_files::Place;
use hebbflow_physics::pairwise::Edge;
use hebbflow_physics::steps::{Budget, Spread};

use super::{Bonds, Entries, Mends, header, unlike};
use crate::made::grid::{Grid, in_steps};
use crate::made::sizes::{Size, Sizes, in_layer};

/// In a layer.
const MOST_SPINS: usize = 10_000_000;

/// One direction of a bond.
#[derive(Clone, Copy)]
struct Entry {
    /// i and k, from 0, each within its layer.
    ends: [u32; 2],
    value: f64,
    /// Its row's number among the rows.
    row: usize,
}

impl Entry {
    /// In the order of `ends`, and quicker to compare.
    fn key(&self) -> u64 {
        u64::from(self.ends[0]) << 32 | u64::from(self.ends[1])
    }
}

pub fn read(
    mut grid: Grid,
    first_index: Option<usize>,
    is_directed: bool,
    known: &Sizes,
    mends: &Mends,
) -> Result<Bonds> {
    ensure!(
        grid.width() == 3,
        "it has {}, and a row of edges is i, j, J; add the column that is missing, or {}",
        grid.shape(),
        mends.columns
    );
    let columns = header::columns(&grid.names, is_directed);
    if !columns.is_sorted() {
        grid.values.as_chunks_mut().0.iter_mut().for_each(|row| *row = columns.map(|column| row[column]));
    }
    let is_lone = known.layers() == 1;
    ensure!(
        is_lone || !is_directed,
        "the couplings between two layers act both ways, so they cannot be directed"
    );
    let first = first_index.unwrap_or(0);
    let mut entries = Vec::with_capacity(grid.rows());
    for (row, (&[i, k, value], &place)) in grid.values.as_chunks().0.iter().zip(&grid.places).enumerate() {
        let mut ends = [
            index(i, first, 0, known, place, mends)?,
            index(k, first, known.layers() - 1, known, place, mends)?,
        ];
        ensure!(
            !is_lone || i != k || value == 0.0,
            "{place} joins spin {i} to itself; remove it, and if it is a local field, give it in `fields`"
        );
        if is_lone && !is_directed {
            ends.sort_unstable();
        }
        entries.push(Entry { ends, value, row });
    }
    entries.sort_unstable_by_key(Entry::key);
    check_distinct(&entries, &grid, mends)?;
    if first_index.is_none() {
        check_first_index(&entries, known, mends)?;
    }
    let sizes = sizes(&entries, known);
    let asymmetry = if is_directed { symmetrize(&mut entries, first) } else { None };

    let values: Vec<_> = entries.iter().map(|entry| entry.value).collect();
    // Sparse sums have 64 bits in any case.
    let steps = in_steps(&values, Budget::couplings(1))?;
    let offset = if is_lone { 0 } else { sizes[0] };
    let mut edges = Vec::with_capacity(2 * entries.len());
    for (Entry { ends: [i, k], .. }, &steps) in entries.into_iter().zip(&steps.values) {
        let edge = Edge { to: i, from: offset as u32 + k, steps };
        edges.push(edge);
        edges.extend((!is_directed).then_some(Edge { to: edge.from, from: edge.to, steps }));
    }
    Ok(Bonds { sizes, entries: Entries::Sparse(edges), unit: steps.unit, asymmetry })
}

/// A spin's number within its layer, from 0.
fn index(given: f64, first: usize, layer: usize, known: &Sizes, place: Place, mends: &Mends) -> Result<u32> {
    let mend = mends.index;
    ensure!(
        given.fract() == 0.0,
        "{place} has the index {given}, which is no whole number; the columns must be i, j and then J"
    );
    ensure!(
        given >= first as f64,
        "{place} has the index {given}, and spins are numbered from {first}; {mend}"
    );
    let index = given - first as f64;
    match known.0[layer] {
        Some(Size { spins, source }) if index >= spins as f64 => bail!(
            "{place} has the index {given}, but {source} has {spins} spins{}, from {first} to {}; {mend}",
            in_layer(layer, known.layers()),
            first + spins - 1
        ),
        None if index >= MOST_SPINS as f64 => {
            bail!(
                "{place} has the index {given}, and a layer may have {MOST_SPINS} spins; number them without gaps"
            )
        }
        _ => Ok(index as u32),
    }
}

/// The entries are sorted.
fn check_distinct(entries: &[Entry], grid: &Grid, mends: &Mends) -> Result<()> {
    let first_two = |alike: &[Entry]| {
        let mut rows = Vec::from_iter(alike.iter().map(|entry| entry.row));
        rows.sort_unstable();
        [rows[0], rows[1]]
    };
    let repeats = entries.chunk_by(|a, b| a.ends == b.ends).filter(|alike| alike.len() > 1);
    let Some([earlier, later]) = repeats.map(first_two).min_by_key(|&[_, later]| later) else {
        return Ok(());
    };
    let (i, k) = (grid.values[3 * later], grid.values[3 * later + 1]);
    let mend = match grid.values[3 * earlier] == i {
        true => "remove one".to_owned(),
        false => format!("each row sets both directions, so remove one, or {}", mends.directed),
    };
    bail!(
        "the edge between {i} and {k} is given twice, at {} and at {}; {mend}",
        grid.places[earlier],
        grid.places[later]
    )
}

/// A list that counts from 1 would gain a free spin 0, and so change every value per spin.
fn check_first_index(entries: &[Entry], known: &Sizes, mends: &Mends) -> Result<()> {
    let lowest = entries.iter().flat_map(|entry| entry.ends).min();
    ensure!(
        lowest != Some(1) || known.0.iter().any(Option::is_some),
        "no edge has spin 0, so the spins may be numbered from 1; {}, or give every spin a field",
        mends.first_index
    );
    Ok(())
}

/// As far as nothing else says, a layer ends with its last spin that has an edge.
fn sizes(entries: &[Entry], known: &Sizes) -> Vec<usize> {
    let mut reached = vec![0; known.layers()];
    for entry in entries {
        for (end, layer) in entry.ends.into_iter().zip([0, known.layers() - 1]) {
            reached[layer] = reached[layer].max(end as usize + 1);
        }
    }
    known.0.iter().zip(reached).map(|(size, reached)| size.map_or(reached, |size| size.spins)).collect()
}

/// Makes sorted, directed entries that are symmetric to 10⁻⁶ exactly so. Of any others, it names two that differ.
fn symmetrize(entries: &mut [Entry], first: usize) -> Option<String> {
    let spread = Spread::of(&Vec::from_iter(entries.iter().map(|entry| entry.value)));
    let mut means = Vec::with_capacity(entries.len());
    for &Entry { ends: [i, k], value, .. } in &*entries {
        let back =
            entries.binary_search_by_key(&[k, i], |entry| entry.ends).map(|place| entries[place].value);
        if !spread.are_alike(value, back.unwrap_or(0.0)) {
            return Some(unlike(first + i as usize, first + k as usize, value, back.unwrap_or(0.0)));
        }
        means.push(back.map_or(0.0, |back| (value + back) / 2.0));
    }
    entries.iter_mut().zip(means).for_each(|(entry, mean)| entry.value = mean);
    None
}
