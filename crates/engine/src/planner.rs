//! Works out each stage's points and table as far as the cells in hand allow, and lists the cells it lacks.
//!
//! Asking again after those are computed picks up where it stopped, since every finished step is remembered.
//! `None` always means "not until more cells are computed".

use std::sync::Arc;

use anyhow::Result;
use hebbflow_api::{Column, Name, Output, Reads, Role, Table, Type, unknown};
use hebbflow_pipeline::{Case, Cases, Located, MOST_POINTS, Pipeline, Setting, Span, Term, Variable};
use hebbflow_store::{Cache, Key, KeyMap};
use rustc_hash::FxHashMap;

use crate::assemble::assemble;
use crate::demand::Demand;
use crate::execute::Outcome;
use crate::expand::Expansion;
use crate::group::{self, Grouping, NOT_COMPUTED};
use crate::join::join;
use crate::layout::Layout;
use crate::point::{Point, Points};
use crate::search::Searches;

/// A cell to compute.
#[derive(Clone)]
pub struct Task {
    pub point: Arc<Point>,
    pub sample: u32,
    pub key: Key,
}

#[derive(Clone)]
pub struct Known {
    /// `None` while it waits to be computed.
    pub output: Option<Arc<Output>>,
    /// The stage that first missed it, if it was not in the cache.
    pub missed_by: Option<u32>,
    pub failed: bool,
}

/// A stage under a demand, by the ids of its probes. With none, the stage as a whole.
pub type Slot = (usize, Vec<usize>);

pub struct Planner<'a> {
    pub pipeline: &'a Pipeline,
    pub layouts: &'a [Layout],
    cache: &'a Cache,
    /// Imagines missing cells instead of waiting for them.
    pub pretends: bool,
    pub points: FxHashMap<Slot, Arc<Points>>,
    requested: rustc_hash::FxHashSet<Slot>,
    tables: FxHashMap<Slot, Arc<Table>>,
    pub searches: FxHashMap<Slot, Searches>,
    pub probes_made: usize,
    pub known: KeyMap<Known>,
    /// The prefixes of its keys, in the order that they were asked for.
    pub used: Vec<u64>,
    pub missing: Vec<Task>,
    /// The stages whose searches are being waited for.
    waiting: Vec<usize>,
    imagined: Arc<Output>,
}

impl<'a> Planner<'a> {
    pub fn new(
        pipeline: &'a Pipeline,
        layouts: &'a [Layout],
        cache: &'a Cache,
        points: FxHashMap<Slot, Arc<Points>>,
    ) -> Planner<'a> {
        let (requested, tables, searches, known, used, missing, waiting) = Default::default();
        let imagined = Arc::new(Output::null(NOT_COMPUTED));
        Planner {
            pipeline,
            layouts,
            cache,
            pretends: false,
            points,
            requested,
            tables,
            searches,
            probes_made: 0,
            known,
            used,
            missing,
            waiting,
            imagined,
        }
    }

    /// The part of a demand that concerns a stage, and where its results are remembered.
    fn slot(&self, stage: usize, demand: &Demand) -> (Slot, Demand) {
        let demand: Demand =
            demand.iter().filter(|probes| self.layouts[stage].open.contains(&probes.axis)).cloned().collect();
        ((stage, demand.iter().map(|probes| probes.id).collect()), demand)
    }

    /// Also asks for the points' cells, and for those of the models above.
    pub fn points(&mut self, stage: usize, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let (slot, demand) = self.slot(stage, demand);
        if self.requested.contains(&slot) {
            return Ok(self.points.get(&slot).cloned());
        }
        let found = match self.pipeline.stages[stage].kind.about.reads {
            _ if demand.is_empty() && !self.layouts[stage].open.is_empty() => self.all_probes(stage)?,
            Reads::Rows if self.layouts[stage].drives.is_some() => self.search(&slot, &demand)?,
            Reads::Rows => self.read_rows(stage, &demand)?,
            _ => self.expand(&slot, &demand)?,
        };
        if let Some(points) = &found {
            self.request(stage, points)?;
            self.points.insert(slot.clone(), Arc::clone(points));
            self.requested.insert(slot);
        }
        Ok(found)
    }

    pub fn table(&mut self, stage: usize, demand: &Demand) -> Result<Option<Arc<Table>>> {
        let (slot, _) = self.slot(stage, demand);
        if let Some(table) = self.tables.get(&slot) {
            return Ok(Some(Arc::clone(table)));
        }
        let Some(points) = self.points(stage, demand)?.filter(|points| self.is_complete(points)) else {
            return Ok(None);
        };
        let output =
            |key: &Key| self.known.get(key).and_then(|known| known.output.as_ref()).unwrap_or(&self.imagined);
        let table = Arc::new(assemble(&points, output));
        // One round's probes are read once, unless a join waits for its other side.
        if slot.1.is_empty() {
            self.tables.insert(slot, Arc::clone(&table));
        }
        Ok(Some(table))
    }

    /// Takes in what became of a missing cell.
    pub fn learn(&mut self, key: Key, outcome: Outcome) {
        self.known.entry(key).and_modify(|known| {
            known.failed = outcome.is_err();
            known.output =
                Some(outcome.unwrap_or_else(|cause| Arc::new(Output::null(&format!("failed: {cause}")))));
        });
    }

    /// Frees its cells on another thread, since doing so one by one takes a tenth of an unchanged rerun.
    pub fn abandon(self) {
        let cells = (self.known, self.points);
        let _ = std::thread::Builder::new().spawn(move || drop(cells));
    }

    fn is_complete(&self, points: &Points) -> bool {
        let is_there =
            |(_, key): (u32, Key)| self.known.get(&key).is_some_and(|known| known.output.is_some());
        self.pretends
            || self.missing.is_empty()
            || points.list.iter().all(|point| point.cells().all(is_there))
    }

    fn request(&mut self, stage: usize, points: &Points) -> Result<()> {
        let real =
            points.list.iter().filter(|point| point.group.as_ref().is_none_or(|group| !group.is_provisional));
        let cells = real.flat_map(|point| point.cells().map(move |(sample, key)| (point, sample, key)));
        let new: Vec<_> = cells.filter(|(.., key)| !self.known.contains_key(key)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let mut found = self.cache.cells.get(&new.iter().map(|(.., key)| *key).collect::<Vec<_>>())?;
        self.known.reserve(new.len());
        for (point, sample, key) in new {
            self.known.entry(key).or_insert_with(|| {
                let output = found.remove(&key);
                self.used.push(key.prefix());
                self.missing.extend(output.is_none().then(|| Task { point: Arc::clone(point), sample, key }));
                Known { missed_by: output.is_none().then_some(stage as u32), output, failed: false }
            });
        }
        Ok(())
    }

    /// A stage with a search axis holds every probe of the searches below it.
    fn all_probes(&mut self, stage: usize) -> Result<Option<Arc<Points>>> {
        if self.waiting.contains(&stage) {
            let message = "this stage's table is needed by the very search that fills it; take the cases from another stage";
            return Err(self.pipeline.stages[stage].span.problem(message).into());
        }
        self.waiting.push(stage);
        let searchers =
            self.layouts[stage].searchers.iter().map(|&searcher| self.points(searcher, &Demand::new()));
        let searchers: Result<Vec<_>> = searchers.collect();
        self.waiting.pop();
        if searchers?.iter().any(Option::is_none) {
            return Ok(None);
        }
        let mut parts: Vec<_> = self.points.iter().filter(|(slot, _)| slot.0 == stage).collect();
        parts.sort_by_key(|(slot, _)| *slot);
        Ok(Some(Arc::new(Points::union(parts.into_iter().map(|(_, points)| points)))))
    }

    fn expand(&mut self, slot: &Slot, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let (index, stage) = (slot.0, &self.pipeline.stages[slot.0]);
        let input = match stage.inputs.first() {
            Some(input) => self.points(input.value, demand)?,
            None => Some(Arc::default()),
        };
        let (Some(input), Some(cases)) = (input, self.cases(index)?) else { return Ok(None) };
        if let Some(surveyed) = self.points.get(slot) {
            return Ok(Some(Arc::clone(surveyed)));
        }
        let expansion = Expansion::run(self.pipeline, index, &cases, &input, None, demand)?;
        if demand.is_empty() {
            expansion.check_all_read()?;
        }
        Ok(Some(Arc::new(expansion.finish(self.layouts[index].kind_key, |_, _| None))))
    }

    /// The stage's inputs, joined, filtered and grouped.
    pub fn grouping(&mut self, index: usize, demand: &Demand) -> Result<Option<Grouping>> {
        let (pipeline, stage, shape) =
            (self.pipeline, &self.pipeline.stages[index], &self.layouts[index].shape);
        let named = |input: usize, table: Option<Arc<Table>>| Some((pipeline.stages[input].name, table?));
        let tables =
            stage.inputs.iter().map(|input| Ok(named(input.value, self.table(input.value, demand)?)));
        let Some(mut tables) = tables.collect::<Result<Vec<_>>>()?.into_iter().collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let table = match tables.len() {
            1 => tables.remove(0).1,
            _ => {
                let too_many = || {
                    stage.inputs[1]
                        .span
                        .problem("this join has too many rows, since the tables share too few axes")
                };
                Arc::new(join(&tables, pipeline.seed, 5 * MOST_POINTS).ok_or_else(too_many)?)
            }
        };
        let kept = group::filter(pipeline, &table, stage.filter.as_ref(), shape.per_sample)?;
        // Results may leave nothing, but a condition on parameters alone that does so is a mistake.
        if let Some(filter) =
            stage.filter.as_ref().filter(|_| kept.rows() == 0 && table.rows() > 0 && demand.is_empty())
            && filter
                .value
                .names()
                .iter()
                .all(|name| table.get(name).is_some_and(|column| column.role != Role::Output))
        {
            return Err(filter
                .span
                .problem("no row of the input meets this; check its spelling and values")
                .into());
        }
        let grouping = Grouping::new(stage, shape, kept)?;
        match self.layouts[index]
            .open
            .iter()
            .find(|axis| !grouping.names.contains(axis) && !grouping.groups.is_empty())
        {
            Some(axis) => Err(stage
                .span
                .problem(format!(
                    "this stage mixes values of `{axis}`, which a search below it probes one at a time"
                ))
                .into()),
            None => Ok(Some(grouping)),
        }
    }

    fn read_rows(&mut self, index: usize, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let (grouping, cases) = (self.grouping(index, demand)?, self.cases(index)?);
        let (Some(grouping), Some(cases)) = (grouping, cases) else { return Ok(None) };
        let (parents, columns) =
            (grouping.parents(self.pipeline, &self.pipeline.stages[index]), group::readable(&grouping.table));
        let expansion = Expansion::run(self.pipeline, index, &cases, &parents, Some(&columns), demand)?;
        let points = expansion.finish(self.layouts[index].kind_key, |_, draft| {
            Some(grouping.group(draft.parent.as_ref()?.stage, &draft.resolved.columns))
        });
        if let Some(name) = points.axis_names().iter().find(|name| points.facts.outputs.contains(name)) {
            let message = format!(
                "`{name}` is an axis of the input, so no column can have that name; rename the column"
            );
            return Err(self.pipeline.stages[index].span.problem(message).into());
        }
        Ok(Some(Arc::new(points)))
    }

    pub fn cases(&mut self, index: usize) -> Result<Option<Vec<Case>>> {
        let stage = &self.pipeline.stages[index];
        let (source, columns, filter) = match &stage.cases {
            Cases::Listed(cases) => return Ok(Some(cases.clone())),
            Cases::From { stage, columns, filter } => (stage.value, columns, filter),
        };
        let Some(table) = self.table(source, &Demand::new())? else { return Ok(None) };
        if group::is_provisional(&table, 0..table.rows()) {
            return Ok(None);
        }
        let table = group::filter(self.pipeline, &table, filter.as_ref(), false)?.means();
        let find = |named: &Located<Name>| {
            table
                .get(named.value)
                .ok_or_else(|| named.span.problem(unknown("column there", named.value, table.names())))
        };
        let columns = columns
            .iter()
            .map(|(name, named)| Ok((*name, &named.span, find(named)?)))
            .collect::<Result<Vec<_>>>()?;
        // Where a value does not exist, there is nothing to simulate.
        let exists = |&row: &usize| {
            columns.iter().all(|(.., column)| column.role != Role::Output || !column.values[row].is_null())
        };
        let case = |row: usize| {
            let variable = |&(name, span, column): &(Name, &Span, &Column)| {
                let kind = stage.param(name).map_or(Type::Any, |param| param.kind.clone());
                let value = kind
                    .admit(&column.values[row])
                    .map_err(|message| span.problem(format!("{message} (at {})", table.coordinates(row))))?;
                Ok(Variable { name, kind, setting: Setting::One(Term::Literal(value)), span: span.clone() })
            };
            let variables = columns.iter().filter(|(.., column)| !column.values[row].is_null()).map(variable);
            Ok(Case { label: None, variables: variables.collect::<Result<_>>()? })
        };
        (0..table.rows()).filter(exists).map(case).collect::<Result<_>>().map(Some)
    }
}
