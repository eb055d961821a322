//! Numbers as people and programs write them.

const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "nan", "null", "missing"];
const SIGNS: [char; 3] = ['+', '-', '−'];

pub fn is_missing(field: &str) -> bool {
    MISSING.iter().any(|mark| mark.eq_ignore_ascii_case(field))
}

/// `True` is 1 and `False` is 0.
pub fn flag(field: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(field)).map(|place| place as f64)
}

#[inline]
pub fn parse(field: &str, decimal_comma: bool) -> Option<f64> {
    // Pixels, which are most of what is ever read.
    if let Ok(whole) = field.parse::<u16>() {
        return Some(whole.into());
    }
    if decimal_comma && field.contains('.') {
        return None;
    }
    field.parse().ok().or_else(|| parse_respelt(field, decimal_comma))
}

/// With a typeset minus, or with the exponent of Fortran (`1D-3`, `0.1-120`), Julia (`1.0f-3`) or Mathematica (`1*^-3`).
fn parse_respelt(field: &str, decimal_comma: bool) -> Option<f64> {
    if !starts_like_number(field) {
        return None;
    }
    let plain = field.replace('−', "-").replace(',', if decimal_comma { "." } else { "," });
    let body = plain.trim_start_matches(SIGNS);
    let digits = body.bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b'.').count();
    let (mantissa, rest) = plain.split_at(plain.len() - body.len() + digits);
    let has_point = mantissa.contains('.');
    let exponent = match rest.as_bytes() {
        [] => "0",
        [b'e' | b'E' | b'd' | b'D', ..] => &rest[1..],
        [b'q' | b'Q' | b'f', ..] if has_point => &rest[1..],
        [b'*', b'^', ..] => &rest[2..],
        // Fortran drops the letter to make room for a third digit.
        [b'+' | b'-', b'1'..=b'9', _, _] if has_point => rest,
        _ => return None,
    };
    format!("{mantissa}e{exponent}").parse().ok()
}

fn starts_like_number(field: &str) -> bool {
    matches!(field.trim_start_matches(SIGNS).as_bytes(), [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..])
}

pub fn is_number(field: &str) -> bool {
    parse(field, false).or_else(|| parse(field, true)).is_some()
}

/// Whether it is meant as a number, in whatever spelling: `1/2`, `1.5(3)`, `2.5 K`, `np.float64(1.5)`, `*****`.
/// Names such as `2d`, `64x64`, `8-16`, dates and times are not.
pub fn looks_numeric(field: &str) -> bool {
    if parse(field, false).or_else(|| parse(field, true)).is_some_and(f64::is_finite) {
        return true;
    }
    if !field.contains(|letter: char| letter.is_ascii_digit()) {
        // Fortran's mark for a number that is too wide.
        return field.len() > 3 && field.bytes().all(|byte| byte == b'*');
    }
    let body = field.trim_start_matches(SIGNS);
    let is_date = body.contains(':') || body.split('/').filter(|part| !part.is_empty()).count() > 2;
    let is_range = body.contains('-') && body.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
    let has_letters = body.trim_end_matches("im").trim_end_matches(['i', 'j']).contains(char::is_alphabetic);
    let digits = body.trim_start_matches(['(', '[', '{', '<', '>', '~']);
    let has_decimals = digits.trim_start_matches(|letter: char| letter.is_ascii_digit()).starts_with('.');
    let is_decimal = starts_like_number(digits) && has_decimals && body.matches(' ').count() <= 2;
    let is_wrapped =
        ["np.float", "np.int", "tensor(", "array(", "0x"].iter().any(|start| body.starts_with(start));
    !is_date && !is_range && (!has_letters || is_decimal || is_wrapped)
}

/// As in 1,234, where the mark could also separate thousands.
pub fn could_be_thousands(field: &str, mark: char) -> bool {
    field.trim_start_matches(SIGNS).split_once(mark).is_some_and(|(before, after)| {
        let is_digits = before.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit());
        is_digits && (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

/// A field for a message.
pub fn quoted(field: &str) -> String {
    match field.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}…", &field[..end]),
        None => format!("{field:?}"),
    }
}
