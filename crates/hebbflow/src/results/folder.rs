//! The results folder. Its manifest says whose it is and what hebbflow wrote there. Nothing else is touched, and
//! nothing that hebbflow could not make again is lost.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hebbflow_engine::Warnings;
use hebbflow_formats::Sink;
use hebbflow_report::Manifest;
use hebbflow_store::{Key, Staged, is_partial, write_atomically};
use rayon::prelude::*;

use super::owner::Owner;
use super::recipes::{Recipes, is_of_stage};
use super::{earlier, is_inside};

/// No stage can have this name.
const COPIES: &str = "earlier.copies";

/// Its path from the results folder, with `/` between folders, and its contents.
pub type ResultFile = (String, Vec<u8>);

/// The same for a table, which may be too large to be worth holding as bytes.
pub type TableFile = (String, Box<dyn Fn(Sink) -> Result<()> + Sync>);

/// All that a run leaves in the folder, but for the manifest.
pub struct Contents {
    pub tables: Vec<TableFile>,
    pub files: Vec<ResultFile>,
}

pub struct ResultsFolder {
    path: PathBuf,
    owner: Owner,
    /// The files that the run may write, as far as they are known beforehand.
    names: Vec<String>,
}

fn hash(bytes: &[u8]) -> String {
    Key::of_bytes(bytes).to_string()
}

/// `None` for a folder that has neither a manifest nor the list that came before it.
pub fn read_manifest(folder: &Path) -> Result<Option<Manifest>> {
    let path = folder.join(Manifest::FILE);
    let mut manifest = match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(earlier::from_list(folder)),
        bytes => serde_json::from_slice::<Manifest>(
            &bytes.with_context(|| format!("cannot read {}", path.display()))?,
        )
        .ok(),
    };
    manifest.iter_mut().for_each(|manifest| manifest.files.retain(|name, _| is_inside(name)));
    match manifest.filter(|manifest| !manifest.version.is_empty() && !manifest.owner.is_empty()) {
        None => bail!(
            "{} is damaged, or hebbflow did not write it; restore or remove it, or choose another folder",
            path.display()
        ),
        sound => Ok(sound),
    }
}

impl ResultsFolder {
    /// Fails now, rather than after the work, if the folder cannot be written, or it or one of `names` is somebody
    /// else's.
    pub fn open(path: PathBuf, pipeline: &Path, names: Vec<String>) -> Result<ResultsFolder> {
        fs::create_dir_all(&path).and_then(|()| tempfile::tempfile_in(&path)).with_context(|| {
            format!("cannot write to the results folder {}; choose another with --out", path.display())
        })?;
        let folder = ResultsFolder { owner: Owner::new(pipeline, &path)?, path, names };
        let _lock = folder.lock();
        folder.claim(folder.names.iter()).map(|_| folder)
    }

    /// Runs on one folder take turns with it, where the file system has locks.
    fn lock(&self) -> Option<fs::File> {
        fs::File::open(&self.path).ok().filter(|folder| folder.lock().is_ok())
    }

    /// What the folder holds of this pipeline's. Fails if one of `names` is there, and is not among that.
    fn claim<'a>(&self, mut names: impl Iterator<Item = &'a String>) -> Result<Manifest> {
        let mut manifest = match read_manifest(&self.path)? {
            Some(manifest) => manifest,
            None => earlier::from_tables(&self.path, &self.names),
        };
        if manifest.owner.is_empty() {
            earlier::keep_own(&self.path, &self.owner, &self.names, &mut manifest);
        } else if manifest.owner != self.owner.name {
            if let Some(other) = self.owner.rival(&manifest.owner) {
                bail!(
                    "{} holds the results of {}; choose another folder with --out, or rename one of the two files",
                    self.path.display(),
                    other.display()
                );
            }
            // The file was renamed, or is gone, and then nothing could make its results again.
            manifest.files.values_mut().for_each(|hash| *hash = None);
        }
        let is_foreign = |name: &&String| {
            !manifest.files.contains_key(*name) && self.path.join(name).symlink_metadata().is_ok()
        };
        if let Some(name) = names.find(is_foreign) {
            bail!(
                "{} is there already, and hebbflow did not write it; move it, or choose another folder with --out",
                self.path.join(name).display()
            );
        }
        Ok(manifest)
    }

    /// Writes the files that differ, and removes the pipeline's others. Those that the run did not reach stay if
    /// they still have their recipes. No file among `inputs` is touched.
    pub fn update(
        &self,
        contents: &Contents,
        mut manifest: Manifest,
        recipes: &Recipes,
        inputs: &BTreeSet<PathBuf>,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let _lock = self.lock();
        let names = contents.tables.iter().map(|(name, _)| name);
        let mut old = self.claim(names.chain(contents.files.iter().map(|(name, _)| name)))?;
        let mut changed = self.stage(contents)?;
        manifest.owner.clone_from(&self.owner.name);
        manifest.files =
            changed.iter().map(|(name, file)| (name.clone(), Some(file.hash.to_string()))).collect();
        let unreached = recipes.complete(&mut manifest, &old);

        // A file that is kept takes the place of one that lacks what the run did not reach.
        changed.retain(|(name, file)| {
            manifest.files[name] == Some(file.hash.to_string()) && !file.is_at(&self.path.join(name))
        });
        let is_input =
            |name: &str| self.path.join(name).canonicalize().is_ok_and(|path| inputs.contains(&path));
        if let Some((name, _)) = changed.iter().find(|(name, _)| is_input(name)) {
            bail!(
                "the pipeline reads {}, which it would now overwrite; read a copy of that file, or use its stage as the `input`",
                self.path.join(name).display()
            );
        }
        let is_outdated = |name: &&String| !manifest.files.contains_key(*name) && !is_input(name);
        let outdated: Vec<_> = old.files.keys().filter(is_outdated).cloned().collect();
        self.keep_copies(changed.iter().map(|(name, _)| name).chain(&outdated), &old, warnings)?;
        if !changed.is_empty() {
            old.owner.clone_from(&manifest.owner);
            old.version.clone_from(&manifest.version);
            for (name, _) in &changed {
                old.writing.extend(manifest.files[name].clone().map(|hash| (name.clone(), hash)));
                old.files.entry(name.clone()).or_default();
                old.recipes.remove(name);
            }
            old.tables.retain(|stage, _| !changed.iter().any(|(name, _)| is_of_stage(name, stage)));
            self.write_manifest(&old)?;
        }
        changed.into_iter().try_for_each(|(name, file)| file.put_at(&self.place(&name)?))?;
        outdated.iter().try_for_each(|name| self.remove(name))?;
        self.write_manifest(&manifest)?;
        if !unreached.is_empty() {
            warnings.add(format!(
                "the tables of `{}` may be out of date, so they were removed; run those stages to get them back",
                unreached.join("`, `")
            ));
        }
        self.remove_leftovers(&manifest)
    }

    fn stage<'a>(&self, contents: &'a Contents) -> Result<Vec<(String, Staged<'a>)>> {
        let tables = contents.tables.par_iter().map(|(name, source)| {
            let staged = Staged::of_source(&self.path, &**source);
            Ok((
                name.clone(),
                staged.with_context(|| format!("cannot write {}", self.path.join(name).display()))?,
            ))
        });
        let files =
            contents.files.par_iter().map(|(name, bytes)| Ok((name.clone(), Staged::of_bytes(bytes))));
        tables.chain(files).collect()
    }

    /// Fails for a path through a link, which could lead anywhere.
    fn place(&self, name: &str) -> Result<PathBuf> {
        let folders = Path::new(name).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        match folders.map(|folder| self.path.join(folder)).find(|folder| folder.is_symlink()) {
            Some(link) => bail!("{} is a link, where hebbflow keeps a folder; move it", link.display()),
            None => Ok(self.path.join(name)),
        }
    }

    /// Of the files that are about to go, unless they are just as hebbflow wrote them.
    fn keep_copies<'a>(
        &self,
        names: impl Iterator<Item = &'a String>,
        old: &Manifest,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let mut unknown = 0;
        for name in names {
            let path = self.place(name)?;
            let bytes = match fs::read(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
            };
            let found = hash(&bytes);
            let written = old.files.get(name).and_then(Option::as_ref);
            // Git may have given a clone other line ends.
            let as_committed =
                || str::from_utf8(&bytes).ok().map(|text| hash(text.replace("\r\n", "\n").as_bytes()));
            if written.is_some_and(|written| *written == found || as_committed().as_ref() == Some(written))
                || old.writing.get(name) == Some(&found)
            {
                continue;
            }
            let copy = self.place(&format!("{COPIES}/{found:.8}-{}", name.replace('/', "-")))?;
            write_atomically(&copy, &bytes, true)?;
            match written {
                Some(_) => warnings.add(format!(
                    "{} was edited; your version is kept as {}",
                    path.display(),
                    copy.display()
                )),
                None => unknown += 1,
            }
        }
        if unknown > 0 {
            warnings.add(format!(
                "{unknown} earlier file(s) may have been edited, so they are kept in {}; delete that if you need none of them",
                self.path.join(COPIES).display()
            ));
        }
        Ok(())
    }

    /// Also the folders that it leaves empty.
    fn remove(&self, name: &str) -> Result<()> {
        let path = self.place(name)?;
        match fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                bail!("cannot remove {}: {error}", path.display())
            }
            _ => tracing::debug!("removed {name}, which was out of date"),
        }
        let folders = path.ancestors().skip(1).take(name.matches('/').count());
        let _ = folders.into_iter().try_for_each(fs::remove_dir);
        Ok(())
    }

    /// The partial files of a run that was killed, and the list that the manifest replaces.
    fn remove_leftovers(&self, manifest: &Manifest) -> Result<()> {
        let folders: BTreeSet<_> =
            manifest.files.keys().filter_map(|name| Path::new(name).parent()).collect();
        for entry in
            folders.into_iter().flat_map(|folder| fs::read_dir(self.path.join(folder))).flatten().flatten()
        {
            if is_partial(&entry.path()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        earlier::forget(&self.path, manifest, &self.owner)
    }

    fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        let file = Staged::of_bytes((serde_json::to_string_pretty(manifest)? + "\n").into_bytes());
        let path = self.path.join(Manifest::FILE);
        if file.is_at(&path) { Ok(()) } else { file.put_at(&path) }
    }
}
