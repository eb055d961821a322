//! The files that a run leaves in the results folder: tables, figures, numbers, what scripts wrote, and the report.

use std::sync::Arc;

use hebbflow_api::Name;
use hebbflow_engine::{Quotes, Results, Session, Verdict};
use hebbflow_formats::Sheet;
use hebbflow_pipeline::{Pipeline, Problem, Problems};
use hebbflow_report::{Claim, ClaimRow, Manifest, Means, NumberLine, NumberOutcome, Page, numbers_tex};
use rayon::prelude::*;

use super::folder::{Contents, TableFile};
use super::{figures, provenance};

const REPORT: &str = "report.html";
pub const NUMBERS: &str = "numbers.tex";

pub fn table_files(stage: Name) -> [String; 2] {
    ["csv", "parquet"].map(|extension| format!("{stage}.{extension}"))
}

/// All that a run may write, but for its manifest and its scripts' files.
pub fn names(session: &Session, png: bool) -> Vec<String> {
    let stages = session.pipeline.stages.iter().enumerate().filter(|(index, _)| session.has_table(*index));
    let figures = session.pipeline.figures.iter().flat_map(|figure| figures::file_names(figure, png));
    let tables = stages.flat_map(|(_, stage)| table_files(stage.name));
    let numbers = (!session.pipeline.numbers.is_empty()).then(|| NUMBERS.to_owned());
    tables.chain(figures).chain(numbers).chain([REPORT.to_owned()]).collect()
}

/// The files, their manifest, and why some figures are not among them. It adds to the warnings of `results`.
pub fn contents(session: &Session, results: &mut Results, png: bool) -> (Contents, Manifest, Problems) {
    let pipeline = &session.pipeline;
    let means: Vec<_> = results.stages.par_iter().map(|stage| stage.table.as_ref().map(Means::of)).collect();
    let drawings = pipeline.figures.par_iter().map(|figure| {
        let mut warnings = Vec::new();
        (figures::files(pipeline, figure, &means, png, &mut warnings), warnings)
    });
    let drawings: Vec<(Result<_, Problem>, _)> = drawings.collect();

    let mut files = Vec::new();
    let mut figures = Vec::new();
    let mut problems = Problems::default();
    for (drawing, warnings) in drawings {
        warnings.into_iter().for_each(|warning| results.warnings.add(warning));
        let formats = problems.keep(drawing).unwrap_or_default();
        figures.push(formats.first().map(|(_, svg)| String::from_utf8_lossy(svg).into_owned()));
        files.extend(formats);
    }
    let written = results.stages.iter().flat_map(|stage| &stage.files);
    files.extend(written.map(|file| (file.path.clone(), file.bytes.clone())));
    let claims: Vec<_> = results.verdicts.iter().map(claim).collect();
    let manifest = provenance::manifest(session, results, &means);
    let numbers = number_lines(pipeline, &results.quotes);
    if !numbers.is_empty() {
        files.push((NUMBERS.to_owned(), numbers_tex(&numbers, &manifest).into_bytes()));
    }
    let page = Page {
        pipeline,
        manifest: &manifest,
        tables: &means,
        figures: &figures,
        claims: &claims,
        numbers: &numbers,
        notices: &results.notices(),
    };
    files.push((REPORT.to_owned(), page.html().into_bytes()));
    (Contents { tables: tables(results, &means), files }, manifest, problems)
}

fn tables(results: &Results, means: &[Option<Means>]) -> Vec<TableFile> {
    let mut files = Vec::<TableFile>::new();
    for (stage, means) in results.stages.iter().zip(means) {
        let (Some(samples), Some(means)) = (stage.table.clone(), means) else { continue };
        let means = Arc::clone(&means.table);
        let [csv, parquet] = table_files(stage.name);
        files.push((csv, Box::new(move |sink| Sheet::of(&means).write_csv(sink))));
        files.push((parquet, Box::new(move |sink| Sheet::of(&samples).write_parquet(sink))));
    }
    files
}

fn number_lines<'a>(pipeline: &'a Pipeline, quotes: &'a Quotes) -> Vec<NumberLine<'a>> {
    let mut lines = Vec::new();
    for number in &pipeline.numbers {
        let found = quotes.found.iter().find(|quote| quote.name == number.name);
        let missing = quotes.missing.iter().find(|(name, _)| *name == number.name);
        let outcome = match (found, missing) {
            (Some(quote), _) => NumberOutcome::Found(&quote.printed, quote.row_in_words()),
            (None, Some((_, problem))) => NumberOutcome::Missing(&problem.message),
            (None, None) => NumberOutcome::NotRun,
        };
        lines.push(NumberLine { number, stage: pipeline.stages[number.input.value].name, outcome });
    }
    lines
}

fn claim(verdict: &Verdict) -> Claim {
    let (failed, passed): (Vec<_>, Vec<_>) = verdict.rows.iter().partition(|row| row.fault.is_some());
    let rows = failed.into_iter().chain(passed).take(Page::ROWS_SHOWN).map(|row| ClaimRow {
        at: row.at.to_string(),
        measured: row.measured(),
        requirement: row.requirement.clone(),
        difference: row.value.number().zip(row.expected.number()).map(|(value, expected)| value - expected),
        fault: row.fault.clone(),
    });
    Claim {
        name: verdict.name,
        passed: verdict.passed,
        summary: verdict.summary.clone(),
        rows: rows.collect(),
        row_count: verdict.rows.len(),
    }
}
