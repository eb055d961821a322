use hebbflow_api::errors::{Averaging, Certainty, Members, are_copies};
use hebbflow_api::{
    About, Cell, Column, ColumnBuilder, Cost, Errors, Invalid, Measurement, Output, Param, Params, Reads,
    Record, Resolver, Result, Role, SAMPLE, Shape, Stage, Type, Value, anyhow, code, intern,
};
use hebbflow_samplers::{Bins, Grain};

use crate::bins::{self, BIN, DENSITY};

/// As a share of its place. Centres are kept to 12 digits, and finer ones would be alike.
const FINEST_BIN: f64 = 5e-11;

/// The error of a column's mean may be so many times what its scatter gives, and that still count as all of it.
const MOST_BEYOND_SCATTER: f64 = 2.0;

pub struct Histogram;

impl Stage for Histogram {
    fn about(&self) -> About {
        let of = Param::new("of", Type::Text, "the column whose values are counted").required();
        let over = Param::new(
            "over",
            Type::list_of(Type::Text),
            "the axes to pool beside `sample`, such as `trial`",
        );
        About {
            name: "histogram",
            summary: "The distribution of a column over the samples, and over the axes that `over` names.",
            reads: Reads::Rows,
            makes: None,
            params: [of].into_iter().chain(bins::params()).chain([over.fixed()]).collect(),
            columns: &[
                ("bin", "an axis: the centre of each bin"),
                ("density", "the share of all rows that falls in the bin, over its width"),
            ],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let over = fixed.get("over").map_or(&[][..], Value::items).iter().filter_map(Value::text);
        let removes = over.map(intern).chain([SAMPLE]).map(|axis| ("over", axis)).collect();
        Ok(Shape { removes, per_sample: true, ..Default::default() })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        cell.take_column("of")?;
        cell.take("bins");
        cell.take_hidden(&["range", "step"]);
        bins::range(cell.typed.get("range")).map_err(|cause| Invalid::new("range", cause))?;
        for axis in cell.peek("over").items().iter().filter_map(Value::text).filter(|&axis| axis != SAMPLE) {
            cell.read_column("over", axis)?;
        }
        cell.add_axis(BIN);
        cell.facts.give_role(BIN, Role::Parameter);
        cell.outputs([DENSITY]);
        cell.analyse();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let table = cell.rows()?;
        let column = table.as_used(cell.params.text("of"))?;
        let mut sorted = column.values.numbers().into_owned();
        // A point that a filter has emptied keeps a row of no sample.
        let is_emptied = table.get(SAMPLE).is_some_and(|samples| samples.values.has_nulls());
        if is_emptied || sorted.iter().any(|value| value.is_nan()) {
            let name = column.name;
            return Ok(Output::null(&format!("{name} is null in some rows; leave them out with `where`")));
        }
        sorted.sort_by(f64::total_cmp);
        let (bins, grain) = layout(cell.params, &sorted)?;
        if !bins.width().is_finite() {
            return Ok(Output::null("the values span more than a number can hold; set `range`"));
        }
        let members = if column.role.is_parameter() { Vec::new() } else { table.members() };
        let mut densities = densities(&column, &members, &bins, &grain);
        let mut output = Output::default();
        if shares_noise(&column, &members) {
            densities.errors = Errors::UNKNOWN;
            output.status(
                "the rows share most of their noise, so the errors are unknown; give each its own seed",
            );
        }
        output.columns = vec![bins::axis(&bins), densities];
        Ok(output)
    }

    fn cost(&self, params: &Params) -> Cost {
        let bins = params.optional("bins").unwrap_or(0.0);
        Cost { seconds: 2e-5 * bins, bytes: 1e3 * bins }
    }
}

fn layout(params: &Params, sorted: &[f64]) -> Result<(Bins, Grain)> {
    let (&least, &most) =
        sorted.first().zip(sorted.last()).ok_or_else(|| anyhow!("there are no rows to count"))?;
    let step = params.optional("_step").unwrap_or_else(|| Grain::step_among(sorted));
    let count = params.count("bins")?;
    let [low, high] = match bins::range(params.get("_range")).map_err(|cause| anyhow!(cause))? {
        Some(range) => range,
        None if (most - least) / count as f64 > FINEST_BIN * least.abs() => {
            [least - step / 2.0, most + step / 2.0]
        }
        None => {
            let margin = f64::max(0.5, 1e-3 * least.abs()).max(step / 2.0);
            [least - margin, most + margin]
        }
    };
    // An end of the range that no value passes is taken to be one that none can, as m = 1 is.
    let lowest = if least >= low { low } else { f64::NEG_INFINITY };
    let highest = if most <= high { high } else { f64::INFINITY };
    Ok((Bins { low, high, count }, Grain { step, bounds: lowest..=highest }))
}

/// Each is the mean of what the rows add to a bin, and so has a mean's error.
fn densities(column: &Column, members: &[Members], bins: &Bins, grain: &Grain) -> Column {
    let values = column.values.numbers();
    let mut heights_by_bin = vec![Vec::new(); bins.count];
    for (row, &value) in values.iter().enumerate() {
        bins.share_out(value, grain, |bin, share| heights_by_bin[bin].push((row, share / bins.width())));
    }
    let rows = Vec::from_iter(0..column.len());
    let mut densities = ColumnBuilder::new(DENSITY, Role::Output);
    for added in heights_by_bin {
        let mut heights = vec![0.0; rows.len()];
        added.into_iter().for_each(|(row, height)| heights[row] = height);
        let averaging = Averaging {
            values: &heights,
            row: &|row| height_of_row(column, row, heights[row]),
            may_be_shared: false,
            axes: members,
            paced_by: &[&values],
        };
        densities.push_measurement(&averaging.mean(&rows));
    }
    densities.finish()
}

/// Whether the members have so much noise in common, as chains with one seed may, that their scatter misses it. Nothing
/// says how it would move them between the bins.
fn shares_noise(column: &Column, members: &[Members]) -> bool {
    let values = column.values.numbers();
    let row = |row| column.measurement(row);
    if are_copies(0..column.len(), &values, |own| row(own).spread()) {
        return true;
    }
    let rows = Vec::from_iter(0..column.len());
    let may_be_shared = column.errors.may_be_shared();
    let whole = Averaging { values: &values, row: &row, may_be_shared, axes: members, paced_by: &[] };
    let of_scatter = Averaging { row: &|row| Measurement::exact(values[row]), ..whole }.mean(&rows).spread();
    of_scatter > 0.0 && whole.mean(&rows).fluctuation.size() > MOST_BEYOND_SCATTER * of_scatter
}

/// A value with an error might have fallen in another bin, and only the rows' scatter shows how often.
fn height_of_row(column: &Column, row: usize, height: f64) -> Measurement {
    match column.errors.uncertainty(row).certainty {
        Certainty::Exact => Measurement::exact(height),
        _ => Measurement::unknown(height),
    }
}
