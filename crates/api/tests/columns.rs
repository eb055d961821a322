//! Columns as bytes, which keys and the cache depend on.

use hebbflow_api::errors::{Draw, Fluctuation, Uncertainty};
use hebbflow_api::{
    Column, ColumnBuilder, Error, GivenColumn, Measurement, Noise, Origins, PlainNumber, Role, Value, Values,
    own_draw,
};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn value() -> impl Strategy<Value = Value> {
    prop_oneof![
        1 => Just(Value::Null),
        6 => (0..4_usize).prop_map(Value::from),
        2 => any::<f64>().prop_map(Value::from),
        1 => "[ab]{0,2}".prop_map(|text| text.as_str().into()),
    ]
}

fn error() -> impl Strategy<Value = Error> {
    let linked =
        |sizes: Vec<f64>| Error::from(&Measurement::estimated(0.0, Fluctuation::of_row(Draw(7), sizes)));
    prop_oneof![
        Just(Uncertainty::EXACT.into()),
        Just(Uncertainty::UNKNOWN.into()),
        (0..3_u8).prop_map(|size| Uncertainty::estimated(Some(size.into())).into()),
        prop::collection::vec(-1.0..1.0, 1..4).prop_map(linked),
    ]
}

/// In runs that repeat or count up.
fn column() -> impl Strategy<Value = Column> {
    prop::collection::vec((value(), error(), 1..7_u8, any::<bool>()), 0..8).prop_map(|runs| {
        let mut column = ColumnBuilder::new("y", Role::Output);
        for (first, error, length, counts) in runs {
            for step in 0..length {
                let counted = first.number().filter(|_| counts).map(|first| (first + f64::from(step)).into());
                column.push(&counted.unwrap_or_else(|| first.clone()), &error);
            }
        }
        column.finish()
    })
}

fn bytes(column: &Column) -> Vec<u8> {
    let mut bytes = Vec::new();
    column.encode(&mut bytes);
    bytes
}

fn contents(column: &Column) -> Vec<(Value, Option<Error>)> {
    let error = |row: usize, value: &Value| value.number().map(|_| column.errors.get(row).into_owned());
    column.values.iter().enumerate().map(|(row, value)| (value.clone(), error(row, &value))).collect()
}

#[test]
fn a_scan_finds_the_one_odd_row_wherever_it_is() {
    const ROWS: usize = 100;
    for odd in 0..ROWS {
        let with = |number: f64| {
            Values::from(Vec::from_iter((0..ROWS).map(|row| if row == odd { number } else { 3.0 })))
        };
        assert!(with(f64::NAN).has_nulls() && !with(0.5).has_nulls());
        assert!(with(f64::NAN).is_whole() && !with(0.5).is_whole());
        let mut runs = vec![0..odd, odd..odd + 1, odd + 1..ROWS];
        runs.retain(|run| !run.is_empty());
        assert_eq!(Vec::from_iter(with(0.5).runs(0..ROWS)), runs);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1000) })]

    #[test]
    fn a_column_reads_back_as_it_was(column in column()) {
        let bytes = bytes(&column);
        let mut rest = &bytes[..];
        prop_assert_eq!(contents(&Column::decode(&mut rest).unwrap()), contents(&column));
        prop_assert!(rest.is_empty() && Column::decode(&mut &bytes[..bytes.len() - 1]).is_none());
    }

    #[test]
    fn a_column_from_the_cache_gets_the_draws_of_a_fresh_one(column in column()) {
        let cached = Column::decode(&mut &bytes(&column)[..]).unwrap();
        prop_assert_eq!(&cached, &column);
        let [fresh, cached] = [column, cached].map(|column| column.with_draws(|| Draw(1), Noise::Own));
        prop_assert_eq!(bytes(&fresh), bytes(&cached));
    }

    #[test]
    fn plain_numbers_read_as_if_their_draws_had_been_named_at_once(
        parts in prop::collection::vec((column(), 0..3_usize, prop::collection::vec((0..3_u8, 0..4_u8), 0..5)), 0..4),
    ) {
        let mut given = GivenColumn::new("y", Role::Output, 0);
        let mut expected = ColumnBuilder::new("y", Role::Output);
        let mut rows = 0;
        for (whole, nulls, plain) in parts {
            let mut numbers = Vec::new();
            for (value, size) in plain {
                let value = f64::from(value);
                let uncertainty = if size == 3 { Uncertainty::UNKNOWN } else { Uncertainty::estimated(Some(size.into())) };
                numbers.extend(PlainNumber::new(&value.into(), uncertainty));
                let draw = own_draw(Draw(rows as u64), Draw::named("y"), 0, value, uncertainty.size);
                let noise = if uncertainty.size > 0.0 { Noise::Own(draw) } else { Noise::Unnamed };
                expected.push(&value.into(), &Error { uncertainty, noise });
                rows += 1;
            }
            given.extend_plainly(numbers.into_iter());
            given.extend(&whole);
            expected.extend(&whole);
            rows += whole.len() + nulls;
            given.fill_to(rows);
            expected.fill_to(rows);
        }
        let of_rows = Vec::from_iter((0..rows as u64).map(Draw)).into();
        let found = given.finish(&Origins { of_rows, noise: Noise::Own });
        let expected = expected.finish();
        prop_assert_eq!(contents(&found), contents(&expected));
        prop_assert_eq!(found.error_values(), expected.error_values());
        prop_assert_eq!(bytes(&found), bytes(&expected));
    }

    #[test]
    fn equal_columns_have_equal_bytes_however_they_are_held(column in column()) {
        // A row of text makes the others labels, which they stay when it is left out again.
        let labels: Values = column.values.iter().chain(["text".into()]).collect();
        let relabelled = Column { values: labels.select(&Vec::from_iter(0..column.len())), ..column.clone() };
        prop_assert_eq!(bytes(&relabelled.map_errors(|_, error| error.clone())), bytes(&column));
        prop_assert_ne!(bytes(&Column { role: Role::Index, ..column.clone() }), bytes(&column));
    }
}
