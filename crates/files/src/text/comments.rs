//! Comments that say something about the table: its columns' names, or a row that only looks like one.

use anyhow::{Result, ensure};

use super::Text;
use super::layout::{Delimiter, Layout};
use super::split::Comment;
use crate::number;

fn words<'a>(comment: &Comment<'a>, delimiter: Delimiter) -> Vec<&'a str> {
    let words = comment.text.trim_start_matches('#').split([char::from(delimiter.byte), ' ', '\t']);
    words.map(|word| word.trim_end_matches(',')).filter(|word| !word.is_empty()).collect()
}

/// If it has a plain word for each column.
fn names(comment: &Comment, delimiter: Delimiter, width: usize) -> Option<Vec<String>> {
    let is_name =
        |word: &&str| word.chars().all(|c| c.is_alphanumeric() || c == '_') && !number::is_number(word);
    let words = words(comment, delimiter);
    (words.len() == width && words.iter().all(is_name))
        .then(|| words.into_iter().map(str::to_owned).collect())
}

/// In the last comment above the table that is neither a rule nor a setting such as `L=16`.
pub fn header(layout: &Layout) -> Option<Vec<String>> {
    let has_words =
        |comment: &&Comment| comment.text.contains(char::is_alphabetic) && !comment.text.contains('=');
    names(layout.comments.iter().rfind(has_words)?, layout.delimiter, layout.width)
}

/// Whether the comment above the table has a word of any kind for each column.
pub fn could_be_header(layout: &Layout) -> bool {
    let last = layout.comments.last().filter(|comment| !comment.text.contains('='));
    header(layout).is_some()
        || last.is_some_and(|comment| words(comment, layout.delimiter).len() == layout.width)
}

/// Refuses a later block's header that has other columns, and `#2` where the rows start with labels.
pub fn check(comment: &Comment, table: &Text) -> Result<()> {
    let line = comment.line;
    if let Some(names) = names(comment, table.delimiter, table.width).filter(|_| line > table.first_row) {
        ensure!(
            names == table.names || !names.iter().any(|name| table.names.contains(name)),
            "line {line} names other columns than the first header; give each block a file of its own, or reword that comment"
        );
    }
    let is_row = || {
        let words = words(comment, table.delimiter);
        comment.text.starts_with(|letter: char| letter.is_ascii_digit())
            && words.len() == table.width
            && number::is_number(words[0])
    };
    ensure!(
        !table.starts_with_labels || !is_row(),
        "line {line} could be a comment or a row; put a space after its #, or quotes around its first field"
    );
    Ok(())
}
