//! What a function returned, as the rows of its cell.

use anyhow::Context;
use hebbflow_api::{Cell, Output, Params, Record, Result, SAMPLE, STATUS, Value};
use hebbflow_files::{Frame, FrameColumn};
use serde::Deserialize;

use super::super::form::Errand;
use super::super::{columns, resident};
use crate::frame;

#[derive(Deserialize)]
struct Header {
    rows: usize,
    columns: Vec<Column>,
    /// Whether it drew random numbers, or could have.
    is_random: bool,
}

#[derive(Deserialize)]
struct Column {
    name: String,
    /// Without these, it has the next `rows` of the numbers after the header.
    texts: Option<Vec<Option<String>>>,
    is_single_precision: bool,
}

pub fn read(answer: &[u8], errand: &Errand) -> Result<Output> {
    let cell = errand.cell;
    let (header, numbers) = resident::split::<Header>(answer)?;
    let mut table = table(header.columns, header.rows, numbers)?;
    columns::drop_echoes(&mut table, &known_values(cell, errand.told), cell.params)?;
    number_the_steps(&mut table, cell.params);
    columns::check_names(&table, cell.params)?;
    columns::rows(table, cell, header.is_random).context("what it returned makes no table")
}

fn table(columns: Vec<Column>, rows: usize, numbers: &[u8]) -> Result<Frame> {
    let mut blocks = numbers.as_chunks::<8>().0.chunks_exact(rows.max(1));
    let mut table = Frame::with_rows(rows);
    let mut causes = vec![Value::Null; rows];
    for Column { name, texts, is_single_precision } in columns {
        let values = match texts {
            Some(texts) => texts.iter().map(|text| Value::from(text.as_deref())).collect(),
            None => {
                let block = blocks.next().context("Python's answer is cut short")?;
                let numbers = Vec::from_iter(block.iter().map(|bytes| f64::from_le_bytes(*bytes)));
                for (cause, _) in causes.iter_mut().zip(&numbers).filter(|(_, number)| number.is_infinite()) {
                    *cause = format!("{name} is infinite").as_str().into();
                }
                numbers.into()
            }
        };
        table.columns.push(FrameColumn { name, values, is_single_precision });
    }
    if table.get(STATUS).is_none() && causes.iter().any(|cause| !cause.is_null()) {
        table.columns.push(columns::plain(STATUS.to_owned(), causes.into_iter().collect()));
    }
    Ok(table)
}

/// The values that a function's cell has already: its parameters, and the place of its group of rows.
fn known_values(cell: &Cell, told: &Record) -> Record {
    let mut known = told.clone();
    let over = frame::names(cell.params.items("_over"));
    for column in cell.rows.iter().flat_map(|rows| &rows.columns) {
        if column.role.is_parameter()
            && !over.contains(&column.name)
            && !column.is_empty()
            && column.values.is_constant()
        {
            known.0.push((column.name, column.values.get(0)));
        }
    }
    known.set(SAMPLE, (cell.sample as f64).into());
    known
}

/// A lone chain that gives no times has the steps 0, 1, 2 and so on.
fn number_the_steps(table: &mut Frame, params: &Params) {
    if let [time] = frame::names(params.items("_axes"))[..]
        && params.own.get("_chain").is_some()
        && table.get(time).is_none()
    {
        let steps = Vec::from_iter((0..table.rows).map(|step| step as f64));
        table.columns.push(columns::plain(time.to_owned(), steps.into()));
    }
}
