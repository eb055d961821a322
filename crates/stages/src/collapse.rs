use hebbflow_analysis::{NoCollapse, Points, Scaling};
use hebbflow_api::{
    About, Cell, Cost, Expression, Interval, Invalid, Measurement, Name, Output, Param, Params, Reads,
    Record, Resolver, Result, Role, Shape, Stage, Type, Value, anyhow, bail, code, intern, round_to_digits,
};

use crate::fitted_points::FittedPoints;

pub struct Collapse;

const UNKNOWNS: [Name; 3] = ["critical", "a", "b"];
/// So many errors from 0, `a` determines `critical`.
const CLEARLY_SCALED: f64 = 2.0;
const QUALITY: Name = "quality";
const SCALED: [(Name, &str); 2] = [("scaled_x", "(x - critical) * size^a"), ("scaled_y", "y * size^b")];

impl Stage for Collapse {
    fn about(&self) -> About {
        let real = || Type::Real(Interval::ALL);
        let guess = Type::Fields(vec![
            Param::new("critical", real(), "the critical x").required(),
            Param::new("a", real(), "the exponent of the size in x").required(),
            Param::new("b", real(), "the exponent of the size in y").default(0.0),
        ]);
        About {
            name: "collapse",
            summary: "Finite-size scaling: the values that make y = size^−b f((x − critical) size^a) one curve.",
            reads: Reads::Rows,
            makes: None,
            params: vec![
                Param::new("x", Type::Text, "the control parameter").required().fixed(),
                Param::new("y", Type::Text, "the column that scales").required(),
                Param::new("size", Type::Text, "the axis of sizes").required().fixed(),
                Param::new("guess", guess, "rough values; other starts are tried too").required(),
                Param::new("hold", Type::list_of(Type::Choice(&UNKNOWNS)), "those that stay as guessed")
                    .default(Vec::new()),
                Param::new(
                    "window",
                    Type::list_of(real()),
                    "uses only points whose scaled x is in [low, high]",
                ),
            ],
            columns: &[
                ("critical, a, b", "the values for which one spline fits all sizes best"),
                ("quality", "Houdayer and Hartmann's S: near 1 if the curves agree within errors"),
                ("scaled_x, scaled_y", "the collapse, as expressions in x, y and size"),
            ],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        Ok(Shape {
            removes: ["x", "size"]
                .into_iter()
                .filter_map(|param| Some((param, intern(fixed.get(param)?.text()?))))
                .collect(),
            ..Default::default()
        })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        for param in ["size", "x", "y"] {
            cell.take_column(param)?;
        }
        cell.take_all(&["guess", "hold"]);
        let window = cell.take("window");
        if !window.is_null() && !matches!(window.items(), [low, high] if low < high) {
            return Err(Invalid::new("window", "`window` takes two values, the lower first"));
        }
        cell.outputs(UNKNOWNS);
        cell.outputs_as(Role::Diagnostic, [QUALITY]);
        cell.outputs_as(Role::Law, SCALED.map(|(name, _)| name));
        cell.analyse();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let params = cell.params;
        let [x, size, y] = ["x", "size", "y"].map(|param| intern(params.text(param)));
        let read = FittedPoints::read(cell.rows()?, &[x, size], y)?;
        if let Some(cause) = read.null_cause() {
            return Ok(Output::null(&cause));
        }
        let sizes = &read.x[1].values;
        if sizes.iter().any(|&size| size <= 0.0) {
            bail!("sizes must be above 0; leave the others out with `where`");
        }
        let scaling = Scaling {
            points: Points { x: &read.x[..1], y: &read.y, members: &read.members },
            sizes,
            window: match *params.items("window") {
                [Value::Number(low), Value::Number(high)] => [low, high],
                _ => [f64::MIN, f64::MAX],
            },
            guess: [guessed(params, 0)?, guessed(params, 1)?, guessed(params, 2)?],
            held: UNKNOWNS.map(|name| params.items("hold").contains(&name.into())),
        };
        let mut found = match scaling.collapse() {
            Ok(found) => found,
            Err(failure) => return Ok(null(failure, &read)),
        };
        let mut output = Output::default();
        let [critical, a, _] = &mut found.exponents;
        if !scaling.held[0] && a.value.abs() < CLEARLY_SCALED * a.spread() {
            *critical = Measurement::unknown(critical.value);
            output.status(
                "`a` may be 0, and then any `critical` would do; add points nearer to the transition",
            );
        }
        for (name, exponent) in UNKNOWNS.into_iter().zip(&found.exponents) {
            read.add_result(&mut output, name, exponent);
        }
        output.exact(QUALITY, found.quality);
        let value = |name: Name| {
            let place = UNKNOWNS.iter().position(|unknown| *unknown == name)?;
            Some(Value::from(round_to_digits(found.exponents[place].value, 10)))
        };
        for (name, formula) in SCALED {
            let formula = Expression::parse(formula).map_err(|message| anyhow!(message))?;
            output.exact(name, formula.substitute(&value).to_string().as_str());
        }
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 0.05, bytes: 0.0 }
    }
}

fn guessed(params: &Params, unknown: usize) -> Result<f64> {
    let name = UNKNOWNS[unknown];
    params
        .get("guess")
        .and_then(|guess| guess.field(name)?.number())
        .ok_or_else(|| anyhow!("`guess` has no `{name}`"))
}

fn null(failure: NoCollapse, read: &FittedPoints) -> Output {
    match failure {
        NoCollapse::MissingError(point) => Output::null(&read.missing_error(point)),
        NoCollapse::OneSize => Output::null("a collapse needs two sizes or more"),
        NoCollapse::NoOverlap => Output::null(
            "too few points of different sizes overlap in the window; widen it, or improve the guess",
        ),
        NoCollapse::NoMinimum => Output::null(
            "no best collapse was found; improve the guess, or `hold` what the curves do not determine",
        ),
        NoCollapse::Apart(quality) => {
            let mut output = Output::null(
                "the curves do not collapse, even at the best values; narrow the `window`, or check `hold`",
            );
            output.exact(QUALITY, quality);
            output
        }
    }
}
