//! What is on users' disks must keep its meaning.

use std::fs;
use std::sync::Arc;

use hebbflow_api::{Array, Code, Noise, Output, Record, Value};
use hebbflow_store::{Cache, Key, KeyMap, Stored};

use crate::project::{Project, repository, rows};
use crate::workloads::SCAN;

/// `contents.csv` is what pyarrow read from the packs.
#[test]
fn a_cache_of_format_1_opens_whole() {
    let folder = repository().join("tests/fixtures/cache-format-1");
    let (cache, mut expected) = (Cache::at(&folder), KeyMap::<[Vec<_>; 2]>::default());
    for row in rows(&fs::read(folder.join("contents.csv")).unwrap()) {
        let key = Key::try_from(row.text("key").to_owned()).unwrap();
        let value = row.text("value").parse::<f64>().map_or(row.text("value").into(), Value::from);
        let entry = (row.text("name").to_owned(), value, row.text("error").parse().ok(), row.number("sum"));
        expected.entry(key).or_default()[usize::from(row.text("shelf") == "models")].push(entry);
    }
    let (census, keys) = (cache.census().unwrap(), Vec::from_iter(expected.keys().copied()));
    assert_eq!((census.cells, census.stored_models, census.damaged.len()), (keys.len(), 6, 0));
    for (place, shelf) in [&cache.cells, &cache.models].into_iter().enumerate() {
        let found = shelf.get(&keys).unwrap();
        for (key, expected) in &expected {
            let output = found.get(key).cloned().unwrap_or_default();
            // Replicates are held as deviations in single precision.
            let entries = output.entries.iter().zip(&expected[place]).map(|(entry, &(.., expected_sum))| {
                let value = entry.value.number().unwrap_or(0.0);
                let has_replicates = matches!(entry.error.noise, Noise::Linked(_));
                let sum: f64 = if has_replicates {
                    entry.error.measurement(value).replicates().iter().sum()
                } else {
                    0.0
                };
                assert!((sum - expected_sum).abs() <= 1e-7 * expected_sum.abs(), "{sum} for {expected_sum}");
                (entry.name.to_owned(), entry.value.clone(), entry.error.uncertainty.error(), expected_sum)
            });
            let arrays = output.arrays.iter().map(|array| {
                let sum = array.values.iter().map(|&value| f64::from(value)).sum();
                (array.name.to_owned(), format!("{:?}", array.shape).as_str().into(), None, sum)
            });
            assert_eq!(entries.chain(arrays).collect::<Vec<_>>(), expected[place]);
        }
    }
}

#[test]
fn cells_of_format_1_come_through_a_merge_into_format_2() {
    let project = Project::ran(SCAN);
    let fixture = repository().join("tests/fixtures/cache-format-1");
    let listed = rows(&fs::read(fixture.join("contents.csv")).unwrap());
    let keys: Vec<_> = listed.iter().map(|row| Key::try_from(row.text("key").to_owned()).unwrap()).collect();
    let old = Cache::at(&fixture).cells.get(&keys).unwrap();
    let cache = Cache::at(&project.path(".hebbflow"));
    let stored = |(&key, output): (&Key, &Arc<Output>)| Stored {
        key,
        kind: "old",
        params: Default::default(),
        output: output.clone(),
    };
    cache.cells.add(old.iter().map(stored)).unwrap();
    cache.seal().unwrap();
    assert!(old.len() > 10);
    assert_eq!(Cache::at(&project.path(".hebbflow")).cells.get(&keys).unwrap(), old);
}

/// Parquet marks each of these shapes in its own way.
#[test]
fn cells_with_and_without_entries_and_arrays_come_back_from_one_pack() {
    let cell = |number: usize| {
        let mut output = Output::default();
        for name in &["a", "b", "c"][..number % 4] {
            match number % 3 {
                0 => output.exact(name, format!("text {}", number % 50).as_str()),
                1 => output.measured(name, number as f64 / 7.0, None),
                _ => output.measured(name, 0.5, Some(number as f64)),
            }
        }
        let array = |length: usize| Array {
            name: "J",
            shape: vec![1; length],
            values: vec![-(number as i32); length],
        };
        output.arrays = (0..number % 5).map(array).collect();
        Stored {
            key: Key::default().sample(number as u32),
            kind: "any",
            params: Default::default(),
            output: output.into(),
        }
    };
    let cells = Vec::from_iter((0..5000).map(cell));
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path());
    cache.cells.add(cells.clone()).unwrap();
    cache.seal().unwrap();
    let found =
        Cache::at(folder.path()).cells.get(&Vec::from_iter(cells.iter().map(|cell| cell.key))).unwrap();
    assert!(cells.iter().all(|cell| found[&cell.key] == cell.output));
}

/// Otherwise `adopt` could not find the cells of earlier builds.
#[test]
fn keys_are_made_as_the_docs_say() {
    let text = |text: &str| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let kind = Key::of_bytes(&[text("part"), text("hash"), text("mc")].concat());
    assert_eq!(Key::of_kind("mc", &Code(vec![("part", "hash")])), kind);
    let params = [&1u32.to_le_bytes()[..], &text("T"), &[2], &0.5f64.to_le_bytes()].concat();
    let point = Key::of_bytes(&[&kind.0[..], &[9; 32], &7u64.to_le_bytes(), &params].concat());
    assert_eq!(kind.cell(&Record(vec![("T", 0.5.into())]), 7, Key([9; 32])), point);
    assert_eq!(point.sample(3), Key::of_bytes(&[&point.0[..], &3u32.to_le_bytes()].concat()));
    for samples in (0..50).map(|count| 250..250 + count) {
        assert_eq!(
            point.samples(samples.clone()),
            Vec::from_iter(samples.map(|sample| point.sample(sample)))
        );
    }
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    let project = Project::ran(SCAN);
    let mut bytes = fs::read(project.packs().remove(0)).unwrap();
    let name = b"hebbflow.format";
    let note = bytes.windows(name.len()).rposition(|window| window == name).unwrap();
    // In the index, and after the two bytes that open the footer's value.
    (bytes[12], bytes[note + name.len() + 2]) = (7, b'7');
    let name = format!("{}.parquet", Key::of_bytes(&bytes));
    project.write(&format!(".hebbflow/packs/{name}"), bytes);
    for call in [&["run", "p.toml"][..], &["plan", "p.toml"], &["cache", "verify"], &["cache", "gc", "--yes"]]
    {
        project.call(call).exits(2, &[&name, "pack format 7", "formats up to 2"]);
    }
    assert_eq!(project.packs().len(), 2);
}
