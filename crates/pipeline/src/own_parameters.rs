//! A script's `params`, whose entries are parameters of the user's own beside the keys of its kind.

use hebbflow_api::{Expression, Param, SAMPLE, STATUS, Type};

use crate::tree::Field;
use crate::{Problems, StageSpec, section};

impl StageSpec {
    pub(crate) fn has_own_parameters(&self) -> bool {
        self.params.iter().any(|param| param.kind == Type::Parameters)
    }

    /// Replaces a table of [`Type::Parameters`] by its entries, which become parameters of the stage.
    pub(crate) fn adopt_parameters<'a>(
        &mut self,
        fields: Vec<&'a Field>,
        problems: &mut Problems,
    ) -> Vec<&'a Field> {
        let is_table =
            |field: &&Field| self.param(field.name).is_some_and(|param| param.kind == Type::Parameters);
        let (tables, mut fields): (Vec<_>, Vec<_>) = fields.into_iter().partition(is_table);
        for entry in
            tables.iter().flat_map(|table| section::symbols(Some(&table.node), problems)).collect::<Vec<_>>()
        {
            let is_reserved = entry.name.starts_with('_')
                || [SAMPLE, STATUS, "count"].contains(&entry.name)
                || Expression::constant_named(entry.name).is_some();
            if is_reserved || self.param(entry.name).is_some() {
                problems.add(entry.span.problem("this name has a meaning of its own here; choose another"));
            } else if let Some(twin) = fields.iter().find(|field| field.name == entry.name) {
                let mend = format!(
                    "this is an entry of the stage's `params`; set `{}.params.{}`",
                    self.name, entry.name
                );
                problems.add(twin.span.problem(mend));
                self.params.push(Param::new(entry.name, Type::Any, "an entry of `params`"));
            } else {
                self.params.push(Param::new(entry.name, Type::Any, "an entry of `params`"));
                fields.push(entry);
            }
        }
        fields
    }

    /// Whether a name is a key of the kind, such as `call`, that has no number among these fields. In an entry, it is
    /// then a word like any other.
    pub(crate) fn is_mere_key(&self, name: &str, fields: &[&Field]) -> bool {
        let Some(key) = self.kind.about.params.iter().find(|param| param.name == name) else { return false };
        let is_typed = fields.iter().any(|field| field.name == name);
        let has_number = matches!(key.kind, Type::Axis(_)) || (is_typed && key.kind.is_numeric());
        self.has_own_parameters() && !has_number
    }
}
