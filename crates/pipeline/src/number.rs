//! One entry of `[numbers]`: a value that a paper quotes, under the name of a TeX command.

use hebbflow_api::{Expression, Name, Type};

use crate::section::{self, Section};
use crate::stage::stage_index;
use crate::tree::Field;
use crate::{Located, Problems, Span};

/// The names that are defined in an article with amsmath, amssymb and graphicx.
const LATEX_COMMANDS: &str = include_str!("latex-commands.txt");
const DIGIT_WORDS: [&str; 10] =
    ["Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"];

pub struct Number {
    pub name: Name,
    pub span: Span,
    pub input: Located<usize>,
    pub value: Located<Expression>,
    /// It must leave one row.
    pub filter: Option<Located<Expression>>,
    /// The significant digits of the error, or of a value that is written without one.
    pub digits: Option<usize>,
    pub shows_error: bool,
}

impl Number {
    pub const KEYS: [&str; 5] = ["input", "value", "where", "digits", "error"];

    pub fn digits_type() -> Type {
        Type::count(1, 15.0)
    }

    pub(crate) fn read(field: &Field, stages: &[Name], problems: &mut Problems) -> Option<Number> {
        if let Some(fault) = fault_as_command(field.name) {
            problems.add(field.span.problem(format!("{fault}; call it `{}`, say", usable_name(field.name))));
        }
        if field.node.fields().is_err() {
            let form = r#"a number is a table, as in { input = "scaling", value = "exponent" }"#;
            return problems.keep(Err(field.node.span.problem(form)));
        }
        let mut section = Section::new(&field.node, &field.span, &Number::KEYS, problems);
        section.require("input", "the stage whose table has the number");
        section.require("value", "the column, or an expression of columns, that is quoted");
        let input = section.read("input", |node| stage_index(node, stages));
        let value = section.read("value", section::expression);
        let filter = section.read("where", section::expression);
        let digits = section.value("digits", &Number::digits_type()).and_then(|digits| digits.number());
        let shows_error = section.value("error", &Type::Flag) != Some(false.into());
        Some(Number {
            name: field.name,
            span: field.span.clone(),
            input: input?,
            value: value?,
            filter,
            digits: digits.map(|digits| digits as usize),
            shows_error,
        })
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Located<Expression>> {
        self.filter.iter().chain([&self.value])
    }
}

/// Why `\newcommand` would refuse a name. LaTeX can be told to go on after that, and would then print α for `\alpha`.
fn fault_as_command(name: &str) -> Option<String> {
    if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphabetic()) {
        Some(
            "a number becomes a TeX command, whose name may have only the letters a to z and A to Z"
                .to_owned(),
        )
    } else if name.starts_with("end") {
        Some("LaTeX keeps the commands that begin with `\\end` for itself".to_owned())
    } else if LATEX_COMMANDS.split_whitespace().any(|command| command == name) {
        Some(format!("LaTeX has a command `\\{name}` already"))
    } else {
        None
    }
}

/// `alphaC` for `alpha_c`, `mTwo` for `m2` and `myAlpha` for `alpha`.
fn usable_name(name: &str) -> String {
    let mut letters = String::new();
    for word in name.split(|letter: char| !letter.is_ascii_alphanumeric()) {
        let word = if letters.is_empty() { word.to_owned() } else { capitalised(word) };
        for letter in word.chars() {
            match letter.to_digit(10) {
                Some(digit) => letters.push_str(DIGIT_WORDS[digit as usize]),
                None => letters.push(letter),
            }
        }
    }
    match fault_as_command(&letters) {
        Some(_) if letters.is_empty() => "myNumber".to_owned(),
        Some(_) => format!("my{}", capitalised(&letters)),
        None => letters,
    }
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}
