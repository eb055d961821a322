//! Walks through every combination of a stage's values.

use std::sync::Arc;

use hebbflow_api::{Name, Record, SAMPLE, Type, Value};
use hebbflow_pipeline::{MOST_POINTS, Problem, Setting};

use super::{CaseSteps, Choice, Expansion, Step};
use crate::sweep::point::Point;

impl Expansion<'_> {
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
    pub(super) fn bind(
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
    pub(super) fn descend(
        &mut self,
        parent: &Option<Arc<Point>>,
        variant: (usize, &CaseSteps),
        depth: usize,
        choice: &mut Choice,
        width: usize,
    ) -> Result<(), Problem> {
        let Some(step) = variant.1.steps.get(depth) else {
            return self.resolve(parent, variant.1, choice, width);
        };
        let mut values = match &step.fixed {
            Some(values) if !step.is_inherited => std::borrow::Cow::from(values),
            _ => self.values((variant.0, depth), step, parent.as_deref(), choice)?.into(),
        };
        let mut name = step.variable.name;
        let mut is_axis = step.is_axis;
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
}
