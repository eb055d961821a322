//! The arrays behind a stage's cells, built again from their keys' ingredients.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use hebbflow_api::{Expression, Model, Reads, Record, SAMPLE, Stop, Tensor, unknown};
use hebbflow_store::Cache;

use crate::check::session::Session;
use crate::plan::planner::Planner;
use crate::run::made::Made;
use crate::sweep::demand::Demand;
use crate::sweep::members::members;
use crate::sweep::point::Point;

const MOST_CELLS: usize = 10_000;

impl Session {
    /// Hands `visit` the place and the arrays of each cell that meets the condition. The stage must have run, so
    /// that its searches and cases are known.
    pub fn export(
        &self,
        index: usize,
        condition: Option<&Expression>,
        cache: &Cache,
        visit: &mut dyn FnMut(Record, Vec<Tensor>) -> Result<()>,
    ) -> Result<()> {
        let points = Planner::new(self, cache)
            .models(index, &Demand::new())?
            .context("cells that it needs have failed")?;
        let known = [points.column_names(), vec![SAMPLE]].concat();
        if let Some(name) = condition.iter().flat_map(|it| it.names()).find(|name| !known.contains(name)) {
            return Err(anyhow!(unknown("parameter for --where", name, known)));
        }
        let mut cells = Vec::new();
        let each_point = points.list.iter().flat_map(|point| members(point, &self.pipeline));
        for (point, sample) in each_point.flat_map(|point| point.cells().map(move |cell| (point, cell.0))) {
            let value = |name: &str| match name {
                SAMPLE => Some(f64::from(sample).into()),
                _ => Some(point.value(name).cloned().unwrap_or_default()),
            };
            if condition.map_or(Ok(Some(true)), |it| it.holds(&value)).map_err(|cause| anyhow!(cause))?
                == Some(true)
            {
                cells.push((point.place(&points.axis_names(), sample), point, sample));
            }
        }
        ensure!(!cells.is_empty(), "no cell meets --where; check its values");
        ensure!(
            cells.len() <= MOST_CELLS,
            "there are {} cells, and {MOST_CELLS} can be exported; choose some with --where",
            cells.len()
        );
        cells.sort_by(|a, b| a.0.cmp(&b.0));
        for (place, point, sample) in cells {
            let tensors = self.tensors(point, sample, cache).with_context(|| format!("at {place}"))?;
            visit(place, tensors)?;
        }
        Ok(())
    }

    fn tensors(&self, point: &Point, sample: u32, cache: &Cache) -> Result<Vec<Tensor>> {
        let kind = &self.pipeline.stages[point.stage].kind;
        let stop = Stop::new(self.cancel());
        let tensors = match kind.about.reads {
            _ if kind.about.makes.is_some() => self.model(point, sample, cache, &stop)?.export(),
            Reads::Model(_) => {
                let input = self.input(point, sample, cache, &stop)?;
                kind.stage.export(&point.cell(sample, input.as_ref(), &self.pipeline.run, &stop))
            }
            _ => kind.stage.export(&point.cell(sample, None, &self.pipeline.run, &stop)),
        };
        // They may be half done.
        self.cancel().check()?;
        tensors
    }

    fn input(
        &self,
        point: &Point,
        sample: u32,
        cache: &Cache,
        stop: &Stop,
    ) -> Result<Option<Arc<dyn Model>>> {
        point.parent.as_ref().map(|parent| self.model(parent, sample, cache, stop)).transpose()
    }

    fn model(&self, point: &Point, sample: u32, cache: &Cache, stop: &Stop) -> Result<Arc<dyn Model>> {
        let input = self.input(point, sample, cache, stop)?;
        let cell = point.cell(sample, input.as_ref(), &self.pipeline.run, stop);
        let stored = match Made::of(&self.pipeline, point, sample) {
            Some(made) => match made.stored(cache)? {
                None => Some(made.again(cell.model, stop)?.output),
                stored => stored,
            },
            None => None,
        };
        let arrays = stored.as_ref().map(|stored| &stored.arrays[..]);
        self.pipeline.stages[point.stage].kind.stage.build(&cell, arrays)
    }
}
