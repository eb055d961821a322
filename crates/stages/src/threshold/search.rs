//! Thresholds along an axis whose values this stage picks.

use hebbflow_analysis::{Curve, Lattice, Progress};
use hebbflow_api::{Cell, Measurement, Output, Params, REPLICATES, Result, Search, intern};

use super::{Point, null_at};
use crate::roots;

fn lattice(search: &Search) -> Lattice {
    Lattice::new(search.low, search.high, search.log, search.whole)
}

pub fn first_probe(search: &Search) -> f64 {
    lattice(search).within(search.low, search.high).first().map_or(search.low, |point| point.0)
}

/// The landmarks and bounds, two bisections and two neighbours; without noise, bisection to twelve digits.
pub fn most_probes(search: &Search, noisy: bool) -> usize {
    lattice(search).within(search.low, search.high).iter().filter(|point| point.1).count()
        + if noisy { 7 } else { 60 }
}

fn progress(
    params: &Params,
    search: &Search,
    noisy: bool,
    value: impl Fn(f64) -> Option<f64>,
) -> Result<Progress> {
    let ([low, high], level) = (roots::narrowed(params, [search.low, search.high]), params.number("level")?);
    let [low, high] = if search.whole { [low.ceil(), high.floor()] } else { [low, high] };
    let search = hebbflow_analysis::Search {
        lattice: lattice(search),
        low,
        high,
        log: search.log,
        downward: params.text("pick") == "last",
        noisy,
    };
    Ok(search.advance(|x| value(x).map(|value| value - level)))
}

pub fn probes(cell: &Cell, search: &Search) -> Result<Vec<f64>> {
    let table = cell.rows()?;
    let (along, y) = (table.column(cell.params.text("along"))?, table.column(cell.params.text("y"))?);
    let value = |x: f64| {
        let rows = table.points().find(|rows| along.values[rows.start] == x.into())?;
        Some(y.mean(rows).value.number().unwrap_or(f64::NAN))
    };
    Ok(if let Progress::Needs(probes) = progress(cell.params, search, table.is_noisy(), value)? {
        probes
    } else {
        Vec::new()
    })
}

pub fn threshold(cell: &Cell, search: &Search, points: &[Point]) -> Result<Output> {
    let (params, along) = (cell.params, intern(cell.params.text("along")));
    let at = |x: f64| points.iter().find(|point| point.typed == x);
    let mut output = Output::default();
    match progress(params, search, cell.rows()?.is_noisy(), |x| at(x).map(|point| point.y.value))? {
        Progress::Exact(root) => output.exact(along, root),
        Progress::NullAt(x) => output.status(&null_at(params, x)),
        Progress::OutOfRange => output.status("`within` lies outside the bounds of the search"),
        Progress::Needs(probes) => {
            output.status(&format!("`where` leaves out {along} = {}, which the search needs", probes[0]))
        }
        Progress::NoCrossing { above } => {
            let ([low, high], side) =
                (roots::narrowed(params, [search.low, search.high]), if above { "above" } else { "below" });
            output.status(&format!(
                "no crossing: {} stays {side} the level for {along} from {low} to {high}",
                params.text("y")
            ));
        }
        Progress::Line { probes, rising } => {
            let (four, level): (Vec<_>, _) =
                (probes.into_iter().filter_map(at).collect(), params.number("level")?);
            let line = |value: &dyn Fn(&Measurement) -> f64, flattest| {
                let (x, excess) = four.iter().map(|point| (point.x, value(&point.y) - level)).unzip();
                Curve { x, excess, log: search.log }.root_of_line(flattest)
            };
            let (root, slope) = line(&|y| y.value, None);
            // One nearly level replicate would otherwise put its root anywhere, and decide the error alone.
            let replicate = |replicate| line(&|y| y.in_replicate(replicate), Some(slope / 4.0));
            let lines: Vec<_> = (0..REPLICATES).map(replicate).collect();
            let is_steady = lines.iter().filter(|line| (line.1 > 0.0) != rising).count() < REPLICATES / 10;
            if is_steady && (search.low..=search.high).contains(&root) {
                output.propagated(along, root, four.iter().map(|point| &point.y), |replicate| {
                    lines[replicate].0
                });
            } else {
                let wider =
                    if search.log { "" } else { ", or wider bounds, which set the probes further apart" };
                output.status(&format!(
                    "the curve is too noisy near the level to place a line; use more samples{wider}"
                ));
            }
        }
    }
    Ok(output)
}
