//! The short cuts that make many cells and rows cheap must give what the plain way gives.

use std::collections::BTreeSet;
use std::io::Write;

use hebbflow_api::{Column, Role, SAMPLE, Table, Value, Values, compare_rows, round_to_digits, sorting};
use hebbflow_formats::Sheet;
use hebbflow_store::Key;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use proptest::prelude::*;

use crate::project::{Project, rows};

/// Few values, so that they come in runs, and nulls among them.
fn column(length: usize) -> impl Strategy<Value = Values> {
    let values = |levels: Vec<Value>| {
        prop::collection::vec(prop::sample::select(levels), length).prop_map(Values::from_iter)
    };
    prop_oneof![
        values(vec![Value::Null, (-1.0).into(), 2.5.into()]),
        values(vec![Value::Null, "a".into(), "b".into()]),
        values((0..40_usize).map(Value::from).collect()),
    ]
}

fn csv_of(columns: Vec<(&'static str, Values)>) -> Vec<u8> {
    let length = columns[0].1.len();
    let columns = columns.into_iter().map(|(name, values)| Column::exact(name, Role::Parameter, values));
    Sheet::of(&Table::new(Vec::new(), columns.collect(), length)).to_csv().unwrap()
}

/// Runs of any length among so many values, so that every width and form of Parquet's encodings comes up.
fn runs() -> impl Strategy<Value = Vec<usize>> {
    let lengths = prop_oneof![6 => Just(1), 1 => 1..20_usize];
    let runs = |levels: usize| prop::collection::vec((0..levels, lengths.clone()), 0..900);
    prop::strategy::Union::new([1, 2, 3, 9, 100, 300, 1_000_000].map(runs))
        .prop_map(|runs| runs.into_iter().flat_map(|(level, length)| vec![level; length]).collect())
}

/// Writes a column of each of Parquet's types, and reads them with the library.
fn assert_comes_back_from_parquet(levels: &[usize]) {
    let values = |value: fn(usize) -> Value| -> Values {
        levels.iter().map(|&level| if level == 1 { Value::Null } else { value(level) }).collect()
    };
    let columns = vec![
        Column::exact("whole", Role::Count, values(|level| (7.0 - level as f64).into())),
        Column::exact("real", Role::Parameter, values(|level| (level as f64 / 7.0).into())),
        Column::exact("flag", Role::Parameter, values(|level| (level % 3 == 0).into())),
        Column::exact("text", Role::Parameter, values(|level| format!("é{level}").as_str().into())),
    ];
    let table = Table::new(Vec::new(), columns, levels.len());
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&Sheet::of(&table).to_parquet().unwrap()).unwrap();
    let reader = SerializedFileReader::new(file).unwrap();
    let mut count = 0;
    for (row, found) in reader.get_row_iter(None).unwrap().enumerate() {
        for (column, (name, field)) in table.columns.iter().zip(found.unwrap().into_columns()) {
            let value: Value = match field {
                Field::Long(whole) => (whole as f64).into(),
                Field::Double(real) => real.into(),
                Field::Bool(flag) => flag.into(),
                Field::Str(text) => text.as_str().into(),
                _ => Value::Null,
            };
            assert_eq!((column.name, column.values.get(row)), (name.as_str(), value), "row {row}");
        }
        count += 1;
    }
    assert_eq!(count, levels.len());
}

#[test]
fn a_table_of_several_groups_of_rows_comes_back_from_parquet() {
    assert_comes_back_from_parquet(&Vec::from_iter((0..140_000).map(|row: usize| row.min(131_000))));
}

proptest! {
    #[test]
    fn any_column_comes_back_from_parquet(levels in runs()) {
        assert_comes_back_from_parquet(&levels);
    }

    #[test]
    fn digits_are_rounded_as_printing_rounds_them(mantissa in -10.0..10.0_f64, power in -14..14, digits in 1..10_usize) {
        let number = mantissa * 10_f64.powi(power);
        let printed: f64 = format!("{number:.*e}", digits - 1).parse().unwrap();
        prop_assert_eq!(round_to_digits(number, digits), printed);
    }

    #[test]
    fn rows_are_sorted_and_cut_into_points_as_comparing_them_says(
        columns in (0..12_usize).prop_flat_map(|length| [column(length), column(length), column(length)])
    ) {
        let length = columns[0].len();
        let keys = Vec::from_iter(&columns);
        let mut expected = Vec::from_iter(0..length);
        expected.sort_by(|&a, &b| compare_rows(&keys, a, b));
        prop_assert_eq!(sorting(&keys, length), Some(expected.clone()).filter(|order| !order.is_sorted()));

        let named = ["x", "y", SAMPLE].into_iter().zip(&columns);
        let sorted = named.map(|(name, values)| Column::exact(name, Role::Parameter, values.select(&expected)));
        let table = Table::new(vec![vec!["x"], vec!["y"]], sorted.collect(), length);
        let points = expected.chunk_by(|&a, &b| compare_rows(&keys[..2], a, b).is_eq());
        prop_assert!(table.points().map(|rows| rows.len()).eq(points.map(<[usize]>::len)));
        let sorted_keys = Vec::from_iter(table.columns.iter().map(|column| &column.values));
        prop_assert_eq!(sorting(&sorted_keys, length), None);
    }

    #[test]
    fn a_csv_file_spells_numbers_as_values_do(
        parts in prop::collection::vec((-10.0..10.0_f64, -8..19, 0..17_usize), 200)
    ) {
        let edges = [1e-5, 1e-5_f64.next_down(), 1e16, 1e16_f64.next_down(), 0.0, 0.0, 7.0, 7.0];
        let random = parts.iter().map(|(mantissa, power, digits)| format!("{mantissa:.digits$}e{power}"));
        let numbers = Vec::from_iter(random.map(|text| text.parse().unwrap()).chain(edges));
        let with_null = Values::from([&[f64::NAN], &numbers[1..]].concat());
        let whole = Values::from(numbers);
        let columns = vec![("a", whole.clone()), ("b", with_null.clone()), ("c", whole), ("d", with_null)];
        let lines = rows(&csv_of(columns.clone()));
        for (name, values) in columns {
            let written = Vec::from_iter(lines.iter().map(|line| line.text(name).to_owned()));
            prop_assert_eq!(written, Vec::from_iter(values.iter().map(|value| value.to_string())));
        }
    }

    #[test]
    fn text_comes_back_from_a_csv_file(texts in prop::collection::vec("[a#][a ,\"'\r\n;]{0,4}", 5)) {
        let values = Values::from_iter(texts.iter().map(|text| text.as_str().into()));
        let lines = rows(&csv_of(vec![("a", values.clone()), ("b", values)]));
        prop_assert!(lines.iter().map(|line| line.text("b")).eq(&texts));
    }
}

/// Neighbouring points differ in which parameters they have, and in whether those are hashed or only shown.
const UNLIKE_POINTS: &str = r#"
[stages.data]
kind = "dataset"
layers = 1
cases = [{ N = 40, K = 2, M = 3, r = 0.5, samples = 2 }, { alpha = 0.1, rho = 0.2 }, { alpha = 0.1, M = 4, r = 0.5 }]
"#;

#[test]
fn points_with_unlike_parameters_each_show_their_own() {
    let table = Project::ran(UNLIKE_POINTS).table("data");
    let lines = table.iter().map(|row| ["N", "alpha", "M", "r", "rho"].map(|name| row.text(name)).join(" "));
    let expected = ["40 0.05 3 0.5 1", " 0.1   0.2", " 0.1 4 0.5 0.75"];
    assert_eq!(BTreeSet::from_iter(lines), BTreeSet::from(expected.map(String::from)));
}

#[test]
fn a_pack_tells_other_programs_each_cells_own_parameters() {
    let found = BTreeSet::from_iter(Project::ran(UNLIKE_POINTS).params_in_pack());
    let expected = [
        r#"{"layers":1,"N":40,"K":2,"M":3,"r":0.5,"seed":0,"sample":0}"#,
        r#"{"layers":1,"N":40,"K":2,"M":3,"r":0.5,"seed":0,"sample":1}"#,
        r#"{"layers":1,"alpha":0.1,"rho":0.2}"#,
        r#"{"layers":1,"alpha":0.1,"M":4,"r":0.5}"#,
    ];
    assert_eq!(found, BTreeSet::from(expected.map(String::from)));
}

#[test]
fn a_large_table_is_hashed_whole_and_replaced_only_where_it_differs() {
    let project =
        Project::ran("[stages.data]\nkind = 'dataset'\nrho = { from = 0.1, to = 2, points = 30_000 }");
    let files = project.files("results/p");
    let manifest: serde_json::Value = serde_json::from_slice(&files["manifest.json"]).unwrap();
    for name in ["data.csv", "data.parquet"] {
        assert!(files[name].len() > 500_000);
        assert_eq!(manifest["files"][name], Key::of_bytes(&files[name]).to_string());
    }
    let modified = || project.path("results/p/data.parquet").metadata().unwrap().modified().unwrap();
    let before = modified();
    let mut edited = files["data.csv"].clone();
    edited[400_000] ^= 1;
    project.write("results/p/data.csv", edited);
    project.call(&["run", "p.toml"]).exits(0, &["data.csv was edited"]);
    assert!(project.files("results/p") == files);
    assert_eq!(modified(), before);
}

#[test]
fn a_binomial_signal_gives_the_same_bits_on_every_processor() {
    Project::ran(
        r#"[stages]
        data = { kind = "dataset", layers = 1, alpha = 0.03, M = [30, 10_000], rho = 0.1 }
        weights = { kind = "coupling", input = "data", rule = "supervised" }
        theory = { kind = "rs", input = "weights", T = [0, 0.2, 0.5, 0.8] }"#,
    )
    .assert_same_on_every_processor();
}
