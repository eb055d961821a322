//! Values as a paper prints them: `-3.97(6)`, where the error counts in units of the value's last digit.

use std::fmt;
use std::ops::Range;

use hebbflow_api::{Value, round_to_digits, tidy};

/// An exact value that ends within so many digits was typed, or is as simple as one that was.
const DIGITS_IF_TYPED: usize = 6;
const DIGITS_IF_EXACT: usize = 4;
const DIGITS_IF_UNKNOWN: usize = 3;
/// All that an `f64` is sure to hold.
const MOST_DIGITS: i32 = 15;
/// A smaller share of its value is what rounding leaves of an error of 0.
const LEAST_ERROR: f64 = 1e-13;
/// A number whose first digit has one of these places needs no power of ten.
const PLAIN_PLACES: Range<i32> = -4..6;
/// Counts and seeds are written out further.
const PLAIN_PLACES_IF_WHOLE: Range<i32> = 0..9;

/// A value that has been rounded for print. It is displayed as plain text, such as `1.23(4)e-5`.
#[derive(Clone, Debug)]
pub enum Printed {
    Number {
        mantissa: String,
        /// What stands in the parentheses: digits, or `?` for an error that is unknown.
        error: Option<String>,
        power: i32,
    },
    Text(String),
}

impl Printed {
    /// `error` is 0 for an exact value, and `None` where it is unknown. `digits` are the significant digits of the
    /// error, or of the value if there is no error to round by.
    pub fn new(value: &Value, error: Option<f64>, digits: Option<usize>) -> Printed {
        let &Value::Number(number) = value else { return Printed::Text(value.to_string()) };
        match error {
            Some(error) if error > LEAST_ERROR * number.abs() => {
                let place = digits.map_or_else(|| usual_place(error), |digits| last_place(error, digits));
                let place =
                    if number == 0.0 { place } else { place.max(first_place(number) + 1 - MOST_DIGITS) };
                written(in_units(number, place), Some(in_units(error, place)), place, PLAIN_PLACES)
            }
            Some(_) => alone(number, digits, DIGITS_IF_EXACT),
            None => alone(number, digits, DIGITS_IF_UNKNOWN).with_parentheses(Some("?")),
        }
    }

    /// Rounded as before.
    pub fn without_error(self) -> Printed {
        self.with_parentheses(None)
    }

    fn with_parentheses(mut self, contents: Option<&str>) -> Printed {
        if let Printed::Number { error, .. } = &mut self {
            *error = contents.map(str::to_owned);
        }
        self
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Printed::Number { .. })
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Printed::Number { mantissa, error, power: 0 } => {
                write!(out, "{mantissa}{}", in_parentheses(error))
            }
            Printed::Number { mantissa, error, power } => {
                write!(out, "{mantissa}{}e{power}", in_parentheses(error))
            }
            Printed::Text(text) => out.write_str(text),
        }
    }
}

fn in_parentheses(error: &Option<String>) -> String {
    error.iter().map(|error| format!("({error})")).collect()
}

/// The shortest decimal that reads back as the number: its digits, with a point after the first, and that digit's
/// place. Place p counts 10^p.
fn decimal(number: f64) -> (String, i32) {
    let text = format!("{number:e}");
    let (digits, place) = text.split_once('e').expect("a finite number has an exponent");
    (digits.to_owned(), place.parse().expect("an exponent is whole"))
}

fn first_place(number: f64) -> i32 {
    decimal(number).1
}

/// round(number / 10^place). Moving the decimal point is exact, where dividing would turn 2.675 into 267.4999….
fn in_units(number: f64, place: i32) -> i64 {
    let (digits, first) = decimal(number);
    let moved: f64 = format!("{digits}e{}", first - place).parse().expect("it is a decimal");
    moved.round() as i64
}

/// Of the last of so many significant digits, after any carry: 0.096 to one digit is 0.1.
fn last_place(number: f64, digits: usize) -> i32 {
    let place = first_place(number) + 1 - digits as i32;
    let carries = in_units(number, place).unsigned_abs() == 10u64.pow(digits as u32);
    place + i32::from(carries)
}

/// An error is written from (4) to (35), so that rounding changes it by an eighth at most. 9.6 becomes (10).
fn usual_place(error: f64) -> i32 {
    let first = first_place(error);
    if in_units(error, first - 1) <= 35 { first - 1 } else { first }
}

/// A number that has no error to round by. Zeros at its end stay only if it was rounded, so 1.000 is not quite 1.
fn alone(number: f64, digits: Option<usize>, usual_digits: usize) -> Printed {
    let is_whole = number.fract() == 0.0 && first_place(number) < MOST_DIGITS;
    let is_simple = round_to_digits(number, DIGITS_IF_TYPED) == tidy(number);
    let place = match digits {
        _ if number == 0.0 => 0,
        Some(digits) => last_place(number, digits),
        None if is_whole => return written_in_full(number, 0, PLAIN_PLACES_IF_WHOLE),
        None if is_simple => {
            return written_in_full(number, last_place(number, DIGITS_IF_TYPED), PLAIN_PLACES);
        }
        None if PLAIN_PLACES.contains(&first_place(number)) => last_place(number, usual_digits).min(0),
        None => last_place(number, usual_digits),
    };
    written(in_units(number, place), None, place, PLAIN_PLACES)
}

/// A number other than 0 that has no digit beyond this place.
fn written_in_full(number: f64, mut place: i32, plain: Range<i32>) -> Printed {
    while in_units(number, place) % 10 == 0 {
        place += 1;
    }
    written(in_units(number, place), None, place, plain)
}

/// The value and its error are in units of 10^place.
fn written(value: i64, error: Option<i64>, place: i32, plain: Range<i32>) -> Printed {
    let larger = error.map_or(value.abs(), |error| error.max(value.abs()));
    let first = place + larger.to_string().len() as i32 - 1;
    let power = if plain.contains(&first) { 0 } else { first };
    let decimals = (power - place).max(0) as usize;
    let unit = 10i64.pow((place - power).max(0) as u32);

    let digits = format!("{:0width$}", value.abs() * unit, width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    let sign = if value < 0 { "-" } else { "" };
    let point = if fraction.is_empty() { "" } else { "." };
    Printed::Number {
        mantissa: format!("{sign}{whole}{point}{fraction}"),
        error: error.map(|error| (error * unit).to_string()),
        power,
    }
}
