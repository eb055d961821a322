//! Each kind's fingerprint against a reading of the source that shares no code with the build scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use hebbflow_api::Reads;
use hebbflow_store::Key;

use crate::project::repository;

type Parts = BTreeMap<String, String>;

/// By their paths from `folder`.
fn files(folder: &Path) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        if path.is_dir() {
            all.extend(files(&path).into_iter().map(|(inner, text)| (format!("{name}/{inner}"), text)));
        } else if (name.ends_with(".rs") || name.ends_with(".py")) && !name.starts_with('.') {
            let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
            for rest in text.split("include_str!").skip(1) {
                let included = rest.split('"').nth(1).unwrap();
                assert!(
                    included.ends_with(".py") && !included.contains('/'),
                    "no fingerprint covers {included}"
                );
            }
            for escape in ["include_bytes!", "include!", "#[path"] {
                assert!(!text.contains(escape), "{path:?} brings in source that no fingerprint covers");
            }
            all.insert(name.to_owned(), text);
        }
    }
    all
}

fn hash<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let framed = texts.into_iter().map(|text| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat());
    format!("{:.32}", Key::of_bytes(&framed.collect::<Vec<_>>().concat()).to_string())
}

/// A crate of ours, and all of ours beneath it.
fn add_crate(name: &str, parts: &mut Parts) {
    let folder = repository().join("crates").join(name);
    parts.insert(
        name.to_owned(),
        hash(files(&folder.join("src")).iter().flat_map(|(path, text)| [path, text])),
    );
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    let section =
        manifest.split("\n[").find(|section| section.starts_with("dependencies]")).unwrap_or_default();
    for line in section.lines().filter_map(|line| line.strip_prefix("hebbflow-")) {
        add_crate(line.split(['.', ' ']).next().unwrap(), parts);
    }
}

fn add_module(name: &str, modules: &BTreeMap<String, String>, parts: &mut Parts) {
    let text = &modules[name];
    if parts.insert(format!("stages/{name}"), hash([text])).is_some() {
        return;
    }
    let paths: BTreeSet<_> =
        text.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter)).collect();
    for path in paths {
        match path.split("::").filter(|&step| step != "super").collect::<Vec<_>>()[..] {
            [first, ..] if first.starts_with("hebbflow_") => add_crate(&first["hebbflow_".len()..], parts),
            ["crate", module, ..] | [module, _, ..] if modules.contains_key(module) => {
                add_module(module, modules, parts)
            }
            _ => {}
        }
    }
}

#[test]
fn each_fingerprint_covers_the_present_source_of_all_that_its_kind_calls() {
    let mut modules = BTreeMap::<String, String>::new();
    for (path, text) in files(&repository().join("crates/stages/src")) {
        *modules.entry(path.split(['/', '.']).next().unwrap().to_owned()).or_default() += &text;
    }
    for kind in hebbflow_stages::all() {
        let (name, mut called) = (kind.about.name, Parts::new());
        let home = modules.iter().find(|(_, text)| text.contains(&format!("name: \"{name}\",")));
        add_module(home.unwrap_or_else(|| panic!("no module defines `{name}`")).0, &modules, &mut called);
        for (part, hash) in &called {
            assert!(kind.about.code.0.contains(&(part, hash)), "`{name}` calls {part}, which its key lacks");
        }
    }
}

#[test]
fn no_simulation_depends_on_solvers_or_fits_and_no_kind_on_the_engine() {
    for about in hebbflow_stages::all().into_iter().map(|kind| kind.about) {
        let simulates = about.makes.is_some() || matches!(about.reads, Reads::Model(_));
        for (part, _) in about.code.0 {
            let is_tooling =
                ["engine", "store", "pipeline", "report", "plot", "hebbflow", "stages/lib"].contains(&part);
            assert!(
                !(is_tooling || simulates && ["solvers", "analysis"].contains(&part)),
                "`{}`: {part}",
                about.name
            );
        }
    }
}
