//! A stage's sweeps, written out as points.

mod blocks;
mod finish;
mod resolve;
mod walk;

use std::sync::Arc;

use hebbflow_api::{Name, Param, Params, Reads, Record, Resolved, SAMPLE, Type, Value, intern};
use hebbflow_pipeline::{Case, Pipeline, Problem, Setting, StageSpec, Variable};
use hebbflow_store::Key;
use rustc_hash::{FxHashMap, FxHashSet};

use self::blocks::OpenBlock;
use crate::sweep::demand::{Demand, Wanted};
use crate::sweep::layout::{filter_names, free_names, kind_key};
use crate::sweep::point::{Asked, Point, Points};
use crate::sweep::room::Room;

/// A point that may yet be dropped. It lacks its key if that waits for its rows or its ladder.
pub struct Draft {
    pub point: Arc<Point>,
    pub asked: Asked,
    /// The parameter along whose axis cells depend on each other.
    pub coupled: Option<Name>,
}

/// One case: the entries of `[params]` that it needs, then its own variables.
struct CaseSteps {
    label: Option<Value>,
    steps: Vec<Step>,
    /// The kind's parameters that it sets.
    typed: Vec<TypedParam>,
}

struct TypedParam {
    param: Param,
    /// Whether its values depend on the point, and so were not checked when the pipeline was read.
    is_worked_out: bool,
}

struct Step {
    variable: Variable,
    is_global: bool,
    is_axis: bool,
    /// The input has this name already, so it only picks out the input's points that agree.
    is_inherited: bool,
    /// Its values, if no point can change them.
    fixed: Option<Vec<Value>>,
}

/// What has been chosen on the way down to one point.
#[derive(Default)]
struct Choice {
    globals: Record,
    typed: Record,
    axes: Record,
}

pub struct Expansion<'a> {
    pipeline: &'a Pipeline,
    index: usize,
    stage: &'a StageSpec,
    kind_key: Key,
    input: &'a Points,
    input_columns: Option<&'a [Name]>,
    demand: &'a Demand,
    room: Room,
    label: Name,
    /// The result, but for its list and its own columns.
    points: Points,
    names: Vec<Name>,
    /// The names of the last draft's columns, each with whether it is an axis of the input.
    last_names: Vec<(Name, bool)>,
    /// What has been chosen so far. It is empty between two parents.
    choice: Choice,
    /// What a stage without an input has upstream.
    no_params: Arc<Params>,
    away_from_default: Vec<Name>,
    wanted: FxHashMap<(usize, usize), Wanted>,
    cells: usize,
    /// Whether its drafts may be blocks.
    has_blocks: bool,
    open_blocks: Vec<OpenBlock>,
    /// What was typed for the last point, if a block has taken that.
    last_typed: Option<Record>,
    /// What the kind made of it. Otherwise it is empty, and has room for the next point's parameters.
    spare: Resolved,
    pub drafts: Vec<Draft>,
}

impl<'a> Expansion<'a> {
    /// `input` holds the parents, and `input_columns` are those of the table that the stage reads, if known.
    pub fn run(
        pipeline: &'a Pipeline,
        index: usize,
        cases: &[Case],
        input: &'a Points,
        input_columns: Option<&'a [Name]>,
        demand: &'a Demand,
        room: Room,
    ) -> Result<Expansion<'a>, Problem> {
        let stage = &pipeline.stages[index];
        let inherited = input.column_names();
        let label = (1..).map(|count| {
            intern(&format!("label{}", if count > 1 { count.to_string() } else { String::new() }))
        });
        let label =
            label.take(inherited.len() + 1).find(|label| !inherited.contains(label)).unwrap_or("label");
        let points = Points {
            axes: input.axes.clone(),
            columns: input.columns.clone(),
            typed: input.typed.clone(),
            ..Default::default()
        };
        let mut expansion = Expansion {
            pipeline,
            index,
            stage,
            kind_key: kind_key(stage),
            input,
            input_columns,
            demand,
            room,
            label,
            points,
            names: Vec::new(),
            last_names: Vec::new(),
            choice: Choice::default(),
            no_params: Arc::default(),
            away_from_default: Vec::new(),
            wanted: FxHashMap::default(),
            cells: 0,
            has_blocks: false,
            open_blocks: Vec::new(),
            last_typed: None,
            spare: Resolved::default(),
            drafts: Vec::new(),
        };

        let variants = cases.iter().map(|case| expansion.variant(case)).collect::<Result<Vec<_>, _>>()?;
        expansion.note_axes(cases, &variants);
        expansion.has_blocks = expansion.may_have_blocks(&variants);
        if stage.kind.about.reads == Reads::Nothing {
            expansion.expand_parent(&None, &variants, variants.len())?;
        } else {
            expansion.drafts.reserve(input.list.len());
            let width = input.count() * variants.len();
            for parent in &input.list {
                match parent.block() {
                    Some(block) => expansion.expand_block(parent, block, &variants, width)?,
                    None => expansion.expand_parent(&Some(Arc::clone(parent)), &variants, width)?,
                }
            }
        }
        expansion.close_blocks();
        expansion.keep_wanted();
        Ok(expansion)
    }

    /// `width` is the number of parents times that of the cases.
    fn expand_parent(
        &mut self,
        parent: &Option<Arc<Point>>,
        variants: &[CaseSteps],
        width: usize,
    ) -> Result<(), Problem> {
        let mut choice = std::mem::take(&mut self.choice);
        for variant in variants.iter().enumerate() {
            self.descend(parent, variant, 0, &mut choice, width)?;
        }
        self.choice = choice;
        Ok(())
    }

    fn variant(&self, case: &Case) -> Result<CaseSteps, Problem> {
        let own = self.stage.variables_with(case)?;
        let reads_rows = self.stage.kind.about.reads == Reads::Rows;
        let axes = self.input.axis_names();
        let columns = self.input.column_names();
        let mut free = free_names(
            self.stage,
            own.iter(),
            if reads_rows { Vec::new() } else { filter_names(self.stage) },
        );
        free.retain(|name| !self.input_columns.is_some_and(|columns| columns.contains(name)));
        let globals =
            self.pipeline.globals.needed_by(free).into_iter().map(|variable| (variable.clone(), true));
        let step = |(variable, is_global): (Variable, bool)| {
            let in_case = !is_global && case.variables.iter().any(|other| other.name == variable.name);
            let is_foreign = is_global || self.stage.param(variable.name).is_none();
            let is_inherited =
                is_foreign && if is_global { &axes } else { &columns }.contains(&variable.name);
            let is_fixed =
                variable.expressions().is_empty() && !matches!(variable.setting, Setting::Search(_));
            let fixed = is_fixed.then(|| variable.values(&|_| None)).transpose()?;
            Ok(Step { is_axis: variable.is_swept() || in_case, variable, is_global, is_inherited, fixed })
        };
        let steps = globals.chain(own.into_iter().map(|variable| (variable, false))).map(step);
        let steps: Vec<Step> = steps.collect::<Result<_, Problem>>()?;
        let mut typed = Vec::new();
        for own in steps.iter().filter(|step| !step.is_global) {
            let name = own.variable.name;
            let is_worked_out = steps.iter().any(|step| step.fixed.is_none() && step.variable.name == name);
            typed.extend(
                self.stage.param(name).map(|param| TypedParam { param: param.clone(), is_worked_out }),
            );
        }
        Ok(CaseSteps { label: case.label.clone(), steps, typed })
    }

    fn note_axes(&mut self, cases: &[Case], variants: &[CaseSteps]) {
        let mut together =
            Vec::from_iter(cases.iter().any(|case| case.label.is_some()).then_some(self.label));
        let mut apart = Vec::new();
        for Step { variable, is_axis, is_global, .. } in variants.iter().flat_map(|variant| &variant.steps) {
            if !is_global && !self.points.typed.contains(&variable.name) {
                self.points.typed.push(variable.name);
            }
            match variable.kind {
                Type::Axis(SAMPLE) => {}
                Type::Axis(axis) => apart.push(axis),
                _ if variable.is_swept() => apart.push(variable.name),
                _ if *is_axis && !together.contains(&variable.name) => together.push(variable.name),
                _ => {}
            }
        }
        apart.sort();
        apart.dedup();
        together.retain(|name| !apart.contains(name));
        self.names = [&apart[..], &together].concat();
        apart.into_iter().for_each(|name| self.points.add_axis(vec![name]));
        self.points.add_axis(together);
    }

    /// Whether a point's key covers its rows or its ladder, which are known only once all drafts are.
    fn waits_for_key(&self, coupled: Option<Name>) -> bool {
        coupled.is_some() || self.stage.kind.about.reads == Reads::Rows
    }

    /// Two cases may come to the same.
    fn may_repeat_points(&self) -> bool {
        self.stage.case_names().len() > 1 || self.stage.needs().count() > self.stage.inputs.len()
    }

    /// Drops the points that no search asked for, and those that repeat another.
    fn keep_wanted(&mut self) {
        let axes = self.points.axis_names();
        for probes in self.demand {
            let wanted = probes.seen_along(|name| axes.contains(&name));
            self.drafts.retain(|Draft { point, .. }| {
                wanted.at(&point.values(&wanted.names)).contains(&point.values(&[probes.axis])[0])
            });
        }
        if self.may_repeat_points() {
            let mut seen = FxHashSet::default();
            self.drafts.retain(|Draft { point, .. }| {
                seen.insert((point.values(&axes), point.params.own.clone(), point.samples.clone()))
            });
        }
    }

    /// Finds a parameter that was set away from its default, but that no cell read.
    pub fn check_all_read(&self) -> Result<(), Problem> {
        match self.away_from_default.iter().find(|name| !self.points.facts.read.contains(name)) {
            Some(name) if !self.drafts.is_empty() => {
                let doc = self.stage.param(name).map_or("", |param| param.doc);
                Err(self.stage.span_of(name).problem(format!(
                    "`{name}` has no effect, since no cell of `{}` reads it; remove it (`{name}`: {doc})",
                    self.stage.name
                )))
            }
            _ => Ok(()),
        }
    }
}
