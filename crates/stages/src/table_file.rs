use std::sync::Arc;

use anyhow::ensure;
use hebbflow_api::{
    About, Cell, Invalid, Name, Output, Param, Params, Reads, Resolver, Result, Stage, Type, Value, code,
};
use hebbflow_files::{DELIMITERS, Dialect, FrameColumn, read_table};

use crate::frame;

pub struct TableFile;

const ROW: Name = "row";

struct Contents {
    axes: Vec<Name>,
    outputs: Vec<Name>,
    rows: Output,
}

impl Stage for TableFile {
    fn about(&self) -> About {
        let names = || Type::list_of(Type::Text);
        About {
            name: "table-file",
            summary: "A table from a file, for thresholds, fits, collapses, checks and figures.",
            reads: Reads::Nothing,
            makes: None,
            params: vec![
                Param::new("path", Type::File, "delimited text or Parquet, gzipped or not").required(),
                Param::new("axes", names(), "the columns that tell rows apart; `sample` among them is averaged over; if unset, the axis `row` is added").fixed(),
                frame::chain_param(),
                Param::new("columns", names(), "the names of all columns, in place of a header"),
                Param::new("text", names(), "the columns that are text, although they hold numbers"),
                Param::new("skip", Type::count(0, 1e9), "lines to leave out at the top").default(0.0),
                Param::new("delimiter", Type::Choice(&DELIMITERS), "told from the file if unset"),
                Param::new("decimal", Type::Choice(&["point", "comma"]), "told from the file if unset, where there is no doubt"),
            ],
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        cell.take_file("path")?;
        frame::resolve_axes(cell);
        cell.take_hidden(&["columns", "text", "skip", "delimiter", "decimal"]);
        let contents = contents(&cell.params()).map_err(Invalid::at("path"))?;
        contents.axes.iter().for_each(|axis| cell.add_axis(axis));
        cell.outputs(contents.outputs.iter().copied());
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        Ok(contents(cell.params)?.rows.clone())
    }
}

fn contents(params: &Params) -> Result<Arc<Contents>> {
    let texts = |name| params.items(name).iter().map(Value::to_string).collect();
    let dialect = Dialect {
        delimiter: params.get("_delimiter").map(Value::to_string),
        decimal_comma: params.get("_decimal").map(|mark| mark.text() == Some("comma")),
        skip: params.count("_skip")?,
        columns: texts("_columns"),
        text: texts("_text"),
    };
    let mut axes = frame::names(params.items("_axes"));
    params.file("_path")?.parsed((&dialect, axes.clone()), |bytes| {
        let mut table = read_table(bytes, &dialect)?;
        if axes.is_empty() {
            let is_free = table.get(ROW).is_none();
            ensure!(is_free, "it has a column `{ROW}`, the name of the axis that is added; set `axes`");
            let values = Vec::from_iter((0..table.rows).map(|row| row as f64)).into();
            table.columns.push(FrameColumn { name: ROW.to_owned(), values, is_single_precision: false });
            axes.push(ROW);
        }
        Ok(Contents { outputs: frame::outputs(&table, &axes), rows: frame::rows(&table, &axes)?, axes })
    })
}
