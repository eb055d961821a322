mod contents;
mod error_columns;

use hebbflow_api::{
    About, Cell, File, Invalid, Output, Param, Params, Reads, Resolver, Result, Stage, Type, code, intern,
};

use self::contents::{Contents, Outline};
use crate::file_keys;
use crate::frame;

pub struct TableFile;

impl Stage for TableFile {
    fn about(&self) -> About {
        let names = || Type::list_of(Type::Text);
        let mut params = vec![
            Param::new("path", Type::File, "delimited text, Parquet, .npy or .npz, gzipped or not").required(),
            Param::new("axes", names(), "the columns that tell rows apart; `sample` among them is averaged over; if unset, the axis `row` is added").fixed(),
            frame::chain_param(),
            Param::new("errors", Type::Map(Box::new(Type::Text)), "the column that holds each one's errors, where its name leaves doubt, as in { y = \"dy\" }"),
            Param::new("exact", names(), "the columns that have no errors, although another is named as if it held them"),
            frame::text_param(),
        ];
        params.extend(file_keys::params());
        About {
            name: "table-file",
            summary: "A table from a file, for thresholds, fits, collapses, checks and figures.",
            reads: Reads::Nothing,
            makes: None,
            params,
            columns: &[],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        file_keys::take(cell)?;
        frame::resolve_axes(cell);
        cell.take_hidden(&["errors", "exact", "text"]);
        let outline = cell.summary(outline)?;
        if !outline.left_out.is_empty()
            || !outline.doubts.is_empty()
            || outline.named_as_constants().next().is_some()
        {
            judge_by_use(&outline, cell)?;
        }
        outline.axes.iter().for_each(|axis| cell.add_axis(intern(axis)));
        cell.outputs(outline.outputs.iter().map(|name| intern(name)));
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        Ok(Contents::read(cell.params)?.rows.clone())
    }

    /// Its rows are also written again, to the cache and to the results.
    fn seconds_to_read(&self, file: &File) -> f64 {
        1e-8 * file.bytes.len() as f64
    }
}

fn outline(params: &Params) -> Result<Outline, Invalid> {
    Ok(Contents::read(params).map_err(Invalid::at("path"))?.outline.clone())
}

/// What is wrong with a column stops the run only if the column is used. A table that nothing reads is itself the
/// result, so all of it is used.
fn judge_by_use(outline: &Outline, cell: &mut Resolver) -> Result<(), Invalid> {
    let path = cell.params().file("_path").map_err(Invalid::at("path"))?.path.display().to_string();
    let words = (cell.words_of_readers)();
    let is_named = |column: &str| {
        words.as_ref().is_some_and(|words| words.contains(column) || words.contains(&format!("{column}_err")))
    };
    if let Some(name) = outline.named_as_constants().find(|name| is_named(name)) {
        let cause = format!(
            "in an expression `{name}` is a constant, and not this file's column; rename that with `columns`"
        );
        return Err(Invalid::new("path", format!("{path}: {cause}")));
    }
    for flaw in &outline.left_out {
        if is_named(&flaw.column) || (words.is_none() && flaw.is_mistake) {
            return Err(Invalid::new("path", format!("{path}: {}", flaw.cause)));
        }
        let warning =
            format!("`{}` is not used, and is left out because of {path}: {}", flaw.column, flaw.cause);
        cell.warn(intern(&flaw.column), warning);
    }
    // A script names its columns in its own code, so every doubt gets its warning.
    for doubt in &outline.doubts {
        // A column that the pipeline reads by its own name has been seen by its author.
        if is_named(&doubt.values) && !is_named(&doubt.errors) {
            return Err(Invalid::new("path", format!("{path}: {doubt}")));
        }
        cell.warn(intern(&doubt.errors), format!("{path}: {doubt}"));
    }
    Ok(())
}
