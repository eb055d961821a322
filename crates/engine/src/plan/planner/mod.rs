//! Works out each stage's points and table as far as the cells in hand allow, and lists the cells it lacks.
//!
//! Asking again after those are computed picks up where it stopped, since every finished step is remembered.
//! `None` always means "not until more cells are computed".

mod common_members;
mod doubling;
mod escalate;
mod made;
mod rows;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use hebbflow_api::{Column, Name, Output, Reads, Table, Type, unknown};
use hebbflow_pipeline::{Case, Cases, Located, Pipeline, Problem, Setting, Span, Term, Variable};
use hebbflow_store::{Cache, Key, KeySet};
use rustc_hash::{FxHashMap, FxHashSet};

use self::doubling::Doubling;
use self::escalate::Escalating;
use self::search::Searches;
use crate::check::session::{Session, free_meanwhile};
use crate::plan::known::KnownCells;
use crate::plan::task::{CellOutcome, Task};
use crate::sweep::demand::{Demand, Slot};
use crate::sweep::expand::Expansion;
use crate::sweep::layout::Layout;
use crate::sweep::point::{Point, Points};
use crate::sweep::room::Room;
use crate::table::assemble::assemble;
use crate::table::filter::Filter;
use crate::table::nulls::{FAILED, NOT_COMPUTED, failed_points, is_provisional};

/// Fewer cells are freed sooner than a thread is started for that.
const MANY_CELLS: usize = 1000;

/// What the run's planners are done with. Freeing it cell by cell takes a tenth of an unchanged rerun, so that waits
/// for the run's end, when a process that exits spares itself the work.
#[derive(Default)]
struct Remains(Mutex<Vec<(KnownCells, Memo)>>);

impl Drop for Remains {
    fn drop(&mut self) {
        free_meanwhile(std::mem::take(&mut self.0));
    }
}

/// All that has been worked out for one choice of samples.
#[derive(Default)]
pub struct Memo {
    /// For the stages whose samples are doubled.
    pub samples: BTreeMap<usize, Range<u32>>,
    pub points: FxHashMap<Slot, Arc<Points>>,
    pub requested: FxHashSet<Slot>,
    /// The points that stand for the models which cells have made.
    pub made: FxHashMap<Slot, Arc<Points>>,
    pub tables: FxHashMap<Slot, Arc<Table>>,
    pub searches: FxHashMap<Slot, Searches>,
    pub escalations: FxHashMap<Slot, Escalating>,
    /// Whether a plan cannot tell which rows a stage reads.
    pub is_shapeless: BTreeMap<usize, bool>,
    /// What each stage says of the rows of its inputs that it leaves out.
    pub dropped: BTreeMap<usize, Vec<String>>,
    /// The stages that lack cases because cells failed.
    pub incomplete: BTreeSet<usize>,
}

pub struct Planner<'a> {
    pub pipeline: &'a Pipeline,
    pub layouts: &'a [Layout],
    cache: &'a Cache,
    /// The points that need not be expanded again.
    pub surveyed: &'a FxHashMap<Slot, Arc<Points>>,
    /// Imagines missing cells instead of waiting for them.
    pub pretends: bool,
    pub room: Room,
    pub memo: Memo,
    pub doubling: Doubling,
    /// Points whose cells were needed to decide on others, and are in no table.
    pub discarded: Vec<Arc<Point>>,
    pub probes_made: usize,
    pub known: KnownCells,
    /// The prefixes of its keys, in the order that they were asked for.
    pub used: Vec<u64>,
    pub missing: Vec<Task>,
    /// The cells that are left to other shards.
    pub left: KeySet,
    /// The stages that cannot go on because cells above them failed, and what to say of each.
    pub blocked: BTreeMap<usize, String>,
    /// The stages whose searches are being waited for.
    waiting: Vec<usize>,
    imagined: Arc<Output>,
}

impl<'a> Planner<'a> {
    pub fn new(session: &'a Session, cache: &'a Cache) -> Planner<'a> {
        Planner {
            pipeline: &session.pipeline,
            layouts: &session.layouts,
            cache,
            surveyed: &session.surveyed.settled,
            pretends: false,
            room: Room::UNLIMITED,
            memo: Memo::default(),
            doubling: Doubling::default(),
            discarded: Vec::new(),
            probes_made: 0,
            known: KnownCells::default(),
            used: Vec::new(),
            missing: Vec::new(),
            left: KeySet::default(),
            blocked: BTreeMap::new(),
            waiting: Vec::new(),
            imagined: Arc::new(Output::null(NOT_COMPUTED)),
        }
    }

    /// Keeps the tables within so many bytes. Fails at once if the stages whose cells are known already do not fit.
    pub fn within(mut self, bytes: f64) -> Result<Planner<'a>, Problem> {
        self.room = Room::new(bytes);
        for (index, stage) in self.pipeline.stages.iter().enumerate() {
            if let Some(points) = self.surveyed.get(&(index, Vec::new())) {
                self.room.add_points(stage, points)?;
            }
        }
        let points = self.surveyed.values().flat_map(|points| &points.list);
        let cells = points.map(|point| point.sample_numbers().len()).sum();
        self.known.reserve(cells);
        self.used.reserve(cells);
        Ok(self)
    }

    /// The part of a demand that concerns a stage, and where its results are remembered.
    fn slot(&self, stage: usize, demand: &Demand) -> (Slot, Demand) {
        let demand: Demand =
            demand.iter().filter(|probes| self.layouts[stage].open.contains(&probes.axis)).cloned().collect();
        ((stage, demand.iter().map(|probes| probes.id).collect()), demand)
    }

    /// Also asks for the points' cells, and for those of the models above.
    pub fn points(&mut self, stage: usize, demand: &Demand) -> Result<Option<Arc<Points>>> {
        if self.layouts[stage].is_doubled && !self.settle_samples()? {
            return Ok(None);
        }
        let (slot, demand) = self.slot(stage, demand);
        if self.memo.requested.contains(&slot) {
            return Ok(self.memo.points.get(&slot).cloned());
        }
        let found = match self.pipeline.stages[stage].kind.about.reads {
            _ if demand.is_empty() && !self.layouts[stage].open.is_empty() => self.all_probes(stage)?,
            Reads::Rows if self.layouts[stage].drives.is_some() => self.search(&slot, &demand)?,
            Reads::Rows => self.read_rows(stage, &demand)?,
            _ if self.memo.escalations.contains_key(&slot) => self.escalate(&slot)?,
            _ => match self.expand(&slot, &demand)? {
                Some(points) if points.list.iter().any(|point| point.escalation.is_some()) => {
                    self.memo.escalations.insert(slot.clone(), Escalating::new(&points));
                    self.escalate(&slot)?
                }
                points => points,
            },
        };
        if let Some(points) = &found {
            let is_union = demand.is_empty() && !self.layouts[stage].open.is_empty();
            let is_counted =
                is_union || (self.surveyed.contains_key(&slot) && !self.layouts[stage].is_doubled);
            if !demand.is_empty() {
                self.room.add_probes(points.list.len());
            }
            if !is_counted {
                self.room.add_points(&self.pipeline.stages[stage], points)?;
            }
            self.request(stage, &points.list)?;
            self.memo.points.insert(slot.clone(), Arc::clone(points));
            self.memo.requested.insert(slot);
        }
        Ok(found)
    }

    pub fn table(&mut self, stage: usize, demand: &Demand) -> Result<Option<Arc<Table>>> {
        let Some(points) = self.points(stage, demand)? else { return Ok(None) };
        let (slot, _) = self.slot(stage, demand);
        if let Some(table) = self.memo.tables.get(&slot) {
            return Ok(Some(Arc::clone(table)));
        } else if !self.is_complete(&points) {
            return Ok(None);
        }
        let output =
            |key: &Key| self.known.get(key).and_then(|known| known.output.as_ref()).unwrap_or(&self.imagined);
        let table = Arc::new(assemble(&points, output));
        // One round's probes are read once, unless a join waits for its other side.
        if slot.1.is_empty() {
            self.memo.tables.insert(slot, Arc::clone(&table));
        }
        Ok(Some(table))
    }

    /// Takes in what became of a missing cell.
    pub fn learn(&mut self, key: Key, outcome: CellOutcome) {
        let Some(known) = self.known.get_mut(&key) else { return };
        known.failed = outcome.is_err();
        let output = outcome.unwrap_or_else(|cause| Arc::new(Output::null(&format!("{FAILED}{cause}"))));
        if let Some(stage) = known.missed_by {
            self.used.extend(made::model_key(&self.pipeline.stages[stage as usize], &output));
        }
        known.output = Some(output);
    }

    /// Takes a missing cell to be another shard's. As in a plan, whatever reads it is provisional, and so is never
    /// computed.
    pub fn leave(&mut self, key: Key) {
        self.left.insert(key);
        self.learn(key, Ok(Arc::clone(&self.imagined)));
    }

    /// Frees its cells without waiting for that.
    pub fn abandon(self) {
        if self.known.len() >= MANY_CELLS {
            let remains = self.pipeline.run.kept::<Remains>();
            remains.0.lock().unwrap_or_else(PoisonError::into_inner).push((self.known, self.memo));
        }
    }

    fn is_complete(&self, points: &Points) -> bool {
        self.pretends || self.missing.is_empty() || self.has_outputs(points)
    }

    pub fn has_outputs(&self, points: &Points) -> bool {
        let is_there =
            |(_, key): (u32, Key)| self.known.get(&key).is_some_and(|known| known.output.is_some());
        points.list.iter().all(|point| point.cells().all(is_there))
    }

    pub fn request(&mut self, stage: usize, points: &[Arc<Point>]) -> Result<()> {
        let cells = points.iter().map(|point| point.sample_numbers().len()).sum();
        self.known.reserve(cells);
        let mut places = Vec::with_capacity(cells);
        let mut keys = Vec::with_capacity(cells);
        for point in points.iter().filter(|point| !point.is_provisional()) {
            for (sample, key) in point.cells().filter(|&(_, key)| self.known.add_missed(key, stage)) {
                places.push((point, sample));
                keys.push(key);
            }
        }
        if keys.is_empty() {
            return Ok(());
        }
        let mut found = self.cache.cells.get(&keys).inspect_err(|_| self.known.forget_last(keys.len()))?;
        self.missing.reserve(keys.len().saturating_sub(found.len()));
        for ((point, sample), key) in places.into_iter().zip(keys) {
            self.used.push(key.prefix());
            let Some(output) = found.remove(&key) else {
                self.missing.push(Task { point: Arc::clone(point), sample });
                continue;
            };
            self.used.extend(made::model_key(&self.pipeline.stages[stage], &output));
            if let Some(known) = self.known.get_mut(&key) {
                known.output = Some(output);
                known.missed_by = None;
            }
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
        let mut parts: Vec<_> = self.memo.points.iter().filter(|(slot, _)| slot.0 == stage).collect();
        parts.sort_by_key(|(slot, _)| *slot);
        Ok(Some(Arc::new(Points::union(parts.into_iter().map(|(_, points)| points)))))
    }

    fn expand(&mut self, slot: &Slot, demand: &Demand) -> Result<Option<Arc<Points>>> {
        let index = slot.0;
        let stage = &self.pipeline.stages[slot.0];
        let input = match stage.inputs.first() {
            Some(input) => self.models(input.value, demand)?,
            None => Some(Arc::default()),
        };
        let (Some(input), Some(cases)) = (input, self.cases(index)?) else { return Ok(None) };
        if let Some(surveyed) = self.surveyed.get(slot).filter(|_| !self.layouts[index].is_doubled) {
            return Ok(Some(Arc::clone(surveyed)));
        }
        let expansion = Expansion::run(self.pipeline, index, &cases, &input, None, demand, self.room)?;
        if demand.is_empty() {
            expansion.check_all_read()?;
        }
        let mut points = expansion.finish(|_, _| None);
        if let Some(samples) = self.memo.samples.get(&index) {
            for point in points.list.iter_mut().filter(|point| point.samples.is_some()) {
                Arc::make_mut(point).samples = Some(samples.clone());
            }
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
        if is_provisional(&table, 0..table.rows()) {
            return Ok(None);
        }
        let table = match filter {
            Some(condition) => {
                let filter = Filter { condition, per_sample: false, searched: &[] };
                Arc::new(filter.apply(self.pipeline, &table)?.table())
            }
            None => table,
        };
        let failed = failed_points(&table);
        let has_failed = |point: usize| failed.contains(&point);
        let table = table.means();
        let find = |named: &Located<Name>| {
            table
                .get(named.value)
                .ok_or_else(|| named.span.problem(unknown("column there", named.value, table.names())))
        };
        let columns = columns
            .iter()
            .map(|(name, named)| Ok((*name, &named.span, find(named)?)))
            .collect::<Result<Vec<_>>>()?;
        // Where a value does not exist, there is nothing to simulate. Of a row that failed, even the place is in doubt.
        let exists = |&row: &usize| {
            !has_failed(row)
                && columns
                    .iter()
                    .all(|(.., column)| column.role.is_parameter() || !column.values.is_null(row))
        };
        let case = |row: usize| {
            let variable = |&(name, span, column): &(Name, &Span, &Column)| {
                let kind = stage.param(name).map_or(Type::Any, |param| param.kind.clone());
                let value = kind
                    .admit(&column.values.get(row))
                    .map_err(|message| span.problem(format!("{message} (at {})", table.coordinates(row))))?;
                Ok(Variable { name, kind, setting: Setting::One(Term::Literal(value)), span: span.clone() })
            };
            let variables = columns.iter().filter(|(.., column)| !column.values.is_null(row)).map(variable);
            Ok(Case { label: None, variables: variables.collect::<Result<_>>()? })
        };
        if !failed.is_empty() {
            self.memo.incomplete.insert(index);
        }
        if let lacking @ 1.. = (0..table.rows()).filter(|row| !exists(row)).count() {
            let source = self.pipeline.stages[source].name;
            let notice =
                format!("{lacking} of the {} rows of `{source}` are null, and make no case", table.rows());
            self.memo.dropped.entry(index).or_insert(vec![notice]);
        }
        (0..table.rows()).filter(exists).map(case).collect::<Result<_>>().map(Some)
    }
}
