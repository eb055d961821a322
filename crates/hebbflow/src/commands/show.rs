use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use hebbflow_formats::{Sheet, readable};
use hebbflow_store::write_atomically;

use crate::options::{self, CacheOptions, MachineOptions, PipelineOptions};
use crate::{Context, terminal};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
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
    /// All but `table` are at full precision [default: from the extension of --output, or table]
    #[arg(long, value_enum)]
    format: Option<Format>,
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

impl Show {
    pub fn run(self, context: &Context) -> Result<bool> {
        let by_extension = || Format::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        let format = self
            .format
            .or(context.json.then_some(Format::Json))
            .or_else(by_extension)
            .unwrap_or(Format::Table);
        let session = self.pipeline.open_with(&self.cache, context)?;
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
        let results = options::compute(
            &session,
            std::slice::from_ref(&self.stage),
            self.cache.open(),
            &self.machine,
            context,
        )?;
        let Some(table) = &results.stages[index].table else {
            ensure!(!super::run::report_failures(&session, &results), "the table could not be made");
            return Ok(false);
        };
        let table = if self.samples { table.clone() } else { table.means() };
        let bytes = match format {
            Format::Csv => Sheet::of(&table).to_csv()?,
            Format::Parquet => Sheet::of(&table).to_parquet()?,
            Format::Json => format!(
                "{}\n",
                serde_json::json!({ "stage": self.stage, "rows": Sheet::of(&table).to_json() })
            )
            .into_bytes(),
            Format::Table => {
                let (constants, rows) = readable(&table, usize::MAX);
                terminal::inert(format!("{constants}\n\n{}", terminal::columns(&rows)).trim_start())
                    .into_bytes()
            }
        };
        match &self.output {
            Some(path) => write_atomically(path, &bytes, false)?,
            None => terminal::print_bytes(&bytes),
        }
        for (stage, result) in
            session.pipeline.stages.iter().zip(&results.stages).filter(|(_, it)| it.tally.is_some())
        {
            result
                .notices
                .iter()
                .for_each(|notice| terminal::note(&format!("note: `{}`: {notice}", stage.name)));
        }
        Ok(super::run::report_failures(&session, &results))
    }
}
