use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use serde_json::json;

use crate::cli::options::{CacheOptions, MachineOptions, PipelineOptions};
use crate::cli::{Context, caller, terminal};
use crate::{Bound, Plan, StagePlan};

#[derive(Args)]
pub struct PlanCommand {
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

impl PlanCommand {
    pub fn run(self, context: &Context) -> Result<bool> {
        let project = self.pipeline.project(&self.cache, context);
        let plan = project.machine(self.machine.machine()).only(&self.stages).plan()?;
        let stages = plan.stages.iter().map(|stage| (stage.name, stage_json(stage)));
        let stages = serde_json::Value::from_iter(stages);
        let heading =
            ["stage", "to compute", "cached", "CPU time", "memory", "why"].map(String::from).to_vec();
        let rows: Vec<_> = std::iter::once(heading).chain(plan.stages.iter().map(row)).collect();
        let total = total(&plan);
        let text = format!("{}\n\n{total}", terminal::columns(&rows));
        if context.caller.is_some() {
            let fields = json!({
                "stages": stages, "rows": rows, "total": total,
                "has_work": plan.has_work(), "seconds": plan.seconds(),
            });
            caller::answer(fields, &text);
        } else if context.json {
            terminal::print_json(&json!({ "stages": stages, "checks": {} }));
        } else {
            terminal::print(&text);
        }
        Ok(true)
    }
}

fn row(StagePlan { name, counts, reasons, is_untimed }: &StagePlan) -> Vec<String> {
    let count = match counts.bound {
        Bound::Exact => counts.computed.to_string(),
        Bound::AtMost => format!("at most {}", counts.computed),
        Bound::Unknown => "not yet known".to_owned(),
    };
    let cost = counts.cost;
    let time = match cost.seconds {
        0.0 if *is_untimed => "not yet timed".to_owned(),
        seconds if *is_untimed => format!("{} (not yet timed)", at_least(seconds)),
        0.0 => String::new(),
        seconds => terminal::duration(seconds),
    };
    let memory = if cost.bytes > 0.0 { ByteSize(cost.bytes as u64).to_string() } else { String::new() };
    vec![name.to_string(), count, counts.cached.to_string(), time, memory, reasons.join("; ")]
}

fn stage_json(StagePlan { counts, reasons, is_untimed, .. }: &StagePlan) -> serde_json::Value {
    let bound = match counts.bound {
        Bound::Exact => "exact",
        Bound::AtMost => "at most",
        Bound::Unknown => "unknown",
    };
    json!({
        "computed": counts.computed, "cached": counts.cached, "failed": 0, "bound": bound,
        "seconds": counts.cost.seconds, "bytes": counts.cost.bytes as u64, "reasons": reasons,
        "untimed": is_untimed,
    })
}

fn total(plan: &Plan) -> String {
    if !plan.has_work() {
        return "nothing to compute".to_owned();
    }
    let seconds = plan.seconds() / plan.threads as f64;
    let rest = if plan.is_complete() {
        ""
    } else {
        " for the cells known to be missing; their results decide the rest"
    };
    let threads = plan.threads;
    if plan.stages.iter().any(|stage| stage.is_untimed) {
        let time = at_least(seconds);
        format!(
            "{time} on {threads} thread(s){rest}; until a script has run, only the time to start it is known"
        )
    } else {
        format!("about {} on {threads} thread(s){rest}", terminal::duration(seconds.max(0.1)))
    }
}

fn at_least(seconds: f64) -> String {
    match seconds {
        ..0.1 => format!("at least {:.0} ms", 1e3 * seconds),
        _ => format!("at least {}", terminal::duration(seconds)),
    }
}
