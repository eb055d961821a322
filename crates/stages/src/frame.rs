//! A table from outside, as the rows of one cell.

use anyhow::ensure;
use hebbflow_api::{Name, Output, PART, Result, SAMPLE, STATUS, Value, anyhow, bail, intern, tidy, unknown};
use hebbflow_files::Frame;

/// The columns that are neither axes nor errors nor `status`.
pub fn outputs(frame: &Frame, axes: &[Name]) -> Vec<Name> {
    let names = || frame.columns.iter().map(|(name, _)| name.as_str());
    let is_error = |name: &str| {
        name.strip_suffix("_err").is_some_and(|of| !axes.contains(&of) && names().any(|other| other == of))
    };
    names().filter(|name| !axes.contains(name) && !is_error(name) && *name != STATUS).map(intern).collect()
}

/// `y_err` becomes the error of `y`, and a value without such a column is exact. The axes must tell all rows apart.
pub fn rows(frame: &Frame, axes: &[Name]) -> Result<Output> {
    let find = |name: &str| frame.columns.iter().find(|(known, _)| known == name).map(|(_, values)| values);
    let lacking = |name: Name| {
        anyhow!(unknown("column for `axes`", name, frame.columns.iter().map(|(name, _)| name.as_str())))
    };
    let coordinates =
        axes.iter().map(|name| find(name).ok_or_else(|| lacking(name))).collect::<Result<Vec<_>>>()?;
    let outputs = outputs(frame, axes);
    ensure!(!outputs.contains(&PART), "the name `{PART}` is reserved; rename that column");
    ensure!(
        !outputs.contains(&SAMPLE),
        "it has a column `{SAMPLE}`, which numbers repeated measurements; list it in `axes` with the other axes, or rename it"
    );
    let columns: Vec<_> =
        outputs.iter().filter_map(|&name| Some((name, find(name)?, find(&format!("{name}_err"))))).collect();

    let (mut rows, mut seen) = (Vec::new(), std::collections::BTreeMap::new());
    for (index, place) in frame.places.iter().enumerate() {
        let mut row = Output::default();
        for (name, values) in axes.iter().zip(&coordinates) {
            // Rounded like a parameter, so that tables join.
            match values[index] {
                Value::Null => {
                    bail!("{place} has no `{name}`, which is an axis; fill it in, or remove the row")
                }
                Value::Number(number) if number.fract() != 0.0 => row.exact(name, tidy(number)),
                ref value => row.exact(name, value.clone()),
            }
        }
        let point: Vec<_> = row.entries.iter().map(|entry| entry.value.clone()).collect();
        if let Some(other) = seen.insert(point, place) {
            let axes = Value::from(axes.iter().map(|&axis| axis.into()).collect::<Vec<_>>());
            bail!(
                "{other} and {place} agree on the axes {axes}; list the columns that tell rows apart in `axes`"
            );
        }
        find(STATUS).and_then(|causes| causes[index].text()).into_iter().for_each(|cause| row.status(cause));
        for &(name, values, errors) in &columns {
            match (&values[index], errors.map(|errors| &errors[index])) {
                (Value::Null, _) => row.status(&format!("{name} is missing")),
                (&Value::Number(value), Some(Value::Null)) => row.measured(name, value, None),
                (&Value::Number(value), Some(&Value::Number(error))) if error >= 0.0 => {
                    row.measured(name, value, Some(error))
                }
                (Value::Number(_), Some(error)) => {
                    bail!(
                        "{place}: `{name}_err` is the error of `{name}`, so it cannot be {error}; mend or rename it"
                    )
                }
                (value, _) => row.exact(name, value.clone()),
            }
        }
        rows.push(row);
    }
    Ok(Output::from_rows(rows))
}

pub fn names(list: &[Value]) -> Vec<Name> {
    let mut names = Vec::new();
    for name in list.iter().filter_map(Value::text).map(intern) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}
