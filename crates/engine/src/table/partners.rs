//! Which rows of two tables belong together.

use std::ops::Range;

use hebbflow_api::{
    Column, Name, ROW, Role, SAMPLE, Table, Values, ValuesBuilder, compare_rows, round_to_digits, sorting,
    tidy,
};

/// C's `%g` keeps six digits, and its `%f` six decimals.
const FEWEST_DIGITS: usize = 6;
const DECIMALS: f64 = 1e6;
const SMALLEST_WITH_FIXED_DECIMALS: f64 = 1e-3;

/// An axis of either that the other has too, as an axis or as a parameter that follows one (α for K).
pub fn shared_axes(left: &Table, right: &Table) -> Vec<Name> {
    let moves = |table: &Table, name: Name| {
        let varies = |column: &Column| column.role.is_parameter() && !column.values.is_constant();
        table.is_axis(name) || table.get(name).is_some_and(varies)
    };
    let is_shared = |&name: &Name| match name {
        SAMPLE => right.is_sampled(),
        _ => (left.is_axis(name) || right.is_axis(name)) && moves(left, name) && moves(right, name),
    };
    left.names().filter(is_shared).collect()
}

/// Two tables, and the pairs of their rows that agree on the shared axes.
pub struct Partners {
    /// With one spelling of each value that storage has rounded in one of them.
    pub tables: [Table; 2],
    /// Each pair's row in either table.
    pub rows: [Vec<usize>; 2],
    /// The last pairs, in which a point that a filter has emptied on one side meets that point on the other.
    pub emptied: Range<usize>,
    pub shared: Vec<Name>,
}

impl Partners {
    /// `None` if there are more than `most`.
    pub fn new(left: &Table, right: &Table, most: usize) -> Option<Partners> {
        let shared = shared_axes(left, right);
        let mut tables = [left.clone(), right.clone()];
        let mut keys = Vec::new();
        for name in &shared {
            let [Some(own), Some(other)] = tables.each_mut().map(|table| column_mut(table, name)) else {
                continue;
            };
            respell(&mut own.values, &mut other.values);
            // Text has keys that compare only within one column.
            let mut both = ValuesBuilder::default();
            both.extend(&own.values);
            both.extend(&other.values);
            keys.push((*name, both.finish()));
        }
        let mut rows =
            pairs(&keys, [left, right].map(|table| (0..table.rows()).collect()), left.rows(), most)?;
        let start = rows[0].len();
        if shared.contains(&SAMPLE) {
            keys.retain(|(name, _)| *name != SAMPLE);
            let [(own_empty, own_filled), (other_empty, other_filled)] =
                [left, right].map(points_by_emptiness);
            for sides in [[own_empty, other_filled], [own_filled, other_empty]] {
                let more = pairs(&keys, sides, left.rows(), most)?;
                rows.iter_mut().zip(more).for_each(|(rows, more)| rows.extend(more));
            }
        }
        Some(Partners { tables, emptied: start..rows[0].len(), rows, shared })
    }

    /// Files without axes are paired by their rows' numbers. If the first column that varies is the same in both, that
    /// is as a rule where their rows are, and so it should agree. This is that column, and what is wrong with it.
    pub fn misalignment(&self) -> Option<(Name, String)> {
        if !self.shared.contains(&ROW) {
            return None;
        }
        let [left, right] = self.tables.each_ref().map(|table| {
            let mut outputs = table
                .with_role(Role::Output)
                .skip_while(|column| column.values.is_constant() || is_row_number(column));
            outputs.next().filter(|first| !first.is_random() && outputs.next().is_some())
        });
        let (left, right) = left.zip(right).filter(|(a, b)| a.name == b.name)?;
        let [own_rows, other_rows] = &self.rows;
        let mut pairs =
            own_rows.iter().zip(other_rows).map(|(&a, &b)| (left.values.get(a), right.values.get(b)));
        let (a, b) = pairs.find(|(a, b)| {
            a != b && !a.number().zip(b.number()).is_some_and(|(a, b)| could_be_confused(a, b))
        })?;
        let name = left.name;
        Some((
            name,
            format!(
                "these files have no `axes`, so their rows are paired by number, which puts {name} = {a} beside {name} = {b}; \
                 give both their `axes`, such as `{name}`, or if that is meant, list `{name}` in `leave_out` of one"
            ),
        ))
    }

    /// The rows of one table that have no partner.
    pub fn unmatched(&self, side: usize) -> Vec<usize> {
        let mut has_partner = vec![false; self.tables[side].rows()];
        self.rows[side].iter().for_each(|&row| has_partner[row] = true);
        (0..has_partner.len()).filter(|&row| !has_partner[row]).collect()
    }
}

/// As the index that pandas or R writes is.
fn is_row_number(column: &Column) -> bool {
    column.name == "index" && column.values.is_whole()
}

fn column_mut<'a>(table: &'a mut Table, name: &str) -> Option<&'a mut Column> {
    table.columns.iter_mut().find(|column| column.name == name)
}

/// The first rows of the points that have no sample, and of those that have some.
fn points_by_emptiness(table: &Table) -> (Vec<usize>, Vec<usize>) {
    let is_empty = |row: &usize| table.get(SAMPLE).is_some_and(|samples| samples.values.is_null(*row));
    table.first_rows().into_iter().partition(is_empty)
}

/// Merges some rows of either side in the order of `keys`, which hold the `left_rows` and then the right ones.
fn pairs(
    keys: &[(Name, Values)],
    mut sides: [Vec<usize>; 2],
    left_rows: usize,
    most: usize,
) -> Option<[Vec<usize>; 2]> {
    let keys: Vec<_> = keys.iter().map(|(_, values)| values).collect();
    sides[1].iter_mut().for_each(|row| *row += left_rows);
    let [left, right] = sides.map(|rows| {
        let own: Vec<_> = keys.iter().map(|values| values.select(&rows)).collect();
        match sorting(&own.iter().collect::<Vec<_>>(), rows.len()) {
            Some(order) => order.into_iter().map(|place| rows[place]).collect(),
            None => rows,
        }
    });
    let mut pairs = [Vec::new(), Vec::new()];
    let mut rest = &right[..];
    for run in left.chunk_by(|&a, &b| compare_rows(&keys, a, b).is_eq()) {
        let order = |other: &&usize| compare_rows(&keys, **other, run[0]);
        rest = &rest[rest.iter().take_while(|other| order(other).is_lt()).count()..];
        let equal = &rest[..rest.iter().take_while(|other| order(other).is_eq()).count()];
        if pairs[0].len().saturating_add(run.len().saturating_mul(equal.len())) > most {
            return None;
        }
        for &row in run {
            pairs[0].extend(std::iter::repeat_n(row, equal.len()));
            pairs[1].extend(equal.iter().map(|other| other - left_rows));
        }
    }
    Some(pairs)
}

fn distinct(values: &Values) -> Vec<f64> {
    let Values::Numbers(all) = values else { return values.numbers().first().copied().into_iter().collect() };
    let mut numbers =
        Vec::from_iter(all.chunk_by(|a, b| a == b).map(|run| run[0]).filter(|number| !number.is_nan()));
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    numbers
}

/// Of two numbers that one may have been stored as the other, the one that was meant.
fn original(a: f64, b: f64) -> Option<f64> {
    let printed = |number: f64, stored: f64| {
        let has_fixed_decimals = number.abs() >= SMALLEST_WITH_FIXED_DECIMALS;
        (FEWEST_DIGITS..12).any(|digits| round_to_digits(number, digits) == stored)
            || (has_fixed_decimals && (number * DECIMALS).round() / DECIMALS == stored)
    };
    // A float32 may be printed with any number of digits, and the shorter number is then the one that was typed.
    let is_single = |number: f64, stored: f64| {
        let single = f64::from(number as f32);
        let is_short = round_to_digits(number, FEWEST_DIGITS) == number;
        tidy(single) == stored || (is_short && printed(single, stored))
    };
    match () {
        _ if a.fract() == 0.0 && b.fract() == 0.0 => None,
        _ if is_single(a, b) => Some(a),
        _ if is_single(b, a) || printed(b, a) => Some(b),
        _ => (printed(a, b) || a as f32 == b as f32).then_some(a),
    }
}

/// Whether two numbers are within the coarsest rounding of each other.
fn could_be_confused(a: f64, b: f64) -> bool {
    let last_decimal = if a.abs() >= SMALLEST_WITH_FIXED_DECIMALS { 1.0 / DECIMALS } else { 0.0 };
    (a - b).abs() <= last_decimal.max(5.0 * a.abs() / DECIMALS)
}

/// Gives one spelling to the values that differ only by storage rounding, unless another could be meant.
fn respell(left: &mut Values, right: &mut Values) {
    if left.first_text().or(right.first_text()).is_some() || left.is_whole() && right.is_whole() {
        return;
    }
    let sides = [distinct(left), distinct(right)];
    if sides[0] == sides[1] {
        return;
    }
    let mut all: Vec<_> =
        (0..2).flat_map(|side| sides[side].iter().map(move |&number| (number, side))).collect();
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut spellings = Vec::new();
    for run in all.chunk_by(|a, b| could_be_confused(a.0, b.0)) {
        if let [(a, own_side), (b, other_side)] = *run
            && own_side != other_side
            && a != b
            && let Some(meant) = original(a, b)
        {
            spellings.push((if meant == a { b } else { a }, meant));
        }
    }
    let spelling = |number: f64| match spellings.binary_search_by(|(stored, _)| stored.total_cmp(&number)) {
        Ok(place) => spellings[place].1,
        Err(_) => number,
    };
    for values in [left, right].into_iter().filter(|_| !spellings.is_empty()) {
        *values = Vec::from_iter(values.numbers().iter().copied().map(spelling)).into();
    }
}
