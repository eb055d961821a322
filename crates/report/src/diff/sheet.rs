//! A stage's means, read back from CSV.

use std::collections::BTreeMap;

use hebbflow_api::{Name, Record, STATUS, Value, intern, round_to_digits};

use crate::{Quoted, Schema};

/// The diagnostics of the version that wrote no manifest.
const DIAGNOSTICS_BEFORE_MANIFESTS: [Name; 9] =
    [STATUS, "count", "curve", "chi2_dof", "x_min", "x_max", "quality", "autocorrelation", "drift"];
/// A parameter may be a solver's result, whose last digits mean nothing.
const KEY_DIGITS: usize = 10;

pub struct Written {
    pub parameters: Vec<Name>,
    pub outputs: Vec<Name>,
    /// If the manifest says that an axis was searched: the others, which tell the searches apart.
    pub axes_beside_search: Option<Vec<Name>>,
    pub has_schema: bool,
    columns: BTreeMap<Name, Vec<Value>>,
    pub rows: usize,
}

impl Written {
    pub fn read(csv: &[u8], schema: Option<&Schema>) -> Result<Written, csv::Error> {
        let mut reader = csv::Reader::from_reader(csv);
        let names: Vec<_> = reader.headers()?.iter().map(intern).collect();
        let (mut columns, mut rows) = (vec![Vec::new(); names.len()], 0);
        for record in reader.records() {
            columns.iter_mut().zip(&record?).for_each(|(column, field)| column.push(parse(field)));
            rows += 1;
        }
        let among = |listed: &[String]| {
            names.iter().copied().filter(|name| listed.iter().any(|it| it == name)).collect()
        };
        let (parameters, outputs) = match schema {
            Some(schema) => (among(&schema.parameters), among(&schema.outputs)),
            None => split_by_errors(&names),
        };
        let axes_beside_search = schema.and_then(axes_beside_search);
        let columns = names.into_iter().zip(columns).collect();
        Ok(Written { parameters, outputs, axes_beside_search, has_schema: schema.is_some(), columns, rows })
    }

    /// One row, with a column for each.
    pub fn of_numbers(numbers: &BTreeMap<String, Quoted>) -> Written {
        let mut columns = BTreeMap::new();
        for (name, Quoted { value, error }) in numbers {
            columns.insert(intern(name), vec![value.as_str().map_or(value.as_f64().into(), Value::from)]);
            columns.insert(error_name(name), vec![Value::from(*error)]);
        }
        let outputs = numbers.keys().map(|name| intern(name)).collect();
        Written {
            parameters: Vec::new(),
            outputs,
            axes_beside_search: None,
            has_schema: true,
            columns,
            rows: 1,
        }
    }

    /// Empty if there is no such column.
    pub fn column(&self, name: &str) -> &[Value] {
        self.columns.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.contains_key(name)
    }

    pub fn errors(&self, name: &str) -> &[Value] {
        self.column(error_name(name))
    }

    pub fn constant(&self, name: &str) -> Option<&Value> {
        let column = self.column(name);
        column.first().filter(|first| column.iter().all(|value| value == *first))
    }

    /// A row's values in these columns, as rows are matched on them.
    pub fn key(&self, names: &[Name], row: usize) -> Record {
        names
            .iter()
            .map(|&name| (name, self.column(name).get(row).map(rounded).unwrap_or_default()))
            .collect()
    }
}

fn axes_beside_search(schema: &Schema) -> Option<Vec<Name>> {
    let others = schema.axes.iter().filter(|axis| !axis.iter().any(|name| schema.searched.contains(name)));
    (!schema.searched.is_empty()).then(|| others.flatten().map(|name| intern(name)).collect())
}

/// Without a manifest, the parameters are the columns before the first that has a `NAME_err`.
fn split_by_errors(names: &[Name]) -> (Vec<Name>, Vec<Name>) {
    let has_error = |name: &Name| names.contains(&error_name(name));
    let is_error = |name: &Name| name.strip_suffix("_err").is_some_and(|of| names.contains(&of));
    let is_compared = |name: &Name| !DIAGNOSTICS_BEFORE_MANIFESTS.contains(name) && !is_error(name);
    let compared = |names: &[Name]| names.iter().copied().filter(is_compared).collect();
    let (parameters, outputs) = names.split_at(names.iter().position(has_error).unwrap_or(names.len()));
    (compared(parameters), compared(outputs))
}

pub fn rounded(value: &Value) -> Value {
    match *value {
        Value::Number(number) if number.fract() != 0.0 => round_to_digits(number, KEY_DIGITS).into(),
        _ => value.clone(),
    }
}

fn error_name(name: &str) -> Name {
    intern(&format!("{name}_err"))
}

fn parse(field: &str) -> Value {
    match field.parse::<f64>() {
        Ok(number) if number.is_finite() => number.into(),
        _ if field.is_empty() => Value::Null,
        _ => field.into(),
    }
}
