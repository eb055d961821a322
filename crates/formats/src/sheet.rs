use std::borrow::Cow;

use hebbflow_api::{Role, STATUS, Table, Value};

/// A table as users see it: plain columns, with `NAME_err` beside each numeric output.
pub struct Sheet<'a> {
    pub columns: Vec<SheetColumn<'a>>,
    pub rows: usize,
}

pub struct SheetColumn<'a> {
    pub name: Cow<'a, str>,
    pub role: Role,
    pub values: Cow<'a, [Value]>,
}

impl<'a> Sheet<'a> {
    pub fn of(table: &'a Table) -> Sheet<'a> {
        let mut columns = Vec::new();
        for column in &table.columns {
            let blank_to_null =
                |value: &Value| if value.text() == Some("") { Value::Null } else { value.clone() };
            let values = if column.name == STATUS {
                column.values.iter().map(blank_to_null).collect()
            } else {
                Cow::from(&column.values)
            };
            columns.push(SheetColumn { name: column.name.into(), role: column.role, values });
            let name = format!("{}_err", column.name);
            if column.has_errors() && table.get(&name).is_none() {
                let values = column.errors.iter().map(|&error| error.into()).collect();
                columns.push(SheetColumn { name: name.into(), role: Role::Output, values });
            }
        }
        Sheet { columns, rows: table.rows() }
    }
}
