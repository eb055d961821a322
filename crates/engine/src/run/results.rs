//! What a run gives once its rounds are over: tables, and the verdicts of the checks.

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{File, Name, Table, WrittenFile};
use hebbflow_store::Key;

use crate::check::quote::Quotes;
use crate::check::session::Session;
use crate::check::verdict::{self, Verdict};
use crate::check::warnings::Warnings;
use crate::plan::counts::CellCounts;
use crate::plan::planner::Planner;
use crate::sweep::demand::Demand;

#[derive(Default)]
pub struct StageResult {
    pub name: Name,
    /// `None` unless the stage was asked for, or needed.
    pub counts: Option<CellCounts>,
    /// With every sample. A stage that was not asked for has it too, if the cache had all of it.
    pub table: Option<Arc<Table>>,
    /// A hash of all that its table follows from.
    pub recipe: Key,
    /// The files that its cells read.
    pub inputs: Vec<Arc<File>>,
    /// What is to be known of its table, which stands all the same.
    pub notices: Vec<String>,
    /// What its cells wrote, by their paths in the results.
    pub files: Vec<WrittenFile>,
    /// Why it has no table, or why its samples reached their bound without the precision that was asked for.
    pub shortfall: Option<String>,
}

pub struct Results {
    /// In the pipeline's order.
    pub stages: Vec<StageResult>,
    /// For each check whose tables are there.
    pub verdicts: Vec<Verdict>,
    pub quotes: Quotes,
    pub warnings: Warnings,
}

impl Results {
    /// The shortfalls and the notices, each with its stage.
    pub fn notices(&self) -> Vec<(Name, &str)> {
        let mut notices = Vec::new();
        for stage in &self.stages {
            notices.extend(
                stage.shortfall.iter().chain(&stage.notices).map(|notice| (stage.name, notice.as_str())),
            );
        }
        notices
    }
}

pub fn of_stages(
    session: &Session,
    planner: &mut Planner,
    needed: &[bool],
    warnings: &mut Warnings,
) -> Result<Vec<StageResult>> {
    // The stages that were not asked for may lack cells.
    planner.pretends = true;
    let ingredients: Vec<_> = (0..needed.len()).map(|index| planner.ingredients(session, index)).collect();
    let mut stages = Vec::new();
    for (index, &is_needed) in needed.iter().enumerate() {
        session.cancel().check()?;
        let name = session.pipeline.stages[index].name;
        let counts = planner.counts(index);
        let blocked = planner.blocked.get(&index).cloned();
        // A missing cell that it shares is counted as another stage's work.
        let is_cached = |planner: &mut Planner| {
            !counts.has_work()
                && matches!(planner.points(index, &Demand::new()), Ok(Some(points)) if planner.has_outputs(&points))
        };
        let is_there = blocked.is_none() && (is_needed || is_cached(planner));
        let table =
            if is_there && session.has_table(index) { planner.table(index, &Demand::new())? } else { None };
        if is_needed && table.as_ref().is_some_and(|table| table.rows() == 0) {
            warnings.add(format!(
                "`{name}` has no rows: its input is empty, its `where` keeps none, or its inputs agree on no shared axis"
            ));
        }
        let is_maker = session.pipeline.stages[index].kind.stage.maker().is_some();
        let has_outputs = table.is_some() || (is_there && is_maker);
        stages.push(StageResult {
            name,
            counts: is_needed.then_some(counts),
            recipe: session.recipe(index, &ingredients)?,
            inputs: ingredients[index].files.clone(),
            notices: if has_outputs { planner.notices(index)? } else { planner.dropped(index) },
            files: if has_outputs { planner.written_files(index)? } else { Vec::new() },
            shortfall: blocked.or(planner.doubling.shortfalls.remove(&index)).filter(|_| is_needed),
            table,
        });
    }
    Ok(stages)
}

/// Of the checks whose tables are there.
pub fn verdicts(planner: &Planner, stages: &[StageResult]) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for check in &planner.pipeline.checks {
        let tables: Option<Vec<_>> = check.stages().map(|link| stages[link.value].table.as_ref()).collect();
        let Some(tables) = tables else { continue };
        let without_verdict = |cause: &str| Verdict {
            name: check.name,
            claim: check.claim.clone(),
            passed: false,
            summary: format!("it cannot be judged, {cause}"),
            rows: Vec::new(),
        };
        verdicts.push(match verdict::judge(planner.pipeline, check, tables[0], tables.get(1).copied()) {
            Ok(verdict) if verdict.passed && check.stages().any(|link| planner.lacks_cases(link.value)) => {
                without_verdict("since a cell that failed has taken cases away")
            }
            Ok(verdict) => verdict,
            Err(problem) => {
                without_verdict(&planner.blame(check.stages().map(|link| link.value), problem.into())?)
            }
        });
    }
    Ok(verdicts)
}
