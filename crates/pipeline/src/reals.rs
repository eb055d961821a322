//! Which entries of a stage's `params` are real numbers, although some of their values are whole.
//!
//! A pipeline has one sort of number. Python has two, and a function that gets 0.5 in one cell wants 1.0 in the next.

use hebbflow_api::{Expression, Interval, Type, Value};

use crate::tree::Node;
use crate::{Globals, Pipeline, Setting, StageSpec, Term, Variable};

impl StageSpec {
    /// Gives them the type [`Type::Real`].
    pub(crate) fn mark_reals(&mut self, typed: &Node, globals: &Globals) {
        for place in self.kind.about.params.len()..self.params.len() {
            let param = &self.params[place];
            let own = self.all_variables().filter(|variable| variable.name == param.name);
            let cases = typed.get("cases").map_or(&[][..], Node::one_or_many);
            let mut settings =
                typed.get("params").into_iter().chain(cases).filter_map(|table| table.get(param.name));
            let has_point = settings.any(Node::has_decimal_point);
            let sorts: Vec<_> = own.map(|variable| sort_of(variable, has_point, globals)).collect();
            if param.kind == Type::Any && sorts.contains(&Sort::Real) && !sorts.contains(&Sort::Other) {
                self.params[place].kind = Type::Real(Interval::ALL);
            }
        }
    }
}

impl Pipeline {
    /// It goes by the nearest stage that has the parameter, and else by `[params]`.
    pub fn is_real(&self, stage: usize, name: &str) -> bool {
        match self.lineage(stage).find_map(|stage| stage.param(name)) {
            Some(param) => param.kind.is_numeric() && !param.kind.is_whole(),
            None => sort_of_global(name, &self.globals) == Sort::Real,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Whole,
    /// With a fraction in some value, or typed with a decimal point.
    Real,
    /// Not all numbers, or not known before the cells are.
    Other,
}

fn sort_of(variable: &Variable, has_point: bool, globals: &Globals) -> Sort {
    if let Setting::One(Term::Expression(expression)) = &variable.setting
        && let Expression::Name(name) = expression.value
    {
        return sort_of_global(name, globals);
    }
    match (&variable.setting, variable.values(&|name| globals.constants.get(name).cloned())) {
        (Setting::Search(search), _) if !search.whole => Sort::Real,
        (Setting::Search(_), _) => Sort::Whole,
        (Setting::Range(range), _) if range.whole => Sort::Whole,
        (_, Ok(values)) => sort_of_values(&values, has_point),
        (_, Err(_)) => Sort::Other,
    }
}

fn sort_of_global(name: &str, globals: &Globals) -> Sort {
    let has_point = globals.with_points.contains(&name);
    match (globals.varying.iter().find(|global| global.name == name), globals.constants.get(name)) {
        (Some(global), _) => sort_of(global, has_point, globals),
        (None, Some(value)) => sort_of_values(std::slice::from_ref(value), has_point),
        (None, None) => Sort::Other,
    }
}

fn sort_of_values(values: &[Value], has_point: bool) -> Sort {
    if !values.iter().all(|value| matches!(value, Value::Number(_))) {
        return Sort::Other;
    }
    let has_fraction = values.iter().filter_map(Value::number).any(|number| number.fract() != 0.0);
    if has_point || has_fraction { Sort::Real } else { Sort::Whole }
}
