//! The laws that a fit's `model` can name.

use hebbflow_analysis::Variable;
use hebbflow_api::{
    Expression, Measurement, Name, Operator, Params, Result, Value, anyhow, intern, round_to_digits,
};

pub const LINEAR: &str = "linear";
pub const POWER_LAW: &str = "power-law";
/// What a formula calls its variable if it has only one.
pub const X: Name = "x";

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Linear,
    /// It is fitted to ln y, and its `amplitude` is the logarithm's until the fit is done.
    Power,
    Formula,
}

pub struct Model {
    pub form: Form,
    /// The input's columns.
    pub columns: Vec<Name>,
    /// What the formulas call those.
    pub variables: Vec<Name>,
    pub parameters: Vec<Name>,
    pub guess: Vec<f64>,
    /// y.
    pub curve: Expression,
    /// What is compared with the points: y, or its logarithm.
    pub fitted: Expression,
}

/// The names in a value that is one name, or a list of them.
pub fn names_in(value: &Value) -> Vec<Name> {
    value.items_and_itself().filter_map(Value::text).map(intern).collect()
}

/// What formulas call these columns.
pub fn variables(columns: &[Name]) -> Vec<Name> {
    if columns.len() == 1 { vec![X] } else { columns.to_vec() }
}

/// Enough for a law whose terms do not cancel.
const DIGITS_OF_A_LAW: usize = 10;
/// The share of a law's range that rounding may move it by.
const SHIFT_OF_A_LAW: f64 = 1e-6;

impl Model {
    /// The curve with these values written in. They are rounded, unless that would show at the points `x`.
    pub fn law(&self, parameters: &[Measurement], x: &[Variable]) -> Expression {
        let with = |written: fn(f64) -> f64| {
            self.curve.substitute(&|name: Name| {
                let place = self.parameters.iter().position(|parameter| *parameter == name)?;
                Some(Value::from(written(parameters[place].value)))
            })
        };
        let whole = with(|value| value);
        let rounded = with(|value| round_to_digits(value, DIGITS_OF_A_LAW));
        let count = x.first().map_or(0, |first| first.values.len());
        let [first, middle, last] = [0, count / 2, count.saturating_sub(1)].map(|point| {
            let lookup = |name: &str| {
                let place = self.variables.iter().position(|variable| *variable == name)?;
                Some(Value::from(*x[place].values.get(point)?))
            };
            [&whole, &rounded]
                .map(|law| law.evaluate(&lookup).ok().and_then(|y| y.number()).unwrap_or(f64::NAN))
        });
        let range = (middle[0] - first[0]).abs().max((last[0] - first[0]).abs());
        let shows =
            |[whole, rounded]: [f64; 2]| range > 0.0 && (rounded - whole).abs() > SHIFT_OF_A_LAW * range;
        if [first, middle, last].into_iter().any(shows) { whole } else { rounded }
    }

    pub fn of(params: &Params) -> Result<Model> {
        let columns = params.own.get("x").map(names_in).ok_or_else(|| anyhow!("the fit has no `x`"))?;
        Ok(match params.text("model") {
            LINEAR => Model::line(columns),
            POWER_LAW => Model::power_law(columns, params.own_number("correction")),
            text => {
                let curve = Expression::parse(text).map_err(|message| anyhow!(message))?;
                let guess = params.own.get("guess").map_or(&[][..], Value::fields);
                Model {
                    form: Form::Formula,
                    variables: variables(&columns),
                    columns,
                    parameters: guess.iter().map(|(name, _)| *name).collect(),
                    guess: guess.iter().filter_map(|(_, value)| value.number()).collect(),
                    fitted: curve.clone(),
                    curve,
                }
            }
        })
    }

    /// intercept + Σ slope × x.
    fn line(columns: Vec<Name>) -> Model {
        let variables = variables(&columns);
        let mut parameters = one_for_each("slope", &columns);
        let mut curve = Expression::Name("intercept");
        for (&slope, &x) in parameters.iter().zip(&variables) {
            curve = add(curve, multiply(Expression::Name(slope), Expression::Name(x)));
        }
        parameters.push("intercept");
        let guess = vec![0.0; parameters.len()];
        Model { form: Form::Linear, columns, variables, parameters, guess, fitted: curve.clone(), curve }
    }

    /// amplitude × Π x^exponent × (1 + correction_amplitude × x^correction).
    fn power_law(columns: Vec<Name>, correction: Option<f64>) -> Model {
        let variables = variables(&columns);
        let mut parameters = one_for_each("exponent", &columns);
        let mut curve = Expression::Name("amplitude");
        let mut fitted = curve.clone();
        for (&exponent, &x) in parameters.iter().zip(&variables) {
            curve = multiply(curve, power(x, Expression::Name(exponent)));
            fitted = add(fitted, multiply(Expression::Name(exponent), log(Expression::Name(x))));
        }
        parameters.push("amplitude");
        if let Some(omega) = correction {
            parameters.push("correction_amplitude");
            let term = multiply(Expression::Name("correction_amplitude"), power(X, number(omega)));
            let factor = add(number(1.0), term);
            curve = multiply(curve, factor.clone());
            fitted = add(fitted, log(factor));
        }
        let guess = vec![0.0; parameters.len()];
        Model { form: Form::Power, columns, variables, parameters, guess, curve, fitted }
    }
}

/// `slope` for one column; `slope_N` and `slope_T` for several.
fn one_for_each(name: Name, columns: &[Name]) -> Vec<Name> {
    match columns {
        [_] => vec![name],
        _ => columns.iter().map(|column| intern(&format!("{name}_{column}"))).collect(),
    }
}

fn number(value: f64) -> Expression {
    Expression::Constant(value.into())
}

fn add(a: Expression, b: Expression) -> Expression {
    Expression::Binary(Operator::Add, Box::new([a, b]))
}

fn multiply(a: Expression, b: Expression) -> Expression {
    Expression::Binary(Operator::Multiply, Box::new([a, b]))
}

fn power(base: Name, exponent: Expression) -> Expression {
    Expression::Binary(Operator::Power, Box::new([Expression::Name(base), exponent]))
}

fn log(argument: Expression) -> Expression {
    Expression::Call("log", vec![argument])
}
