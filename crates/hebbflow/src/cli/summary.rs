//! What the command line says of a run.

use std::collections::BTreeMap;

use serde_json::json;

use crate::cli::terminal;
use crate::{CellCounts, Failure, Run};

/// Of one stage's failures, or of its notices.
const LINES_SHOWN: usize = 10;

/// To standard error, with cells that failed alike in one line.
pub fn report_failures(run: &Run) {
    for (stage, CellCounts { failures, .. }) in run.stages() {
        let mut by_cause = BTreeMap::<&str, Vec<usize>>::new();
        for (place, failure) in failures.iter().enumerate() {
            by_cause.entry(&failure.cause).or_default().push(place);
        }
        let mut alike: Vec<_> = by_cause.into_values().collect();
        alike.sort_by_key(|places| (failures[places[0]].was_skipped(), places[0]));
        for places in alike.iter().take(LINES_SHOWN) {
            let Failure { at, cause } = &failures[places[0]];
            let place = if at.0.is_empty() { String::new() } else { format!(" at {at}") };
            let others =
                if places.len() > 1 { format!(" and {} more", places.len() - 1) } else { String::new() };
            terminal::note(&format!("error: `{stage}`{place}{others} {cause}"));
        }
        let unshown: usize = alike.iter().skip(LINES_SHOWN).map(Vec::len).sum();
        if unshown > 0 {
            terminal::note(&format!("… and {unshown} more cells of `{stage}`, which its table names"));
        }
    }
    for (stage, cause) in run.shortfalls() {
        terminal::note(&format!("error: `{stage}` {cause}"));
    }
}

pub fn text(run: &Run) -> String {
    let mut rows = vec![["stage", "computed", "cached", "failed"].map(String::from).to_vec()];
    for (stage, counts) in run.stages() {
        rows.push(row_of_counts(stage, &[counts.computed, counts.cached, counts.failures.len()]));
    }
    let verdicts = run.checks().iter();
    let checks: Vec<_> = verdicts
        .map(|verdict| {
            vec![
                if verdict.passed { "pass" } else { "FAIL" }.to_owned(),
                verdict.name.to_owned(),
                verdict.summary.clone(),
            ]
        })
        .collect();
    [rows, notice_rows(run), checks]
        .iter()
        .filter(|rows| !rows.is_empty())
        .map(|rows| terminal::columns(rows) + "\n")
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn row_of_counts(stage: &str, counts: &[usize]) -> Vec<String> {
    std::iter::once(stage.to_owned()).chain(counts.iter().map(usize::to_string)).collect()
}

/// The first few of each stage.
pub fn notice_rows(run: &Run) -> Vec<Vec<String>> {
    let mut notices = Vec::new();
    for of_stage in run.notices().chunk_by(|a, b| a.0 == b.0) {
        let unshown = of_stage.len().saturating_sub(LINES_SHOWN);
        let rest = (unshown > 0).then(|| format!("… and {unshown} more, which the report names"));
        let lines = of_stage.iter().take(LINES_SHOWN).map(|(_, notice)| notice.to_string()).chain(rest);
        notices.extend(lines.map(|line| vec!["note".to_owned(), of_stage[0].0.to_owned(), line]));
    }
    notices
}

pub fn json(run: &Run) -> serde_json::Value {
    let stages = run.stages().map(|(stage, counts)| {
        (
            stage,
            json!({ "computed": counts.computed, "cached": counts.cached, "failed": counts.failures.len() }),
        )
    });
    let checks = run
        .checks()
        .iter()
        .map(|verdict| (verdict.name, json!({ "passed": verdict.passed, "summary": verdict.summary })));
    let notices = run.notices().into_iter();
    let notices = notices.map(|(stage, notice)| json!({ "stage": stage, "notice": notice }));
    json!({
        "stages": serde_json::Value::from_iter(stages),
        "checks": serde_json::Value::from_iter(checks),
        "numbers": serde_json::Value::from_iter(run.numbers().iter().map(|quote| (quote.name, quote.to_json()))),
        "notices": serde_json::Value::from_iter(notices),
    })
}
