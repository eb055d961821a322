//! What a file's columns are called, and which of them are wanted.

use anyhow::{Context, Result, anyhow, bail};
use hebbflow_api::{Value, unknown};

use crate::dialect::Dialect;
use crate::source::Source;

pub struct Heading {
    /// Empty if neither the file nor `columns` gives any.
    pub names: Vec<String>,
    pub is_left_out: Vec<bool>,
    /// The columns by which pandas or R labels rows.
    pub is_index: Vec<bool>,
}

impl Heading {
    pub fn of(source: &Source, dialect: &Dialect) -> Result<Heading> {
        let width = source.width();
        let mut names = source.names();
        let mut is_index = indices(source, &names);
        match dialect.columns.len() {
            0 => {}
            typed if typed == width => {
                names.clone_from(&dialect.columns);
                is_index.fill(false);
            }
            typed if typed + 1 == width && is_index[0] => names[1..].clone_from_slice(&dialect.columns),
            typed => match source {
                Source::Text(text) => bail!(
                    "`columns` has {typed} name(s), but line {} has {width} field(s), split at each {}; mend it, or set `delimiter`",
                    text.first_row,
                    text.delimiter.name
                ),
                _ => bail!("`columns` has {typed} name(s), but the file has {width} column(s)"),
            },
        }
        let mut heading = Heading { names, is_left_out: vec![false; width], is_index };
        for column in dialect.leave_out.iter().flatten() {
            let index = heading.find(column).context("`leave_out`")?;
            heading.is_left_out[index] = true;
        }
        if let Some(name) = dialect.text.iter().find(|name| !heading.names.contains(name)) {
            bail!(unknown("column for `text`", name, heading.names.iter().map(String::as_str)));
        }
        Ok(heading)
    }

    /// `column` is a name, or an index from 0, where −1 is the last.
    pub fn find(&self, column: &Value) -> Result<usize> {
        let width = self.is_left_out.len() as f64;
        match column {
            Value::Text(name) if self.names.is_empty() => bail!(
                "the columns have no names, so there is no `{name}`; give an index from 0, or set `header = true`"
            ),
            Value::Text(name) => self.names.iter().position(|known| known == &**name).ok_or_else(|| {
                anyhow!(unknown("column", name, self.names.iter().take(20).map(String::as_str)))
            }),
            _ => match column.number().map(|index| if index < 0.0 { index + width } else { index }) {
                Some(index) if index.fract() == 0.0 && (0.0..width).contains(&index) => Ok(index as usize),
                _ => bail!("there is no column {column}: they run from 0 to {}", width - 1.0),
            },
        }
    }

    /// For a message.
    pub fn describe(&self, column: usize) -> String {
        match self.names.get(column).filter(|name| !name.is_empty()) {
            Some(name) => format!("the column `{name:.40}`"),
            None => format!("column {column}"),
        }
    }
}

fn indices(source: &Source, names: &[String]) -> Vec<bool> {
    let mut is_index = match source {
        Source::Columns(columns) => columns.list.iter().map(|column| column.is_index).collect(),
        _ => vec![false; source.width()],
    };
    // Each round trip through pandas puts one more in front.
    let leading = names.iter().take_while(|name| name.is_empty() || name.starts_with("Unnamed: 0")).count();
    is_index[..leading].fill(true);
    is_index
}
