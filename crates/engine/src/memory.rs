//! Refuses what cannot fit in memory, before it starts.

use bytesize::ByteSize;
use hebbflow_pipeline::{Problem, StageSpec};
use hebbflow_store::Cache;

use crate::batch::{self, Job};
use crate::execute::Limits;
use crate::planner::{Planner, Task};
use crate::point::Points;
use crate::session::Session;

/// What a finished cell takes up in the planner, its table and its files, as measured at a million cells.
const BYTES_PER_CELL: f64 = 1000.0;
const BYTES_PER_OUTPUT: f64 = 150.0;
/// What a probe takes up besides, in its round's table and in the rows that its search keeps.
const BYTES_PER_PROBE: f64 = 2000.0;
/// What a row of a join takes up, with the cell that reads it and that stage's table and files, for each column.
const BYTES_PER_JOINED_VALUE: f64 = 40.0;

/// The memory for finished cells and their tables. What follows from searches and joins is counted as it comes.
#[derive(Clone, Copy)]
pub struct Room {
    allowed: f64,
    used: f64,
}

impl Room {
    pub const UNLIMITED: Room = Room { allowed: f64::INFINITY, used: 0.0 };

    /// Whether so many more cells could fit, which belong to so many probes of a search.
    pub fn holds(&self, cells: usize, probes: usize) -> bool {
        self.used + BYTES_PER_CELL * cells as f64 + BYTES_PER_PROBE * probes as f64 <= self.allowed
    }

    pub fn joined_rows_left(&self, columns: usize) -> usize {
        ((self.allowed - self.used) / (BYTES_PER_JOINED_VALUE * columns as f64)) as usize
    }

    pub fn add_join(&mut self, rows: usize, columns: usize) {
        self.used += BYTES_PER_JOINED_VALUE * (rows * columns) as f64;
    }

    pub fn add_probes(&mut self, count: usize) {
        self.used += BYTES_PER_PROBE * count as f64;
    }

    /// Fails if a stage's points do not fit beside those before.
    pub fn add_points(&mut self, stage: &StageSpec, points: &Points) -> Result<(), Problem> {
        self.used +=
            points.cells() as f64 * (BYTES_PER_CELL + BYTES_PER_OUTPUT * points.facts.outputs.len() as f64);
        // A cell of many rows keeps most of the memory that it took.
        for point in points.list.iter().filter(|_| !points.facts.added_axes.is_empty()) {
            self.used += stage.kind.stage.cost(&point.params).bytes * point.sample_numbers().len() as f64;
        }
        if self.used > self.allowed { Err(self.refusal(stage)) } else { Ok(()) }
    }

    pub fn refusal(&self, stage: &StageSpec) -> Problem {
        let allowed = ByteSize(self.allowed as u64);
        let need = match self.used > self.allowed {
            true => format!("at least {} of memory, and {allowed} may be used", ByteSize(self.used as u64)),
            false => format!("more than the {allowed} of memory that may be used"),
        };
        stage.span.problem(format!(
            "with this stage the pipeline's tables need {need}; split it, or raise --memory"
        ))
    }
}

impl Session {
    /// Fails at once if the stages whose cells are known before any is computed do not fit.
    pub(crate) fn planner_within<'a>(
        &'a self,
        cache: &'a Cache,
        limits: Limits,
    ) -> Result<Planner<'a>, Problem> {
        let mut planner = self.planner(cache);
        planner.room = Room { allowed: limits.tables, used: 0.0 };
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            if let Some(points) = self.surveyed.get(&(index, Vec::new())) {
                planner.room.add_points(stage, points)?;
            }
        }
        Ok(planner)
    }

    /// Fails if one of the cells cannot fit in memory.
    pub(crate) fn jobs(&self, tasks: Vec<Task>, limits: Limits) -> Result<Vec<Job>, Problem> {
        let jobs = batch::jobs(&self.pipeline, tasks, rayon::current_num_threads(), limits.memory);
        self.check_memory(&jobs, limits).map(|()| jobs)
    }

    fn check_memory(&self, jobs: &[Job], limits: Limits) -> Result<(), Problem> {
        let Some((job, task)) = jobs
            .iter()
            .filter(|job| job.bytes(1) > limits.memory)
            .find_map(|job| Some((job, job.tasks().next()?)))
        else {
            return Ok(());
        };
        let [needed, allowed] = [job.bytes(1), limits.memory].map(|bytes| ByteSize(bytes as u64));
        let message = format!(
            "a cell needs about {needed} of memory, and {allowed} may be used; make it smaller, or raise --memory (at {})",
            task.point.hashed()
        );
        Err(self.pipeline.stages[task.point.stage].span.problem(message))
    }
}
