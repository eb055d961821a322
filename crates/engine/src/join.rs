//! Tables side by side, on the axes that they share.

use std::sync::Arc;

use hebbflow_api::{Column, Name, Resampler, Role, SAMPLE, STATUS, Table, Value, intern};
use rustc_hash::FxHashMap;

use crate::point::Points;

/// An axis of either that the other has too, as an axis or as a parameter that follows one (α for K).
fn shared_axes(left: &Table, right: &Table) -> Vec<Name> {
    let moves = |table: &Table, name: Name| {
        let varies = |column: &Column| {
            column.role != Role::Output && column.values.iter().any(|value| *value != column.values[0])
        };
        table.is_axis(name) || table.get(name).is_some_and(varies)
    };
    let is_shared = |&name: &Name| match name {
        SAMPLE => right.is_sampled(),
        _ => (left.is_axis(name) || right.is_axis(name)) && moves(left, name) && moves(right, name),
    };
    left.names().filter(is_shared).collect()
}

/// For each row of `left`, the rows of `right` that agree with it.
pub fn partners(left: &Table, right: &Table) -> Vec<Vec<usize>> {
    let names = shared_axes(left, right);
    let key = |table: &Table, row: usize| names.iter().map(|name| table.value(name, row)).collect::<Vec<_>>();
    let mut rows = FxHashMap::<_, Vec<usize>>::default();
    (0..right.rows()).for_each(|row| rows.entry(key(right, row)).or_default().push(row));
    (0..left.rows()).map(|row| rows.get(&key(left, row)).cloned().unwrap_or_default()).collect()
}

/// How a stage's columns are named after a join.
pub fn prefixed(stage: Name, column: Name) -> Name {
    intern(&format!("{}.{column}", stage.replace('-', "_")))
}

/// The rows that have a partner in every table, or `None` if they are more than `most`. Every column is there as
/// `stage.column`, and also under its own name unless the tables disagree on it.
pub fn join(tables: &[(Name, Arc<Table>)], seed: u64, most: usize) -> Option<Table> {
    let any_sampled = tables.iter().any(|(_, table)| table.is_sampled());
    let mut labelled = tables.iter().map(|(stage, table)| {
        // A value that is spread over samples must bring its noise along, or their mean would seem exact.
        let mut table = if any_sampled && !table.is_sampled() {
            Resampler::means(table, seed, &table.names().collect::<Vec<_>>())
        } else {
            Table::clone(table)
        };
        let as_output = |column: &Column| {
            let errors = (0..column.values.len()).map(|row| column.error(row)).collect();
            Column { name: prefixed(stage, column.name), role: Role::Output, errors, ..column.clone() }
        };
        let copies: Vec<_> = table.columns.iter().map(as_output).collect();
        table.columns.extend(copies);
        table
    });
    let mut disputed = Vec::new();
    labelled.next().and_then(|first| {
        labelled.try_fold(first, |left, right| join_two(&left, &right, &mut disputed, most))
    })
}

fn join_two(left: &Table, right: &Table, disputed: &mut Vec<Name>, most: usize) -> Option<Table> {
    if left.rows().saturating_mul(right.rows()) > most && shared_axes(left, right).is_empty() {
        return None;
    }
    let pairs = partners(left, right)
        .into_iter()
        .enumerate()
        .flat_map(|(row, others)| others.into_iter().map(move |other| (row, other)));
    let (left_rows, right_rows): (Vec<_>, Vec<_>) = pairs.take(most + 1).unzip();
    if left_rows.len() > most {
        return None;
    }
    let mut columns: Vec<_> = left.columns.iter().map(|column| column.select(&left_rows)).collect();
    for column in right.columns.iter().map(|column| column.select(&right_rows)) {
        match columns.iter_mut().find(|own| own.name == column.name) {
            None => columns.push(column),
            Some(own) if own.name == STATUS => {
                let blanks =
                    own.values.iter_mut().zip(column.values).filter(|(cause, _)| **cause == Value::from(""));
                blanks.for_each(|(cause, other)| *cause = other);
            }
            Some(own) if right.is_axis(own.name) => *own = column,
            Some(own)
                if left.is_axis(own.name) || (own.role != Role::Output && own.values == column.values) => {}
            Some(own) => disputed.push(own.name),
        }
    }
    columns.retain(|column| !disputed.contains(&column.name));
    columns.sort_by_key(|column| (column.role == Role::Output, column.name == SAMPLE));
    let mut axes = Points { axes: left.axes.clone(), ..Default::default() };
    let shared = shared_axes(left, right);
    for axis in &right.axes {
        // K on one side and α on the other are one axis.
        let twins = shared.iter().filter(|name| {
            !right.is_axis(name) && axis.iter().any(|own| shared.contains(own) && !left.is_axis(own))
        });
        axes.add_axis(axis.iter().chain(twins).copied().collect());
    }
    Some(Table::new(axes.axes, columns, left_rows.len()).sorted())
}
