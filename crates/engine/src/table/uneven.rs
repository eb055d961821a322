//! Points with different numbers of samples, which a stage combines one sample at a time.

use hebbflow_api::{Classes, Column, Name, Role, SAMPLE, Table, Value, Values};
use rustc_hash::FxHashMap;

/// The last sample that each point of some axes was given.
pub struct LastSamples {
    axes: Vec<Name>,
    at_points: FxHashMap<Vec<Value>, Value>,
}

/// Whether some point's samples end before another's.
pub fn is_uneven(table: &Table) -> bool {
    table.get(SAMPLE).is_some_and(|samples| !samples.values.agree(table.points().map(|rows| rows.end - 1)))
}

impl LastSamples {
    /// Of a stage that had a cell for each sample, at each point of these axes.
    pub fn of_cells(table: &Table, axes: Vec<Name>) -> Option<LastSamples> {
        let samples = &table.get(SAMPLE)?.values;
        let mut at_points = FxHashMap::<_, Value>::default();
        for rows in table.points() {
            let last = at_points.entry(place(table, &axes, rows.start)).or_default();
            *last = samples.get(rows.end - 1).max(std::mem::take(last));
        }
        Some(LastSamples { axes, at_points })
    }

    /// Of a table that came with its samples, if those only count each point's repeats. In any other, a sample has rows
    /// of its own, and lacks none.
    pub fn of_file(table: &Table) -> Option<LastSamples> {
        let samples = &table.get(SAMPLE)?.values;
        let longest = table.points().max_by_key(|rows| rows.len())?;
        let counts_repeats = table
            .points()
            .all(|rows| rows.zip(longest.clone()).all(|(own, other)| samples.key(own) == samples.key(other)));
        let axes = table.axis_columns().into_iter().filter(|axis| !matches!(axis.role, Role::Member(_)));
        LastSamples::of_cells(table, axes.map(|axis| axis.name).collect()).filter(|_| counts_repeats)
    }

    /// For each point of a table that was made from these, which may have lost some of the axes.
    fn at_points_of(&self, table: &Table) -> Vec<Option<Value>> {
        let shared = Vec::from_iter(self.axes.iter().copied().filter(|axis| table.get(axis).is_some()));
        let mut earliest = FxHashMap::<Vec<Value>, &Value>::default();
        for (values, last) in &self.at_points {
            let values = values.iter().zip(&self.axes).filter(|(_, axis)| shared.contains(axis));
            let known = earliest.entry(values.map(|(value, _)| value.clone()).collect()).or_insert(last);
            *known = last.min(known);
        }
        table
            .points()
            .map(|rows| earliest.get(&place(table, &shared, rows.start)).copied().cloned())
            .collect()
    }
}

fn place(table: &Table, axes: &[Name], row: usize) -> Vec<Value> {
    axes.iter().map(|axis| table.value(axis, row).unwrap_or_default()).collect()
}

/// The rows of the samples that every point of their group was given. The `outer` axes tell the groups apart.
pub fn common_rows(
    table: &Table,
    samples: &Values,
    outer: &[&Column],
    sources: &[LastSamples],
) -> Vec<usize> {
    let groups = Classes::new(outer.iter().map(|axis| &axis.values), &table.first_rows()).lists();
    let mut is_common = vec![true; table.rows()];
    for lasts in sources.iter().map(|source| source.at_points_of(table)) {
        for points in groups.iter() {
            let mut lasts = points.iter().filter_map(|&point| lasts[point].as_ref());
            let Some(earliest) = lasts.clone().min().filter(|&earliest| lasts.any(|last| last != earliest))
            else {
                continue;
            };
            for row in points.iter().flat_map(|&point| table.point(point)) {
                is_common[row] &= samples.get(row) <= *earliest;
            }
        }
    }
    (0..table.rows()).filter(|&row| is_common[row]).collect()
}
