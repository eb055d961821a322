//! `within` and `pick`, for the kinds that look for a root.

use hebbflow_api::{Interval, Invalid, Param, Params, Resolver, Type, Value, round_to_digits};

pub fn params() -> [Param; 2] {
    [
        Param::new(
            "within",
            Type::list_of(Type::Real(Interval::ALL)),
            "looks only from one value to another: [a, b]",
        ),
        Param::new(
            "pick",
            Type::Choice(&["first", "last"]),
            "which of several roots; without it they give null",
        ),
    ]
}

pub fn resolve(cell: &mut Resolver) -> Result<(), Invalid> {
    cell.take("pick");
    match cell.take("within") {
        Value::Null => Ok(()),
        within if matches!(within.items(), [low, high] if low < high) => Ok(()),
        _ => Err(Invalid::new("within", "`within` takes two values, the lower first")),
    }
}

/// `range`, as far as `within` allows.
pub fn narrowed(params: &Params, range: [f64; 2]) -> [f64; 2] {
    match *params.items("within") {
        [Value::Number(low), Value::Number(high)] => [low.max(range[0]), high.min(range[1])],
        _ => range,
    }
}

/// The root that is meant, of some in rising order, or why there is none.
pub fn pick<T>(
    params: &Params,
    mut roots: Vec<T>,
    place: impl Fn(&T) -> f64,
    otherwise: impl FnOnce() -> String,
) -> Result<T, String> {
    match params.text("pick") {
        "" if roots.len() > 1 => {
            let places: Vec<_> = roots
                .iter()
                .take(6)
                .map(|root| Value::from(round_to_digits(place(root), 4)).to_string())
                .collect();
            return Err(format!(
                "{} roots, at {}; choose with `pick` or `within`",
                roots.len(),
                places.join(", ")
            ));
        }
        "last" => {}
        _ => roots.truncate(1),
    }
    roots.pop().ok_or_else(otherwise)
}
