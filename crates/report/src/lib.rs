//! What people read of a pipeline's tables. Nothing here knows the cache or any physics.

mod claims;
pub mod diff;
mod figure;
mod graph;
mod latex;
mod manifest;
mod numbers;
mod page;
mod symbol;
mod tabular;

use std::sync::Arc;

pub use claims::{Claim, ClaimRow};
pub use figure::draw;
pub use graph::Graph;
use hebbflow_api::Table;
pub use manifest::{Manifest, Quoted, Schema};
pub use numbers::{NumberLine, NumberOutcome, numbers_tex};
pub use page::Page;
pub use tabular::tabular;

/// A stage's table as it is shown: the means over its samples.
#[derive(Clone)]
pub struct Means {
    pub table: Arc<Table>,
    samples: Arc<Table>,
}

impl Means {
    pub fn of(samples: &Arc<Table>) -> Means {
        Means { table: samples.means(), samples: Arc::clone(samples) }
    }

    /// Whether a column has an error of chance or differs between samples, unlike a theory that is derived beside them.
    fn is_noisy(&self, name: &str) -> bool {
        self.samples.get(name).is_none_or(|column| {
            column.is_random() || self.samples.points().any(|rows| !column.values.agree(rows))
        })
    }
}
