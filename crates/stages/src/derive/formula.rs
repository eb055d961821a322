//! The functions of a formula that look at more than one row.

use hebbflow_api::{Expression, Name};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    Mean,
    Std,
    Sum,
    Extreme(Extreme),
    /// Where on an axis the extreme is.
    Place(Extreme, Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Min,
    Max,
}

/// What its places are: the rows, or the parts that remain after `over`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Rows,
    Parts,
}

pub enum Call<'a> {
    Reduce(Reduction, &'a Expression),
    Derivative { of: &'a Expression, axis: Name },
}

const SIGNATURES: [(&str, usize); 8] =
    [("mean", 1), ("std", 1), ("sum", 1), ("min", 1), ("max", 1), ("argmin", 2), ("argmax", 2), ("d", 2)];

impl Call<'_> {
    pub fn of(part: &Expression) -> Result<Option<Call<'_>>, String> {
        let Expression::Call(function, arguments) = part else { return Ok(None) };
        let axis = |argument: &Expression| match argument {
            Expression::Name(axis) => Ok(*axis),
            _ => Err(format!("the second argument of `{function}` is the name of an axis")),
        };
        let reduction = match (*function, &arguments[..]) {
            ("d", [of, along]) => return Ok(Some(Call::Derivative { of, axis: axis(along)? })),
            ("mean", [_]) => Reduction::Mean,
            ("std", [_]) => Reduction::Std,
            ("sum", [_]) => Reduction::Sum,
            ("min", [_]) => Reduction::Extreme(Extreme::Min),
            ("max", [_]) => Reduction::Extreme(Extreme::Max),
            ("argmin", [_, along]) => Reduction::Place(Extreme::Min, axis(along)?),
            ("argmax", [_, along]) => Reduction::Place(Extreme::Max, axis(along)?),
            _ => return Ok(None),
        };
        Ok(Some(Call::Reduce(reduction, &arguments[0])))
    }
}

pub fn check(formula: &Expression, level: Level) -> Result<(), String> {
    formula.check_calls(&SIGNATURES)?;
    check_nesting(formula, level)
}

fn check_nesting(part: &Expression, level: Level) -> Result<(), String> {
    match (Call::of(part)?, part) {
        (Some(Call::Reduce(..)), Expression::Call(function, _)) if level == Level::Rows => Err(format!(
            "`{function}` removes the axes in `over`, so it needs `over` and cannot stand inside another like it"
        )),
        (Some(Call::Reduce(_, argument)), _) => check_nesting(argument, Level::Rows),
        _ => part.parts().iter().try_for_each(|inner| check_nesting(inner, level)),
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
            // One that is made from its own name shows that the input has that name, even if it is not known yet.
            .filter(|(_, formula)| !formula.names().contains(&used))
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
