//! Thresholds of curves whose points the user chose.

use std::collections::BTreeMap;

use hebbflow_analysis::Curve;
use hebbflow_api::{Cell, Measurement, Name, Output, Result, Value, bail, intern};

use super::{Point, null_at};
use crate::roots;

/// The points within range, once each.
fn usable(cell: &Cell, mut points: Vec<Point>) -> Result<Vec<Point>> {
    let ([low, high], along) =
        (roots::narrowed(cell.params, [f64::MIN, f64::MAX]), cell.params.text("along"));
    points.retain(|point| point.x.is_nan() || (low..=high).contains(&point.x));
    // Two values of α that round to one K are one point.
    points.dedup_by(|a, b| a.x == b.x && a.typed != b.typed);
    if let Some(pair) = points.windows(2).find(|pair| pair[0].x == pair[1].x) {
        bail!(
            "{along} = {} comes twice in one curve; keep the curves apart with another axis, or with `where`",
            pair[0].x
        );
    } else if cell.params.text("scale") == "log" && points.iter().any(|point| point.x <= 0.0) {
        bail!("a log scale needs every {along} above 0");
    }
    Ok(points)
}

/// Finds where `points` meet `others`, which are at the same x.
fn meeting(cell: &Cell, points: &[Point], others: &[Measurement], output: &mut Output) {
    let (along, log) = (intern(cell.params.text("along")), cell.params.text("scale") == "log");
    if let Some((point, _)) =
        points.iter().zip(others).find(|(point, other)| (point.x + point.y.value + other.value).is_nan())
    {
        return output.status(&null_at(cell.params, point.x));
    }
    let curve = |value: &dyn Fn(&Measurement) -> f64| {
        let excess = points.iter().zip(others).map(|(point, other)| value(&point.y) - value(other)).collect();
        Curve { x: points.iter().map(|point| point.x).collect(), excess, log }
    };
    let mean = curve(&|measurement| measurement.value);
    let none = || match (points.first(), points.last()) {
        (Some(first), Some(last)) => format!("no crossing for {along} from {} to {}", first.x, last.x),
        _ => "no point is within range".to_owned(),
    };
    match roots::pick(cell.params, mean.roots(), |root| root.1, none) {
        Ok(root) => {
            let in_replicate =
                |replicate| curve(&|measurement| measurement.in_replicate(replicate)).root_like(&mean, root);
            output.propagated(along, root.1, points.iter().map(|point| &point.y).chain(others), in_replicate);
        }
        Err(cause) => output.status(&cause),
    }
}

pub fn threshold(cell: &Cell, points: Vec<Point>) -> Result<Output> {
    let (points, mut output) = (usable(cell, points)?, Output::default());
    let level = Measurement { value: cell.params.number("level")?, error: Some(0.0), replicates: None };
    meeting(cell, &points, &vec![level; points.len()], &mut output);
    Ok(output)
}

/// A row for each size but the smallest. Curves are compared at the values of the axis that both have.
pub fn crossings(cell: &Cell, size: Name, points: Vec<Point>) -> Result<Output> {
    let table = cell.rows()?;
    let mut curves = BTreeMap::<Value, Vec<Point>>::new();
    for point in points {
        curves
            .entry(table.column(size)?.values[table.point(point.index).start].clone())
            .or_default()
            .push(point);
    }
    let curves = curves
        .into_iter()
        .map(|(size, points)| Ok((size, usable(cell, points)?)))
        .collect::<Result<Vec<_>>>()?;
    if curves.len() < 2 {
        return Ok(Output::null(&format!("a crossing needs two values of {size}")));
    }
    Ok(Output::from_rows(curves.windows(2).map(|pair| {
        let ((smaller, below), (larger, above)) = (&pair[0], &pair[1]);
        let partner = |point: &Point| {
            Some((point.clone(), below.iter().find(|other| other.typed == point.typed)?.y.clone()))
        };
        let (points, others): (Vec<_>, Vec<_>) = above.iter().filter_map(partner).unzip();
        let mut row = Output::default();
        row.exact(size, larger.clone());
        row.exact(intern(&format!("{size}_previous")), smaller.clone());
        meeting(cell, &points, &others, &mut row);
        row
    })))
}
