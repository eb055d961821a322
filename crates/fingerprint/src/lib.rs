//! Hashes of source code, taken by build scripts, so that no cached result outlives the code that made it.
//!
//! A crate hashes only its own files, since a packaged crate cannot see its siblings. It hands the hash on
//! to its dependents' build scripts as Cargo `links` metadata, with those of its own dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs, io};

/// Hashes by the name of the code that they cover: `samplers`, `stages/mc`, `libm`.
type Parts = BTreeMap<String, String>;

/// Fingerprints the crate being built, as a whole. It needs a `links` key in its manifest.
pub fn of_crate() -> io::Result<()> {
    let mut parts = pinned_dependencies()?;
    parts.extend(dependencies().into_values().flatten());
    let sources = sources()?;
    parts.insert(crate_name(), hash(sources.iter().flat_map(|(path, text)| [path, text])));
    println!("cargo::metadata=fingerprint={}", join(&parts));
    Ok(())
}

/// Fingerprints each top-level module by the code that it can reach: the modules that it names as
/// `crate::name`, and the fingerprinted crates that any of those name. `hebbflow_api::code!()` reads it.
pub fn of_modules() -> io::Result<()> {
    let mut modules = BTreeMap::<String, String>::new();
    for (path, text) in sources()? {
        if text.contains("crate::{")
            || text.contains("crate::*")
            || (!path.contains('/') && text.contains("super::"))
        {
            return Err(io::Error::other(format!(
                "src/{path}: name other modules as `crate::module`, one to a path"
            )));
        }
        let module = path.split(['/', '.']).next().unwrap_or_default();
        modules.entry(module.to_owned()).or_default().push_str(&text);
    }
    let (pinned, dependencies) = (pinned_dependencies()?, dependencies());
    let mut lines = String::new();
    for root in modules.keys() {
        let mut parts = pinned.clone();
        for module in reachable(root, &modules) {
            let text = &modules[module];
            parts.insert(format!("{}/{module}", crate_name()), hash([text]));
            let named = dependencies.iter().filter(|(name, _)| text.contains(name.as_str()));
            parts.extend(named.flat_map(|(_, theirs)| theirs.clone()));
        }
        lines += &format!("{root}:{};", join(&parts));
    }
    println!("cargo::rustc-env=HEBBFLOW_FINGERPRINTS={lines}");
    Ok(())
}

/// A path that names no module is an item of the crate's root, which then counts too.
fn reachable<'a>(root: &'a str, modules: &'a BTreeMap<String, String>) -> BTreeSet<&'a str> {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![root]);
    while let Some(module) = waiting.pop() {
        let Some(text) = modules.get(module).filter(|_| found.insert(module)) else { continue };
        for rest in text.split("crate::").skip(1) {
            let name = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
            waiting.extend(if modules.contains_key(name) { vec![name] } else { vec!["lib", "main"] });
        }
        // Inside a folder, `super::` may lead out of it.
        let outward = modules.keys().filter(|name| text.contains(&format!("super::{name}")));
        waiting.extend(outward.map(String::as_str));
    }
    found
}

/// Every Rust or Python file under `src`, by its path there, with Unix line ends.
fn sources() -> io::Result<BTreeMap<String, String>> {
    println!("cargo::rerun-if-changed=src");
    let (mut files, mut folders) = (BTreeMap::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(Path::new("src").join(&folder))? {
            let entry = entry?;
            let path = format!("{folder}{}", entry.file_name().to_string_lossy());
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                // No module has such a name. Emacs's lock `.#lib.rs` is a link to nowhere.
            } else if entry.path().is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".rs") || path.ends_with(".py") {
                files.insert(path, fs::read_to_string(entry.path())?.replace("\r\n", "\n"));
            }
        }
    }
    Ok(files)
}

/// The versions of the dependencies that the manifest pins with `=`.
fn pinned_dependencies() -> io::Result<Parts> {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let manifest: toml::Table = fs::read_to_string("Cargo.toml")?.parse().map_err(io::Error::other)?;
    let listed = manifest.get("dependencies").and_then(toml::Value::as_table).into_iter().flatten();
    Ok(listed
        .filter_map(|(name, entry)| {
            let version = entry.get("version").unwrap_or(entry).as_str()?.strip_prefix('=')?;
            Some((name.clone(), version.to_owned()))
        })
        .collect())
}

/// What each fingerprinted direct dependency handed on, by its name in Rust paths.
fn dependencies() -> BTreeMap<String, Parts> {
    let parse = |name: &str, value: &str| {
        let name = name.strip_prefix("DEP_")?.strip_suffix("_FINGERPRINT")?.to_lowercase();
        let parts = value.split(',').filter_map(|part| part.split_once('='));
        Some((name, parts.map(|(name, hash)| (name.to_owned(), hash.to_owned())).collect()))
    };
    env::vars_os().filter_map(|(name, value)| parse(name.to_str()?, value.to_str()?)).collect()
}

fn crate_name() -> String {
    env::var("CARGO_PKG_NAME").unwrap_or_default().trim_start_matches("hebbflow-").to_owned()
}

fn hash<'a>(texts: impl IntoIterator<Item = &'a String>) -> String {
    let mut hasher = blake3::Hasher::new();
    for text in texts {
        hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}

fn join(parts: &Parts) -> String {
    parts.iter().map(|(name, hash)| format!("{name}={hash}")).collect::<Vec<_>>().join(",")
}
