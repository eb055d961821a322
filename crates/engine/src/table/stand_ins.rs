//! The rows of cells that would have had several, and that are null or failed as a whole.
//!
//! One row with no place on the added axes would fall out of every mean and fit at a place there, and so leave them
//! wrong instead of null. Such a cell gets the places that its neighbours have.

use hebbflow_api::{Classes, Column, Name, Role, Table, Value, Values};

/// Repeats each of the rising `placeless` rows at those places. The rows are left unsorted.
pub fn with_places_of_neighbours(table: Table, placeless: &[usize], added: &[Name]) -> Table {
    if placeless.is_empty() {
        return table;
    }
    let is_placeless = |row: usize| placeless.binary_search(&row).is_ok();
    let all = Vec::from_iter(0..table.rows());
    let places = Classes::new(columns(&table, added.iter()), &all);
    let rows_of_places = places.lists();

    let swept = Vec::from_iter(table.axes.iter().filter(|axis| !added.contains(&axis[0])));
    let points = Classes::new(columns(&table, swept.iter().copied().flatten()), &all);
    let rows_of_points = points.lists();
    let firsts = Vec::from_iter(rows_of_points.iter().map(|rows| rows[0]));

    // A neighbour differs on one axis.
    let mut borrowed = vec![Vec::new(); points.count];
    for along in &swept {
        let others = swept.iter().copied().filter(|axis| axis != along).flatten();
        for line in Classes::new(columns(&table, others), &firsts).lists().iter() {
            let (blank, given): (Vec<usize>, Vec<usize>) =
                line.iter().partition(|&&point| is_placeless(firsts[point]));
            let places_of = |&point: &usize| {
                distinct(rows_of_points.get(point).iter().map(|&row| places.of[row]).collect())
            };
            let shared = shared_places(given.iter().filter(|_| !blank.is_empty()).map(places_of).collect());
            blank.into_iter().for_each(|point| borrowed[point].extend(&shared));
        }
    }
    let borrowed = Vec::from_iter(borrowed.into_iter().map(distinct));

    let mut own_rows = Vec::new();
    let mut rows_with_place = Vec::new();
    for row in all {
        match &borrowed[points.of[row]][..] {
            [] => rows_with_place.push(row),
            borrowed => rows_with_place.extend(borrowed.iter().map(|&place| rows_of_places.get(place)[0])),
        }
        own_rows.resize(rows_with_place.len(), row);
    }
    let table = table
        .with_columns(table.columns.iter().map(|column| with_short_causes(column, &is_placeless)).collect());
    let repeated = |column: &Column| {
        column.select(if added.contains(&column.name) { &rows_with_place } else { &own_rows })
    };
    let mut longer =
        Table::new(table.axes.clone(), table.columns.iter().map(repeated).collect(), own_rows.len());
    longer.disorder = table.disorder;
    longer
}

/// Those that two of these points have, or all of a lone one's. With the others too, points whose places never agree
/// would make the rows grow as the square of their number.
fn shared_places(of_points: Vec<Vec<usize>>) -> Vec<usize> {
    let mut all = of_points.concat();
    all.sort_unstable();
    let least = of_points.len().min(2);
    all.chunk_by(usize::eq).filter(|copies| copies.len() >= least).map(|copies| copies[0]).collect()
}

/// A program's whole traceback is too long to stand in each row.
fn with_short_causes(column: &Column, is_repeated: &impl Fn(usize) -> bool) -> Column {
    if column.role != Role::Status {
        return column.clone();
    }
    let cause = |row: usize| match column.values.text(row).and_then(|cause| cause.lines().next()) {
        Some(first) if is_repeated(row) => Value::from(first),
        _ => column.values.get(row),
    };
    Column { values: (0..column.len()).map(cause).collect(), ..column.clone() }
}

fn columns<'t, 'n>(table: &'t Table, names: impl Iterator<Item = &'n Name>) -> Vec<&'t Values> {
    names.filter_map(|name| table.get(name)).map(|column| &column.values).collect()
}

fn distinct(mut numbers: Vec<usize>) -> Vec<usize> {
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
