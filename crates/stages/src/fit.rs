use hebbflow_analysis::{Data, Law};
use hebbflow_api::{
    About, Cell, Cost, Expression, Interval, Invalid, Measurement, Name, Output, Param, Params, REPLICATES,
    Reads, Record, Resampler, Resolver, Result, Shape, Stage, Type, Value, anyhow, code, intern,
    round_to_digits, unknown,
};

pub struct Fit;

const DESCRIPTIONS: [Name; 4] = ["chi2_dof", "x_min", "x_max", "curve"];

impl Stage for Fit {
    fn about(&self) -> About {
        About {
            name: "fit",
            summary: "A law fitted to the means, with errors from resampling whole samples.",
            reads: Reads::Rows,
            makes: None,
            params: vec![
                Param::new(
                    "model",
                    Type::Formula,
                    "power-law, linear, or a formula in x and the names of `guess`",
                )
                .required(),
                Param::new("x", Type::Text, "a column; the axis that it varies along is removed")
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
                    "for a formula, its parameters and their first values",
                ),
                Param::new(
                    "over",
                    Type::list_of(Type::Text),
                    "the axes to remove, where x varies along several",
                )
                .fixed(),
            ],
            columns: &[
                ("exponent, amplitude, correction_amplitude", "ν, A and B of a power law"),
                ("slope, intercept", "of a line; a formula has the names of `guess`"),
                (
                    "chi2_dof",
                    "χ² per degree of freedom, which never rescales an error; without errors, the residual variance",
                ),
                ("x_min, x_max, curve", "the range of the points, and the fitted law as an expression in x"),
            ],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let (param, axes) = match fixed.get("over").map(Value::items) {
            Some(axes @ [_, ..]) => ("over", axes),
            _ => ("x", fixed.get("x").map_or(&[][..], std::slice::from_ref)),
        };
        Ok(Shape {
            removes: axes.iter().filter_map(|axis| Some((param, intern(axis.text()?)))).collect(),
            ..Default::default()
        })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let x = cell.take_column("x")?;
        cell.take_column("y")?;
        cell.take("over");
        let typed = cell.peek("model");
        match typed.text().unwrap_or_default().trim().to_lowercase().as_str() {
            "linear" => cell.set("model", "linear"),
            "power-law" if cell.take("correction") == 0.0.into() => {
                return Err(Invalid::new("correction", "x⁰ corrects nothing; remove `correction`"));
            }
            "power-law" => cell.set("model", "power-law"),
            _ => resolve_formula(cell, typed.text().unwrap_or_default(), x)?,
        }
        cell.outputs(parameter_names(&cell.params()).into_iter().chain(DESCRIPTIONS));
        cell.use_seed();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (params, names) = (cell.params, parameter_names(cell.params));
        let resampler = Resampler::new(cell.rows()?, cell.seed);
        let (x, y) = (resampler.numbers(params.text("x"))?, resampler.numbers(params.text("y"))?);
        if let Some((x, _)) = x.iter().zip(&y).find(|(x, y)| (x.value + y.value).is_nan()) {
            let place = if x.value.is_nan() {
                format!("{} is null", params.text("x"))
            } else {
                format!("{} is null at {} = {}", params.text("y"), params.text("x"), x.value)
            };
            return Ok(Output::null(&format!("{place}; leave such points out with `where`")));
        }
        let formula = Expression::parse(match (params.text("model"), params.optional("correction")) {
            ("linear", _) => "intercept + slope * x",
            ("power-law", None) => "amplitude * x ^ exponent",
            ("power-law", Some(_)) => {
                "amplitude * x ^ exponent * (1 + correction_amplitude * x ^ correction)"
            }
            (formula, _) => formula,
        })
        .map_err(|message| anyhow!(message))?;
        let parameter = |name: &str, values: &[f64]| {
            names.iter().position(|known| *known == name).map(|index| values[index])
        };
        let function = |x: f64, values: &[f64]| {
            let value = formula.evaluate(&|name| Some(parameter(name, values).unwrap_or(x).into()));
            value.ok().and_then(|value| value.number()).unwrap_or(f64::NAN)
        };
        let law = match params.text("model") {
            "linear" => Law::Linear,
            "power-law" => Law::Power { correction: params.optional("correction") },
            _ => Law::Formula {
                function: &function,
                guess: params
                    .get("guess")
                    .map_or(&[][..], Value::fields)
                    .iter()
                    .filter_map(|(_, guess)| guess.number())
                    .collect(),
            },
        };
        let mut output = Output::default();
        if let Some(values) = fit(&law, &names, &x, &y, &mut output) {
            output.exact("x_min", x.iter().map(|x| x.value).reduce(f64::min));
            output.exact("x_max", x.iter().map(|x| x.value).reduce(f64::max));
            let number = |name: Name| {
                parameter(name, &values).or(params.optional(name).filter(|_| name == "correction"))
            };
            output.exact(
                "curve",
                formula
                    .substitute(&|name| Some(round_to_digits(number(name)?, 10).into()))
                    .to_string()
                    .as_str(),
            );
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 1e-2, bytes: 0.0 }
    }
}

fn parameter_names(params: &Params) -> Vec<Name> {
    match (params.text("model"), params.own.get("guess")) {
        (_, Some(guess)) => guess.fields().iter().map(|(name, _)| *name).collect(),
        ("linear", _) => vec!["slope", "intercept"],
        _ => ["exponent", "amplitude"]
            .into_iter()
            .chain(params.own.get("correction").map(|_| "correction_amplitude"))
            .collect(),
    }
}

/// Hashes the formula in one spelling, with `x` for its variable.
fn resolve_formula(cell: &mut Resolver, text: &str, x: Name) -> Result<(), Invalid> {
    let names: Vec<_> = cell.take("guess").fields().iter().map(|(name, _)| *name).collect();
    if names.is_empty() {
        let mend = unknown("model", text, ["power-law", "linear"]);
        return Err(Invalid::new(
            "model",
            format!("{mend} A formula needs its parameters: guess = {{ a = 1 }}"),
        ));
    }
    let formula = cell.formula("model", text, &[&names[..], &["x", x]].concat())?;
    formula.check_calls(&[]).map_err(|message| Invalid::new("model", message))?;
    let used = formula.names();
    if let Some(name) = used.iter().find(|name| !names.contains(name) && !["x", x].contains(name)) {
        return Err(Invalid::new(
            "model",
            unknown("variable or entry of `guess`", name, names.iter().copied().chain([x])),
        ));
    } else if let Some(name) = names
        .iter()
        .find(|name| !used.contains(name) || ["x", x, "status"].contains(name) || DESCRIPTIONS.contains(name))
    {
        return Err(Invalid::new(
            "guess",
            format!("`{name}` is not a free name in the formula; use it there, or rename it"),
        ));
    }
    cell.set(
        "model",
        formula.replace(&|name| (name == x).then_some(Expression::Name("x"))).to_string().as_str(),
    );
    Ok(())
}

/// Writes the parameters and χ², or why there are none, and returns the parameters.
fn fit(
    law: &Law,
    names: &[Name],
    x: &[Measurement],
    y: &[Measurement],
    output: &mut Output,
) -> Option<Vec<f64>> {
    let values =
        |all: &[Measurement], value: &dyn Fn(&Measurement) -> f64| all.iter().map(value).collect::<Vec<_>>();
    if let Some((x, _)) =
        x.iter().zip(y).find(|(_, y)| y.error.is_none()).filter(|_| y.iter().any(|y| y.error > Some(0.0)))
    {
        output.status(&format!(
            "the point at x = {} has no error, though others do; give it one, or leave it out with `where`",
            x.value
        ));
        return None;
    }
    let errors = y
        .iter()
        .map(|y| y.error)
        .collect::<Option<Vec<_>>>()
        .filter(|errors| errors.iter().any(|&error| error > 0.0));
    let data = law.weigh(values(x, &|x| x.value), values(y, &|y| y.value), errors.as_deref());
    let fit = law.fit(&data, None).map_err(|cause| output.status(&cause)).ok()?;
    if errors.is_some() {
        let refit = |replicate: usize| {
            let [x, y] = [x, y].map(|all| values(all, &|measurement| measurement.in_replicate(replicate)));
            let other = Data { x, y, weights: data.weights.clone() };
            let own = law.fit(&other, Some(&fit.parameters)).ok().map(|own| own.parameters);
            own.or_else(|| law.respond(&data, &fit, &other)).unwrap_or(vec![f64::NAN; names.len()])
        };
        let refits: Vec<_> = (0..REPLICATES).map(refit).collect();
        for (index, name) in names.iter().enumerate() {
            output.resampled(name, fit.parameters[index], refits.iter().map(|refit| refit[index]).collect());
        }
    } else {
        let errors = law.standard_errors(&data, &fit);
        for (index, name) in names.iter().enumerate() {
            output.measured(name, fit.parameters[index], errors.as_ref().map(|errors| errors[index]));
        }
    }
    match fit.chi2_dof {
        Some(chi2) => output.exact("chi2_dof", chi2),
        None => output.status("no degree of freedom is left for chi2_dof"),
    }
    Some(fit.parameters)
}
