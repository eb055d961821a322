//! The rows of cells that would have had several, and that are null or failed as a whole.
//!
//! One row with no place on the added axes would fall out of every mean and fit at a place there, and so leave them
//! wrong instead of null. A null cell gets the places that its neighbours have. One that failed might have had any, and
//! so keeps a row with no place, which filters, joins and groups take to be everywhere.

use hebbflow_api::{Classes, Column, Name, Role, SAMPLE, Table, Value, Values};

use super::nulls::failed_rows;

/// Repeats each of the rising `placeless` rows at those places, unless it failed. The rows are left unsorted.
pub fn with_places_of_neighbours(table: Table, placeless: &[usize], added: &[Name]) -> Table {
    if placeless.is_empty() {
        return table;
    }
    let is_placeless = |row: usize| placeless.binary_search(&row).is_ok();
    let failed = failed_rows(&table);
    let is_null = |row: usize| is_placeless(row) && failed.as_ref().is_none_or(|failed| !failed[row]);
    let all = Vec::from_iter(0..table.rows());
    let places = Classes::new(columns(&table, added.iter()), &all);
    let rows_of_places = places.lists();

    let swept = swept_axes(&table, added);
    let points = Classes::new(columns(&table, swept.iter().copied().flatten()), &all);
    let rows_of_points = points.lists();
    let firsts = Vec::from_iter(rows_of_points.iter().map(|rows| rows[0]));

    // A neighbour differs on one axis.
    let mut borrowed = vec![Vec::new(); points.count];
    for along in &swept {
        let others = swept.iter().copied().filter(|axis| axis != along).flatten();
        for line in Classes::new(columns(&table, others), &firsts).lists().iter() {
            let blank = Vec::from_iter(line.iter().filter(|&&point| is_null(firsts[point])));
            let given = line.iter().filter(|&&point| !blank.is_empty() && !is_placeless(firsts[point]));
            let places_of = |&point: &usize| {
                distinct(rows_of_points.get(point).iter().map(|&row| places.of[row]).collect())
            };
            let shared = shared_places(given.map(places_of).collect());
            blank.iter().for_each(|&&point| borrowed[point].extend(&shared));
        }
    }
    let borrowed = Vec::from_iter(borrowed.into_iter().map(distinct));

    let mut rows = Vec::new();
    for row in all {
        match &borrowed[points.of[row]][..] {
            [] => rows.push(Placed::as_it_is(row)),
            borrowed => rows
                .extend(borrowed.iter().map(|&place| Placed { row, at: Some(rows_of_places.get(place)[0]) })),
        }
    }
    rearranged(&table, &rows, added, is_null)
}

/// A sample that failed has the places of a sibling. This adds its row with no place, and one at each place that only
/// other siblings have. The rows are left unsorted.
pub fn with_other_places_of_failures(table: Table, added: &[Name]) -> Table {
    let Some(failed) = failed_rows(&table).filter(|_| !added.is_empty()) else { return table };
    let all = Vec::from_iter(0..table.rows());
    let on_added = columns(&table, added.iter());
    let points = Classes::new(columns(&table, swept_axes(&table, added).into_iter().flatten()), &all);
    let samples = table.get(SAMPLE).map(|column| &column.values);
    let cells = samples.into_iter().fold(points.clone(), |points, samples| points.split_by(samples, &all));
    let is_placeless = |row: usize| on_added.iter().all(|axis| axis.is_null(row));

    let mut rows = Vec::from_iter(all.iter().copied().map(Placed::as_it_is));
    let mut failure_of_point = vec![None; points.count];
    for cell in cells.lists().iter().filter(|cell| cell.iter().all(|&row| failed[row])) {
        failure_of_point[points.of[cell[0]]] = Some(cell[0]);
        if !cell.iter().any(|&row| is_placeless(row)) {
            rows.push(Placed { row: cell[0], at: None });
        }
    }
    // A mean over samples sees only the rows at its own place.
    let means = on_added.iter().fold(points.clone(), |points, axis| points.split_by(axis, &all)).lists();
    for mean in means.iter().filter(|mean| mean.iter().all(|&row| !failed[row])) {
        rows.extend(failure_of_point[points.of[mean[0]]].map(|row| Placed { row, at: Some(mean[0]) }));
    }
    let mut is_repeated = vec![false; all.len()];
    rows[all.len()..].iter().for_each(|placed| is_repeated[placed.row] = true);
    rearranged(&table, &rows, added, |row| is_repeated[row])
}

/// A row, at the place on the added axes that another has, or at none.
struct Placed {
    row: usize,
    at: Option<usize>,
}

impl Placed {
    fn as_it_is(row: usize) -> Placed {
        Placed { row, at: Some(row) }
    }
}

fn rearranged(table: &Table, rows: &[Placed], added: &[Name], is_repeated: impl Fn(usize) -> bool) -> Table {
    let own = Vec::from_iter(rows.iter().map(|placed| placed.row));
    let column = |column: &Column| {
        let mut longer = with_short_causes(column, &is_repeated).select(&own);
        if added.contains(&column.name) {
            let place = |placed: &Placed| placed.at.map(|row| column.values.get(row)).unwrap_or_default();
            longer.values = rows.iter().map(place).collect();
        }
        longer
    };
    let mut longer = Table::new(table.axes.clone(), table.columns.iter().map(column).collect(), rows.len());
    longer.disorder = table.disorder;
    longer
}

fn swept_axes<'t>(table: &'t Table, added: &[Name]) -> Vec<&'t Vec<Name>> {
    table.axes.iter().filter(|axis| !added.contains(&axis[0])).collect()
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
