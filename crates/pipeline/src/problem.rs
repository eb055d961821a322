use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// A file, or the text of one `--set`.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
    /// What paths in it are relative to.
    pub folder: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn problem(&self, message: impl Into<String>) -> Problem {
        Problem { span: Some(self.clone()), message: message.into() }
    }

    pub fn folder(&self) -> &Path {
        &self.source.folder
    }

    fn place(&self) -> (&str, usize) {
        (&self.source.name, self.range.start)
    }
}

/// Something, and where it was typed.
#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

/// Something that the user must mend.
#[derive(Clone, Debug)]
pub struct Problem {
    pub span: Option<Span>,
    pub message: String,
}

impl Problem {
    pub fn general(message: impl Into<String>) -> Problem {
        Problem { span: None, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some(Span { source, range }) = &self.span {
            let boundary =
                |at: usize| (0..=at).rev().find(|&at| source.text.is_char_boundary(at)).unwrap_or(0);
            let start = boundary(range.start);
            let first_line =
                source.text[start..].find(['\r', '\n']).map_or(source.text.len(), |length| start + length);
            let annotation =
                AnnotationKind::Primary.span(start..boundary(range.end).clamp(start, first_line));
            group = group.element(Snippet::source(&source.text).path(&source.name).annotation(annotation));
        }
        out.write_str(&Renderer::plain().render(&[group]))
    }
}

impl std::error::Error for Problem {}

/// Every problem found so far. One that was found twice is shown once.
#[derive(Clone, Debug, Default)]
pub struct Problems(pub Vec<Problem>);

const MOST_SHOWN: usize = 50;

impl Problems {
    pub fn add(&mut self, problem: Problem) {
        self.0.push(problem);
    }

    /// Notes a failure, and carries on without the value.
    pub fn keep<T>(&mut self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn into_result(self) -> Result<(), Problems> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Problems {
        Problems(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut sorted: Vec<_> = self
            .0
            .iter()
            .map(|problem| (problem.span.as_ref().map(Span::place), &problem.message, problem))
            .collect();
        sorted.sort_by_key(|&(place, message, _)| (place, message));
        sorted.dedup_by_key(|&mut (place, message, _)| (place, message));
        let mut texts: Vec<_> =
            sorted.iter().take(MOST_SHOWN).map(|(.., problem)| problem.to_string()).collect();
        if sorted.len() > MOST_SHOWN {
            texts.push(format!("… and {} more", sorted.len() - MOST_SHOWN));
        }
        out.write_str(&texts.join("\n\n"))
    }
}

impl std::error::Error for Problems {}
