use hebbflow_analysis::{Scaling, SizeCurve};
use hebbflow_api::{
    About, Cell, Cost, Interval, Invalid, Measurement, Name, Output, Param, Params, REPLICATES, Reads,
    Record, Resampler, Resolver, Result, Shape, Stage, Type, Value, bail, code, intern,
};

pub struct Collapse;

const UNKNOWNS: [Name; 3] = ["critical", "a", "b"];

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
                Param::new("guess", guess, "where the search starts").required(),
                Param::new("hold", Type::list_of(Type::Choice(&UNKNOWNS)), "those that stay as guessed")
                    .default(Vec::new()),
                Param::new(
                    "window",
                    Type::list_of(real()),
                    "uses only points whose scaled x is in [low, high]",
                ),
            ],
            columns: &[
                ("critical, a, b", "the best values"),
                ("quality", "Houdayer and Hartmann's S: near 1 if the curves agree within errors"),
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
        cell.outputs(UNKNOWNS.into_iter().chain(["quality"]));
        cell.use_seed();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let (params, resampler) = (cell.params, Resampler::new(cell.rows()?, cell.seed));
        let (size, x, y) = (
            resampler.numbers(params.text("size"))?,
            resampler.numbers(params.text("x"))?,
            resampler.numbers(params.text("y"))?,
        );
        let mut order: Vec<_> = (0..y.len()).collect();
        order.sort_by(|&a, &b| {
            size[a].value.total_cmp(&size[b].value).then(x[a].value.total_cmp(&x[b].value))
        });
        if order.iter().any(|&point| (size[point].value + x[point].value + y[point].value).is_nan()) {
            return Ok(Output::null("a point is null; leave it out with `where`"));
        } else if size.iter().any(|size| size.value <= 0.0) {
            bail!("sizes must be above 0");
        }
        if y.iter().any(|y| y.error.is_none()) && y.iter().any(|y| y.error > Some(0.0)) {
            return Ok(Output::null(
                "a point has no error, though others do; give it one, or leave it out with `where`",
            ));
        }
        // As in a fit, a point whose samples all agreed counts as much as the best of the others.
        let least = y.iter().filter_map(|y| y.error).filter(|&error| error > 0.0).reduce(f64::min);
        let curves = |value: &dyn Fn(&Measurement) -> f64| -> Vec<_> {
            let point = |&point: &usize| {
                [
                    x[point].value,
                    value(&y[point]),
                    least.map_or(1.0, |least| y[point].error.unwrap_or(least).max(least)),
                ]
            };
            let sizes = order.chunk_by(|&a, &b| size[a].value == size[b].value);
            sizes
                .map(|points| {
                    SizeCurve::new(size[points[0]].value, &points.iter().map(point).collect::<Vec<_>>())
                })
                .collect()
        };
        let window = if let [Value::Number(low), Value::Number(high)] = *params.items("window") {
            [low, high]
        } else {
            [f64::MIN, f64::MAX]
        };
        let guess = UNKNOWNS
            .map(|name| params.get("guess").and_then(|guess| guess.field(name)?.number()).unwrap_or(0.0));
        let free = UNKNOWNS.map(|name| !params.items("hold").contains(&name.into()));
        let Some((best, quality)) = Scaling { curves: &curves(&|y| y.value), window }.fit(guess, free) else {
            return Ok(Output::null(
                "too few points of different sizes overlap in the window; widen it, or improve the guess",
            ));
        };
        let refit = |replicate| {
            Scaling { curves: &curves(&|y| y.in_replicate(replicate)), window }
                .refine(best, free)
                .map_or([f64::NAN; 3], |found| found.0)
        };
        let refits: Option<Vec<_>> = least.map(|_| (0..REPLICATES).map(refit).collect());
        let mut output = Output::default();
        for (place, name) in UNKNOWNS.into_iter().enumerate() {
            match &refits {
                _ if !free[place] => output.exact(name, best[place]),
                Some(refits) => {
                    output.resampled(name, best[place], refits.iter().map(|refit| refit[place]).collect())
                }
                None => output.measured(name, best[place], None),
            }
        }
        output.exact("quality", quality);
        Ok(output)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 0.5, bytes: 0.0 }
    }
}
