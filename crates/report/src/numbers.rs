//! `numbers.tex`, which has a command for each entry of `[numbers]`, and the report's list of them.

use hebbflow_formats::Printed;
use hebbflow_pipeline::Number;
use maud::{Markup, html};

use crate::{Manifest, Page, latex};

/// What a run has for one entry of `[numbers]`.
pub struct NumberLine<'a> {
    pub number: &'a Number,
    pub stage: &'a str,
    pub outcome: NumberOutcome<'a>,
}

pub enum NumberOutcome<'a> {
    /// With words to follow its stage's name, which say what row it is from.
    Found(&'a Printed, String),
    /// Why its table does not hold it.
    Missing(&'a str),
    /// Its stage has no table.
    NotRun,
}

const NOT_RUN: &str = "its stage was not computed in this run";

impl NumberLine<'_> {
    /// One that has no value stops LaTeX where it is used, so that no paper goes out with a gap or an old value.
    fn definition(&self) -> String {
        let name = self.number.name;
        let lacking = format!(
            "\\textbf{{??}}\\PackageError{{hebbflow}}{{The number {name} has no value}}{{Run its pipeline.}}"
        );
        let (body, remark) = match &self.outcome {
            NumberOutcome::Found(printed, row) => {
                let body = latex::value(printed);
                let body = if printed.is_number() { format!("\\ensuremath{{{body}}}") } else { body };
                (body, format!("{} in {}{row}", self.number.value.value, self.stage))
            }
            NumberOutcome::Missing(cause) => (lacking, (*cause).to_owned()),
            NumberOutcome::NotRun => (lacking, NOT_RUN.to_owned()),
        };
        format!("\\newcommand{{\\{name}}}{{{body}}} {}", latex::comment(&remark))
    }
}

pub fn numbers_tex(lines: &[NumberLine], manifest: &Manifest) -> String {
    let mut text = latex::comment("hebbflow writes this file anew on every run.");
    text.extend(manifest.profile.iter().map(|profile| latex::comment(&format!("--profile {profile}"))));
    text.extend(manifest.overrides.iter().map(|set| latex::comment(&format!("--set {set}"))));
    text.extend(lines.iter().map(NumberLine::definition));
    text
}

impl Page<'_> {
    pub(crate) fn numbers(&self) -> Markup {
        html! {
            h2 #numbers { "Numbers" }
            p.note {
                a href="numbers.tex" { "numbers.tex" }
                " defines these. In parentheses is one standard error, in units of the last digit."
            }
            div.wide { table {
                tr { th { "command" } th { "value" } th { "of" } }
                @for NumberLine { number, outcome, .. } in self.numbers {
                    tr.fails[matches!(outcome, NumberOutcome::Missing(_))] {
                        td { code { "\\" (number.name) } }
                        @match outcome {
                            NumberOutcome::Found(printed, row) => {
                                td { (printed.to_string()) }
                                td.prose {
                                    code { (number.value.value.to_string()) }
                                    " in " (self.stage_link(number.input.value)) (row)
                                }
                            }
                            NumberOutcome::Missing(cause) => { td { "??" } td.prose { (cause) } }
                            NumberOutcome::NotRun => { td { "??" } td.prose { (NOT_RUN) } }
                        }
                    }
                }
            } }
        }
    }
}
