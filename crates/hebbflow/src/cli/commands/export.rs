use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use hebbflow_api::{Column, Expression, Record, Role, Table, Tensor, Value};
use hebbflow_engine::Engine;
use hebbflow_formats::{Sheet, npy_parts, tensor_to_parquet};
use hebbflow_store::{Cache, write_atomically, write_parts_atomically};

use crate::Error;
use crate::cli::interrupt::Reaction;
use crate::cli::options::{CacheOptions, MachineOptions, PipelineOptions, condition};
use crate::cli::{Context, summary, terminal};

const INDEX: &str = "index.csv";

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Npy,
    Parquet,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Format::Npy => "npy",
            Format::Parquet => "parquet",
        }
    }

    fn write(self, tensor: &Tensor, path: &Path) -> Result<()> {
        match self {
            Format::Npy => {
                let (header, values) = npy_parts(tensor)?;
                write_parts_atomically(path, &[&header, values], false)
            }
            Format::Parquet => write_atomically(path, &tensor_to_parquet(tensor)?, false),
        }
    }
}

#[derive(Args)]
pub struct Export {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// A dataset, a network, or an `mc` stage for its first and last states
    stage: String,
    /// A new or empty folder [default: export/<stage>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[arg(long, value_enum, default_value = "npy")]
    format: Format,
    /// Only these cells, as in "sample == 0 and M > 10"
    #[arg(long = "where", value_name = "CONDITION", value_parser = condition, allow_hyphen_values = true)]
    condition: Option<Expression>,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    machine: MachineOptions,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<bool> {
        let project = self.pipeline.project(&self.cache, context).machine(self.machine.machine());
        let snapshot = context.snapshot(&project.only([&self.stage]))?;
        let index = snapshot.session.pipeline.stage_index(&self.stage)?;
        let folder = self.out.clone().unwrap_or_else(|| PathBuf::from("export").join(&self.stage));
        let is_empty = folder.read_dir().map_or(!folder.exists(), |mut entries| entries.next().is_none());
        ensure!(
            is_empty,
            "{} is not an empty folder; remove it, or name another with --out",
            folder.display()
        );
        let (run, rows) = context.interruptibly(&snapshot, Reaction::default(), |progress| {
            let run = snapshot.run(progress, None)?;
            progress.clear();
            summary::report_failures(&run);
            Ok((run, snapshot.with_engine(progress, |engine| self.write_arrays(engine, index, &folder))))
        })?;
        let rows = match rows {
            Err(error @ Error::Other(_)) if run.failures().next().is_some() => {
                terminal::note(&error.to_string());
                return Ok(false);
            }
            rows => rows?,
        };
        let table = listing(&rows);
        write_atomically(&folder.join(INDEX), &Sheet::of(&table).to_csv()?, false)?;
        match context.json {
            true => terminal::print_json(&serde_json::json!({ "cells": Sheet::of(&table).to_json() })),
            false => terminal::print(&format!(
                "{} lists the arrays of {} cell(s)",
                folder.join(INDEX).display(),
                rows.len()
            )),
        }
        Ok(run.is_complete())
    }

    /// Returns each cell's place, and the names of its files.
    fn write_arrays(&self, engine: Engine, index: usize, folder: &Path) -> Result<Vec<Record>> {
        // Opened anew, so that it has the cells which the run has just added.
        let cache = Cache::at(&engine.cache.folder);
        let mut rows = Vec::new();
        engine.session.export(index, self.condition.as_ref(), &cache, &mut |mut row, tensors| {
            ensure!(!tensors.is_empty(), "`{}` has no arrays; `hebbflow show` prints its table", self.stage);
            for tensor in &tensors {
                let name = format!("{}-{}.{}", tensor.name, rows.len(), self.format.extension());
                self.format.write(tensor, &folder.join(&name))?;
                row.0.push((tensor.name, name.as_str().into()));
            }
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }
}

/// A row for each cell: where it is, and the names of its files.
fn listing(rows: &[Record]) -> Table {
    let mut columns = Vec::<Column>::new();
    for &(name, _) in rows.iter().flat_map(|row| &row.0) {
        if columns.iter().all(|column| column.name != name) {
            let values = rows.iter().map(|row| row.get(name).cloned().unwrap_or(Value::Null));
            columns.push(Column::exact(name, Role::Parameter, values.collect()));
        }
    }
    Table::new(Vec::new(), columns, rows.len())
}
