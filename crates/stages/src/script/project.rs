//! Which files are the user's project, and how to name and list them.

use std::path::{Component, Path, PathBuf};
use std::{env, io};

use anyhow::ensure;
use glob::{MatchOptions, Pattern};
use hebbflow_api::Result;
use nix::unistd::{AccessFlags, access};
use walkdir::WalkDir;

/// As in a shell: `*` stays within one name, and does not match a hidden one.
pub const LIKE_A_SHELL: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

pub struct Project {
    /// Where the program runs. All paths here are absolute, and have no `.` or `..`.
    pub folder: PathBuf,
    /// The top of the git repository, or else `folder`.
    pub root: PathBuf,
}

impl Project {
    pub fn around(folder: &Path) -> io::Result<Project> {
        let folder = folder.join(".").canonicalize()?;
        // A repository of settings does not make the whole home folder one project.
        let home = std::env::home_dir();
        let below_home = folder.ancestors().take_while(|above| Some(*above) != home.as_deref());
        let root =
            below_home.into_iter().find(|above| above.join(".git").exists()).unwrap_or(&folder).to_owned();
        Ok(Project { folder, root })
    }

    /// What a path means to the program.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut located = self.folder.clone();
        for part in path.as_ref().components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(located.pop()),
                _ => located.push(part),
            }
        }
        if path.as_ref().is_relative() || located.starts_with(&self.root) {
            return located;
        }
        // An absolute path may reach the project through a link, as on clusters whose /home is one.
        let top = located.ancestors().find(|above| above.canonicalize().is_ok_and(|real| real == self.root));
        match top.and_then(|top| located.strip_prefix(top).ok()) {
            Some(inside) => self.root.components().chain(inside.components()).collect(),
            None => located,
        }
    }

    /// The file that a `call` names.
    pub fn called_file(&self, typed: &str) -> Result<PathBuf> {
        let path = self.locate(typed);
        ensure!(
            path.is_file(),
            "there is no file {typed}; a path starts from the folder of the pipeline's file"
        );
        Ok(path)
    }

    /// What the system would run for this word.
    pub fn program(&self, word: &str) -> Option<PathBuf> {
        if word.contains('/') {
            return Some(self.locate(word));
        }
        let mut candidates = search_path("PATH").into_iter().map(|folder| folder.join(word));
        candidates.find(|path| can_run(&self.folder.join(path))).map(|path| self.locate(path))
    }

    /// Whether this is the user's own work, rather than something elsewhere, or software that is installed in the project.
    pub fn owns(&self, path: &Path) -> bool {
        let mut folders = path.ancestors().skip(1).take_while(|above| !self.folder.starts_with(above));
        path.starts_with(&self.root) && !folders.any(|folder| is_hidden(folder) || is_environment(folder))
    }

    /// Whether a search through the project's folders is likely to go into this one. It follows no link.
    pub fn may_be_searched(&self, folder: &Path) -> bool {
        self.owns(folder) && !folder.is_symlink() && !is_generated(folder)
    }

    /// As the user would write it in `files`.
    pub fn name(&self, path: &Path) -> String {
        let steps_up = self.folder.ancestors().take_while(|above| !path.starts_with(above)).count();
        let shared = self.folder.components().count() - steps_up;
        let rest: PathBuf = path.components().skip(shared).collect();
        "../".repeat(steps_up) + &rest.to_string_lossy()
    }
}

/// The folders that a variable such as `PATH` lists, as they are written there.
pub fn search_path(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).iter().flat_map(env::split_paths).collect()
}

pub fn can_run(path: &Path) -> bool {
    path.is_file() && access(path, AccessFlags::X_OK).is_ok()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Of venv or conda.
pub fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists()
}

/// Whether it holds libraries that were installed, rather than written by the user.
pub fn is_installed(folder: &Path) -> bool {
    folder.iter().any(|name| name == "site-packages" || name == "dist-packages") || folder.starts_with("/usr")
}

pub fn environment_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| is_environment(above))
}

/// Python keeps compiled modules there, which follow from their sources.
pub fn is_bytecode(path: &Path) -> bool {
    path.ends_with("__pycache__")
}

/// Whether a folder is one that programs fill: hidden, an environment, results or a cache.
pub fn is_generated(folder: &Path) -> bool {
    let holds = |names: [&str; 2]| names.iter().all(|name| folder.join(name).exists());
    is_hidden(folder)
        || is_bytecode(folder)
        || is_environment(folder)
        || holds(["manifest.json", "report.html"])
        || holds(["packs", "roots"])
}

pub fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '['])
}

/// What is in a folder, down to a depth, but for hidden files and generated folders.
pub fn walk(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth).into_iter();
    let kept = entries.filter_entry(|entry| {
        if entry.file_type().is_dir() { !is_generated(entry.path()) } else { !is_hidden(entry.path()) }
    });
    // What cannot be listed is not hashed, and so cannot be read unnoticed either.
    kept.flatten().map(walkdir::DirEntry::into_path)
}

/// The files and folders that match a glob. `searched` is told where it looks, and through how many levels.
pub fn matching(
    project: &Project,
    from: &Path,
    glob: &str,
    searched: impl FnMut(PathBuf, usize),
) -> Result<Vec<PathBuf>> {
    let plain_end =
        glob.find(['*', '?', '[']).and_then(|place| glob[..place].rfind('/')).map_or(0, |place| place + 1);
    let (plain, rest) = glob.split_at(plain_end);
    let rest = rest.trim_end_matches('/');
    let start = project.locate(from.join(plain));
    let pattern = Pattern::new(rest)?;
    let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
    name_searched_folders(&start, rest, searched)?;
    let matches = |path: &PathBuf| {
        path.strip_prefix(&start).is_ok_and(|inside| pattern.matches_path_with(inside, LIKE_A_SHELL))
    };
    Ok(walk(&start, depth).filter(matches).collect())
}

/// A glob goes only into the folders that its earlier parts match, so it excuses no listing of any other.
fn name_searched_folders(start: &Path, glob: &str, mut searched: impl FnMut(PathBuf, usize)) -> Result<()> {
    let mut folders = vec![start.to_owned()];
    for part in glob.split('/') {
        if part == "**" {
            folders.into_iter().for_each(|folder| searched(folder, usize::MAX));
            break;
        }
        let pattern = Pattern::new(part)?;
        let mut below = Vec::new();
        for folder in folders {
            below.extend(walk(&folder, 1).filter(|path| has_name(path, &pattern) && path.is_dir()));
            searched(folder, 1);
        }
        folders = below;
    }
    Ok(())
}

fn has_name(path: &Path, pattern: &Pattern) -> bool {
    path.file_name().is_some_and(|name| pattern.matches_path_with(Path::new(name), LIKE_A_SHELL))
}
