//! Reads a pipeline, and finds its mistakes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hebbflow_api::{About, Cancel, Kind, RunState};
use hebbflow_pipeline::{Pipeline, Problem, Problems, Request};
use hebbflow_store::{Build, Cache, Key, Variant};

use crate::check::outline::has_table;
use crate::check::survey::{Surveyed, survey};
use crate::check::warnings::Warnings;
use crate::sweep::layout::{Layout, lay_out};

/// A pipeline in which nothing was found wrong, with its files as they were when it was opened.
pub struct Session {
    pub pipeline: Pipeline,
    /// What the cache remembers it by.
    pub variant: Variant,
    pub build: Build,
    pub warnings: Warnings,
    pub(crate) layouts: Vec<Layout>,
    pub(crate) surveyed: Surveyed,
}

impl Drop for Session {
    fn drop(&mut self) {
        free_meanwhile(std::mem::take(&mut self.surveyed));
    }
}

/// On another thread, since freeing cells one by one takes a tenth of an unchanged rerun.
pub fn free_meanwhile(cells: impl Send + 'static) {
    // Without a thread to spare, they are freed here.
    let _ = std::thread::Builder::new().spawn(move || drop(cells));
}

/// Absolute, and with links followed as far as it exists.
fn identity(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path)
}

impl Session {
    /// It parses only the input files that the cache does not know already, and writes nothing.
    pub fn open(
        request: &Request,
        kinds: &[Arc<Kind>],
        cache: &Cache,
        cancel: &Cancel,
    ) -> Result<Session, Problems> {
        let (mut pipeline, mut problems) = Pipeline::read(request, kinds)?;
        let variant = Variant {
            file: identity(&request.path).to_string_lossy().into_owned(),
            profile: request.profile.clone(),
            sets: request.sets.clone(),
            working_folder: (!request.sets.is_empty())
                .then(|| identity(&request.folder_of_sets.join(".")).to_string_lossy().into_owned()),
        };
        pipeline.summaries = cache.summaries(&variant.file);
        pipeline.run = RunState::new(cancel);
        let layouts = lay_out(&pipeline, &mut problems);
        let mut warnings = Warnings::default();
        let surveyed = survey(&pipeline, &layouts, &mut problems, &mut warnings);
        problems.into_result()?;
        let keyed = |About { name, code, .. }: &About| (name.to_string(), Key::of_kind(name, code));
        let build = kinds.iter().map(|kind| keyed(&kind.about)).collect();
        Ok(Session { pipeline, variant, build, warnings, layouts, surveyed })
    }

    /// What ends its run early.
    pub fn cancel(&self) -> &Cancel {
        &self.pipeline.run.cancel
    }

    pub fn has_table(&self, stage: usize) -> bool {
        has_table(&self.pipeline.stages[stage])
    }

    /// Which stages these need, themselves included; all of them if none is named.
    pub fn needed(&self, targets: &[String]) -> Result<Vec<bool>, Problem> {
        let mut waiting =
            targets.iter().map(|name| self.pipeline.stage_index(name)).collect::<Result<Vec<_>, _>>()?;
        let mut needed = vec![targets.is_empty(); self.layouts.len()];
        while let Some(stage) = waiting.pop() {
            if !std::mem::replace(&mut needed[stage], true) {
                waiting.extend(
                    self.pipeline.stages[stage]
                        .needs()
                        .map(|link| link.value)
                        .chain(self.layouts[stage].searchers.iter().copied())
                        .chain(
                            self.pipeline.stages[stage]
                                .precision
                                .iter()
                                .flat_map(|it| &it.goals)
                                .map(|goal| goal.stage),
                        ),
                );
            }
        }
        Ok(needed)
    }

    /// Overrides share a history, so that a plan can say what they change.
    pub(crate) fn history_name(&self) -> String {
        format!("{}\n{}", self.variant.file, self.variant.profile.as_deref().unwrap_or_default())
    }
}
