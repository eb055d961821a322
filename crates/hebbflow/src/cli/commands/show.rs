use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueEnum};
use hebbflow_api::{Expression, Record, unknown};
use hebbflow_store::write_atomically;

use crate::Table;
use crate::cli::interrupt::Reaction;
use crate::cli::options::{CacheOptions, MachineOptions, PipelineOptions, condition};
use crate::cli::{Context, summary, terminal};
use crate::text_table::USUAL_WIDTH;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    #[value(alias = "tex")]
    Latex,
    Csv,
    Json,
    Parquet,
}

#[derive(Args)]
pub struct Show {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// The stage; what it lacks is computed first
    stage: String,
    /// All but `table` and `latex` are at full precision [default: from the extension of --output, or table]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Only these columns, as in T,m_sigma; each comes with its errors
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = column_name)]
    columns: Vec<String>,
    /// Only these rows, as in "T > 0.5 and rule == 'storage'"
    #[arg(long = "where", value_name = "CONDITION", value_parser = condition, allow_hyphen_values = true)]
    condition: Option<Expression>,
    /// Every column, however wide that makes the table
    #[arg(long, conflicts_with = "columns")]
    wide: bool,
    /// A row for every sample, instead of their means
    #[arg(long)]
    samples: bool,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

fn column_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|name| !name.is_empty()).ok_or("write names with commas between them")
}

/// Rows in which the condition is null do not meet it.
fn rows_where(table: &Table, condition: &Expression, constants: &Record) -> Result<Table> {
    let known: Vec<_> = table.names().chain(constants.0.iter().map(|(name, _)| *name)).collect();
    if let Some(name) = condition.names().into_iter().find(|name| !known.contains(name)) {
        let offered =
            known.iter().copied().filter(|known| !known.ends_with("_err") || name.ends_with("_err"));
        bail!("--where: {}", unknown("column or parameter", name, offered));
    }
    let holds = table.table.holds(condition, constants).map_err(|cause| anyhow!("--where: {cause}"))?;
    let kept: Vec<_> = (0..holds.len()).filter(|&row| holds[row] == Some(true)).collect();
    match holds.iter().filter(|holds| holds.is_none()).count() {
        0 if kept.is_empty() => {
            terminal::note(&format!("note: --where keeps none of the {} rows", holds.len()))
        }
        0 => {}
        nulls => terminal::note(&format!("note: --where reads a null in {nulls} row(s), which are left out")),
    }
    Ok(Table::new(Arc::new(table.table.select(&kept))))
}

impl Show {
    fn width(&self) -> usize {
        match console::Term::stdout().size_checked() {
            _ if self.wide => usize::MAX,
            Some((_, columns)) if self.output.is_none() => columns.into(),
            _ => USUAL_WIDTH,
        }
    }

    pub fn run(self, context: &Context) -> Result<bool> {
        let by_extension = || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self
            .format
            .or(context.json.then_some(Format::Json))
            .or_else(by_extension)
            .unwrap_or(Format::Table);
        let project = self.pipeline.project(&self.cache, context).machine(self.machine.machine());
        let snapshot = context.snapshot(&project.only([&self.stage]))?;
        let session = &snapshot.session;
        let index = session.pipeline.stage_index(&self.stage)?;
        if !session.has_table(index) {
            bail!(
                "`{}` is a `{}`, which has no table; show a stage that measures it",
                self.stage,
                session.pipeline.stages[index].kind.about.name
            );
        } else if format == Format::Parquet && self.output.is_none() && std::io::stdout().is_terminal() {
            bail!("Parquet is not for a terminal; name a file with --output");
        }
        let run =
            context.interruptibly(&snapshot, Reaction::default(), |progress| snapshot.run(progress, None))?;
        let mut table = match if self.samples { run.samples(&self.stage) } else { run.table(&self.stage) } {
            Err(_) if !run.is_complete() => {
                summary::report_failures(&run);
                return Ok(false);
            }
            table => table?,
        };
        if let Some(condition) = &self.condition {
            table = rows_where(&table, condition, &session.pipeline.globals.constants)?;
        }
        if !self.columns.is_empty() {
            table = table.select(&self.columns)?;
        }
        let bytes = match format {
            Format::Latex => table.to_latex().into_bytes(),
            Format::Csv => table.to_csv()?,
            Format::Parquet => table.to_parquet()?,
            Format::Json => {
                format!("{}\n", serde_json::json!({ "stage": self.stage, "rows": table.to_json() }))
                    .into_bytes()
            }
            Format::Table => terminal::inert(&table.to_text(self.width())).into_bytes(),
        };
        match &self.output {
            Some(path) if path.is_file() && session.pipeline.reads(path) => {
                bail!(
                    "the pipeline reads {}, which --output would overwrite; name another file",
                    path.display()
                )
            }
            // A rename would put a file in the place of a pipe, a device or a link.
            Some(path) if path.symlink_metadata().is_ok_and(|facts| !facts.is_file()) => {
                std::fs::write(path, &bytes)
                    .map_err(|error| anyhow!("cannot write {}: {error}", path.display()))?
            }
            Some(path) => write_atomically(path, &bytes, false)?,
            None => terminal::print_bytes(&bytes),
        }
        for (stage, notice) in run.notices() {
            let has_run = run.stages().any(|(name, _)| name == stage);
            // A shortfall is reported as an error.
            if has_run && run.shortfalls().all(|shortfall| shortfall != (stage, notice)) {
                terminal::note(&format!("note: `{stage}`: {notice}"));
            }
        }
        summary::report_failures(&run);
        Ok(run.is_complete())
    }
}
