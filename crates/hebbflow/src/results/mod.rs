//! What a run writes for people to read, and the folder that it goes to.

mod earlier;
mod figures;
mod folder;
mod outputs;
mod owner;
mod provenance;
mod recipes;

use std::path::{Component, Path};

use anyhow::Result;
use hebbflow_engine::{Results, Session};
use hebbflow_pipeline::Problems;

pub use self::figures::check_calls;
use self::folder::ResultsFolder;
pub use self::folder::read_manifest;
use self::owner::Owner;
use self::recipes::Recipes;

/// What became of a run's figures.
#[derive(Default)]
pub struct Drawings {
    /// Each file's name and contents, which a later run on the same folder cannot change.
    pub files: Vec<(String, Vec<u8>)>,
    /// Why some could not be drawn.
    pub undrawn: Problems,
}

/// A results folder that has been found fit for a pipeline.
pub struct Destination<'a> {
    folder: ResultsFolder,
    session: &'a Session,
    png: bool,
}

impl<'a> Destination<'a> {
    /// Fails now, rather than after the work, if the folder cannot take the results.
    pub fn open(folder: &Path, pipeline: &Path, session: &'a Session, png: bool) -> Result<Destination<'a>> {
        let folder = ResultsFolder::open(folder.to_owned(), pipeline, outputs::names(session, png))?;
        Ok(Destination { folder, session, png })
    }

    /// It adds to the warnings of `results`.
    pub fn write(self, results: &mut Results) -> Result<Drawings> {
        let (contents, manifest, undrawn) = outputs::contents(self.session, results, self.png);
        // The last chance to leave the folder as it was.
        self.session.cancel().check()?;
        let recipes = Recipes::of(&self.session.pipeline, results, self.png);
        let inputs = provenance::inputs(results);
        self.folder.update(&contents, manifest, &recipes, &inputs, &mut results.warnings)?;
        let figures = self.session.pipeline.figures.iter();
        let drawn: Vec<_> = figures.flat_map(|figure| figures::file_names(figure, self.png)).collect();
        Ok(Drawings {
            files: contents.files.into_iter().filter(|(name, _)| drawn.contains(name)).collect(),
            undrawn,
        })
    }
}

/// Whether a folder holds the results of this pipeline.
pub fn belongs_to(folder: &Path, pipeline: &Path) -> bool {
    let Ok(Some(manifest)) = read_manifest(folder) else { return false };
    Owner::new(pipeline, folder).is_ok_and(|owner| owner.name == manifest.owner)
}

/// A manifest comes with a clone, so it must not lead out of its folder.
fn is_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}
