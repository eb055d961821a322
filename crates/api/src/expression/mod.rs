//! Ordinary mathematics: `1/2` is 0.5, `-2^2` is −4, and a comparison is 0 or 1.

mod derivative;
mod evaluate;
mod function;
mod graph;
mod parse;
mod program;

use std::fmt;

pub use derivative::Slope;
pub use function::Function;
pub use graph::{Graph, Step};
pub use program::{Input, Overflow, Program};

use crate::{Name, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

/// Each spelling of an operator, the usual one first, and how tightly it binds.
const OPERATORS: [(&str, Operator, u8); 17] = [
    ("or", Operator::Or, 1),
    ("||", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("&&", Operator::And, 2),
    ("==", Operator::Equal, 4),
    ("!=", Operator::NotEqual, 4),
    ("<=", Operator::AtMost, 4),
    (">=", Operator::AtLeast, 4),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("^", Operator::Power, 8),
    ("**", Operator::Power, 8),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Constant(Value),
    Name(Name),
    Binary(Operator, Box<[Expression; 2]>),
    /// Also `-x` and `not x`, as calls of `-` and `not`.
    Call(Name, Vec<Expression>),
}

impl Expression {
    /// What a name means in every expression, so that none could read a column or a parameter of that name.
    pub fn constant_named(name: &str) -> Option<Value> {
        match name {
            "true" | "false" => Some((name == "true").into()),
            "pi" => Some(std::f64::consts::PI.into()),
            _ => None,
        }
    }

    pub fn parts(&self) -> &[Expression] {
        match self {
            Expression::Binary(_, sides) => &sides[..],
            Expression::Call(_, arguments) => arguments,
            _ => &[],
        }
    }

    /// The names that it mentions, each once.
    pub fn names(&self) -> Vec<Name> {
        let mut names = if let Expression::Name(name) = self { vec![*name] } else { Vec::new() };
        for name in self.parts().iter().flat_map(Expression::names) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Writes in the names that have a value.
    pub fn substitute(&self, value: &dyn Fn(Name) -> Option<Value>) -> Expression {
        self.replace(&|name| value(name).map(Expression::Constant))
    }

    /// Puts other expressions in the place of some names.
    pub fn replace(&self, value: &dyn Fn(Name) -> Option<Expression>) -> Expression {
        let Ok(replaced) = self.rewrite::<std::convert::Infallible>(&mut |part| match part {
            Expression::Name(name) => Ok(value(name)),
            _ => Ok(None),
        });
        replaced
    }

    /// Puts other expressions in the place of the outermost parts that `change` has one for.
    pub fn rewrite<E>(
        &self,
        change: &mut dyn FnMut(&Expression) -> Result<Option<Expression>, E>,
    ) -> Result<Expression, E> {
        Ok(match (change(self)?, self) {
            (Some(changed), _) => changed,
            (None, Expression::Binary(operator, sides)) => Expression::Binary(
                *operator,
                Box::new([sides[0].rewrite(change)?, sides[1].rewrite(change)?]),
            ),
            (None, Expression::Call(name, arguments)) => {
                let arguments = arguments.iter().map(|argument| argument.rewrite(change));
                Expression::Call(name, arguments.collect::<Result<_, E>>()?)
            }
            (None, _) => self.clone(),
        })
    }

    /// `a and b` as `a` and `b`.
    pub fn conjuncts(&self) -> Vec<&Expression> {
        match self {
            Expression::Binary(Operator::And, sides) => {
                sides.iter().flat_map(Expression::conjuncts).collect()
            }
            _ => vec![self],
        }
    }

    fn binding(&self) -> u8 {
        match self {
            Expression::Constant(Value::Number(..0.0)) => parse::MINUS,
            Expression::Binary(operator, _) => operator.usual().1,
            Expression::Call("not", _) => parse::NOT,
            Expression::Call("-", _) => parse::MINUS,
            _ => u8::MAX,
        }
    }

    fn write_within(&self, out: &mut fmt::Formatter, binding: u8) -> fmt::Result {
        if self.binding() < binding { write!(out, "({self})") } else { write!(out, "{self}") }
    }
}

impl Operator {
    fn usual(self) -> (&'static str, u8) {
        OPERATORS
            .iter()
            .find(|spelling| spelling.1 == self)
            .map_or(("", 0), |&(text, _, binding)| (text, binding))
    }
}

/// One spelling, which reads back as the same expression.
impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Expression::Constant(Value::Text(text)) if text.contains('\'') => write!(out, "\"{text}\""),
            Expression::Constant(Value::Text(text)) => write!(out, "'{text}'"),
            Expression::Constant(value) => write!(out, "{value}"),
            Expression::Name(name) => out.write_str(name),
            Expression::Binary(operator, sides) => {
                let (text, binding) = operator.usual();
                let (power, comparison) = (*operator == Operator::Power, binding == parse::COMPARISON);
                sides[0].write_within(out, binding + u8::from(power || comparison))?;
                write!(out, " {text} ")?;
                sides[1].write_within(out, binding + u8::from(!power))
            }
            Expression::Call(prefix @ ("-" | "not"), arguments) if arguments.len() == 1 => {
                out.write_str(if *prefix == "-" { "-" } else { "not " })?;
                arguments[0].write_within(out, self.binding())
            }
            Expression::Call(function, arguments) => {
                write!(
                    out,
                    "{function}({})",
                    arguments.iter().map(Expression::to_string).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}
