//! Folders from before manifests: those with the list `.hebbflow-files`, and clones that lack even that.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use hebbflow_api::STATUS;
use hebbflow_report::Manifest;
use hebbflow_store::write_atomically;

use super::is_inside;
use super::owner::Owner;

const LIST: &str = ".hebbflow-files";

/// Each file, and the stem of its pipeline's name.
fn read_list(folder: &Path) -> Option<Vec<(String, String)>> {
    let list = fs::read_to_string(folder.join(LIST)).ok()?;
    let entries = list.lines().filter_map(|line| line.split_once('\t')).filter(|(name, _)| is_inside(name));
    Some(entries.map(|(name, stem)| (name.to_owned(), stem.to_owned())).collect())
}

/// It has no owner and no hashes.
pub fn from_list(folder: &Path) -> Option<Manifest> {
    Some(Manifest {
        files: read_list(folder)?.into_iter().map(|(name, _)| (name, None)).collect(),
        ..Default::default()
    })
}

/// The files with these names count as the pipeline's if one of its tables is among them.
pub fn from_tables(folder: &Path, names: &[String]) -> Manifest {
    let is_table = |name: &String| {
        let heading =
            fs::File::open(folder.join(name)).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
        name.ends_with(".csv")
            && heading.is_some_and(|heading| heading.split(',').any(|column| column == STATUS))
    };
    let own = names.iter().filter(|name| folder.join(name).is_file());
    let files = if names.iter().any(is_table) {
        own.map(|name| (name.clone(), None)).collect()
    } else {
        Default::default()
    };
    Manifest { files, ..Default::default() }
}

/// Several pipelines could share a list. The others' files stay, unless this one writes the same names.
pub fn keep_own(folder: &Path, owner: &Owner, names: &[String], manifest: &mut Manifest) {
    for (name, stem) in read_list(folder).unwrap_or_default() {
        if stem != owner.stem() && !names.contains(&name) {
            manifest.files.remove(&name);
        }
    }
}

/// Takes the files that are now in a manifest out of the list, and removes that once it is empty.
pub fn forget(folder: &Path, manifest: &Manifest, owner: &Owner) -> Result<()> {
    let Some(mut entries) = read_list(folder) else { return Ok(()) };
    entries.retain(|(name, stem)| *stem != owner.stem() && !manifest.files.contains_key(name));
    if entries.is_empty() {
        return Ok(fs::remove_file(folder.join(LIST))?);
    }
    let lines = entries.iter().map(|(name, stem)| format!("{name}\t{stem}\n"));
    write_atomically(&folder.join(LIST), String::from_iter(lines).as_bytes(), false)
}
