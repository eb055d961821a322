//! Numbers as people and programs write them.

use anyhow::{Result, bail};

use crate::array::Place;

const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "missing"];

pub fn is_missing(field: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(field))
}

/// Also with a typeset minus, or Fortran's `D` for the exponent.
pub fn parse(field: &str, decimal_comma: bool) -> Option<f64> {
    if decimal_comma && field.contains('.') {
        return None;
    }
    let respelt = || {
        let plain = move |letter: char| match letter {
            '−' => '-',
            ',' if decimal_comma => '.',
            _ => letter,
        };
        let is_fortran = field.contains('.') && ["D+", "D-"].iter().any(|mark| field.contains(mark));
        field.chars().map(move |letter| if is_fortran && letter == 'D' { 'e' } else { plain(letter) })
    };
    field.parse().ok().or_else(|| respelt().collect::<String>().parse().ok())
}

pub fn is_number(field: &str) -> bool {
    parse(field, false).or_else(|| parse(field, true)).is_some()
}

/// Digits, with nothing but signs, separators and a percent sign around them.
pub fn looks_numeric(field: &str) -> bool {
    let body = field.trim_start_matches(['+', '-', '−']);
    body.contains(|letter: char| letter.is_ascii_digit())
        && body
            .chars()
            .all(|letter| letter.is_ascii_digit() || letter.is_whitespace() || ".,'%_".contains(letter))
}

/// As in 1,234, where the mark could also separate thousands.
fn could_be_thousands(field: &str, mark: char) -> bool {
    field.trim_start_matches(['+', '-', '−']).split_once(mark).is_some_and(|(before, after)| {
        let is_digits = before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit());
        is_digits && (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

/// Whether these fields have decimal commas. Where semicolons separate them, a point is as doubtful as a comma.
pub fn has_decimal_commas<'a>(
    fields: impl Iterator<Item = (Place, &'a str)> + Clone,
    doubts_points: bool,
) -> Result<bool> {
    let with = |mark: char| {
        fields.clone().filter(move |(_, field)| field.contains(mark) && parse(field, mark == ',').is_some())
    };
    let is_sure = |mark: char| with(mark).any(|(_, field)| !could_be_thousands(field, mark));
    match (with(',').next(), with('.').next()) {
        (Some((place, comma)), Some((other, point))) => {
            bail!(
                "{place} has {comma} and {other} has {point}; write all numbers with one decimal mark and no thousands separator"
            )
        }
        (Some((place, field)), None) if !is_sure(',') => bail!(doubt(place, field)),
        (None, Some((place, field))) if doubts_points && !is_sure('.') => bail!(doubt(place, field)),
        (comma, _) => Ok(comma.is_some()),
    }
}

fn doubt(place: Place, field: &str) -> String {
    let mark = if field.contains(',') { "comma" } else { "point" };
    format!(
        "{place}: the {mark} in {field} could mark decimals or thousands; set decimal = \"{mark}\", or save the file without thousands separators"
    )
}

/// A field for a message.
pub fn quoted(field: &str) -> String {
    match field.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &field[..end]),
        None => format!("{field:?}"),
    }
}
