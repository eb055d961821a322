//! Finished cells of plain numbers are held in a compact form, which must change nothing that they say.

use std::sync::Arc;

use hebbflow_api::errors::{Certainty, Uncertainty};
use hebbflow_api::{Cell, Entry, Name, NameLists, Output, Result, Value, numbers_named};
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
fn outputs() -> Vec<Output> {
    const NAMES: [&[Name]; 5] =
        [&["a", "bc"], &["ab", "c"], &["c", "ab"], &["ab", "c", "d"], &["ab", "status"]];
    let uncertainties = [
        Uncertainty::EXACT,
        Uncertainty::UNKNOWN,
        Uncertainty::estimated(Some(0.25)),
        Uncertainty::estimated(Some(0.0)),
        Uncertainty { certainty: Certainty::Approximate, size: 0.5 },
    ];
    let output = |number: usize| {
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
        let entries = NAMES[number / 3 % NAMES.len()].iter().enumerate().map(entry).collect();
        Output { entries, ..Default::default() }
    };
    (0..1000).map(output).collect()
}

fn compacted() -> Vec<Output> {
    let mut lists = NameLists::default();
    let mut outputs = outputs();
    outputs.iter_mut().for_each(|output| output.entries.compact(&mut lists));
    outputs
}

#[test]
fn a_compact_output_reads_as_it_was_written() {
    let listed = outputs();
    let compact = compacted();
    assert!((300..700).contains(&compact.iter().filter(|output| output.entries.plain().is_some()).count()));
    assert_eq!(compact, listed);
    for name in ["a", "ab", "c", "other"] {
        let expected = listed.iter().map(|output| output.get(name)?.value.number());
        assert!(numbers_named(&Vec::from_iter(&compact), name).eq(expected), "{name}");
    }
    for (mut compact, mut listed) in compact.into_iter().zip(listed) {
        assert_eq!(compact.rows(), listed.rows());
        compact.exact("more", 1.0);
        listed.exact("more", 1.0);
        assert_eq!(compact, listed);
    }
}

#[test]
fn both_forms_give_the_same_pack_and_come_back_from_it() {
    let keys = Key::default().samples(0..1000);
    let [of_listed, of_compact] = [outputs(), compacted()].map(|given| {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path());
        let stored = |(&key, output)| Stored {
            key,
            kind: "any",
            params: Default::default(),
            output: Arc::new(output),
        };
        cache.cells.add(keys.iter().zip(given).map(stored)).unwrap();
        cache.seal().unwrap();
        let found = Cache::at(folder.path()).cells.get(&keys).unwrap();
        assert_eq!(Vec::from_iter(keys.iter().map(|key| Output::clone(&found[key]))), outputs());
        // A pack is named by its bytes.
        folder.path().join("packs").read_dir().unwrap().next().unwrap().unwrap().file_name()
    });
    assert_eq!(of_listed, of_compact);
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
