//! Tables side by side, on the axes that they share.

use std::sync::Arc;

use hebbflow_api::{Column, Name, Record, Role, SAMPLE, STATUS, Table, Value, intern};

use super::nulls::{emptied, failures_without_place, is_failure, without_lone_errors};
use super::partners::Partners;
use crate::sweep::point::Points;

/// How a stage's columns are named after a join.
pub fn prefixed(stage: Name, column: Name) -> Name {
    intern(&format!("{}.{column}", stage.replace('-', "_")))
}

pub struct Joined {
    /// The rows that have a partner in every table. Every column is there as `stage.column`, and also under its
    /// own name unless the tables disagree on it.
    pub table: Table,
    /// What it says of the rows that have none.
    pub dropped: Vec<String>,
    /// Each [`Partners::misalignment`], with its column as the first table's and as the later one's.
    pub misaligned: Vec<([Name; 2], String)>,
}

/// `None` if it has more than `most` rows.
pub fn join(tables: &[(Name, Arc<Table>)], most: usize) -> Option<Joined> {
    let ((first, table), rest) = tables.split_first()?;
    let mut joined = Joined { table: Table::clone(table), dropped: Vec::new(), misaligned: Vec::new() };
    let mut so_far = format!("`{first}`");
    let mut disputed = Vec::new();
    for (index, (stage, table)) in rest.iter().enumerate() {
        let partners = Partners::new(&joined.table, table, most)?;
        let names = [so_far.clone(), format!("`{stage}`")];
        joined.dropped.extend((0..2).filter_map(|side| dropped(&partners, side, &names)));
        joined.misaligned.extend(
            partners.misalignment().map(|(name, fault)| ([first, stage].map(|it| prefixed(it, name)), fault)),
        );

        let [mut left, mut right] = [0, 1].map(|side| matched_columns(&partners, side));
        left.extend(if index == 0 { copies(first, &left) } else { Vec::new() });
        right.extend(copies(stage, &right));
        let columns = merged(left, right, &partners, &mut disputed);
        let table = Table::new(axes(&partners), columns, partners.rows[0].len());
        let mut table = emptied(table, &Vec::from_iter(partners.emptied.clone()));
        (0..2).for_each(|side| add_unmatched_failures(&mut table, &partners, side));
        joined.table = table.sorted();
        so_far = names.join(" and ");
    }
    joined.table.disorder = tables.iter().map(|(_, table)| table.disorder).max()?;
    Some(joined)
}

fn dropped(partners: &Partners, side: usize, names: &[String; 2]) -> Option<String> {
    let table = &partners.tables[side];
    let kept = unmatched_failures(partners, side);
    let mut rows = partners.unmatched(side);
    rows.retain(|row| kept.binary_search(row).is_err());
    let first = *rows.first()?;
    let place: Record =
        partners.shared.iter().map(|&name| (name, table.value(name, first).unwrap_or_default())).collect();
    let example = if place.0.is_empty() { String::new() } else { format!(", such as that at {place}") };
    Some(format!(
        "the join leaves out {} of the {} rows of {}, which have no partner in {}{example}",
        rows.len(),
        table.rows(),
        names[side],
        names[1 - side]
    ))
}

/// The rows that failed, and lack partners because they have no place on a shared axis. One that has met its like
/// still lacks those along the other table's further axes.
fn unmatched_failures(partners: &Partners, side: usize) -> Vec<usize> {
    let table = &partners.tables[side];
    let mut failures =
        failures_without_place(table, partners.shared.iter().filter_map(|name| table.get(name)));
    if !failures.is_empty() && further_axes(partners, side).is_empty() {
        let unmatched = partners.unmatched(side);
        failures.retain(|row| unmatched.binary_search(row).is_ok());
    }
    failures
}

/// The other table's axes that are not shared.
fn further_axes(partners: &Partners, side: usize) -> Vec<Name> {
    let names = partners.tables[1 - side].axes.iter().flatten().copied();
    names.filter(|name| !partners.shared.contains(name)).collect()
}

/// They may stand for rows that have a partner, so they stay, with their own parameters and their cause.
fn add_unmatched_failures(joined: &mut Table, partners: &Partners, side: usize) {
    let rows = unmatched_failures(partners, side);
    if rows.is_empty() {
        return;
    }
    let further = further_axes(partners, side);
    let stays = |column: &Column| {
        (column.role.is_parameter() && !further.contains(&column.name)) || column.name == STATUS
    };
    let mut own = partners.tables[side].select(&rows);
    own.columns.retain(|column| joined.get(column.name).is_some_and(stays));
    joined.append(&own);
    // Failures of both sides may be at one point.
    *joined = Table::new(joined.axes.clone(), std::mem::take(&mut joined.columns), joined.rows());
}

/// One side's columns, with a row for each pair.
fn matched_columns(partners: &Partners, side: usize) -> Vec<Column> {
    let rows = &partners.rows[side];
    let table = without_lone_errors(&partners.tables[side], rows);
    // A value that is spread over samples or trials must bring its noise along, since their scatter lacks it.
    let mut others = partners.tables[1 - side].columns.iter();
    let is_spread =
        others.any(|other| matches!(other.role, Role::Member(_)) && !partners.shared.contains(&other.name));
    table
        .columns
        .iter()
        .map(|column| if is_spread { column.shared().select(rows) } else { column.select(rows) })
        .collect()
}

fn copies(stage: Name, columns: &[Column]) -> Vec<Column> {
    let copy = |column: &Column| Column {
        name: prefixed(stage, column.name),
        role: if column.role.is_parameter() || column.role == Role::Status {
            Role::Output
        } else {
            column.role
        },
        ..column.as_read()
    };
    columns.iter().map(copy).collect()
}

fn merged(
    mut columns: Vec<Column>,
    right: Vec<Column>,
    partners: &Partners,
    disputed: &mut Vec<Name>,
) -> Vec<Column> {
    let [left_table, right_table] = &partners.tables;
    for column in right {
        match columns.iter_mut().find(|own| own.name == column.name) {
            None => columns.push(column),
            Some(own) if own.role == Role::Status => {
                if !(column.values.is_constant() && column.values.has_nulls()) {
                    let causes = own.values.iter().zip(column.values.iter());
                    let graver = |(own, other): (Value, Value)| {
                        if own.is_null() || is_failure(&other) { other } else { own }
                    };
                    own.values = causes.map(graver).collect();
                }
            }
            Some(own) if right_table.is_axis(own.name) => {
                let is_member = matches!(own.role, Role::Member(_));
                *own = Column { role: if is_member { own.role } else { column.role }, ..column };
            }
            Some(own) if left_table.is_axis(own.name) || own.name == SAMPLE => {}
            Some(own) if own.role.is_parameter() && own.values == column.values => {}
            Some(own) => disputed.push(own.name),
        }
    }
    columns.retain(|column| !disputed.contains(&column.name));
    columns.sort_by_key(|column| (!column.role.is_parameter(), column.name == SAMPLE));
    columns
}

fn axes(Partners { tables: [left, right], shared, .. }: &Partners) -> Vec<Vec<Name>> {
    let mut axes = Points { axes: left.axes.clone(), ..Default::default() };
    for axis in &right.axes {
        // K on one side and α on the other are one axis.
        let is_twinned = axis.iter().any(|own| shared.contains(own) && !left.is_axis(own));
        let twins = shared.iter().filter(|&&name| is_twinned && name != SAMPLE && !right.is_axis(name));
        axes.add_axis(axis.iter().chain(twins).copied().collect());
    }
    axes.axes
}
