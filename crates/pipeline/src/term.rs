use hebbflow_api::{Expression, Name, Record, Type, Value, unknown};

use crate::setting::Range;
use crate::tree::{Item, Node};
use crate::{Located, Problem, hints, section};

/// One value as typed, with any expressions in it.
#[derive(Clone, Debug)]
pub enum Term {
    Literal(Value),
    Expression(Located<Expression>),
    List(Vec<Term>),
    /// A list of numbers, typed as a range.
    Range(Box<Range>),
    Record(Vec<(Name, Term)>),
}

pub type Lookup<'a> = dyn Fn(&str) -> Option<Value> + 'a;

impl Term {
    /// Text is an expression where a number is due. Where text could be meant, that depends on [`is_meant`].
    pub(crate) fn read(node: &Node, kind: &Type, is_name: &dyn Fn(&str) -> bool) -> Result<Term, Problem> {
        let term = match (&node.item, kind) {
            (Item::List(items), Type::List(item)) => Term::List(
                items.iter().map(|node| Term::read(node, item, is_name)).collect::<Result<_, _>>()?,
            ),
            (Item::Table(_), Type::List(item)) if item.is_numeric() => {
                Term::Range(Box::new(Range::read_as_list(node, item)?))
            }
            (_, Type::List(item)) => Term::List(vec![Term::read(node, item, is_name)?]),
            (Item::Table(fields), Type::Fields(_) | Type::FieldsOr(..) | Type::Map(_)) => {
                let read = |field: &crate::tree::Field| {
                    let kind = field_type(kind, field.name).map_err(|message| field.span.problem(message))?;
                    Ok((field.name, Term::read(&field.node, kind, is_name)?))
                };
                Term::Record(fields.iter().map(read).collect::<Result<_, Problem>>()?)
            }
            (Item::Value(text @ Value::Text(_)), _) if kind.is_numeric() && kind.admit(text).is_err() => {
                Term::Expression(section::expression(node)?)
            }
            (Item::Value(value @ Value::Text(text)), Type::Any | Type::Choice(_) | Type::Flag) => {
                let is_choice = *kind != Type::Any && kind.admit(value).is_ok();
                section::expression(node)
                    .ok()
                    .filter(|parsed| !is_choice && is_meant(&parsed.value, text, is_name))
                    .map_or(Term::Literal(value.clone()), Term::Expression)
            }
            (Item::Value(Value::Number(_)), Type::Any) if node.is_rounded_integer() => {
                return Err(node.span.problem("a number cannot hold all these digits; put them in quotes"));
            }
            (Item::Value(value), _) => Term::Literal(value.clone()),
            _ => return Err(node.span.problem(format!("expected {kind}"))),
        };
        if term.expressions().iter().any(|expression| !expression.value.names().is_empty()) {
            return Ok(term);
        }
        let value = term.evaluate(&|_| None)?;
        kind.admit(&value).map(Term::Literal).map_err(|message| {
            let sweep = value.text().and_then(|text| hints::as_sweep(text, kind));
            node.span.problem(sweep.map_or(message, |sweep| format!("a sweep stands in brackets: {sweep}")))
        })
    }

    pub fn literal(&self) -> Option<&Value> {
        if let Term::Literal(value) = self { Some(value) } else { None }
    }

    pub fn expressions(&self) -> Vec<&Located<Expression>> {
        match self {
            Term::Literal(_) => Vec::new(),
            Term::Expression(expression) => vec![expression],
            Term::List(items) => items.iter().flat_map(Term::expressions).collect(),
            Term::Range(range) => range.terms().iter().flat_map(Term::expressions).collect(),
            Term::Record(fields) => fields.iter().flat_map(|(_, term)| term.expressions()).collect(),
        }
    }

    pub fn evaluate(&self, lookup: &Lookup) -> Result<Value, Problem> {
        Ok(match self {
            Term::Literal(value) => value.clone(),
            Term::Expression(Located { value, span }) => {
                value.evaluate(lookup).map_err(|message| span.problem(message))?
            }
            Term::List(items) => {
                items.iter().map(|item| item.evaluate(lookup)).collect::<Result<Vec<_>, _>>()?.into()
            }
            Term::Range(range) => range.values(lookup)?.into(),
            Term::Record(fields) => fields
                .iter()
                .map(|(name, term)| Ok((*name, term.evaluate(lookup)?)))
                .collect::<Result<Record, Problem>>()?
                .into(),
        })
    }
}

/// Whether text that reads as an expression is meant as one. It is if it mentions a known name, if it is arithmetic on
/// numbers, or if it is in single quotes, which are how any other text is protected.
fn is_meant(expression: &Expression, text: &str, is_name: &dyn Fn(&str) -> bool) -> bool {
    let names = expression.names();
    match expression {
        Expression::Constant(value) => value.text().is_some() || text == "pi",
        _ if names.is_empty() => !is_date_or_span(text),
        _ => names.iter().any(|name| is_name(name)),
    }
}

/// Such as `2024-11-15`, `15/11/2024` or `10-20`.
fn is_date_or_span(text: &str) -> bool {
    let is_whole = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    text.split('-').all(is_whole) || (text.split('/').all(is_whole) && text.split('/').count() == 3)
}

fn field_type<'a>(table: &'a Type, name: &str) -> Result<&'a Type, String> {
    match table {
        Type::Fields(fields) | Type::FieldsOr(fields, _) => {
            match fields.iter().find(|field| field.name == name) {
                Some(field) => Ok(&field.kind),
                None => Err(unknown("key here", name, fields.iter().map(|field| field.name))),
            }
        }
        Type::Map(item) => Ok(item),
        other => Ok(other),
    }
}
