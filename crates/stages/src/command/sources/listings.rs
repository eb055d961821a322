//! The folders whose lists of names a key covers. A program that lists any other would miss a new file there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::super::project;

/// Calls that list a folder without a pattern, and those that go on into its folders.
const SHALLOW: [&str; 6] = ["listdir(", "scandir(", "iterdir(", "opendir(", "readdir(", "list.files("];
const DEEP: [&str; 6] = ["walk(", "walkdir(", ".rglob", "'*/", "\"*/", "find ."];

#[derive(Default)]
pub struct Listings {
    /// For some folders, how many levels from there are covered.
    depths: BTreeMap<PathBuf, usize>,
    /// Files of which only the names are hashed.
    pub names: BTreeSet<PathBuf>,
}

impl Listings {
    pub fn cover(&mut self, folder: PathBuf, depth: usize) {
        let covered = self.depths.entry(folder).or_default();
        *covered = depth.max(*covered);
    }

    pub fn covers(&self, folder: &Path) -> bool {
        let mut above = folder.ancestors().enumerate();
        above.any(|(levels, above)| self.depths.get(above).is_some_and(|&depth| levels < depth))
    }

    /// Hashes the names in the folder where a script runs, if its text says that it may list all of them.
    pub fn read(&mut self, text: &str, folder: &Path) {
        let depth = match (has_call(text, &DEEP), has_call(text, &SHALLOW)) {
            (true, _) => usize::MAX,
            (_, true) => 1,
            _ => return,
        };
        self.names.extend(project::walk(folder, depth).filter(|path| path.is_file()));
        self.cover(folder.to_owned(), depth);
    }
}

/// One that names another folder in quotes does not count, since that folder's names are hashed anyway.
fn has_call(text: &str, calls: &[&str]) -> bool {
    let names_a_folder = |rest: &str| {
        rest.strip_prefix(['"', '\'']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
    };
    calls.iter().any(|call| text.split(call).skip(1).any(|rest| !names_a_folder(rest)))
}
