//! What a run would compute, why, and at what cost.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Kind, Name, Reads, Value};
use hebbflow_pipeline::Problem;
use hebbflow_store::{Cache, History};

use crate::check::session::Session;
use crate::plan::counts::CellCounts;
use crate::plan::limits::Limits;
use crate::plan::planner::Planner;
use crate::plan::prices::Prices;
use crate::plan::reasons;
use crate::sweep::demand::Demand;
use crate::sweep::point::Points;

/// For storing a stage's cells and writing its results, however few they are.
const STAGE_SECONDS: f64 = 4e-3;

/// What a run would do in one stage.
#[derive(Clone, Debug)]
pub struct StagePlan {
    pub name: Name,
    pub counts: CellCounts,
    /// Why cells are missing. Empty if none is.
    pub reasons: Vec<String>,
    /// Whether it is a script that has never been timed, so that its cost is only that of starting it.
    pub is_untimed: bool,
}

impl Session {
    /// A stage's points, with every missing cell imagined. What is wrong with imagined rows is no mistake.
    pub(crate) fn imagine(&self, planner: &mut Planner, stage: usize) -> Result<Arc<Points>> {
        planner.pretends = true;
        match planner.points(stage, &Demand::new()) {
            Err(error) if planner.missing.is_empty() || !error.is::<Problem>() => Err(error),
            points => Ok(points.ok().flatten().unwrap_or_default()),
        }
    }

    /// The key prefixes of the cells that a run would use, as far as they can be told.
    pub fn cells_used(&self, cache: &Cache) -> Result<Vec<u64>> {
        let mut planner = Planner::new(self, cache);
        for stage in 0..self.layouts.len() {
            match self.imagine(&mut planner, stage) {
                // A mistake that only its tables show leaves the cells above it in use.
                Err(error) if !error.is::<Problem>() => return Err(error),
                _ => {}
            }
        }
        Ok(planner.used)
    }

    /// What a run would compute in these stages and those that they need, and why.
    pub fn plan(&self, targets: &[String], cache: &Cache, limits: Limits) -> Result<Vec<StagePlan>> {
        let needed = self.needed(targets)?;
        let mut planner = Planner::new(self, cache).within(limits.tables)?;
        let history = cache.history(&self.history_name());
        let was_interrupted = cache.claim(&self.variant)?.was_interrupted();
        let prices = Prices::recall(self, cache);
        let mut stages = BTreeMap::new();
        for index in (0..needed.len()).filter(|&index| needed[index]) {
            let points = self.imagine(&mut planner, index)?;
            let mut counts = planner.counts(index);
            if counts.computed > 0 {
                counts.cost.seconds += seconds_beside_cells(&self.pipeline.stages[index].kind, &points);
            }
            let reasons = match planner.awaited_maker(index) {
                _ if !counts.has_work() => Vec::new(),
                Some(maker) => {
                    vec![format!(
                        "depends on the models that `{}` will make",
                        self.pipeline.stages[maker].name
                    )]
                }
                None => self.reasons(index, &points, &history, &stages, was_interrupted),
            };
            let stage = &self.pipeline.stages[index];
            let is_untimed = stage.kind.stage.is_timed() && counts.has_work() && !prices.has(index);
            stages.insert(index, StagePlan { name: stage.name, counts, reasons, is_untimed });
        }
        for job in &prices.apply(limits.jobs(&self.pipeline, std::mem::take(&mut planner.missing))?) {
            for (place, batch) in job.batches.iter().enumerate() {
                let stage = batch.tasks[0].point.stage;
                let Some(StagePlan { counts, is_untimed, .. }) = stages.get_mut(&stage) else { continue };
                let kind = &self.pipeline.stages[stage].kind;
                let least = batch.tasks.iter().map(|task| kind.stage.cost(&task.point.params).seconds);
                counts.cost.seconds += if *is_untimed { least.sum() } else { batch.cost.seconds };
                counts.cost.seconds += if place == 0 { job.model_cost.seconds } else { 0.0 };
                counts.cost.bytes = counts.cost.bytes.max(job.bytes(1));
            }
        }
        planner.abandon();
        Ok(stages.into_values().collect())
    }

    /// Never empty. `above` are the plans of the stages before this one.
    fn reasons(
        &self,
        index: usize,
        points: &Points,
        history: &History,
        above: &BTreeMap<usize, StagePlan>,
        was_interrupted: bool,
    ) -> Vec<String> {
        let stage = &self.pipeline.stages[index];
        let layout = &self.layouts[index];
        let before = history.stages.get(stage.name);
        let now = reasons::describe(&self.pipeline, index, layout, points);
        let mut reasons = reasons::changes(before, &now);
        let reads_rows = stage.kind.about.reads == Reads::Rows;
        // A model's changes are among the stage's own, so only tables are named.
        let tables =
            stage.needs().skip(if reads_rows { 0 } else { stage.inputs.len() }).map(|link| link.value);
        let waiting = tables.filter(|&table| {
            before.is_some() && above.get(&table).is_some_and(|plan| plan.counts.has_work())
        });
        reasons.extend(waiting.map(|table| format!("`{}` has new cells", self.pipeline.stages[table].name)));
        reasons.extend(was_interrupted.then(|| "the last run did not finish".to_owned()));
        if reasons.is_empty() {
            let reason = match before {
                Some(before) if before.inputs != now.inputs => "its input is another stage",
                _ if !layout.searches.is_empty() => "a search needs other probes, or its cells were lost",
                _ if reads_rows => "the rows that it reads changed, or its cells were lost",
                _ => "new combinations of values, or its cells were lost",
            };
            reasons.push(reason.to_owned());
        }
        reasons
    }
}

/// What the run itself does for a stage that has cells to compute.
fn seconds_beside_cells(kind: &Kind, points: &Points) -> f64 {
    let values = points.list.iter().flat_map(|point| &point.params.own.0).map(|(_, value)| value);
    let files = values.flat_map(Value::items_and_itself).filter_map(Value::file);
    let distinct = BTreeMap::from_iter(files.map(|file| (file.digest, file)));
    STAGE_SECONDS + distinct.values().map(|file| kind.stage.seconds_to_read(file)).sum::<f64>()
}
