//! Paths with `{name}` or `{name:format}` in them, which stand for entries of `[params]`.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use crate::Value;

/// The spellings of a number that `{name}` stands for, in the order that they are looked for.
const USUAL_FORMATS: &[&str] = &[".1f"];
const OTHER_FORMATS: &[&str] = &[".2f", ".3f", ".4f", ".5f", ".6f", "02d", "03d", "04d", "05d", "06d", ".0e"];
const MOST_SPELLINGS: usize = 10_000;

struct Placeholder<'a> {
    /// With its braces.
    typed: &'a str,
    name: &'a str,
    format: Option<&'a str>,
}

fn parse(path: &str) -> impl Iterator<Item = Placeholder<'_>> {
    path.match_indices('{').filter_map(|(start, _)| {
        let (inside, _) = path[start + 1..].split_once('}')?;
        let (name, format) = match inside.split_once(':') {
            Some((name, format)) => (name, Some(format)),
            None => (inside, None),
        };
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then(|| Placeholder { typed: &path[start..start + inside.len() + 2], name, format })
    })
}

/// The names in braces in a path.
pub fn placeholders(path: &str) -> impl Iterator<Item = &str> {
    parse(path).map(|placeholder| placeholder.name)
}

/// The file that a path means. A number without a format may be spelt 1, 1.0 or 001 in the file's name.
pub(crate) fn locate(
    folder: &Path,
    typed: &str,
    value_of: &dyn Fn(&str) -> Result<Value>,
) -> Result<PathBuf> {
    for formats in [USUAL_FORMATS, OTHER_FORMATS] {
        let mut found = spellings(typed, &[USUAL_FORMATS, formats].concat(), value_of)?;
        found.retain(|path| folder.join(path).exists());
        match &found[..] {
            [] => {}
            [path] => return Ok(folder.join(path)),
            [first, second, ..] => bail!(
                "{typed} could be {first} or {second}; give the number a format, as in {{T:.1f}} or {{N:d}}"
            ),
        }
    }
    Ok(folder.join(&spellings(typed, &[], value_of)?[0]))
}

/// The plain spelling first, and then those in these formats that lose no digit.
fn spellings(typed: &str, formats: &[&str], value_of: &dyn Fn(&str) -> Result<Value>) -> Result<Vec<String>> {
    let mut paths = vec![typed.to_owned()];
    for placeholder in parse(typed) {
        let value = value_of(placeholder.name)?;
        let texts = match placeholder.format {
            Some(format) => vec![formatted(&value, format).ok_or_else(|| {
                anyhow!(
                    "{} cannot spell {value}; formats for numbers are like .2f, 03d and .1e",
                    placeholder.typed
                )
            })?],
            None => {
                let others = formats.iter().filter_map(|format| formatted(&value, format));
                let exact = others.filter(|text| text.parse().ok() == value.number());
                [value.to_string()].into_iter().chain(exact).collect()
            }
        };
        let filled =
            paths.iter().flat_map(|path| texts.iter().map(|text| path.replace(placeholder.typed, text)));
        let mut seen = std::collections::BTreeSet::new();
        paths = filled.filter(|path| seen.insert(path.clone())).take(MOST_SPELLINGS).collect();
    }
    Ok(paths)
}

/// As Python's `format` spells it, for `[0WIDTH][.DIGITS]` and then `d`, `f` or `e`.
fn formatted(value: &Value, format: &str) -> Option<String> {
    let Value::Number(number) = *value else { return None };
    let (sizes, letter) = format.split_at_checked(format.len().checked_sub(1)?)?;
    let (width, digits) = sizes.split_once('.').unwrap_or((sizes, "6"));
    let digits = usize::from(digits.parse::<u8>().ok()?);
    let width = if width.is_empty() { 0 } else { usize::from(width.strip_prefix('0')?.parse::<u8>().ok()?) };
    match letter {
        "d" if number.fract() == 0.0 => Some(format!("{number:0width$.0}")),
        "f" => Some(format!("{number:0width$.digits$}")),
        "e" => {
            let text = format!("{number:.digits$e}");
            let (mantissa, exponent) = text.split_once('e')?;
            Some(format!("{mantissa}e{:+03}", exponent.parse::<i32>().ok()?))
        }
        _ => None,
    }
}
