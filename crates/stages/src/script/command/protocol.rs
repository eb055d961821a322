//! What a program is told, and what it may answer.

use anyhow::{Context, ensure};
use hebbflow_api::{Output, Result, STATUS};
use hebbflow_files::{Dialect, FrameColumn, read_table};
use hebbflow_formats::json_value;
use serde_json::{Map, json};

use super::super::columns;
use super::super::form::{Errand, texts_of};
use super::super::room::Room;

/// Writes the cell's inputs into the room, and returns the JSON that names them, and the arrays that are due.
pub fn request(errand: &Errand, room: &mut Room) -> Result<String> {
    let cell = errand.cell;
    let mut inputs = Map::new();
    if let Some(rows) = cell.rows {
        inputs.insert("table".to_owned(), room.hand_table(rows)?.into());
    }
    for tensor in cell.model.map(|model| model.export()).transpose()?.unwrap_or_default() {
        inputs.insert(tensor.name.to_owned(), room.hand_array(&tensor)?.into());
    }
    let params: serde_json::Value =
        errand.told.0.iter().map(|(name, value)| (*name, json_value(value))).collect();
    let mut request = json!({ "params": params, "seed": cell.seed, "sample": cell.sample, "inputs": inputs });
    if let Some(arrays) = errand.arrays {
        request["outputs"] = arrays.cleared_paths()?;
    }
    Ok(request.to_string())
}

/// Stricter than a `table-file`, so that a stray message cannot pass for a result.
pub fn answer(printed: &[u8], errand: &Errand) -> Result<Output> {
    parse(printed, errand).context("what it printed is not the CSV that is due, a header and then rows")
}

fn parse(printed: &[u8], errand: &Errand) -> Result<Output> {
    let cell = errand.cell;
    let dialect = Dialect {
        delimiter: Some("comma".into()),
        decimal_comma: Some(false),
        text: cell.params.get("_text").map(texts_of).unwrap_or_default(),
        ..Default::default()
    };
    let mut table = read_table(printed, &dialect)?;
    columns::check_names(&table, cell.params)?;
    ensure!(table.columns.iter().any(is_result), "it has no column of numbers, and no `{STATUS}`");
    columns::drop_echoes(&mut table, errand.told, cell.params)?;
    columns::rows(table, cell, false)
}

fn is_result(column: &FrameColumn) -> bool {
    column.name == STATUS || column.values.iter().any(|value| value.text().is_none())
}
