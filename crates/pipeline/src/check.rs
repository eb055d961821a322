use hebbflow_api::{Expression, Name};

use crate::section::{self, Section};
use crate::stage::stage_index;
use crate::tree::Field;
use crate::{Located, Problems, Span};

/// One `[checks.NAME]` table.
pub struct Check {
    pub name: Name,
    pub span: Span,
    pub claim: Option<String>,
    /// What a source says, which the claim contradicts.
    pub refutes: Option<String>,
    pub input: Located<usize>,
    pub against: Option<Located<usize>>,
    pub value: Located<Expression>,
    pub filter: Option<Located<Expression>>,
    pub expect: Option<Located<Expression>>,
    /// What `expect` says as plain text, which is what a value that is text is compared with.
    pub expect_text: Option<String>,
    pub tolerance: Option<Located<Expression>>,
    pub sigmas: Option<Located<Expression>>,
    pub max_error: Option<Located<Expression>>,
    pub above: Option<Located<Expression>>,
    pub below: Option<Located<Expression>>,
}

impl Check {
    pub const KEYS: [&str; 12] = [
        "input",
        "value",
        "where",
        "expect",
        "against",
        "tolerance",
        "sigmas",
        "max_error",
        "above",
        "below",
        "claim",
        "refutes",
    ];

    pub(crate) fn read(field: &Field, stages: &[Name], problems: &mut Problems) -> Option<Check> {
        let before = problems.count();
        let mut section = Section::new(&field.node, &field.span, &Check::KEYS, problems);
        let has_strangers = section.problems.count() > before;
        section.require("input", "the stage whose table is checked");
        section.require("value", "the column, or an expression of columns, that is checked");
        let is_words =
            |text: &&str| text.chars().all(|letter| letter.is_alphabetic() || " -".contains(letter));
        let expect_text =
            section.node("expect").and_then(|node| node.text().ok()).filter(is_words).map(str::to_owned);
        let expect = match &expect_text {
            Some(text) => section.read("expect", |node| {
                Ok(section::expression(node).unwrap_or(Located {
                    value: Expression::Constant(text.as_str().into()),
                    span: node.span.clone(),
                }))
            }),
            None => section.read("expect", section::expression),
        };
        let [value, filter, tolerance, sigmas, max_error, above, below] =
            ["value", "where", "tolerance", "sigmas", "max_error", "above", "below"]
                .map(|key| section.read(key, section::expression));
        let [input, against] =
            ["input", "against"].map(|key| section.read(key, |node| stage_index(node, stages)));

        let compares = section.has("expect") || section.has("against");
        let uses_sigmas =
            sigmas.as_ref().is_some_and(|sigmas| sigmas.value != Expression::Constant(0.0.into()));
        let mistakes = [
            (
                section.has("expect") && section.has("against"),
                "a check takes `expect` or `against`, not both",
            ),
            (
                !compares && !section.has("above") && !section.has("below"),
                "this check cannot fail; give it `expect`, `against`, `above` or `below`",
            ),
            (
                !compares && (section.has("tolerance") || uses_sigmas),
                "`tolerance` and `sigmas` need `expect` or `against`; bounds are strict. To clear a bound by two errors, write `value = \"y - 2 * y_err\"`",
            ),
            (
                uses_sigmas && !section.has("max_error"),
                "`sigmas` needs `max_error`, the largest error to accept, so that noise cannot pass the check",
            ),
            (
                section.has("refutes") && !section.has("claim"),
                "`refutes` needs `claim`, which says what holds instead",
            ),
        ];
        for (_, message) in mistakes.into_iter().filter(|(made, _)| *made && !has_strangers) {
            section.problems.add(field.span.problem(message));
        }
        for limit in [&tolerance, &sigmas, &max_error].into_iter().flatten() {
            if limit
                .value
                .evaluate(&|_| None)
                .is_ok_and(|value| value.number().is_none_or(|number| number < 0.0))
            {
                section.problems.add(limit.span.problem("expected a number of at least 0"));
            }
        }
        Some(Check {
            name: field.name,
            span: field.span.clone(),
            claim: section.text("claim"),
            refutes: section.text("refutes"),
            input: input?,
            against,
            value: value?,
            filter,
            expect,
            expect_text,
            tolerance,
            sigmas,
            max_error,
            above,
            below,
        })
    }

    pub fn stages(&self) -> impl Iterator<Item = &Located<usize>> {
        std::iter::once(&self.input).chain(&self.against)
    }

    /// All but an `expect` that may be plain text.
    pub fn expressions(&self) -> impl Iterator<Item = &Located<Expression>> {
        let expect = self.expect.as_ref().filter(|_| self.expect_text.is_none());
        self.filter.iter().chain(self.bounds()).chain(expect).chain([&self.value])
    }

    /// What the value must meet, apart from `expect`.
    pub fn bounds(&self) -> impl Iterator<Item = &Located<Expression>> {
        [&self.tolerance, &self.sigmas, &self.max_error, &self.above, &self.below].into_iter().flatten()
    }
}
