use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use hebbflow_engine::Certainty;
use serde_json::json;

use crate::options::{CacheOptions, MachineOptions, PipelineOptions};
use crate::{Context, terminal};

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Only these stages, and those that they need
    #[arg(value_name = "STAGE")]
    stages: Vec<String>,
    /// Accepted so that a `run` command line can be planned as it is
    #[arg(long, hide = true)]
    out: Option<std::path::PathBuf>,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Plan {
    pub fn run(self, context: &Context) -> Result<bool> {
        let session = self.pipeline.open_with(&self.cache, context)?;
        let results = session.plan(&self.stages, &self.cache.open(), self.machine.limits()?)?;
        let mut rows =
            vec![["stage", "to compute", "cached", "CPU time", "memory", "why"].map(String::from).to_vec()];
        let (mut stages, mut seconds, mut is_complete) = (serde_json::Map::new(), 0.0, true);
        for (stage, result) in session.pipeline.stages.iter().zip(&results.stages) {
            let Some(tally) = &result.tally else { continue };
            let (bound, count) = match tally.certainty {
                Certainty::Exact => ("exact", tally.computed.to_string()),
                Certainty::AtMost => ("at most", format!("at most {}", tally.computed)),
                Certainty::Unknown => ("unknown", "not yet known".to_owned()),
            };
            let cost =
                [terminal::duration(tally.cost.seconds), ByteSize(tally.cost.bytes as u64).to_string()];
            let [time, memory] = [(0, tally.cost.seconds), (1, tally.cost.bytes)]
                .map(|(index, amount)| if amount > 0.0 { cost[index].clone() } else { String::new() });
            rows.push(vec![
                stage.name.to_owned(),
                count,
                tally.cached.to_string(),
                time,
                memory,
                result.reasons.join("; "),
            ]);
            let entry = json!({
                "computed": tally.computed, "cached": tally.cached, "failed": 0, "bound": bound,
                "seconds": tally.cost.seconds, "bytes": tally.cost.bytes as u64, "reasons": result.reasons,
            });
            stages.insert(stage.name.to_owned(), entry);
            (seconds, is_complete) =
                (seconds + tally.cost.seconds, is_complete && tally.certainty == Certainty::Exact);
        }
        let threads = rayon::current_num_threads();
        let rest = if is_complete {
            ""
        } else {
            " for the cells known to be missing; their results decide the rest"
        };
        let total = format!(
            "about {} on {threads} thread(s){rest}",
            terminal::duration((seconds / threads as f64).max(0.1))
        );
        if context.json {
            terminal::print_json(&json!({ "stages": stages, "checks": {} }));
        } else {
            terminal::print(&format!(
                "{}\n\n{}",
                terminal::columns(&rows),
                if seconds > 0.0 || !is_complete { &total } else { "nothing to compute" }
            ));
        }
        Ok(true)
    }
}
