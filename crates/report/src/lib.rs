//! What people read of a pipeline's tables. Nothing here knows the cache or any physics.

pub mod diff;
mod figure;
mod graph;
mod manifest;
mod page;
mod symbol;

use std::sync::Arc;

pub use figure::draw;
pub use graph::Graph;
use hebbflow_api::Table;
pub use manifest::{Manifest, Schema};
pub use page::{Claim, ClaimRow, Page};

/// A stage's table as it is shown: the means over its samples.
pub struct Means {
    pub table: Arc<Table>,
    is_noisy: bool,
}

impl Means {
    pub fn of(samples: &Arc<Table>) -> Means {
        Means { table: samples.means(), is_noisy: samples.is_noisy() }
    }
}
