//! `report.html`: one page that loads nothing else. It shows what the pipeline resolved to and never its source,
//! so that equivalent files give equal bytes.

use hebbflow_api::{Name, Table, Value, round_to_digits};
use hebbflow_formats::{readable, with_error};
use hebbflow_pipeline::Pipeline;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::{Graph, Means};

const STYLE: &str = include_str!("page.css");
const VALUES_SHOWN: usize = 8;
/// A taste of each stage's table; its CSV file is a link away.
const TABLE_ROWS_SHOWN: usize = 20;

pub struct Page<'a> {
    pub pipeline: &'a Pipeline,
    /// For each stage, if it has a table and has been run.
    pub tables: &'a [Option<Means>],
    /// For each figure, its SVG if it was drawn.
    pub figures: &'a [Option<String>],
    /// For each check that could be judged.
    pub claims: &'a [Claim],
    /// What the run says of some stages beside their tables.
    pub notices: &'a [(Name, &'a str)],
}

pub struct Claim {
    pub name: Name,
    pub passed: bool,
    pub summary: String,
    /// At most [`Page::ROWS_SHOWN`], those that fail first.
    pub rows: Vec<ClaimRow>,
    pub row_count: usize,
}

pub struct ClaimRow {
    pub at: String,
    pub measured: String,
    pub requirement: String,
    /// Measured minus expected, where both are numbers.
    pub difference: Option<f64>,
    pub fault: Option<String>,
}

impl Page<'_> {
    pub const ROWS_SHOWN: usize = 100;

    pub fn html(&self) -> String {
        let pipeline = self.pipeline;
        let title = pipeline.title.as_deref().unwrap_or("hebbflow report");
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    link rel="icon" href="data:,";
                    title { (title) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    h1 { (title) }
                    (paragraphs(pipeline.description.as_deref()))
                    @if !self.notices.is_empty() { (self.notices()) }
                    @if !pipeline.checks.is_empty() { (self.claims()) }
                    @if !pipeline.figures.is_empty() { (self.figures()) }
                    h2 #stages { "Stages" }
                    div.wide { (PreEscaped(Graph::of(pipeline).svg())) }
                    h2 #tables { "Parameters and tables" }
                    p.note { "Seed " (pipeline.seed) ". Values are means over samples, ± one standard error." }
                    @for (stage, means) in pipeline.stages.iter().zip(self.tables) {
                        @if let Some(means) = means { (stage_section(stage.name, stage.kind.about.name, &means.table)) }
                    }
                }
            }
        };
        page.into_string() + "\n"
    }

    fn notices(&self) -> Markup {
        html! {
            h2 #notices { "Notices" }
            ul { @for (stage, notice) in self.notices { li { a href={ "#stage-" (stage) } { (stage) } ": " (notice) } } }
        }
    }

    fn claims(&self) -> Markup {
        let (all, judged) = (self.pipeline.checks.len(), self.claims.len());
        let held = self.claims.iter().filter(|claim| claim.passed).count();
        html! {
            h2 #claims { "Claims" }
            p {
                strong { (held) " of " (all) " hold" }
                @if judged > held { "; " (judged - held) " failed" }
                @if all > judged { "; " (all - judged) " not run" }
                "."
            }
            @for check in &self.pipeline.checks {
                @let claim = self.claims.iter().find(|claim| claim.name == check.name);
                @let (class, verdict) = match claim {
                    Some(claim) if claim.passed => ("holds", "holds"),
                    Some(_) => ("fails", "fails"),
                    None => ("waits", "not run"),
                };
                section.claim.(class) id={ "check-" (check.name) } {
                    span.verdict { (verdict) }
                    div {
                        p { (check.claim.as_deref().unwrap_or(check.name)) }
                        @if let Some(claim) = claim { (evidence(claim)) }
                    }
                }
            }
        }
    }

    fn figures(&self) -> Markup {
        html! {
            h2 #figures { "Figures" }
            @for (figure, svg) in self.pipeline.figures.iter().zip(self.figures) {
                figure id={ "figure-" (figure.name) } {
                    @if let Some(svg) = svg { div.drawing { (PreEscaped(svg)) } }
                    figcaption {
                        strong { (figure.title.as_deref().unwrap_or(figure.name)) }
                        (paragraphs(figure.caption.as_deref()))
                        @if svg.is_some() {
                            p.note { (file_link(figure.name, "svg")) " · " (file_link(figure.name, "pdf")) }
                        } @else {
                            p.note { "Not drawn in this run." }
                        }
                    }
                }
            }
        }
    }
}

/// Blank lines part them.
fn paragraphs(text: Option<&str>) -> Markup {
    html! { @for paragraph in text.iter().flat_map(|text| text.split("\n\n")) { p { (paragraph) } } }
}

fn file_link(name: &str, extension: &str) -> Markup {
    html! { a href={ (name) "." (extension) } { (name) "." (extension) } }
}

fn row_count(all: usize, most: usize) -> String {
    match all {
        1 => "1 row".to_owned(),
        _ if all > most => format!("{most} of {all} rows"),
        _ => format!("{all} rows"),
    }
}

fn evidence(claim: &Claim) -> Markup {
    html! {
        p.note { (claim.summary) }
        details {
            summary { (claim.name) ": " (row_count(claim.row_count, Page::ROWS_SHOWN)) }
            div.wide { table {
                tr { th { "measured" } th { "expected" } th { "difference" } th { "at" } th { "verdict" } }
                @for row in &claim.rows {
                    tr.fails[row.fault.is_some()] {
                        td { (row.measured) } td { (row.requirement) }
                        td { (Value::from(row.difference.map(|difference| round_to_digits(difference, 3))).to_string()) }
                        td { (row.at) } td { (row.fault.as_deref().unwrap_or("holds")) }
                    }
                }
            } }
        }
    }
}

/// `T = 0.2, 0.5`, or the ends of a long axis.
fn sweeps(table: &Table) -> Vec<String> {
    let axes = table.axis_columns().into_iter();
    axes.map(|column| {
        let mut values: Vec<_> = (0..table.rows()).map(|row| (column.values.key(row), row)).collect();
        values.dedup_by_key(|(key, _)| *key);
        values.sort_unstable();
        values.dedup_by_key(|(key, _)| *key);
        let mut shown = values.iter().map(|&(_, row)| with_error(&column.values.get(row), None));
        let text = if values.len() > VALUES_SHOWN {
            let [first, last] = [shown.next(), shown.next_back()].map(Option::unwrap_or_default);
            format!("{first} … {last} ({} values)", values.len())
        } else {
            shown.collect::<Vec<_>>().join(", ")
        };
        format!("{} = {text}", column.name)
    })
    .collect()
}

fn stage_section(name: Name, kind: Name, table: &Table) -> Markup {
    let (constants, rows) = readable(table, TABLE_ROWS_SHOWN);
    html! {
        section.stage id={ "stage-" (name) } {
            h3 { (name) " " span.note { (kind) " · " (file_link(name, "csv")) } }
            @for sweep in sweeps(table) { p { (sweep) } }
            p.note { (constants) }
            details {
                summary { (row_count(table.rows(), TABLE_ROWS_SHOWN)) @if table.rows() > TABLE_ROWS_SHOWN { "; the CSV file has them all" } }
                div.wide { table {
                    @for (index, row) in rows.iter().enumerate() {
                        tr { @for cell in row { @if index == 0 { th { (cell) } } @else { td { (cell) } } } }
                    }
                } }
            }
        }
    }
}
