use super::{Expression, Operator};
use crate::{Value, tidy, unknown};

type Function = fn(f64) -> f64;

/// Rounding first tidies, so that `floor(0.29 * 100)` is 29.
const FUNCTIONS: [(&str, Function); 23] = [
    ("-", |x| -x),
    ("not", |x| f64::from(x == 0.0)),
    ("abs", f64::abs),
    ("sign", |x| f64::from(x > 0.0) - f64::from(x < 0.0)),
    ("round", |x| libm::round(near_whole(x))),
    ("floor", |x| libm::floor(near_whole(x))),
    ("ceil", |x| libm::ceil(near_whole(x))),
    ("sqrt", libm::sqrt),
    ("exp", libm::exp),
    ("log", libm::log),
    ("ln", libm::log),
    ("log2", libm::log2),
    ("log10", libm::log10),
    ("sin", libm::sin),
    ("cos", libm::cos),
    ("tan", libm::tan),
    ("atan", libm::atan),
    ("sinh", libm::sinh),
    ("cosh", libm::cosh),
    ("tanh", libm::tanh),
    ("atanh", libm::atanh),
    ("erf", libm::erf),
    ("erfc", libm::erfc),
];

fn near_whole(x: f64) -> f64 {
    if x.abs() < 1e10 { tidy(x) } else { x }
}

/// The number in a value, NaN for null.
fn numeric(value: &Value) -> Result<f64, String> {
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
            let special = [("if", 3), ("is_null", 1), ("min", many), ("max", many)];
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
                ("min" | "max", [_, _, ..]) => {
                    let numbers = arguments.iter().map(number).collect::<Result<Vec<_>, _>>()?;
                    let extreme =
                        numbers.iter().copied().reduce(if *name == "min" { f64::min } else { f64::max });
                    Ok(extreme.filter(|_| numbers.iter().all(|number| !number.is_nan())).into())
                }
                (_, arguments) => match (FUNCTIONS.iter().find(|known| known.0 == *name), arguments) {
                    (Some((_, function)), [argument]) => {
                        Ok(Some(number(argument)?).filter(|x| !x.is_nan()).map(function).into())
                    }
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
        let truth = |holds: bool| Ok(f64::from(holds).into());
        if matches!(self, Operator::Equal | Operator::NotEqual)
            && left.number().is_none()
            && right.number().is_none()
        {
            return if left.is_null() || right.is_null() {
                Ok(Value::Null)
            } else {
                truth((left == right) == (self == Operator::Equal))
            };
        }
        let (a, b) = (numeric(left)?, numeric(right)?);
        // Comparing to 12 digits lets `alpha == 3 * 0.1` find 0.3.
        let order =
            || if (a - b).abs() > 1e-11 * a.abs() { a.total_cmp(&b) } else { tidy(a).total_cmp(&tidy(b)) };
        match self {
            Operator::And if a == 0.0 || b == 0.0 => truth(false),
            Operator::Or if a.abs() > 0.0 || b.abs() > 0.0 => truth(true),
            _ if a.is_nan() || b.is_nan() => Ok(Value::Null),
            Operator::And | Operator::Or => truth(self == Operator::And),
            Operator::Equal => truth(order().is_eq()),
            Operator::NotEqual => truth(order().is_ne()),
            Operator::Less => truth(order().is_lt()),
            Operator::AtMost => truth(order().is_le()),
            Operator::Greater => truth(order().is_gt()),
            Operator::AtLeast => truth(order().is_ge()),
            Operator::Add => Ok((a + b).into()),
            Operator::Subtract => Ok((a - b).into()),
            Operator::Multiply => Ok((a * b).into()),
            Operator::Divide => Ok((a / b).into()),
            Operator::Remainder => Ok((a - b * libm::floor(a / b)).into()),
            Operator::Power => Ok(libm::pow(a, b).into()),
        }
    }
}
