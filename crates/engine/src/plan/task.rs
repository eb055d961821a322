//! A missing cell, and what becomes of it.

use std::sync::Arc;

use hebbflow_api::Output;
use hebbflow_store::Key;

use crate::sweep::point::Point;

/// The cause that is given for a cell of a stage that was given up.
pub const SKIPPED: &str = "it was not run, since all the cells that were tried failed in the same way";

/// A cell to compute.
#[derive(Clone)]
pub struct Task {
    pub point: Arc<Point>,
    pub sample: u32,
}

impl Task {
    #[inline]
    pub fn key(&self) -> Key {
        self.point.cell_key(self.sample)
    }
}

/// A cell's output, or why it failed.
pub type CellOutcome = Result<Arc<Output>, String>;
