use hebbflow_api::{Expression, Interval, Name, Record, Type, unknown};

use crate::setting::Context;
use crate::tree::Node;
use crate::{Problems, Span, Variable, graph, section};

/// The `[params]` table.
#[derive(Debug, Default)]
pub struct Globals {
    pub constants: Record,
    /// The sweeps, and what is worked out from them, each after those that it mentions.
    pub varying: Vec<Variable>,
    /// Also those that could not be read.
    pub names: Vec<Name>,
    /// Where each was typed.
    pub spans: Vec<(Name, Span)>,
    /// Those that have a number with a decimal point.
    pub(crate) with_points: Vec<Name>,
    /// Each entry, with one that its expression names.
    pub(crate) mentions: Vec<(Name, Name)>,
}

impl Globals {
    /// `counts` are those that some stage uses as a whole number.
    pub(crate) fn read(table: Option<&Node>, counts: &[(Name, Type)], problems: &mut Problems) -> Globals {
        let fields = section::symbols(table, problems);
        let mut globals =
            Globals { names: fields.iter().map(|field| field.name).collect(), ..Default::default() };
        globals.spans = fields.iter().map(|field| (field.name, field.node.span.clone())).collect();
        globals.with_points =
            fields.iter().filter(|it| it.node.has_decimal_point()).map(|it| it.name).collect();
        // The bounds of a search may use constants, so searches are read last.
        for searches in [false, true] {
            let mut variables = std::mem::take(&mut globals.varying);
            for field in fields.iter().filter(|field| field.node.get("search").is_some() == searches) {
                if field.name.contains('-') {
                    problems.add(field.span.problem("an expression would read this `-` as a minus; use `_`"));
                } else if Expression::constant_named(field.name).is_some() {
                    problems
                        .add(field.span.problem("in an expression this name is a constant; choose another"));
                }
                let is_name = |name: &str| name != field.name && globals.names.contains(&name);
                let context =
                    Context { is_name: &is_name, constants: &|name| globals.constants.get(name).cloned() };
                let kind = match counts.iter().find(|(name, _)| *name == field.name) {
                    Some((_, Type::CountOr(_, word))) => Type::CountOr(Interval::ALL, word),
                    Some(_) => Type::Count(Interval::ALL),
                    None => Type::Any,
                };
                let Some(variable) = Variable::read(field, &kind, &context, problems) else { continue };
                match variable.mentions().into_iter().find(|name| !is_name(name)) {
                    Some(stranger) => {
                        let others = globals.names.iter().copied().filter(|&name| name != field.name);
                        problems.add(variable.span.problem(unknown(
                            "other entry of [params]",
                            stranger,
                            others,
                        )));
                    }
                    None => variables.push(variable),
                }
            }
            if problems.keep(graph::sort_variables(&mut variables)).is_some() {
                variables.into_iter().for_each(|variable| globals.add(variable, problems));
            }
        }
        globals
    }

    fn add(&mut self, variable: Variable, problems: &mut Problems) {
        self.mentions.extend(variable.mentions().into_iter().map(|other| (variable.name, other)));
        if variable.is_swept() || variable.mentions().iter().any(|name| self.constants.get(name).is_none()) {
            self.varying.push(variable);
        } else if let Some(mut values) =
            problems.keep(variable.values(&|name| self.constants.get(name).cloned()))
        {
            self.constants.set(variable.name, values.remove(0));
        }
    }

    /// The varying ones that these names need, in order.
    pub fn needed_by(&self, names: impl IntoIterator<Item = Name>) -> Vec<&Variable> {
        let mut names: Vec<_> = names.into_iter().collect();
        let mut needed = Vec::new();
        for variable in self.varying.iter().rev() {
            if names.contains(&variable.name) {
                names.extend(variable.mentions());
                needed.insert(0, variable);
            }
        }
        needed
    }
}
