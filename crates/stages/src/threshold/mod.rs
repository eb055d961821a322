//! The kind `threshold`.

mod grid;
mod search;

use hebbflow_analysis::threshold::Scale;
use hebbflow_api::{
    About, Cell, Cost, Interval, Invalid, Measurement, Name, Output, Param, Params, Reads, Record, Resolver,
    Result, Search, Shape, Stage, Type, Value, code, intern,
};

use crate::roots;

pub struct Threshold;

impl Stage for Threshold {
    fn about(&self) -> About {
        let own = [
            Param::new("along", Type::Text, "the axis to look along, which may be a search")
                .required()
                .fixed(),
            Param::new("y", Type::Text, "the column whose mean is followed").required(),
            Param::new(
                "level",
                Type::Real(Interval::ALL),
                "the value that it is to reach; or give `crossing`",
            )
            .required(),
            Param::new(
                "crossing",
                Type::Text,
                "an axis of sizes: finds where each size's curve crosses the previous one's",
            )
            .instead_of("level")
            .fixed(),
            Param::new(
                "scale",
                Type::Choice(&["linear", "log"]),
                "the scale on which a sweep is interpolated; a search has its own",
            )
            .default("linear"),
        ];
        About {
            name: "threshold",
            summary: "Where a curve reaches a level, or where the curves of successive sizes cross.",
            reads: Reads::Rows,
            makes: None,
            params: own.into_iter().chain(roots::params()).collect(),
            columns: &[
                (
                    "(along)",
                    "the threshold, under the name of its axis; its error includes that of the interpolation",
                ),
                ("(crossing)_previous", "the smaller size of the pair; the axis keeps the larger"),
            ],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let named = |param: Name| Some((param, intern(fixed.get(param)?.text()?)));
        Ok(Shape {
            removes: ["along", "crossing"].into_iter().filter_map(named).collect(),
            searches: named("crossing").is_none(),
            needs_range: named("crossing").and(named("along")).map(|(_, axis)| axis),
            ..Default::default()
        })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let along = cell.take_column("along")?;
        cell.take_column("y")?;
        cell.outputs([along]);
        if cell.take("level").is_null() {
            let size = cell.take_column("crossing")?;
            cell.add_axis(size);
            cell.outputs([intern(&format!("{size}_previous"))]);
        }
        let scale = cell.peek("scale");
        cell.set("scale", (scale.text() == Some("log")).then_some(scale));
        cell.analyse();
        roots::resolve(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        match (cell.search, cell.params.text("crossing")) {
            (Some(search), _) => search::threshold(cell, &search),
            (None, "") => grid::threshold(cell),
            (None, size) => grid::crossings(cell, intern(size)),
        }
    }

    fn probes(&self, search: &Search, cell: &Cell) -> Result<Vec<f64>> {
        search::probes(cell, search)
    }

    fn first_probe(&self, search: &Search) -> f64 {
        search::first_probe(search)
    }

    fn most_probes(&self, search: &Search, noisy: bool) -> usize {
        search::most_probes(search, noisy)
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 1e-3, bytes: 0.0 }
    }
}

/// The mean at one point of the input.
struct Mean {
    /// The value on the axis.
    typed: f64,
    /// What that came to, as K/N does for α.
    x: Measurement,
    y: Measurement,
}

/// In the order of the table's points.
fn means(cell: &Cell) -> Result<Vec<Mean>> {
    let table = cell.rows()?;
    let along = cell.params.text("along");
    let xs = table.numbers(along)?;
    let ys = table.numbers(cell.params.text("y"))?;
    let typed = table.measurements(table.column(along)?);
    Ok(typed.into_iter().zip(xs).zip(ys).map(|((typed, x), y)| Mean { typed: typed.value, x, y }).collect())
}

fn above_level(y: Measurement, level: f64) -> Measurement {
    Measurement { value: y.value - level, ..y }
}

fn scale(is_log: bool) -> Scale {
    if is_log { Scale::Log } else { Scale::Linear }
}

/// Gives the threshold, or the cause why there is none.
fn give(params: &Params, threshold: Result<Measurement, String>, output: &mut Output) {
    match threshold {
        Ok(threshold) => output.fluctuating(intern(params.text("along")), &threshold),
        Err(cause) => output.status(&cause),
    }
}

fn null_at(params: &Params, x: f64) -> String {
    let along = params.text("along");
    if x.is_nan() {
        return format!("{along} is null at a point of the curve");
    }
    format!("{} is null at {along} = {}", params.text("y"), Value::from(x))
}

fn too_noisy() -> String {
    "the curve is too noisy to place its crossing; use more samples, or a wider range".to_owned()
}
