use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use hebbflow_model::{Ability, Description};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{
    Code, Declared, Expression, File, Name, Param, Params, Record, Role, RunState, SAMPLE, Summaries, Value,
    anyhow, intern, path, same_name, unknown,
};

/// Why a cell's parameters make no sense, and which one to point at.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    pub param: Name,
    pub message: String,
}

impl Invalid {
    pub fn new(param: Name, message: impl Into<String>) -> Invalid {
        Invalid { param, message: message.into() }
    }

    /// For `map_err`: lays an error at a parameter's door.
    pub fn at(param: Name) -> impl Fn(anyhow::Error) -> Invalid {
        move |error| Invalid::new(param, format!("{error:#}"))
    }
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Invalid {}

/// What a kind made of one cell's parameters.
#[derive(Debug, Default)]
pub struct Resolved {
    pub hashed: Record,
    /// Of the model that it makes.
    pub declared: Option<Arc<Declared>>,
    /// In the table, but not in the key: other spellings of what is hashed.
    pub shown: Record,
    /// The input's columns that it reads.
    pub columns: Vec<Name>,
    /// Whether it also reads the columns that say how those are to be understood.
    pub reads_context: bool,
    pub uses_seed: bool,
    pub has_samples: bool,
    /// The parameter along whose axis cells depend on each other.
    pub coupled: Option<Name>,
    pub escalation: Option<Box<Escalation>>,
    /// The hashed parameters that list a value for each sample. A cell's key has only its own sample's.
    pub by_sample: Vec<Name>,
    /// See [`Resolver::allow_blocks`].
    pub allows_blocks: bool,
}

/// A hashed parameter that is doubled for as long as [`crate::Stage::review`] asks for more.
#[derive(Clone, Debug, PartialEq)]
pub struct Escalation {
    pub param: Name,
    /// Its last value.
    pub most: f64,
    /// Cells that differ only in these parameters, or in their sample, are reviewed together and share the value.
    pub pooled: &'static [Name],
}

/// What holds for a stage as a whole, gathered from its cells.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The parameters that some cell read.
    pub read: Vec<Name>,
    pub outputs: Vec<Name>,
    /// The outputs that are axes, which give a cell several rows.
    pub added_axes: Vec<Name>,
    /// Whether cells may give columns that nobody can name beforehand.
    pub open: bool,
    /// Whether outputs that come with a bare error move together, so that no error follows for a formula of several.
    pub has_correlated_outputs: bool,
    /// Of the columns that are no plain parameter or output.
    pub roles: Vec<(Name, Role)>,
    /// What the user should know of a column, although it stops nothing.
    pub warnings: Vec<(Name, String)>,
}

impl Resolved {
    /// Its records keep their room.
    pub fn clear(&mut self) {
        let Resolved { mut hashed, mut shown, .. } = std::mem::take(self);
        hashed.0.clear();
        shown.0.clear();
        *self = Resolved { hashed, shown, ..Default::default() };
    }

    /// Of the model that it makes.
    #[inline]
    pub fn description(&self) -> Option<&Description> {
        self.declared.as_deref().map(|declared| &**declared)
    }
}

impl Facts {
    #[inline]
    pub fn role(&self, name: &str) -> Option<Role> {
        self.roles.iter().find(|(known, _)| same_name(known, name)).map(|(_, role)| *role)
    }

    /// The first role that a column is given holds.
    #[inline]
    pub fn give_role(&mut self, name: Name, role: Role) {
        if self.role(name).is_none() {
            self.roles.push((name, role));
        }
    }
}

#[inline]
fn note(names: &mut Vec<Name>, name: Name) {
    if !names.iter().any(|known| same_name(known, name)) {
        names.push(name);
    }
}

/// A kind's view of one cell while it resolves it. Whatever the kind does not take stays out of the key,
/// and out of its reach.
pub struct Resolver<'a> {
    pub specs: &'a [Param],
    /// What the user set, already checked against `specs`.
    pub typed: &'a Record,
    /// The entries of `[params]` that vary, at this cell, and those that do not.
    pub globals: [&'a Record; 2],
    /// The names of all the entries of `[params]`, also of the sweeps that the stage does not follow.
    pub global_names: &'a [Name],
    /// Whether a parameter, here, upstream or in `[params]`, is a real number even where its value is whole.
    pub is_real: &'a dyn Fn(&str) -> bool,
    pub upstream: &'a Arc<Params>,
    /// The samples of the model that it reads are numbered below this, if that has any.
    pub input_samples: Option<u32>,
    /// The parameters that the user set in the stages upstream.
    pub typed_upstream: &'a [Name],
    /// The input's value of a parameter, also of one that it only shows. The kind must hash what it uses of them.
    pub inherited: &'a dyn Fn(&str) -> Option<Value>,
    /// All the names that a parameter's value may be worked out from, here, upstream or in `[params]`.
    pub sources: &'a dyn Fn(Name) -> Vec<Name>,
    /// `None` while they are unknown.
    pub input_columns: Option<&'a [Name]>,
    /// What a path in this parameter is relative to.
    pub folder: &'a dyn Fn(Name, &str) -> PathBuf,
    /// Every word in the stages, checks and figures that depend on this stage, or `None` if there are none.
    pub words_of_readers: &'a dyn Fn() -> Option<BTreeSet<String>>,
    /// The kind's own.
    pub code: &'a Code,
    pub summaries: &'a Summaries,
    pub run: &'a RunState,
    pub facts: &'a mut Facts,
    pub resolved: Resolved,
}

impl<'a> Resolver<'a> {
    /// For kinds that make a model: says what it is. Other kinds know it by this alone.
    #[inline]
    pub fn declare(&mut self, description: Description) {
        self.resolved.declared = Some(Arc::new(Declared::new(description)));
    }

    /// What was declared, to amend it.
    #[inline]
    pub fn declared_mut(&mut self) -> Option<&mut Description> {
        Some(Arc::make_mut(self.resolved.declared.as_mut()?).description_mut())
    }

    /// The description of the model that the stage reads.
    pub fn input_model(&self) -> Result<&'a Description, Invalid> {
        self.upstream.model()
    }

    /// Refuses the parameter `param`, in the words of the input's model, if that lacks an ability.
    pub fn require(&self, param: Name, ability: Ability) -> Result<(), Invalid> {
        self.input_model()?.require(ability).map_err(|reason| Invalid::new(param, reason))
    }

    /// What the user typed, or else the default, or else null. It counts as read, but is not hashed.
    #[inline]
    pub fn peek(&mut self, name: Name) -> Value {
        let typed = self.typed.get(name).inspect(|_| note(&mut self.facts.read, name));
        let default = || self.specs.iter().find(|spec| same_name(spec.name, name)).map(|spec| &spec.default);
        typed.or_else(default).cloned().unwrap_or_default()
    }

    /// Like [`Self::peek`], and hashed as it is.
    #[inline]
    pub fn take(&mut self, name: Name) -> Value {
        let value = self.peek(name);
        self.set(name, value.clone());
        value
    }

    pub fn take_all(&mut self, names: &[Name]) {
        names.iter().for_each(|name| drop(self.take(name)));
    }

    /// Hashes a value, unless it is null. Names that start with `_` stay out of the table.
    #[inline]
    pub fn set(&mut self, name: Name, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() {
            self.resolved.hashed.set(name, value);
        }
    }

    /// Hands the cell a value that cannot change its result, without hashing it. The name must start with `_`.
    pub fn pass(&mut self, name: Name, value: impl Into<Value>) {
        self.set(name, Value::Unkeyed(Arc::new(value.into())));
    }

    /// Reads the file at a path that the parameter `param` holds.
    pub fn file(&self, param: Name, typed: &str) -> Result<Arc<File>, Invalid> {
        self.run.file(&self.path(param, typed)?).map_err(Invalid::at(param))
    }

    /// A path that the parameter `param` holds, with the values of `[params]` in the place of their names.
    pub fn path(&self, param: Name, typed: &str) -> Result<PathBuf, Invalid> {
        self.locate(param, typed, &Record::default())
    }

    /// The values in `own` come before those of `[params]`.
    fn locate(&self, param: Name, typed: &str, own: &Record) -> Result<PathBuf, Invalid> {
        let known = || own.0.iter().chain(self.globals.iter().flat_map(|globals| &globals.0));
        let value_of = |name: &str| match known().find(|(known, _)| *known == name) {
            Some((_, value)) => Ok(value.clone()),
            None => Err(anyhow!(unknown("entry of [params]", name, known().map(|(name, _)| *name)))),
        };
        path::locate(&(self.folder)(param, typed), typed, &value_of).map_err(Invalid::at(param))
    }

    /// What `summarize` makes of the parameters and files that are hashed so far. The cache remembers it, so
    /// that an unchanged rerun parses no file. Each such function needs a result type of its own.
    pub fn summary<T: Serialize + DeserializeOwned>(
        &self,
        summarize: fn(&Params) -> Result<T, Invalid>,
    ) -> Result<T, Invalid> {
        self.summaries.recall(self.code, &self.params(), summarize)
    }

    /// Only the first warning about a column is shown.
    pub fn warn(&mut self, column: Name, message: String) {
        if self.facts.warnings.iter().all(|(known, _)| *known != column) {
            self.facts.warnings.push((column, message));
        }
    }

    /// Hashes the content of the file that a parameter names, if it is set, as `_NAME`.
    pub fn take_file(&mut self, param: Name) -> Result<(), Invalid> {
        if let Some(typed) = self.peek(param).text() {
            self.set(intern(&format!("_{param}")), Value::File(self.file(param, typed)?));
        }
        Ok(())
    }

    /// Like [`Self::take_file`], for a stage with samples: `{sample}` in the path gives each a file of its own.
    pub fn take_sample_file(&mut self, param: Name) -> Result<(), Invalid> {
        let path = self.peek(param);
        let Some(typed) = path.text().filter(|typed| path::placeholders(typed).any(|name| name == SAMPLE))
        else {
            return self.take_file(param);
        };
        let own_samples = self.peek("samples").number().map(|count| count as u32);
        let Some(samples) = self.input_samples.or(own_samples) else {
            return Err(Invalid::new(param, "the path has {sample}, so `samples` must count the files"));
        };
        let mut files = Vec::new();
        for sample in 0..samples {
            let path = self.locate(param, typed, &Record(vec![(SAMPLE, f64::from(sample).into())]))?;
            let file = self.run.file(&path).map_err(|error| {
                Invalid::new(param, format!("{error:#}; {{sample}} runs from 0 to {}", samples - 1))
            })?;
            files.push(Value::File(file));
        }
        let name = intern(&format!("_{param}"));
        self.set(name, files);
        self.resolved.by_sample.push(name);
        Ok(())
    }

    /// Like [`Self::take`], but as `_NAME`, which stays out of the table.
    pub fn take_hidden(&mut self, params: &[Name]) {
        for param in params {
            let value = self.peek(param);
            self.set(intern(&format!("_{param}")), value);
        }
    }

    /// Puts a value in the table without hashing it, unless it is null.
    #[inline]
    pub fn show(&mut self, name: Name, value: impl Into<Value>) {
        let value = value.into();
        if !value.is_null() {
            self.resolved.shown.set(name, value);
        }
    }

    /// Shows `NAME_actual`: what a parameter came to after rounding. Derivatives, thresholds and fits use it.
    #[inline]
    pub fn show_actual(&mut self, name: Name, value: impl Into<Value>) {
        self.facts.give_role(name, Role::Actual);
        self.show(name, value);
    }

    /// Leaves a hashed parameter null in the table, where its value only stands for one that has no number.
    pub fn show_null(&mut self, name: Name) {
        self.resolved.shown.set(name, Value::Null);
    }

    /// Declares that the cell analyses its rows, and draws nothing. Beside the columns that it asks for, it then
    /// gets the random axes, what rounded parameters came to, and the regimes of a theory.
    pub fn analyse(&mut self) {
        self.resolved.reads_context = true;
        // Any stage may set a seed.
        self.peek("seed");
    }

    /// Asks for a column of the input, which the parameter `param` named.
    pub fn read_column(&mut self, param: Name, column: &str) -> Result<Name, Invalid> {
        match self.input_columns {
            Some(known) if !known.contains(&column) => {
                Err(Invalid::new(param, unknown("column of the input", column, known.iter().copied())))
            }
            _ => {
                let column = intern(column);
                note(&mut self.resolved.columns, column);
                Ok(column)
            }
        }
    }

    /// Takes a parameter that names a column of the input, and asks for that column.
    pub fn take_column(&mut self, param: Name) -> Result<Name, Invalid> {
        let column = self.take(param);
        self.read_column(param, column.text().unwrap_or_default())
    }

    /// Reads a formula that the parameter `param` holds, with the values of `[params]` written in, but for the
    /// names that are `reserved` or columns of the input.
    pub fn formula(&self, param: Name, text: &str, reserved: &[Name]) -> Result<Expression, Invalid> {
        let is_free = |name: Name| {
            !reserved.contains(&name) && !self.input_columns.is_some_and(|columns| columns.contains(&name))
        };
        let global = |name: Name| {
            self.globals.iter().find_map(|globals| globals.get(name)).filter(|_| is_free(name)).cloned()
        };
        Ok(Expression::parse(text).map_err(|message| Invalid::new(param, message))?.substitute(&global))
    }

    /// The parameters as far as they are hashed, as the cell will see them.
    pub fn params(&self) -> Params {
        Params {
            own: self.resolved.hashed.clone(),
            declared: self.resolved.declared.clone(),
            upstream: Some(Arc::clone(self.upstream)),
        }
    }

    pub fn outputs(&mut self, names: impl IntoIterator<Item = Name>) {
        names.into_iter().for_each(|name| note(&mut self.facts.outputs, name));
    }

    /// Like [`Self::outputs`], for those with another role.
    pub fn outputs_as(&mut self, role: Role, names: impl IntoIterator<Item = Name>) {
        for name in names {
            note(&mut self.facts.outputs, name);
            self.facts.give_role(name, role);
        }
    }

    /// Declares that the cell gives several rows, told apart by this output.
    pub fn add_axis(&mut self, name: Name) {
        note(&mut self.facts.added_axes, name);
    }

    /// Declares that the cell draws random numbers.
    pub fn use_seed(&mut self) {
        self.resolved.uses_seed = true;
    }

    /// Declares that the cell stands for `samples` random samples.
    pub fn use_samples(&mut self) {
        (self.resolved.uses_seed, self.resolved.has_samples) = (true, true);
    }

    /// Declares that the cell is quicker to compute than to look up, never fails, and gives one row of exact values.
    /// Thousands of such cells are held, keyed and stored in blocks.
    ///
    /// A kind that reads a model also promises to resolve alike for all inputs that differ only in their numbers, and
    /// to pass [those of the theory](Description::for_each_number) on as they are. It is then asked once for a block.
    pub fn allow_blocks(&mut self) {
        self.resolved.allows_blocks = true;
    }

    /// Declares that the cell depends on all the values of a hashed parameter among the cells that differ
    /// from it in nothing else. They reach it, sorted, as the parameter `_ladder`.
    pub fn couple_along(&mut self, name: Name) {
        self.resolved.coupled = Some(name);
    }
}
