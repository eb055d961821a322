//! What a run may use, and the refusal of cells that need more.

use bytesize::ByteSize;
use hebbflow_pipeline::{Pipeline, Problem};

use crate::plan::batch::{self, Job};
use crate::plan::task::Task;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// In bytes, for models and the cells that are running.
    pub memory: f64,
    /// In bytes, for the finished cells and their tables.
    pub tables: f64,
}

impl Limits {
    /// Sorts cells into jobs, and fails if one of them cannot fit in memory.
    pub(crate) fn jobs(self, pipeline: &Pipeline, tasks: Vec<Task>) -> Result<Vec<Job>, Problem> {
        let jobs = batch::jobs(pipeline, tasks, rayon::current_num_threads(), self.memory);
        let Some(job) = jobs.iter().find(|job| job.bytes(1) > self.memory) else { return Ok(jobs) };
        let Task { point, sample, .. } = &job.batches[0].tasks[0];
        let mut place = point.hashed(*sample);
        place.0.retain(|(name, _)| !name.starts_with('_'));
        let message = format!(
            "a cell needs about {} of memory, and {} may be used; make it smaller, or raise --memory (at {place})",
            ByteSize(job.bytes(1) as u64),
            ByteSize(self.memory as u64),
        );
        Err(pipeline.stages[point.stage].span.problem(message))
    }
}
