//! Refuses what cannot fit in memory, before it starts.

use bytesize::ByteSize;
use hebbflow_pipeline::Problem;

use crate::batch::{self, Job};
use crate::execute::Limits;
use crate::planner::Task;
use crate::session::Session;

/// What a finished cell takes up in the planner, its table and its files, as measured at a million cells.
const BYTES_PER_CELL: f64 = 1000.0;
const BYTES_PER_OUTPUT: f64 = 150.0;

impl Session {
    /// Counts the stages whose cells are known before any is computed.
    pub(crate) fn check_tables_fit(&self, limits: Limits) -> Result<(), Problem> {
        let (mut cells, mut bytes) = (0, 0.0);
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            let Some(points) = self.surveyed.get(&(index, Vec::new())) else { continue };
            cells += points.cells();
            bytes += points.cells() as f64
                * (BYTES_PER_CELL + BYTES_PER_OUTPUT * points.facts.outputs.len() as f64);
            // A cell of many rows keeps most of the memory that it took.
            for point in points.list.iter().filter(|_| !points.facts.added_axes.is_empty()) {
                bytes += stage.kind.stage.cost(&point.params).bytes * point.sample_numbers().len() as f64;
            }
            if bytes > limits.tables {
                let [needed, allowed] = [bytes, limits.tables].map(|bytes| ByteSize(bytes as u64));
                return Err(stage.span.problem(format!(
                    "with this stage the pipeline has {cells} cells, whose tables need about {needed} of memory, and {allowed} may be used; split it, or raise --memory"
                )));
            }
        }
        Ok(())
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
