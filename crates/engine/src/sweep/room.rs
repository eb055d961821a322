//! Refuses tables that cannot fit in memory, before their cells are computed.

use bytesize::ByteSize;
use hebbflow_pipeline::{Problem, StageSpec};

use crate::sweep::point::Points;

/// What a finished cell takes up in the planner, its table and its files, as measured at a million cells.
const BYTES_PER_CELL: f64 = 1000.0;
/// What its point takes up besides, which all its samples share.
const BYTES_PER_POINT: f64 = 400.0;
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

    pub fn new(bytes: f64) -> Room {
        Room { allowed: bytes, used: 0.0 }
    }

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
        self.used += BYTES_PER_POINT * points.count() as f64;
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
