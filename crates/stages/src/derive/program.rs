//! A formula, split at the functions that look at more than one row.

use hebbflow_api::{Expression, Name, intern};

const REDUCTIONS: [(&str, usize); 7] =
    [("mean", 1), ("std", 1), ("sum", 1), ("min", 1), ("max", 1), ("argmin", 2), ("argmax", 2)];

/// An expression that is evaluated one place at a time, in which `#0`, `#1`… stand for `calls`.
pub struct Program {
    pub expression: Expression,
    pub calls: Vec<Call>,
    /// Whether its places are the parts that remain after `over`, rather than the rows.
    pub on_parts: bool,
}

pub struct Call {
    pub placeholder: Name,
    pub function: Name,
    pub argument: Program,
    pub axis: Option<Name>,
}

impl Program {
    pub fn new(formula: &Expression, on_parts: bool) -> Result<Program, String> {
        formula.check_calls(&[&REDUCTIONS[..], &[("d", 2)]].concat())?;
        let mut calls = Vec::new();
        Ok(Program { expression: split(formula, on_parts, &mut calls)?, calls, on_parts })
    }
}

fn split(formula: &Expression, on_parts: bool, calls: &mut Vec<Call>) -> Result<Expression, String> {
    match formula {
        Expression::Call(function, arguments)
            if *function == "d" || REDUCTIONS.contains(&(function, arguments.len())) =>
        {
            if *function != "d" && !on_parts {
                return Err(format!(
                    "`{function}` removes the axes in `over`, so it needs `over` and cannot stand inside another like it"
                ));
            }
            let axis = match arguments.get(1) {
                Some(Expression::Name(axis)) => Some(*axis),
                Some(_) => return Err(format!("the second argument of `{function}` is the name of an axis")),
                None => None,
            };
            let (placeholder, argument) = (
                intern(&format!("#{}", calls.len())),
                Program::new(&arguments[0], on_parts && *function == "d")?,
            );
            calls.push(Call { placeholder, function, argument, axis });
            Ok(Expression::Name(placeholder))
        }
        Expression::Call(function, arguments) => Ok(Expression::Call(
            function,
            arguments.iter().map(|argument| split(argument, on_parts, calls)).collect::<Result<_, _>>()?,
        )),
        Expression::Binary(operator, sides) => Ok(Expression::Binary(
            *operator,
            Box::new([split(&sides[0], on_parts, calls)?, split(&sides[1], on_parts, calls)?]),
        )),
        _ => Ok(formula.clone()),
    }
}

pub fn derivative_axes(formula: &Expression) -> Vec<Name> {
    let own = if let Expression::Call("d", arguments) = formula {
        arguments.get(1).map(Expression::names)
    } else {
        None
    };
    own.into_iter().flatten().chain(formula.parts().iter().flat_map(derivative_axes)).collect()
}

/// Writes in the stage's other columns. The input's columns, and a column's own name, keep their meaning.
pub fn inlined(
    name: Name,
    formula: &Expression,
    all: &[(Name, Expression)],
    input: &[Name],
) -> Result<Expression, String> {
    let definition = |used: Name| {
        all.iter()
            .find(|(other, _)| *other == used && used != name && !input.contains(&used))
            .map(|(_, formula)| formula.clone())
    };
    let mut formula = formula.clone();
    for _ in 0..=all.len() {
        if formula.names().into_iter().all(|used| definition(used).is_none()) {
            return Ok(formula);
        }
        // Reading it back holds it to the limits of any expression.
        formula = Expression::parse(&formula.replace(&definition).to_string())?;
    }
    Err("the columns that it uses are defined by each other".to_owned())
}
