mod compiled;
mod model;

use hebbflow_analysis::{Goal, NoFit, Points, exponential, fit, logarithm};
use hebbflow_api::{
    About, COUNT, Cell, Cost, Expression, Interval, Invalid, Measurement, Name, Output, Param, Params, Reads,
    Record, Resolver, Result, Role, SAMPLE, STATUS, Shape, Stage, Type, anyhow, code, intern, unknown,
};

use self::compiled::Compiled;
use self::model::{Form, LINEAR, Model, POWER_LAW, X, names_in, variables};
use crate::fitted_points::FittedPoints;

pub struct Fit;

const CHI2: Name = "chi2_dof";
const RANGE: [Name; 2] = ["x_min", "x_max"];
const CURVE: Name = "curve";
/// The table's other columns, which no parameter of a formula may be called.
const TAKEN: [Name; 12] =
    [CHI2, RANGE[0], RANGE[1], CURVE, STATUS, COUNT, SAMPLE, "model", "x", "y", "guess", "over"];

impl Stage for Fit {
    fn about(&self) -> About {
        let names = || Type::list_of(Type::Text);
        About {
            name: "fit",
            summary: "A law fitted to the means by least squares, with errors that follow from the points'.",
            reads: Reads::Rows,
            makes: None,
            params: vec![
                Param::new(
                    "model",
                    Type::Formula,
                    "power-law, linear, or a formula in x and the names of `guess`",
                )
                .required(),
                Param::new("x", names(), "a column, or several; the axis that each varies along is removed")
                    .required()
                    .fixed(),
                Param::new("y", Type::Text, "the column that is fitted").required(),
                Param::new(
                    "correction",
                    Type::Real(Interval::closed(-100.0, 100.0)),
                    "for a power law, ω in A x^ν (1 + B x^ω)",
                ),
                Param::new(
                    "guess",
                    Type::Map(Box::new(Type::Real(Interval::ALL))),
                    "for a formula, its parameters and rough values of them",
                ),
                Param::new("over", names(), "the axes to remove, where x varies along several").fixed(),
            ],
            columns: &[
                ("exponent, amplitude, correction_amplitude", "ν, A and B of a power law"),
                ("slope, intercept", "of a line; a formula has the names of `guess`"),
                ("exponent_X, slope_X", "with several variables, one for each"),
                (
                    "chi2_dof",
                    "χ² per degree of freedom, which never rescales an error; without errors, the residual variance",
                ),
                ("x_min, x_max", "the range of the points, for one variable"),
                ("curve", "the fitted law, as an expression in x or in the several variables"),
            ],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let param = if fixed.get("over").is_some_and(|over| !over.items().is_empty()) { "over" } else { "x" };
        let axes = fixed.get(param).into_iter().flat_map(names_in);
        Ok(Shape { removes: axes.map(|axis| (param, axis)).collect(), ..Default::default() })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let columns = resolve_columns(cell)?;
        cell.take_column("y")?;
        cell.take("over");
        let typed = cell.peek("model");
        let typed = typed.text().unwrap_or_default();
        match typed.trim().to_lowercase().as_str() {
            LINEAR => cell.set("model", LINEAR),
            POWER_LAW => resolve_power_law(cell, &columns)?,
            _ => resolve_formula(cell, typed, &columns)?,
        }
        let model = Model::of(&cell.params()).map_err(Invalid::at("model"))?;
        if let Some(name) = model.variables.iter().find(|name| model.parameters.contains(name)) {
            return Err(Invalid::new(
                "x",
                format!("`{name}` is also a parameter of this law; use a formula"),
            ));
        }
        cell.outputs(model.parameters);
        cell.outputs_as(Role::Diagnostic, [CHI2]);
        if columns.len() == 1 {
            cell.outputs_as(Role::Diagnostic, RANGE);
        }
        cell.outputs_as(Role::Law, [CURVE]);
        cell.analyse();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let model = Model::of(cell.params)?;
        let law = Compiled::new(&model.fitted, &model.parameters, &model.variables)
            .map_err(|message| anyhow!(message))?;
        let mut read = FittedPoints::read(cell.rows()?, &model.columns, intern(cell.params.text("y")))?;
        if let Some(cause) = read.null_cause() {
            return Ok(Output::null(&cause));
        }
        let is_power = model.form == Form::Power;
        if is_power {
            if let Some(point) = first_not_positive(&read) {
                let place = read.place(point);
                return Ok(Output::null(&format!(
                    "a power law needs positive x and y, unlike at {place}; use `where`, or a formula"
                )));
            }
            read.y.iter_mut().for_each(|y| *y = logarithm(y));
        }

        // With a large correction, a power law is one of the exponent ν + ω.
        let goal = if is_power { Goal::Nearest } else { Goal::Lowest };
        let points = Points { x: &read.x, y: &read.y, members: &read.members };
        let mut found = match fit(&law, points, &model.guess, goal) {
            Ok(found) => found,
            Err(failure) => return Ok(Output::null(&cause(failure, &model, &read))),
        };
        if is_power {
            let amplitude = &mut found.parameters[model.columns.len()];
            *amplitude = exponential(amplitude);
        }
        Ok(output(&model, &read, &found.parameters, found.chi2_dof))
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 2e-3, bytes: 0.0 }
    }
}

/// Hashes `x` as a name if it is one, so that the table shows it so.
fn resolve_columns(cell: &mut Resolver) -> Result<Vec<Name>, Invalid> {
    let typed = cell.peek("x");
    let columns = names_in(&typed);
    for (index, column) in columns.iter().enumerate() {
        cell.read_column("x", column)?;
        if columns[..index].contains(column) {
            return Err(Invalid::new("x", format!("`{column}` is listed twice; remove one")));
        }
    }
    match columns[..] {
        [] => return Err(Invalid::new("x", "`x` is empty; name the column that y depends on")),
        [only] => cell.set("x", only),
        _ => cell.set("x", typed),
    }
    Ok(columns)
}

fn resolve_power_law(cell: &mut Resolver, columns: &[Name]) -> Result<(), Invalid> {
    match cell.take("correction").number() {
        Some(0.0) => return Err(Invalid::new("correction", "x⁰ corrects nothing; remove `correction`")),
        Some(_) if columns.len() > 1 => {
            return Err(Invalid::new(
                "correction",
                "`correction` is for one variable; write the law as a formula",
            ));
        }
        _ => cell.set("model", POWER_LAW),
    }
    Ok(())
}

/// Hashes the formula in one spelling, with `x` for its variable if it has only one.
fn resolve_formula(cell: &mut Resolver, text: &str, columns: &[Name]) -> Result<(), Invalid> {
    let parameters: Vec<_> = cell.take("guess").fields().iter().map(|(name, _)| *name).collect();
    if parameters.is_empty() {
        let mend = unknown("model", text, [POWER_LAW, LINEAR]);
        return Err(Invalid::new(
            "model",
            format!("{mend} A formula needs its parameters: guess = {{ a = 1 }}"),
        ));
    }
    let variables = variables(columns);
    let known = [&parameters[..], columns, &variables[..]].concat();
    let typed = cell.formula("model", text, &known)?;
    typed.check_calls(&[]).map_err(|message| Invalid::new("model", message))?;
    let used = typed.names();
    if let Some(name) = used.iter().find(|name| !known.contains(name)) {
        let offered = parameters.iter().chain(columns).copied();
        return Err(Invalid::new("model", unknown("variable or entry of `guess`", name, offered)));
    }
    let is_an_error = |name: &Name| name.strip_suffix("_err").is_some_and(|of| parameters.contains(&of));
    let is_taken = |name: &Name| columns.contains(name) || TAKEN.contains(name) || is_an_error(name);
    if let Some(name) = parameters.iter().find(|name| !used.contains(name) || is_taken(name)) {
        let message = format!("`{name}` is not a free name in the formula; use it there, or rename it");
        return Err(Invalid::new("guess", message));
    }
    let formula = typed.replace(&|name| (columns == [name]).then_some(Expression::Name(X)));
    Compiled::new(&formula, &parameters, &variables).map_err(|message| Invalid::new("model", message))?;
    cell.set("model", formula.to_string().as_str());
    Ok(())
}

fn first_not_positive(read: &FittedPoints) -> Option<usize> {
    (0..read.y.len())
        .find(|&point| read.y[point].value <= 0.0 || read.x.iter().any(|x| x.values[point] <= 0.0))
}

fn cause(failure: NoFit, model: &Model, read: &FittedPoints) -> String {
    match failure {
        NoFit::TooFewPoints => {
            format!("{} parameters cannot be fitted to {} point(s)", model.parameters.len(), read.y.len())
        }
        NoFit::MissingError(point) => read.missing_error(point),
        NoFit::NoValue(point) => format!(
            "the law has no value at {}; improve `guess`, or leave the point out with `where`",
            read.place(point)
        ),
        NoFit::Undetermined(parameter) => format!(
            "the points do not determine every parameter: the fit is as good with another {}",
            model.parameters[parameter]
        ),
        NoFit::NoMinimum => {
            "the fit does not converge: no minimum was found; try a law with fewer parameters, or a better `guess`"
                .to_owned()
        }
    }
}

fn output(model: &Model, read: &FittedPoints, parameters: &[Measurement], chi2_dof: Option<f64>) -> Output {
    let mut output = Output::default();
    for (name, parameter) in model.parameters.iter().zip(parameters) {
        read.add_result(&mut output, name, parameter);
    }
    match chi2_dof {
        Some(chi2) => output.exact(CHI2, chi2),
        None => output.status("no degree of freedom is left for chi2_dof"),
    }
    if let [x] = &read.x[..] {
        output.exact(RANGE[0], x.values.iter().copied().reduce(f64::min));
        output.exact(RANGE[1], x.values.iter().copied().reduce(f64::max));
    }
    output.exact(CURVE, model.law(parameters, &read.x).to_string().as_str());
    output
}
