mod grid;
mod search;

use hebbflow_api::{
    About, Cell, Column, Cost, Interval, Invalid, Measurement, Name, Output, Param, Params, Reads, Record,
    Resampler, Resolver, Result, Search, Shape, Stage, Type, Value, code, intern,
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
                "the scale on which a tabulated curve is straight between its points",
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
                ("(along)", "the threshold, under the name of its axis"),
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
            ..Default::default()
        })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let along = cell.take_column("along")?;
        // Left out where the input has none.
        let _ = cell.read_column("along", &actual(along));
        cell.take_column("y")?;
        cell.outputs([along]);
        if cell.take("level").is_null() {
            let size = cell.take_column("crossing")?;
            cell.add_axis(size);
            cell.outputs([intern(&format!("{size}_previous"))]);
        }
        let scale = cell.peek("scale");
        cell.set("scale", (scale.text() == Some("log")).then_some(scale));
        cell.use_seed();
        roots::resolve(cell)
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let points = points(cell)?;
        match (cell.search, cell.params.text("crossing")) {
            (Some(search), _) => search::threshold(cell, &search, &points),
            (None, "") => grid::threshold(cell, points),
            (None, size) => grid::crossings(cell, intern(size), points),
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

/// The column that says what a rounded parameter really was: `alpha_actual` for `alpha`.
fn actual(along: &str) -> String {
    format!("{along}_actual")
}

#[derive(Clone)]
struct Point {
    /// Its place in the table.
    index: usize,
    /// As on the axis.
    typed: f64,
    x: f64,
    y: Measurement,
}

/// In rising order.
fn points(cell: &Cell) -> Result<Vec<Point>> {
    let (table, along) = (cell.rows()?, cell.params.text("along"));
    let (typed, actual) = (table.column(along)?, table.get(&actual(along)));
    let ys = Resampler::new(table, cell.seed).numbers(cell.params.text("y"))?;
    let point = |(index, y)| {
        let mean = |column: &Column| column.mean(table.point(index)).value.number();
        let typed = mean(typed).unwrap_or(f64::NAN);
        Point { index, typed, x: actual.and_then(mean).unwrap_or(typed), y }
    };
    let mut points: Vec<_> = ys.into_iter().enumerate().map(point).collect();
    points.sort_by(|a, b| a.typed.total_cmp(&b.typed));
    Ok(points)
}

fn null_at(params: &Params, x: f64) -> String {
    format!("{} is null at {} = {}", params.text("y"), params.text("along"), Value::from(x))
}
