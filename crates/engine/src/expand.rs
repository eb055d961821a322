//! A stage's sweeps, written out as points.

use std::sync::Arc;

use hebbflow_api::{Name, Params, Reads, Record, Resolved, Resolver, Role, SAMPLE, Type, Value, intern};
use hebbflow_pipeline::{Case, MOST_POINTS, Pipeline, Problem, Setting, StageSpec, Variable};
use hebbflow_store::Key;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::demand::{Demand, Wanted};
use crate::layout::{filter_names, free_names};
use crate::point::{Group, Point, Points};

/// In one stage, counting samples.
const MOST_CELLS: usize = 10_000_000;

/// A point whose key is not yet known.
pub struct Draft {
    pub parent: Option<Arc<Point>>,
    pub resolved: Resolved,
    axes: Record,
    seed: u64,
    samples: Option<u32>,
}

/// One case: the entries of `[params]` that it needs, then its own variables.
struct Variant {
    label: Option<Value>,
    steps: Vec<Step>,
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
    input: &'a Points,
    input_columns: Option<&'a [Name]>,
    demand: &'a Demand,
    label: Name,
    /// The result, but for its list and its own columns.
    points: Points,
    names: Vec<Name>,
    away_from_default: Vec<Name>,
    wanted: FxHashMap<(usize, usize), Wanted>,
    cells: usize,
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
        let (names, away_from_default, wanted, drafts) = Default::default();
        let mut expansion = Expansion {
            pipeline,
            index,
            stage,
            input,
            input_columns,
            demand,
            label,
            points,
            names,
            away_from_default,
            wanted,
            cells: 0,
            drafts,
        };

        let variants = cases.iter().map(|case| expansion.variant(case)).collect::<Result<Vec<_>, _>>()?;
        expansion.note_axes(cases, &variants);
        let parents: Vec<_> = match stage.kind.about.reads {
            Reads::Nothing => vec![None],
            _ => input.list.iter().cloned().map(Some).collect(),
        };
        let mut choice = Choice::default();
        for parent in &parents {
            for (number, variant) in variants.iter().enumerate() {
                expansion.descend(
                    parent,
                    (number, variant),
                    0,
                    &mut choice,
                    parents.len() * variants.len(),
                )?;
            }
        }
        expansion.keep_wanted();
        Ok(expansion)
    }

    fn variant(&self, case: &Case) -> Result<Variant, Problem> {
        let (own, reads_rows) =
            (self.stage.variables_with(case)?, self.stage.kind.about.reads == Reads::Rows);
        let (axes, columns) = (self.input.axis_names(), self.input.column_names());
        let mut free = free_names(own.iter(), if reads_rows { Vec::new() } else { filter_names(self.stage) });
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
        Ok(Variant { label: case.label.clone(), steps: steps.collect::<Result<_, Problem>>()? })
    }

    fn note_axes(&mut self, cases: &[Case], variants: &[Variant]) {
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

    /// What a name means in an expression of `asker`'s: the stage's own setting, or else what `[params]` or the
    /// input has, or else the default.
    fn look_up(
        &self,
        name: &str,
        asker: Name,
        parent: Option<&Point>,
        choice: &Choice,
    ) -> Result<Option<Value>, String> {
        if let Some(own) = choice.typed.get(name).filter(|_| name != asker) {
            return Ok(Some(own.clone()));
        }
        let global = choice.globals.get(name).or_else(|| self.pipeline.globals.constants.get(name));
        match (global, parent.and_then(|parent| parent.value(name))) {
            (Some(global), Some(upstream)) if global != upstream => Err(format!(
                "`{name}` is {global} in [params] but {upstream} in the input; rename the one in [params]"
            )),
            (Some(value), _) | (_, Some(value)) => Ok(Some(value.clone())),
            _ => Ok(self
                .stage
                .param(name)
                .map(|param| param.default.clone())
                .filter(|default| !default.is_null() && name != asker)),
        }
    }

    /// The value of each name in an expression.
    fn bind(
        &self,
        names: Vec<Name>,
        asker: Name,
        parent: Option<&Point>,
        choice: &Choice,
    ) -> Result<Record, String> {
        let bound = names
            .into_iter()
            .map(|name| Ok(self.look_up(name, asker, parent, choice)?.map(|value| (name, value))));
        bound.filter_map(Result::transpose).collect()
    }

    fn values(
        &mut self,
        place: (usize, usize),
        step: &Step,
        parent: Option<&Point>,
        choice: &Choice,
    ) -> Result<Vec<Value>, Problem> {
        let Step { variable, is_global, is_inherited, .. } = step;
        let inherited = parent.and_then(|parent| parent.value(variable.name)).filter(|_| *is_inherited);
        let probes = self.demand.iter().find(|probes| probes.axis == variable.name);
        let mut values = match (inherited, probes, &variable.setting) {
            (Some(value), ..) if *is_global && variable.is_swept() => return Ok(vec![value.clone()]),
            (_, Some(probes), Setting::Search(_)) => {
                let is_known = |name: Name| {
                    choice.axes.get(name).is_some() || self.input.axes.iter().any(|axis| axis.contains(&name))
                };
                let wanted = self.wanted.entry(place).or_insert_with(|| probes.seen_along(is_known));
                let at = |name: &Name| {
                    choice.axes.get(name).or_else(|| parent?.value(name)).cloned().unwrap_or_default()
                };
                wanted.at(&wanted.names.iter().map(at).collect::<Vec<_>>()).to_vec()
            }
            _ if *is_global => variable.values(&|name| {
                choice.globals.get(name).or_else(|| self.pipeline.globals.constants.get(name)).cloned()
            })?,
            _ => {
                let bound = self
                    .bind(variable.mentions(), variable.name, parent, choice)
                    .map_err(|message| variable.span.problem(message))?;
                variable.values(&|name| bound.get(name).cloned())?
            }
        };
        values.retain(|value| *is_global || inherited.is_none_or(|inherited| inherited == value));
        Ok(values)
    }

    /// Chooses a value for each step from `depth` on. `width` is how many such choices there may be above.
    fn descend(
        &mut self,
        parent: &Option<Arc<Point>>,
        variant: (usize, &Variant),
        depth: usize,
        choice: &mut Choice,
        width: usize,
    ) -> Result<(), Problem> {
        let Some(step) = variant.1.steps.get(depth) else { return self.resolve(parent, variant.1, choice) };
        let mut values = match &step.fixed {
            Some(values) if !step.is_inherited => std::borrow::Cow::from(values),
            _ => self.values((variant.0, depth), step, parent.as_deref(), choice)?.into(),
        };
        let (mut name, mut is_axis) = (step.variable.name, step.is_axis);
        if let (Type::Axis(axis), Some(count)) = (&step.variable.kind, values.first()) {
            is_axis = *axis != SAMPLE;
            if is_axis {
                let count =
                    step.variable.kind.admit(count).map_err(|message| step.variable.span.problem(message))?;
                (name, values) = (
                    axis,
                    (0..(count.number().unwrap_or(0.0) as usize).min(MOST_POINTS + 1))
                        .map(Value::from)
                        .collect(),
                );
            }
        }
        let width = width.saturating_mul(values.len());
        if width > MOST_POINTS {
            return Err(step.variable.span.problem(format!(
                "with this, the sweeps of `{}` have more than {MOST_POINTS} points; make them shorter",
                self.stage.name
            )));
        }
        for value in values.iter() {
            if step.is_global { &mut choice.globals } else { &mut choice.typed }
                .0
                .push((name, value.clone()));
            choice.axes.0.extend(is_axis.then(|| (name, value.clone())));
            self.descend(parent, variant, depth + 1, choice, width)?;
            choice.axes.0.truncate(choice.axes.0.len() - usize::from(is_axis));
            if step.is_global { &mut choice.globals } else { &mut choice.typed }.0.pop();
        }
        Ok(())
    }

    /// Whether `where` keeps the point, or `None` if that depends on what the kind makes of it.
    fn passes(
        &self,
        parent: Option<&Point>,
        choice: &Choice,
        resolved: Option<&Resolved>,
    ) -> Result<Option<bool>, Problem> {
        let Some(filter) = self.stage.filter.as_ref().filter(|_| self.stage.kind.about.reads != Reads::Rows)
        else {
            return Ok(Some(true));
        };
        let (names, problem) = (filter.value.names(), |message| filter.span.problem(message));
        let is_given =
            |name: &str| choice.typed.get(name).is_some() || self.pipeline.globals.names.contains(&name);
        let bound = self.bind(names.clone(), "", parent, choice).map_err(problem)?;
        if resolved.is_none()
            && !names
                .iter()
                .all(|name| is_given(name) || (bound.get(name).is_some() && self.stage.param(name).is_none()))
        {
            return Ok(None);
        }
        let derived = |name: &str| {
            resolved
                .filter(|_| !is_given(name))
                .and_then(|own| own.hashed.get(name).or_else(|| own.shown.get(name)))
        };
        let holds = filter
            .value
            .holds(&|name| Some(derived(name).or_else(|| bound.get(name)).cloned().unwrap_or_default()));
        Ok(Some(holds.map_err(problem)? == Some(true)))
    }

    fn resolve(
        &mut self,
        parent: &Option<Arc<Point>>,
        variant: &Variant,
        choice: &Choice,
    ) -> Result<(), Problem> {
        let (stage, above) = (self.stage, parent.as_deref());
        let early = self.passes(above, choice, None)?;
        if early == Some(false) {
            return Ok(());
        }
        let place = |message: String| match choice.axes.0.is_empty() {
            true => message,
            false => format!("{message} (at {})", choice.axes),
        };
        for (name, value) in &choice.typed.0 {
            let Some(param) = stage.param(name) else { continue };
            if variant.steps.iter().any(|step| step.fixed.is_none() && step.variable.name == *name) {
                param.kind.admit(value).map_err(|message| stage.span_of(name).problem(place(message)))?;
            }
            if *value != param.default && !self.away_from_default.contains(name) {
                self.away_from_default.push(name);
            }
        }

        let upstream = &above.map(|parent| Arc::clone(&parent.params)).unwrap_or_default();
        let (specs, typed_upstream, facts) =
            (&stage.params[..], &self.input.typed[..], &mut self.points.facts);
        let (typed, input_columns, globals) =
            (&choice.typed, self.input_columns, [&choice.globals, &self.pipeline.globals.constants]);
        let mut resolver = Resolver {
            specs,
            typed,
            globals,
            upstream,
            typed_upstream,
            input_columns,
            facts,
            resolved: Resolved::default(),
        };
        stage
            .kind
            .stage
            .resolve(&mut resolver)
            .map_err(|invalid| stage.span_of(invalid.param).problem(place(invalid.message)))?;
        let own_samples =
            resolver.resolved.has_samples.then(|| resolver.peek("samples").number().unwrap_or(1.0) as u32);
        let samples = own_samples.or(above
            .filter(|_| matches!(stage.kind.about.reads, Reads::Model(_)))
            .and_then(|parent| parent.samples));
        let own_seed = (resolver.resolved.uses_seed
            || (samples.is_some() && stage.kind.about.makes.is_some()))
        .then(|| resolver.peek("seed"));
        let seed = own_seed
            .and_then(|seed| seed.number())
            .map_or(above.map_or(self.pipeline.seed, |parent| parent.seed), |seed| seed as u64);
        let resolved = resolver.resolved;
        if early.is_none() && self.passes(above, choice, Some(&resolved))? == Some(false) {
            return Ok(());
        }

        for (name, value) in resolved.hashed.0.iter().chain(&resolved.shown.0).chain(&choice.axes.0) {
            if !self.names.contains(name) {
                self.names.push(name);
            }
            // Between tables, a fixed `y` may pass an axis `y` by: the table shows the axis.
            let clashes = stage.kind.about.reads != Reads::Rows || choice.axes.get(name).is_some();
            let inherited = || {
                above?
                    .value(name)
                    .filter(|_| clashes && self.input.axes.iter().any(|axis| axis.contains(name)))
            };
            if let Some(other) =
                choice.axes.get(name).into_iter().chain(inherited()).find(|other| *other != value)
            {
                let message = format!(
                    "`{name}` is an axis with the value {other}, but comes out as {value} in this stage; rename the axis, or set `{name} = \"{name}\"`"
                );
                return Err(stage.span_of(name).problem(message));
            }
        }
        self.cells += samples.unwrap_or(1) as usize;
        if self.cells > MOST_CELLS {
            return Err(stage.span_of("samples").problem(format!(
                "`{}` has more than {MOST_CELLS} cells; use fewer samples or shorter sweeps",
                stage.name
            )));
        }
        let mut axes = choice.axes.clone();
        axes.0.extend(variant.label.clone().map(|label| (self.label, label)));
        self.drafts.push(Draft { parent: parent.clone(), resolved, axes, seed, samples });
        Ok(())
    }

    /// Drops the points that no search asked for, and those that repeat another.
    fn keep_wanted(&mut self) {
        let axes = self.points.axis_names();
        for probes in self.demand {
            let wanted = probes.seen_along(|name| axes.contains(&name));
            self.drafts.retain(|draft| {
                wanted.at(&draft.values(&wanted.names)).contains(&draft.values(&[probes.axis])[0])
            });
        }
        if self.stage.case_names().len() > 1 || self.stage.needs().count() > self.stage.inputs.len() {
            let mut seen = FxHashSet::default();
            self.drafts.retain(|draft| {
                seen.insert((draft.values(&axes), draft.resolved.hashed.clone(), draft.samples))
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

    /// Gives each draft its key. `group` supplies the rows that it reads, if it reads rows.
    pub fn finish(mut self, kind_key: Key, mut group: impl FnMut(usize, &Draft) -> Option<Group>) -> Points {
        let bundles = couple(&mut self.drafts);
        let reads = self.stage.kind.about.reads;
        self.points.list.reserve(self.drafts.len());
        for (index, (draft, bundle)) in std::mem::take(&mut self.drafts).into_iter().zip(bundles).enumerate()
        {
            let group = group(index, &draft).map(Box::new);
            let Draft { parent, resolved, axes, seed, samples } = draft;
            let uses_seed = resolved.uses_seed
                && group.as_ref().is_none_or(|group| group.rows.is_noisy() || reads != Reads::Rows);
            let parent_key = parent.as_ref().map(|parent| parent.key).unwrap_or_default();
            let upstream =
                parent.as_ref().filter(|_| group.is_none()).map(|parent| Arc::clone(&parent.params));
            let (mut own, mut shown) = (resolved.hashed, resolved.shown);
            own.0.shrink_to_fit();
            shown.0.shrink_to_fit();
            let params = Arc::new(Params { own, upstream });
            let (stage, key, sample_keys) = (self.index, Key::default(), Default::default());
            let point = Point {
                stage,
                parent,
                params,
                shown,
                axes,
                key,
                seed,
                uses_seed,
                samples,
                sample_keys,
                bundle,
                group,
            };
            self.points
                .list
                .push(Arc::new(Point { key: point.key_from(kind_key, reads, parent_key), ..point }));
        }
        self.add_columns();
        self.points
    }

    /// The stage's own follow its input's, in the kind's order, and take the place of any with their names.
    fn add_columns(&mut self) {
        let params = &self.stage.params;
        let position = |name: &str| {
            params.iter().position(|param| {
                param.name == name.trim_end_matches("_actual")
                    || matches!(param.kind, Type::Axis(axis) if axis == name)
            })
        };
        self.names.retain(|name| !name.starts_with('_'));
        self.names.sort_by_key(|&name| (name == self.label, position(name).unwrap_or(params.len()), name));
        let (inherited, outputs) = (self.input.axis_names(), &self.points.facts.outputs);
        self.names.retain(|name| !inherited.contains(name));
        let role = |name: Name| {
            if position(name).is_some_and(|index| params[index].kind.is_whole()) {
                Role::Count
            } else {
                Role::Parameter
            }
        };
        self.points.columns.retain(|(name, _)| !self.names.contains(name));
        self.points.columns.extend(self.names.iter().map(|&name| (name, role(name))));
        let axes = self.points.axis_names();
        self.points.columns.retain(|(name, _)| !outputs.contains(name) || axes.contains(name));
    }
}

impl Draft {
    pub fn values(&self, names: &[Name]) -> Vec<Value> {
        let own = |name: &str| {
            self.axes
                .get(name)
                .or_else(|| self.resolved.hashed.get(name))
                .or_else(|| self.resolved.shown.get(name))
        };
        names
            .iter()
            .map(|name| own(name).or_else(|| self.parent.as_ref()?.value(name)).cloned().unwrap_or_default())
            .collect()
    }

    /// What it shares with the others on its ladder, if it is on one.
    fn ladder(&self) -> Option<Key> {
        let coupled = self.resolved.coupled?;
        let others: Record =
            self.resolved.hashed.0.iter().filter(|(name, _)| *name != coupled).cloned().collect();
        Some(Key::default().cell(
            &others,
            self.seed,
            self.parent.as_ref().map(|parent| parent.key).unwrap_or_default(),
        ))
    }
}

/// Puts the whole axis into the key of cells that are coupled along it, and returns each draft's bundle.
fn couple(drafts: &mut [Draft]) -> Vec<Option<Key>> {
    let bundles: Vec<_> = drafts.iter().map(Draft::ladder).collect();
    let mut ladders = FxHashMap::<Key, std::collections::BTreeSet<Value>>::default();
    for (draft, bundle) in drafts.iter().zip(&bundles) {
        if let (Some(bundle), Some(name)) = (bundle, draft.resolved.coupled) {
            ladders.entry(*bundle).or_default().extend(draft.resolved.hashed.get(name).cloned());
        }
    }
    let ladders: FxHashMap<_, Value> =
        ladders.into_iter().map(|(bundle, rungs)| (bundle, Vec::from_iter(rungs).into())).collect();
    for (draft, bundle) in drafts.iter_mut().zip(&bundles) {
        bundle.iter().for_each(|bundle| draft.resolved.hashed.set("_ladder", ladders[bundle].clone()));
    }
    bundles
}
