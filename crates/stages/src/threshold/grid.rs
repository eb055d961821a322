//! Thresholds of curves whose points the user chose.

use std::collections::BTreeMap;

use hebbflow_analysis::threshold::{Curve, Point, Root};
use hebbflow_api::{Cell, Measurement, Name, Output, Params, Result, Value, bail, intern};

use super::{Mean, above_level, give, means, null_at, scale, too_noisy};
use crate::roots;

pub fn threshold(cell: &Cell) -> Result<Output> {
    let level = cell.params.number("level")?;
    let excesses = means(cell)?.into_iter().map(|mean| Mean { y: above_level(mean.y, level), ..mean });
    let sweep = Sweep::new(cell.params, excesses.collect())?;
    let mut output = Output::default();
    match sweep.nulls.first() {
        Some(&x) => output.status(&null_at(cell.params, x)),
        None => give_root(cell.params, &sweep.curve, "the curve may only approach the level", &mut output),
    }
    Ok(output)
}

/// A row for each size but the smallest.
pub fn crossings(cell: &Cell, size: Name) -> Result<Output> {
    let table = cell.rows()?;
    let sizes = &table.column(size)?.values;
    let mut by_size = BTreeMap::<Value, Vec<Mean>>::new();
    for (rows, mean) in table.points().zip(means(cell)?) {
        by_size.entry(sizes.get(rows.start)).or_default().push(mean);
    }
    let mut sweeps = Vec::new();
    for (size, means) in by_size {
        sweeps.push((size, Sweep::new(cell.params, means)?));
    }
    if sweeps.len() < 2 {
        return Ok(Output::null(&format!("a crossing needs two values of {size}")));
    }
    let rows = sweeps.iter().zip(&sweeps[1..]).map(|((previous_size, previous), (own_size, own))| {
        let mut row = Output::default();
        row.exact(size, own_size.clone());
        row.exact(intern(&format!("{size}_previous")), previous_size.clone());
        match own.null_beside(previous).or(previous.null_beside(own)) {
            Some(x) => row.status(&null_at(cell.params, x)),
            None => give_root(
                cell.params,
                &own.curve.minus(&previous.curve),
                "the curves may only merge",
                &mut row,
            ),
        }
        row
    });
    Ok(Output::from_rows(rows))
}

/// One curve's points, as far as `within` allows.
struct Sweep {
    curve: Curve,
    /// The values of x at which it is null, rising.
    nulls: Vec<f64>,
    /// Its first and last x, null or not.
    range: [f64; 2],
}

impl Sweep {
    fn new(params: &Params, mut means: Vec<Mean>) -> Result<Sweep> {
        let along = params.text("along");
        let is_log = params.text("scale") == "log";
        let [low, high] = roots::narrowed(params, [f64::MIN, f64::MAX]);
        // A point that has a y but no x lies at infinity, as T does at β = 0.
        let is_unplaced = |mean: &Mean| mean.x.value.is_nan() && mean.y.value.is_nan();
        means.retain(|mean| is_unplaced(mean) || (low..=high).contains(&mean.x.value));
        means.sort_by(|a, b| a.x.value.total_cmp(&b.x.value).then(a.typed.total_cmp(&b.typed)));
        if let Some(pair) = means.windows(2).find(|pair| pair[0].typed == pair[1].typed) {
            bail!(
                "{along} = {} comes twice in one curve; keep the curves apart with another axis, or with `where`",
                pair[0].typed
            );
        }
        if is_log && means.iter().any(|mean| mean.x.value <= 0.0) {
            bail!("a log scale needs every {along} above 0");
        }
        // Two values of α that round to one K are one point.
        means.dedup_by(|a, b| a.x.value == b.x.value);

        let xs = means.iter().map(|mean| mean.x.value);
        let range = [xs.clone().fold(f64::INFINITY, f64::min), xs.fold(f64::NEG_INFINITY, f64::max)];
        let (known, nulls): (Vec<_>, Vec<_>) =
            means.into_iter().partition(|mean| mean.x.value.is_finite() && mean.y.value.is_finite());
        let points = known.into_iter().map(|Mean { x, y, .. }| Point { x, y }).collect();
        let nulls = nulls.iter().map(|mean| mean.x.value).collect();
        Ok(Sweep { curve: Curve { points, scale: scale(is_log) }, nulls, range })
    }

    /// A null within the range of another curve.
    fn null_beside(&self, other: &Sweep) -> Option<f64> {
        let [low, high] = other.range;
        self.nulls.iter().copied().find(|x| x.is_nan() || (low..=high).contains(x))
    }
}

/// `doubt` says what it would mean if the curve did not cross at all.
fn give_root(params: &Params, curve: &Curve, doubt: &str, output: &mut Output) {
    give(params, root(params, curve), output);
    if let Some(errors) = curve.doubtful_reach() {
        output.status(&format!("{doubt}: on one side no point is more than {errors:.1} errors away"));
    }
}

/// The root that `pick` means, or why there is none.
fn root(params: &Params, curve: &Curve) -> Result<Measurement, String> {
    let none = || match (curve.points.first(), curve.points.last()) {
        (Some(first), Some(last)) => {
            format!("no crossing for {} from {} to {}", params.text("along"), first.x.value, last.x.value)
        }
        _ => "no point is within range".to_owned(),
    };
    let crossings = curve.crossings();
    // It would not help to pick among crossings that are all noise.
    if crossings.len() > 1 && crossings.iter().all(|&crossing| curve.root(crossing).is_none()) {
        return Err(too_noisy());
    }
    let crossing = roots::pick(params, crossings, |&crossing| curve.whereabouts(crossing), none)?;
    curve.root(crossing).map(Root::measurement).ok_or_else(too_noisy)
}
