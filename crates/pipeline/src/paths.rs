//! What paths are relative to.

use std::path::PathBuf;

use hebbflow_api::{Name, placeholders};

use crate::{Globals, StageSpec};

impl StageSpec {
    /// The folder of the file in which a path was typed, or the working one for `--set`. A path that starts with
    /// `{name}` was typed where that entry of `[params]` was.
    pub fn folder_of(&self, param: Name, path: &str, globals: &Globals) -> PathBuf {
        let first = placeholders(path).next().filter(|name| path.starts_with(&format!("{{{name}}}")));
        let span = globals.spans.iter().find(|(name, _)| Some(*name) == first).map(|(_, span)| span);
        span.unwrap_or(self.span_of(param)).folder().to_owned()
    }
}
