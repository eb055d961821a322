//! An expression on one set of values, which may be text.

use super::function::{FUNCTIONS, Function, extreme};
use super::{Expression, Operator};
use crate::{Value, unknown};

/// The number in a value, NaN for null.
pub fn numeric(value: &Value) -> Result<f64, String> {
    match value {
        Value::Null => Ok(f64::NAN),
        _ => value
            .number()
            .ok_or_else(|| format!("`{value}` is not a number, so it can only be compared with text")),
    }
}

impl Expression {
    /// Finds calls of unknown functions, or with the wrong number of arguments. `extra` lists those that the
    /// caller evaluates itself.
    pub fn check_calls(&self, extra: &[(&str, usize)]) -> Result<(), String> {
        if let Expression::Call(name, arguments) = self {
            let many = arguments.len().max(2);
            let special = [("if", 3), ("min", many), ("max", many)];
            let known: Vec<_> = FUNCTIONS
                .iter()
                .map(|&(name, _)| (name, 1))
                .chain(special)
                .chain(extra.iter().copied())
                .collect();
            if !known.contains(&(name, arguments.len())) {
                return Err(match known.iter().find(|known| known.0 == *name) {
                    Some((_, count)) => {
                        format!("`{name}` takes {count} argument(s), not {}", arguments.len())
                    }
                    None => unknown("function", name, known[2..].iter().map(|known| known.0)),
                });
            }
        }
        self.parts().iter().try_for_each(|part| part.check_calls(extra))
    }

    /// Null spreads through everything but `is_null`, and an `and` or `or` that its other side decides.
    /// A result that is not finite is null.
    pub fn evaluate(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<Value, String> {
        let number = |part: &Expression| numeric(&part.evaluate(lookup)?);
        match self {
            Expression::Constant(value) => Ok(value.clone()),
            Expression::Name(name) => lookup(name).ok_or_else(|| format!("`{name}` has no value here")),
            Expression::Binary(operator, sides) => {
                operator.apply(&sides[0].evaluate(lookup)?, &sides[1].evaluate(lookup)?)
            }
            Expression::Call(name, arguments) => match (*name, &arguments[..]) {
                ("is_null", [value]) => Ok(f64::from(value.evaluate(lookup)?.is_null()).into()),
                ("if", [condition, yes, no]) => match number(condition)? {
                    0.0 => no.evaluate(lookup),
                    condition if condition.is_nan() => Ok(Value::Null),
                    _ => yes.evaluate(lookup),
                },
                ("min" | "max", [first, rest @ ..]) if !rest.is_empty() => {
                    let next = |best, argument| Ok(extreme(*name == "max", best, number(argument)?));
                    rest.iter().try_fold(number(first)?, next).map(Value::from)
                }
                (_, arguments) => match (Function::named(name), arguments) {
                    (Some(function), [argument]) => Ok(function.of(number(argument)?).into()),
                    _ => Err(format!("`{name}` cannot be used here")),
                },
            },
        }
    }

    /// Whether a condition holds, or `None` if it is null.
    pub fn holds(&self, lookup: &dyn Fn(&str) -> Option<Value>) -> Result<Option<bool>, String> {
        let number = numeric(&self.evaluate(lookup)?)?;
        Ok((!number.is_nan()).then_some(number != 0.0))
    }
}

impl Operator {
    pub fn apply(self, left: &Value, right: &Value) -> Result<Value, String> {
        let compares_text = matches!(self, Operator::Equal | Operator::NotEqual)
            && left.number().is_none()
            && right.number().is_none();
        Ok(if !compares_text {
            self.of(numeric(left)?, numeric(right)?).into()
        } else if left.is_null() || right.is_null() {
            Value::Null
        } else {
            f64::from((left == right) == (self == Operator::Equal)).into()
        })
    }
}
