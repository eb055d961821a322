//! One `[stages.NAME]` table.

use std::collections::BTreeSet;
use std::sync::Arc;

use hebbflow_api::{Expression, Kind, Name, Param, Reads, Record, SAMPLE, Type, Value, intern, unknown};

use crate::section::{self, Section};
use crate::setting::Context;
use crate::tree::{Field, Item, Node};
use crate::{Globals, Located, Precision, Problem, Problems, Setting, Span, Term, Variable, graph};

pub const COMMON_KEYS: [&str; 5] = ["kind", "input", "cases", "where", "store"];

pub struct StageSpec {
    pub name: Name,
    pub span: Span,
    pub kind: Arc<Kind>,
    /// The kind's parameters, and `seed`.
    pub params: Vec<Param>,
    /// Places in the pipeline's list of stages, all before this one's.
    pub inputs: Vec<Located<usize>>,
    pub variables: Vec<Variable>,
    pub cases: Cases,
    pub filter: Option<Located<Expression>>,
    pub store: Option<bool>,
    /// If its samples are doubled. Its variable then holds their first number.
    pub precision: Option<Precision>,
    /// Part of it could not be read, and has been reported.
    pub broken: bool,
    /// Of each entry of a parameter that is a table, under a name such as `let.h`.
    entry_spans: Vec<(String, Span)>,
}

pub enum Cases {
    Listed(Vec<Case>),
    /// One for each row of another stage's means: a name here, and the column there that gives its value.
    From {
        stage: Located<usize>,
        columns: Vec<(Name, Located<Name>)>,
        filter: Option<Located<Expression>>,
    },
}

/// Settings that move together. Names that are no parameter of the stage are carried downstream, or pick out
/// the input's cells that agree with them.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub label: Option<Value>,
    pub variables: Vec<Variable>,
}

impl Case {
    /// Its label and its values, unless some are swept or worked out.
    fn literals(&self) -> Option<(Option<Value>, Value)> {
        let literal = |variable: &Variable| Some((variable.name, variable.literal()?.clone()));
        Some((self.label.clone(), self.variables.iter().map(literal).collect::<Option<Record>>()?.into()))
    }
}

/// What reading a stage needs to know of the rest of the file.
pub(crate) struct Surroundings<'a> {
    pub kinds: &'a [Arc<Kind>],
    pub globals: &'a Globals,
    pub stage_names: &'a [Name],
    /// Every name that an expression could mean, besides the stage's own parameters.
    pub is_name: &'a dyn Fn(&str) -> bool,
}

pub(crate) fn stage_index(node: &Node, names: &[Name]) -> Result<Located<usize>, Problem> {
    let name = node.text()?;
    let index = names.iter().position(|known| *known == name);
    Ok(Located {
        value: index.ok_or_else(|| node.span.problem(unknown("stage", name, names.iter().copied())))?,
        span: node.span.clone(),
    })
}

pub(crate) fn kind_of<'a>(field: &Field, kinds: &'a [Arc<Kind>]) -> Result<&'a Arc<Kind>, Problem> {
    field.node.fields()?;
    let names = || kinds.iter().map(|kind| kind.about.name);
    let missing = || {
        field
            .span
            .problem(format!("`kind` is missing; choose from {}", names().collect::<Vec<_>>().join(", ")))
    };
    let node = field.node.get("kind").ok_or_else(missing)?;
    let name = node.text()?;
    kinds
        .iter()
        .find(|kind| kind.about.name.eq_ignore_ascii_case(name))
        .ok_or_else(|| node.span.problem(unknown("kind", name, names())))
}

impl StageSpec {
    pub fn seed_param() -> Param {
        Param::new("seed", Type::count(0, 9e15), "replaces the pipeline's seed, from this stage down")
    }

    pub(crate) fn read(field: &Field, around: &Surroundings, problems: &mut Problems) -> Option<StageSpec> {
        let kind = Arc::clone(problems.keep(kind_of(field, around.kinds))?);
        let before = problems.count();
        let alone = field.node.get("input").is_none().then(|| kind.stage.for_input(None)).flatten();
        let kind = alone.map(|form| Arc::new(kind.in_form(form))).unwrap_or(kind);
        let params = [&kind.about.params[..], &[StageSpec::seed_param()]].concat();
        let name = field.name;
        let span = field.span.clone();
        let node = &field.node;
        let inputs = node.get("input").map_or(&[][..], Node::one_or_many).iter();
        let inputs =
            inputs.filter_map(|input| problems.keep(stage_index(input, around.stage_names))).collect();
        let filter = node.get("where").and_then(|node| problems.keep(section::expression(node)));
        let cases = Cases::Listed(vec![Case::default()]);
        let mut stage = StageSpec {
            name,
            span,
            kind,
            params,
            inputs,
            variables: Vec::new(),
            cases,
            filter,
            store: None,
            precision: None,
            broken: false,
            entry_spans: entry_spans(node),
        };

        let own: Vec<_> =
            node.fields().ok()?.iter().filter(|field| !COMMON_KEYS.contains(&field.name)).collect();
        let own = stage.adopt_parameters(own, problems);
        let is_doubled = |field: &&Field| {
            stage.param(field.name).is_some_and(|param| param.kind == Type::Axis(SAMPLE))
                && field.node.fields().is_ok()
        };
        let (doubled, own): (Vec<_>, Vec<_>) = own.into_iter().partition(is_doubled);
        stage.variables = stage.read_variables(&own, false, around, problems);
        for field in doubled {
            stage.precision = Precision::read(&field.node, around, problems);
            stage.variables.extend(stage.precision.as_ref().map(|precision| Variable {
                name: field.name,
                kind: Type::Axis(SAMPLE),
                setting: Setting::One(Term::Literal(f64::from(precision.from).into())),
                span: field.node.span.clone(),
            }));
        }
        if let Some(cases) = node.get("cases").and_then(|cases| stage.read_cases(cases, around, problems)) {
            stage.cases = cases;
        }
        stage.mark_reals(node, around.globals);
        if let Some(form) = stage.kind.stage.for_settings(&stage.fixed()) {
            stage.kind = Arc::new(stage.kind.in_form(form));
        }
        stage.store = node.get("store").and_then(|node| problems.keep(read_store(node, &stage.kind)));
        let takes_input = stage.kind.about.reads != Reads::Nothing;
        match node.get("input") {
            Some(input) if !takes_input => problems
                .add(input.span.problem(format!("a `{}` has no input; remove this", stage.kind.about.name))),
            input if takes_input && input.is_none_or(|input| input.one_or_many().is_empty()) => {
                problems
                    .add(stage.span.problem("`input` is missing: the name of the stage that this one reads"));
            }
            _ => {}
        }
        stage.check_combinations(problems);
        stage.broken = problems.count() > before;
        Some(stage)
    }

    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    /// Replaces each table of [`Type::Group`] by the parameters that its entries set.
    fn open_groups(&self, fields: &[&Field], problems: &mut Problems) -> Vec<Field> {
        let mut opened = Vec::new();
        for &field in fields {
            if self.param(field.name).is_none_or(|param| param.kind != Type::Group) {
                opened.push(field.clone());
                continue;
            }
            let prefix = format!("{}_", field.name);
            let members = || self.params.iter().filter_map(|param| param.name.strip_prefix(&prefix));
            for entry in problems.keep(field.node.fields()).unwrap_or_default() {
                match self.param(&format!("{prefix}{}", entry.name)) {
                    Some(param) => opened.push(Field { name: param.name, ..entry.clone() }),
                    None => {
                        let what = format!("entry of `{}`", field.name);
                        problems.add(entry.span.problem(unknown(&what, entry.name, members())));
                    }
                }
            }
        }
        opened
    }

    fn read_variables(
        &self,
        fields: &[&Field],
        in_case: bool,
        around: &Surroundings,
        problems: &mut Problems,
    ) -> Vec<Variable> {
        let is_mere_key =
            |name: &str| self.is_mere_key(name, fields) && !around.globals.names.contains(&name);
        let context = Context {
            is_name: &|name| (around.is_name)(name) && !is_mere_key(name),
            constants: &|name| around.globals.constants.get(name).cloned(),
        };
        let mut variables = Vec::new();
        for field in &self.open_groups(fields, problems) {
            let kind = match self.param(field.name) {
                Some(param) => &param.kind,
                None if in_case && (around.is_name)(field.name) => &Type::Any,
                None => {
                    let listed = self.params.iter().filter(|param| param.is_listed);
                    let known = listed.map(|param| param.name).chain(if in_case {
                        vec!["label"]
                    } else {
                        COMMON_KEYS.to_vec()
                    });
                    let mut message =
                        unknown(&format!("parameter of `{}`", self.kind.about.name), field.name, known);
                    if self.has_own_parameters() {
                        message +=
                            &format!("\nA parameter of your own goes in `params = {{ {} = … }}`", field.name);
                    }
                    problems.add(field.span.problem(message));
                    continue;
                }
            };
            let Some(variable) = Variable::read(field, kind, &context, problems) else { continue };
            let is_literal = variable.literal().is_some();
            if self.param(field.name).is_some_and(|param| param.fixed) && (in_case || !is_literal) {
                problems.add(variable.span.problem(format!(
                    "`{}` shapes the table, so it takes one plain value; use two stages for two",
                    field.name
                )));
            } else if matches!(kind, Type::Axis(_)) && variable.is_swept() {
                problems.add(
                    variable
                        .span
                        .problem(format!("`{}` is an axis already, so it takes one count", field.name)),
                );
            } else {
                variables.push(variable);
            }
        }
        variables
    }

    fn read_cases(&self, node: &Node, around: &Surroundings, problems: &mut Problems) -> Option<Cases> {
        let Item::List(items) = &node.item else { return read_cases_from(node, around, problems) };
        if items.is_empty() {
            return problems
                .keep(Err(node.span.problem("there are no cases in this list; add one, or remove it")));
        }
        let mut cases = Vec::new();
        let mut seen = BTreeSet::new();
        for item in items {
            let fields: Vec<_> =
                problems.keep(item.fields())?.iter().filter(|field| field.name != "label").collect();
            let label = item.get("label").and_then(|label| problems.keep(label.text())).map(Value::from);
            let case = Case { label, variables: self.read_variables(&fields, true, around, problems) };
            if case.variables.len() >= fields.len()
                && case.literals().is_some_and(|values| !seen.insert(values))
            {
                problems.add(item.span.problem("an earlier case is the same as this; remove one"));
            }
            cases.push(case);
        }
        Some(Cases::Listed(cases))
    }

    /// The names that each case sets, and where.
    pub fn case_names(&self) -> Vec<Vec<(Name, &Span)>> {
        match &self.cases {
            Cases::Listed(cases) => cases
                .iter()
                .map(|case| case.variables.iter().map(|variable| (variable.name, &variable.span)).collect())
                .collect(),
            Cases::From { columns, .. } => {
                vec![columns.iter().map(|(name, column)| (*name, &column.span)).collect()]
            }
        }
    }

    /// With every case's.
    pub fn all_variables(&self) -> impl Iterator<Item = &Variable> {
        let cases = if let Cases::Listed(cases) = &self.cases { &cases[..] } else { &[] };
        self.variables.iter().chain(cases.iter().flat_map(|case| &case.variables))
    }

    /// The stage's own variables and a case's, each after those that it mentions.
    pub fn variables_with(&self, case: &Case) -> Result<Vec<Variable>, Problem> {
        let mut variables = [&self.variables[..], &case.variables].concat();
        // A search goes last, since its probes depend on where the cell is on the other axes.
        let place = |variable: &Variable| self.params.iter().position(|param| param.name == variable.name);
        variables.sort_by_key(|variable| (matches!(variable.setting, Setting::Search(_)), place(variable)));
        graph::sort_variables(&mut variables).map(|()| variables)
    }

    /// Where a parameter or an entry of one was set, or else the stage's heading.
    pub fn span_of(&self, name: &str) -> &Span {
        let of_entry = self.entry_spans.iter().find(|(entry, _)| entry == name).map(|(_, span)| span);
        let param = name.split_once('.').map_or(name, |(table, _)| table);
        let of_param = || self.all_variables().find(|variable| variable.name == param).map(|it| &it.span);
        of_entry.or_else(of_param).unwrap_or(&self.span)
    }

    /// The names in the formulas and paths of these of its variables, but for those that the stage defines itself.
    pub fn formula_names<'a>(&self, variables: impl Iterator<Item = &'a Variable> + Clone) -> Vec<Name> {
        let typed = variables
            .clone()
            .map(|variable| (variable.name, variable.literal().cloned().unwrap_or_default()));
        let defined = self.kind.stage.defines(&typed.collect());
        variables.flat_map(Variable::formula_names).filter(|name| !defined.contains(name)).collect()
    }

    /// The parameters that cannot be swept, with their defaults.
    pub fn fixed(&self) -> Record {
        let value = |param: &Param| {
            let typed = self.variables.iter().find(|variable| variable.name == param.name);
            typed.and_then(Variable::literal).unwrap_or(&param.default).clone()
        };
        self.params.iter().filter(|param| param.fixed).map(|param| (param.name, value(param))).collect()
    }

    /// Finds what is set twice, or defined in a circle.
    fn check_combinations(&self, problems: &mut Problems) {
        let family = |name: Name| self.param(name).map_or(name, |param| param.family);
        for case in self.case_names() {
            let all: Vec<_> =
                self.variables.iter().map(|variable| (variable.name, &variable.span)).chain(case).collect();
            for (index, (name, span)) in all.iter().enumerate() {
                match all[..index].iter().find(|(other, _)| family(other) == family(name)) {
                    Some((other, _)) if other == name => problems.add(
                        span.problem(format!("`{name}` is set both in the stage and in its cases; keep one")),
                    ),
                    Some((other, _)) => problems
                        .add(span.problem(format!("`{other}` and `{name}` give the same thing; keep one"))),
                    None => {}
                }
            }
        }
        if let Cases::Listed(cases) = &self.cases {
            problems.0.extend(cases.iter().filter_map(|case| self.variables_with(case).err()));
        }
    }

    /// Sets parameters from the names that cases upstream carry, then finds the required ones that are missing.
    pub(crate) fn inherit(&mut self, carried: &[Name], problems: &mut Problems) {
        let cases: Vec<Vec<Name>> =
            self.case_names().iter().map(|case| case.iter().map(|(name, _)| *name).collect()).collect();
        let sets = |stage: &StageSpec, case: &[Name], family: Name| {
            let mut names = stage.variables.iter().map(|variable| variable.name).chain(case.iter().copied());
            names.any(|name| stage.param(name).is_some_and(|param| param.family == family))
        };
        for param in
            self.params.clone().into_iter().filter(|param| carried.contains(&param.name) && !param.fixed)
        {
            if !cases.iter().any(|case| sets(self, case, param.family)) {
                let term = Term::Expression(Located {
                    value: Expression::Name(param.name),
                    span: self.span.clone(),
                });
                self.variables.push(Variable {
                    name: param.name,
                    kind: param.kind,
                    setting: Setting::One(term),
                    span: self.span.clone(),
                });
            }
        }
        let missing = |param: &&Param| {
            param.required && !self.broken && !cases.iter().all(|case| sets(self, case, param.family))
        };
        let missing: Vec<_> = self
            .params
            .iter()
            .filter(missing)
            .map(|param| format!("`{}` is missing: {}", param.name, param.doc))
            .collect();
        self.broken |= !missing.is_empty();
        missing.into_iter().for_each(|message| problems.add(self.span.problem(message)));
    }
}

fn read_store(node: &Node, kind: &Kind) -> Result<bool, Problem> {
    match kind.about.makes {
        _ if kind.declares_a_model() => Ok(section::literal(node, &Type::Flag)? == true.into()),
        Some(_) => Err(node.span.problem("a script's model is always stored; remove this")),
        None => Err(node.span.problem("`store` is for datasets and couplings; tables are always cached")),
    }
}

fn entry_spans(stage: &Node) -> Vec<(String, Span)> {
    let mut spans = Vec::new();
    for table in stage.fields().unwrap_or_default() {
        for entry in table.node.fields().unwrap_or_default() {
            spans.push((format!("{}.{}", table.name, entry.name), entry.node.span.clone()));
        }
    }
    spans
}

fn read_cases_from(node: &Node, around: &Surroundings, problems: &mut Problems) -> Option<Cases> {
    let mut section = Section::new(node, &node.span, &["from", "columns", "where"], problems);
    section.require("from", "the stage whose rows are the cases; or write a list, cases = [{ … }, { … }]");
    section.require("columns", "the columns of that stage that each case takes");
    let filter = section.read("where", section::expression);
    let columns = section.read("columns", |node| match &node.item {
        Item::Table(fields) => {
            fields.iter().map(|field| Ok((field.name, section::name(&field.node)?))).collect()
        }
        _ => node.one_or_many().iter().map(|node| Ok((intern(node.text()?), section::name(node)?))).collect(),
    });
    Some(Cases::From {
        stage: section.read("from", |node| stage_index(node, around.stage_names))?,
        columns: columns?,
        filter,
    })
}
