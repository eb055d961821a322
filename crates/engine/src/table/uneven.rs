//! Points that were given different samples, seeds or trials, which a stage combines one of those members at a time.

use hebbflow_api::errors::Source;
use hebbflow_api::{Column, Name, Role, SAMPLE, Table, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::group::classes;

/// A row's values on some axes.
type Place = Vec<Value>;

/// Whether it tells repeats of one measurement apart. The times of a chain are in order, and so are no mere repeats.
pub fn is_of_repeats(column: &Column) -> bool {
    matches!(column.role, Role::Member(source) if source != Source::Time)
}

/// Whether all points of the other axes have the same members.
pub fn is_even(table: &Table) -> bool {
    let firsts = table.first_rows();
    let (repeats, others): (Vec<_>, Vec<_>) =
        table.axis_columns().into_iter().partition(|axis| is_of_repeats(axis));
    let count = |axes: &[&Column]| classes(axes, &firsts).count;
    let has_same_samples = table.get(SAMPLE).is_none_or(|samples| {
        let labels = |point: usize| table.point(point).map(|row| samples.values.key(row));
        (1..firsts.len()).all(|point| labels(point).eq(labels(0)))
    });
    has_same_samples && (repeats.is_empty() || count(&repeats) * count(&others) == firsts.len())
}

/// What was measured where, before any filter.
pub struct Design<'a> {
    pub table: &'a Table,
    /// The axes along which the members may differ.
    pub axes: Vec<Name>,
    /// The columns that name a member.
    pub members: Vec<Name>,
}

impl Design<'_> {
    /// The rows of a table that was made from it, whose members were not measured at every point of their group.
    pub fn odd_rows(&self, table: &Table, groups: &[&Column]) -> Vec<usize> {
        let shared =
            |names: &[Name]| Vec::from_iter(names.iter().copied().filter(|name| table.get(name).is_some()));
        let (axes, members) = (shared(&self.axes), shared(&self.members));
        let mut measured = FxHashMap::<Place, FxHashSet<Place>>::default();
        for rows in self.table.points() {
            let known = measured.entry(place(self.table, &axes, rows.start)).or_default();
            known.extend(rows.map(|row| place(self.table, &members, row)));
        }
        let firsts = table.first_rows();
        let mut odd = Vec::new();
        for points in classes(groups, &firsts).lists().iter() {
            let places = FxHashSet::from_iter(points.iter().map(|&point| place(table, &axes, firsts[point])));
            let mut sets = places.iter().filter_map(|place| measured.get(place));
            let Some(mut common) = sets.next().cloned() else { continue };
            sets.for_each(|set| common.retain(|member| set.contains(member)));
            // A point that a filter has emptied keeps a row of no sample.
            let is_odd = |member: Place| !common.contains(&member) && !member.iter().any(Value::is_null);
            let rows = points.iter().flat_map(|&point| table.point(point));
            odd.extend(rows.filter(|&row| is_odd(place(table, &members, row))));
        }
        odd
    }
}

fn place(table: &Table, axes: &[Name], row: usize) -> Place {
    axes.iter().map(|axis| table.value(axis, row).unwrap_or_default()).collect()
}
