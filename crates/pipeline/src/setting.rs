//! What a parameter is set to: a value, a list, a range or a search.

use std::collections::BTreeSet;

use hebbflow_api::{Expression, Interval, Name, Search, Type, Value, intern, placeholders, tidy};

use crate::section::Section;
use crate::term::Lookup;
use crate::tree::{Field, Item, Node};
use crate::{Located, Problem, Problems, Span, Term};

/// In one stage, not counting samples.
pub const MOST_POINTS: usize = 2_000_000;

#[derive(Clone, Debug)]
pub enum Setting {
    One(Term),
    List(Vec<Term>),
    Range(Box<Range>),
    Search(Search),
}

#[derive(Clone, Debug)]
pub struct Range {
    /// From, to, and the number of points or the step.
    terms: [Term; 3],
    stepped: bool,
    log: bool,
    /// Whether its values are rounded to counts.
    pub(crate) whole: bool,
    span: Span,
}

/// A parameter of a stage, or an entry of `[params]`, with its setting.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub kind: Type,
    pub setting: Setting,
    pub span: Span,
}

/// What reading a setting needs to know of the rest of the file.
pub struct Context<'a> {
    pub is_name: &'a dyn Fn(&str) -> bool,
    pub constants: &'a Lookup<'a>,
}

impl Variable {
    pub(crate) fn read(
        field: &Field,
        kind: &Type,
        context: &Context,
        problems: &mut Problems,
    ) -> Option<Variable> {
        let node = &field.node;
        let before = problems.count();
        let sweeps_numbers = kind.is_numeric() || *kind == Type::Any;
        let setting = match &node.item {
            Item::List(items) if !matches!(kind, Type::List(_)) => {
                read_list(node, items, kind, context, problems)
            }
            Item::Table(_) if sweeps_numbers && node.get("search").is_some() => {
                read_search(node, kind, context, problems)?
            }
            Item::Table(_) if sweeps_numbers => Setting::Range(Box::new(read_range(node, kind, problems)?)),
            _ => Setting::One(problems.keep(Term::read(node, kind, context.is_name))?),
        };
        let variable = Variable { name: field.name, kind: kind.clone(), setting, span: node.span.clone() };
        if let Setting::Range(range) = &variable.setting
            && variable.expressions().is_empty()
        {
            problems.keep(range.each_value(&|_| None));
        }
        (problems.count() == before).then_some(variable)
    }

    /// Its value, unless that is swept or worked out.
    pub fn literal(&self) -> Option<&Value> {
        if let Setting::One(term) = &self.setting { term.literal() } else { None }
    }

    pub fn is_swept(&self) -> bool {
        !matches!(self.setting, Setting::One(_))
    }

    fn terms(&self) -> &[Term] {
        match &self.setting {
            Setting::One(term) => std::slice::from_ref(term),
            Setting::List(terms) => terms,
            Setting::Range(range) => &range.terms,
            Setting::Search(_) => &[],
        }
    }

    pub fn expressions(&self) -> Vec<&Located<Expression>> {
        self.terms().iter().flat_map(Term::expressions).collect()
    }

    pub fn mentions(&self) -> Vec<Name> {
        self.expressions().iter().flat_map(|expression| expression.value.names()).collect()
    }

    /// The names in its formulas and paths, which only the kind can tell the meaning of.
    pub fn formula_names(&self) -> Vec<Name> {
        if self.kind == Type::File || self.kind == Type::list_of(Type::File) {
            let values = self.values(&|_| None).unwrap_or_default();
            let paths = values.iter().flat_map(Value::items_and_itself);
            return paths.filter_map(Value::text).flat_map(placeholders).map(intern).collect();
        }
        let texts = self.terms().iter().filter_map(Term::literal).flat_map(|value| self.kind.formulas(value));
        texts.filter_map(|text| Expression::parse(text).ok()).flat_map(|formula| formula.names()).collect()
    }

    /// Distinct and sorted, but not yet held to the type. A search gives its bounds.
    pub fn values(&self, lookup: &Lookup) -> Result<Vec<Value>, Problem> {
        let mut values = match &self.setting {
            Setting::One(term) => vec![term.evaluate(lookup)?],
            Setting::List(terms) => {
                terms.iter().map(|term| term.evaluate(lookup)).collect::<Result<_, _>>()?
            }
            Setting::Range(range) => range.values(lookup)?,
            Setting::Search(search) => vec![search.low.into(), search.high.into()],
        };
        for value in &mut values {
            *value = self.kind.admit(value).unwrap_or_else(|_| value.clone());
        }
        values.sort();
        values.dedup();
        Ok(values)
    }
}

/// A value that is there twice is a slip for another, or is meant as a repetition, which it is not.
fn read_list(
    node: &Node,
    items: &[Node],
    kind: &Type,
    context: &Context,
    problems: &mut Problems,
) -> Setting {
    if items.is_empty() {
        problems.add(node.span.problem("this sweep is empty; give it a value"));
    }
    let mut terms = Vec::new();
    let mut seen = BTreeSet::new();
    for item in items {
        let Some(term) = problems.keep(Term::read(item, kind, context.is_name)) else { continue };
        let spelling = match &term {
            Term::Literal(value) => Some((true, value.clone())),
            Term::Expression(expression) => Some((false, expression.value.to_string().as_str().into())),
            Term::List(_) | Term::Record(_) | Term::Range(_) => None,
        };
        if let Some(spelling) = spelling.filter(|spelling| !seen.insert(spelling.clone())) {
            problems.add(item.span.problem(format!(
                "this sweep lists {} twice; remove one, or for independent repeats use `samples`, `trials` or `seed`",
                spelling.1
            )));
        }
        terms.push(term);
    }
    Setting::List(terms)
}

fn is_log(section: &mut Section) -> bool {
    section.value("scale", &Type::Choice(&["linear", "log"])).is_some_and(|scale| scale.text() == Some("log"))
}

/// With `whole = true`, a parameter that could be any number is a count.
fn with_wholeness(section: &mut Section, kind: &Type) -> Type {
    let is_whole =
        section.read("whole", |node| match crate::section::literal(node, &Type::Flag)? == true.into() {
            is_whole if *kind == Type::Any || is_whole == kind.is_whole() => Ok(is_whole),
            _ => Err(node.span.problem("this parameter's kind decides whether it is whole; remove this")),
        });
    if is_whole == Some(true) && *kind == Type::Any { Type::Count(Interval::ALL) } else { kind.clone() }
}

fn read_search(node: &Node, kind: &Type, context: &Context, problems: &mut Problems) -> Option<Setting> {
    let mut section = Section::new(node, &node.span, &["search", "scale", "whole"], problems);
    let log = is_log(&mut section);
    let kind = &with_wholeness(&mut section, kind);
    section.read("search", |node| {
        let bounds = Type::list_of(if *kind == Type::Any { Type::Real(Interval::ALL) } else { kind.clone() });
        let values = bounds.admit(&Term::read(node, &bounds, context.is_name)?.evaluate(context.constants)?);
        match *values.map_err(|message| node.span.problem(message))?.items() {
            [Value::Number(low), _] if log && low <= 0.0 => {
                Err(node.span.problem("a log scale needs bounds above 0"))
            }
            [Value::Number(low), Value::Number(high)]
                if (high - low) > 1e-9 * low.abs().max(1e-200) && (high - low).is_finite() =>
            {
                Ok(Setting::Search(Search { low, high, log, whole: kind.is_whole() }))
            }
            _ => Err(node
                .span
                .problem("a search takes two different bounds, the lower first: search = [1, 1000]")),
        }
    })
}

fn read_range(node: &Node, kind: &Type, problems: &mut Problems) -> Option<Range> {
    let mut section = Section::new(
        node,
        &node.span,
        &["from", "to", "points", "step", "scale", "whole", "search"],
        problems,
    );
    let kind = &with_wholeness(&mut section, kind);
    let log = is_log(&mut section);
    let stepped = section.has("step");
    section.require("from", "the first value of the range");
    section.require("to", "the last value of the range");
    if stepped == section.has("points") {
        section.problems.add(node.span.problem("a range takes either `points` or `step`"));
    }
    let ends = if *kind == Type::Any { Type::Real(Interval::ALL) } else { kind.clone() };
    let spacing = if stepped {
        ("step", Type::Real(Interval::ALL))
    } else {
        ("points", Type::count(1, MOST_POINTS as f64))
    };
    let [from, to, spacing] = [("from", ends.clone()), ("to", ends), spacing]
        .map(|(key, kind)| section.read(key, |node| Term::read(node, &kind, &|_| true)));
    Some(Range {
        terms: [from?, to?, spacing?],
        stepped,
        log,
        whole: kind.is_whole(),
        span: node.span.clone(),
    })
}

impl Range {
    /// One that stands for a list of such items, rather than for a sweep.
    pub(crate) fn read_as_list(node: &Node, item: &Type) -> Result<Range, Problem> {
        if node.get("search").is_some() {
            return Err(node.span.problem("a list cannot be searched; give it values, or a range"));
        }
        let mut problems = Problems::default();
        let range = read_range(node, item, &mut problems);
        match problems.0.into_iter().next() {
            Some(problem) => Err(problem),
            None => {
                range.ok_or_else(|| node.span.problem("a range takes `from`, `to`, and `points` or `step`"))
            }
        }
    }

    pub(crate) fn terms(&self) -> &[Term] {
        &self.terms
    }

    pub(crate) fn values(&self, lookup: &Lookup) -> Result<Vec<Value>, Problem> {
        let mut values: Vec<_> = self.each_value(lookup)?.collect();
        values.dedup();
        Ok(values)
    }

    /// Both ends are included. On a log scale, `step` is the ratio of neighbours.
    fn each_value<'a>(&'a self, lookup: &Lookup) -> Result<impl Iterator<Item = Value> + use<'a>, Problem> {
        let span = &self.span;
        let number = |index: usize| {
            self.terms[index]
                .evaluate(lookup)?
                .number()
                .ok_or_else(|| span.problem("a range needs finite numbers"))
        };
        let from = number(0)?;
        let to = number(1)?;
        let spacing = number(2)?;
        if self.log && (from <= 0.0 || to <= 0.0 || (self.stepped && spacing <= 1.0)) {
            return Err(span.problem("a log scale needs ends above 0, and its `step` is a ratio above 1"));
        }
        let scaled = |value: f64| if self.log { libm::log(value) } else { value };
        let length = scaled(to) - scaled(from);
        let intervals = if self.stepped { (length / scaled(spacing)).abs() } else { spacing - 1.0 };
        if !(0.0..MOST_POINTS as f64).contains(&intervals) {
            return Err(span.problem(format!(
                "a range may have from 1 to {MOST_POINTS} points; change its `points` or `step`"
            )));
        } else if (intervals - intervals.round()).abs() > 1e-6 || (intervals < 0.5 && from != to) {
            return Err(span.problem(format!("these steps do not lead from {from} to {to}, and a range includes both; change `to`, `step` or `points`")));
        }
        let intervals = intervals.round();
        let is_typed = self.terms.iter().all(|term| matches!(term, Term::Literal(_)));
        if from == to && intervals > 0.0 && is_typed {
            return Err(span.problem(format!(
                "this range lists {from} more than once; change `to`, or give the one value"
            )));
        }
        let value = move |index: f64| {
            let value = match index {
                0.0 => from,
                _ if index == intervals => to,
                _ if self.log => from * libm::exp(length * index / intervals),
                _ => (from * (intervals - index) + to * index) / intervals,
            };
            let is_zero = !self.log && value.abs() < 1e-13 * length.abs() && index > 0.0 && index < intervals;
            Value::from(if is_zero {
                0.0
            } else if self.whole {
                tidy(value).round()
            } else {
                tidy(value)
            })
        };
        Ok((0..intervals as usize + 1).map(move |index| value(index as f64)))
    }
}
