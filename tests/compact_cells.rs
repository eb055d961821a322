//! Finished cells of plain numbers are held in a compact form, which must change nothing that they say.

use std::sync::Arc;

use hebbflow_api::errors::{Certainty, Uncertainty};
use hebbflow_api::{Cell, Entry, Name, Output, Result, Value, intern, numbers_named};
use hebbflow_store::{Cache, Key, Stored};

use crate::other_build::Build;
use crate::project::Project;

/// So few sweeps leave some errors 0 or unknown, and some changes out, so neighbouring cells differ in form.
const GLASSES: &str = r#"
[stages.glass]
kind = "spin-glass"
N = 8
samples = 150

[stages.out]
kind = "mc"
input = "glass"
T = [0.2, 2]
burn_in = 5
sweeps = 12
replicas = 2
"#;

/// Neighbours are mostly alike, and else differ in their names, in where those end, or in an error that is not plain.
fn lists() -> Vec<Vec<Entry>> {
    const NAMES: [&[Name]; 5] =
        [&["a", "bc"], &["ab", "c"], &["c", "ab"], &["ab", "c", "d"], &["ab", "status"]];
    let uncertainties = [
        Uncertainty::EXACT,
        Uncertainty::UNKNOWN,
        Uncertainty::estimated(Some(0.25)),
        Uncertainty::estimated(Some(0.0)),
        Uncertainty { certainty: Certainty::Approximate, size: 0.5 },
    ];
    let list = |number: usize| {
        let entry = |(place, &name): (usize, &Name)| Entry {
            row: u32::from(number % 23 == 5),
            name,
            value: if number % 29 == place {
                "text".into()
            } else {
                Value::from((number + place) as f64 / 7.0)
            },
            error: uncertainties[(number / 7 + place) % uncertainties.len()].into(),
        };
        NAMES[number / 3 % NAMES.len()].iter().enumerate().map(entry).collect()
    };
    (0..1000).map(list).collect()
}

fn output_of(list: &[Entry]) -> Output {
    Output { entries: list.iter().cloned().collect(), ..Default::default() }
}

fn list_of(output: &Output) -> Vec<Entry> {
    output.entries.iter().map(|entry| entry.into_owned()).collect()
}

fn exact(row: u32, name: Name, number: f64) -> Entry {
    Entry { row, name, value: number.into(), error: Uncertainty::EXACT.into() }
}

#[test]
fn a_compact_output_reads_as_it_was_written() {
    let lists = lists();
    let outputs = Vec::from_iter(lists.iter().map(|list| output_of(list)));
    assert!((300..700).contains(&outputs.iter().filter(|output| output.entries.plain().is_some()).count()));
    for name in ["a", "ab", "c", "other"] {
        let expected = lists.iter().map(|list| list.iter().find(|entry| entry.name == name)?.value.number());
        assert!(numbers_named(&Vec::from_iter(&outputs), name).eq(expected), "{name}");
    }
    for (mut output, mut list) in outputs.into_iter().zip(lists) {
        assert_eq!(output.rows(), list[0].row as usize + 1);
        output.exact("more", 1.0);
        list.push(exact(list[0].row, "more", 1.0));
        assert_eq!(list_of(&output), list);
    }
}

#[test]
fn cells_with_too_many_different_names_are_lists() {
    let list =
        |number| [exact(0, "a", 1.0), exact(0, "varied", 2.0), exact(0, intern(&format!("x{number}")), 3.0)];
    let outputs = Vec::from_iter((0..1000).map(|number| output_of(&list(number))));
    assert!(outputs[0].entries.plain().is_some() && outputs[999].entries.plain().is_none());
    for (number, output) in outputs.iter().enumerate() {
        assert_eq!(list_of(output), list(number));
    }
}

#[test]
fn both_forms_come_back_from_a_pack() {
    let keys = Key::default().samples(0..1000);
    let lists = lists();
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path());
    let stored = |(&key, list): (&Key, &Vec<Entry>)| Stored {
        key,
        kind: "any",
        params: Default::default(),
        output: Arc::new(output_of(list)),
    };
    cache.cells.add(keys.iter().zip(&lists).map(stored)).unwrap();
    cache.seal().unwrap();
    let found = Cache::at(folder.path()).cells.get(&keys).unwrap();
    assert_eq!(Vec::from_iter(keys.iter().map(|key| list_of(&found[key]))), lists);
}

/// With every value, error and draw.
fn table_bytes(alteration: fn(&Cell, &mut Output) -> Result<()>) -> Vec<u8> {
    let results = Build::same().altering("mc", alteration).run(&Project::new(GLASSES));
    let mut bytes = Vec::new();
    results.stages[1].table.as_ref().unwrap().encode(&mut bytes);
    bytes
}

/// It stays out of the table, but keeps the cell from being compact.
fn add_hidden_text(_: &Cell, output: &mut Output) -> Result<()> {
    output.exact("_note", "text");
    Ok(())
}

#[test]
fn both_forms_give_the_same_table() {
    let of_compact = table_bytes(|_, _| Ok(()));
    assert!(of_compact == table_bytes(add_hidden_text));
    let of_both =
        table_bytes(|cell, output| if cell.sample % 5 == 2 { add_hidden_text(cell, output) } else { Ok(()) });
    assert!(of_compact == of_both);
}

#[test]
fn a_name_that_is_given_twice_keeps_its_first_value_and_its_rows() {
    let twice = table_bytes(|cell, output| {
        output.exact("energy", 7.0);
        if cell.sample % 5 == 2 { add_hidden_text(cell, output) } else { Ok(()) }
    });
    assert!(twice == table_bytes(|_, _| Ok(())));
}
