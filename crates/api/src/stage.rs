use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use hebbflow_model::{Description, Origin};

use crate::{
    About, Array, Declared, File, Invalid, Maker, Model, Name, Output, PointMemo, Record, Resolver, Result,
    RunState, Stop, Table, Tensor, Value, anyhow, bail,
};

/// A kind of stage. The engine does the sweeping, hashing, caching and scheduling.
///
/// A cell's output must follow from its [`Cell`] alone, bit for bit: that is all that its key covers.
pub trait Stage: Send + Sync {
    fn about(&self) -> About;

    /// Turns what the user typed for one cell into the parameters that are hashed, and names its columns.
    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid>;

    /// For kinds that allow blocks and have no input: exactly what [`Self::resolve`] would give, where `cell` still holds
    /// that of the point before, which differs only in the value of one parameter.
    fn resolve_again(&self, cell: &mut Resolver, _changed: Name) -> Result<(), Invalid> {
        cell.resolved.clear();
        self.resolve(cell)
    }

    /// A kind that makes a model gets no input model here, since its columns must be cheap.
    fn compute(&self, cell: &Cell) -> Result<Output>;

    /// Missing cells that share an input. Override it to share work between them, never results.
    fn compute_batch(&self, cells: &[Cell]) -> Vec<Result<Output>> {
        cells.iter().map(|cell| self.compute(cell)).collect()
    }

    /// Of computing one cell or, for a kind that makes a model, of building it.
    fn cost(&self, _params: &Params) -> Cost {
        Cost { seconds: 2e-5, bytes: 0.0 }
    }

    /// Of reading one of the files in its parameters, which a run does once for all its cells.
    fn seconds_to_read(&self, _file: &File) -> f64 {
        0.0
    }

    /// Whether [`Self::cost`] is only a lower bound, as for a script. A plan then goes by how long its cells have taken.
    fn is_timed(&self) -> bool {
        false
    }

    /// For kinds that make a model. `stored` is what [`Model::save`] gave for the same cell.
    fn build(&self, _cell: &Cell, _stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        bail!("this kind makes no model")
    }

    /// For kinds that make a model: exactly what [`Self::build`] would give, if that is quicker to reach from
    /// `earlier`. That one has the same sample and own parameters, and the input of another probe of a search.
    fn build_from(&self, _cell: &Cell, _earlier: &dyn Model) -> Option<Arc<dyn Model>> {
        None
    }

    /// For kinds that read a model: whether a cell asks no more of it than its patterns and one state's `step_at_once`.
    fn takes_one_step(&self) -> bool {
        false
    }

    /// For kinds that make a model: the cost of [`Self::build_lean`], if that meets these needs better than
    /// [`Self::build`] does. It includes that of the single steps.
    fn cost_of_lean(&self, _params: &Params, _needs: Needs) -> Option<Cost> {
        None
    }

    /// For kinds that make a model: one that meets no more than these needs, with exactly the results of the model of
    /// [`Self::build`]. It is never stored.
    fn build_lean(&self, cell: &Cell, _needs: Needs) -> Result<Arc<dyn Model>> {
        self.build(cell, None)
    }

    /// For kinds that make a model: roughly how many numbers [`Model::save`] gives.
    fn saved_values(&self, params: &Params) -> f64 {
        self.cost(params).bytes
    }

    /// The arrays behind a cell's output, for `hebbflow export`. Models have [`Model::export`] instead.
    fn export(&self, _cell: &Cell) -> Result<Vec<Tensor>> {
        Ok(Vec::new())
    }

    /// For kinds that can read several sorts of input: the form that reads this kind, or nothing.
    fn for_input(&self, _input: Option<&About>) -> Option<Kind> {
        None
    }

    /// For kinds that may or may not make a model: the form for these values of the parameters that cannot be swept.
    fn for_settings(&self, _fixed: &Record) -> Option<Kind> {
        None
    }

    /// For kinds whose model is known only once their cells have run.
    fn maker(&self) -> Option<&dyn Maker> {
        None
    }

    /// The names to which the stage's own settings give a meaning in its formulas, so that an entry of `[params]`
    /// with such a name does not sweep it. In `typed`, a setting that varies is null.
    fn defines(&self, _typed: &Record) -> Vec<Name> {
        Vec::new()
    }

    /// For kinds that read rows: how they are grouped, from the parameters that cannot be swept.
    fn shape(&self, _fixed: &Record) -> Result<Shape, Invalid> {
        Ok(Shape::default())
    }

    /// Judges a point's samples together, as no one cell can. A ladder's rungs each come with their own, and so
    /// do the points that an [`crate::Escalation`] pools. Nothing that it says is cached.
    fn review(&self, _points: &[(&Params, Vec<&Output>)]) -> Review {
        Review::Sound
    }

    /// For kinds that drive a search: where every group begins.
    fn first_probe(&self, search: &Search) -> f64 {
        search.low
    }

    /// For kinds that drive a search: the values to probe after those in the cell's rows, or none when it is over.
    fn probes(&self, _search: &Search, _seen: &Cell) -> Result<Vec<f64>> {
        Ok(Vec::new())
    }

    /// For kinds that drive a search: a bound on the probes of one group.
    fn most_probes(&self, _search: &Search, _noisy: bool) -> usize {
        0
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Review {
    Sound,
    /// The values stand, and the run says this of them.
    Doubtful(String),
    /// The escalated parameter must be raised. If it is at its last value, the values are null for this cause.
    Lacking(String),
}

/// A kind, as registered.
pub struct Kind {
    pub about: About,
    pub stage: Box<dyn Stage>,
}

impl Kind {
    pub fn new(stage: impl Stage + 'static) -> Kind {
        Kind { about: stage.about(), stage: Box::new(stage) }
    }

    /// A form of it, from [`Stage::for_input`] or [`Stage::for_settings`]. All forms have one fingerprint.
    pub fn in_form(&self, mut form: Kind) -> Kind {
        form.about.code = self.about.code.clone();
        form
    }

    /// Whether it makes a model that follows from its parameters, so that its own cells have next to nothing to do.
    pub fn declares_a_model(&self) -> bool {
        self.about.makes.is_some() && self.stage.maker().is_none()
    }
}

/// Estimates for scheduling. They never change a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub seconds: f64,
    pub bytes: f64,
}

/// What the cells that read one model need of it. They never change a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// How many single steps they take, if that is all they do.
    pub steps: Option<usize>,
    /// Whether the whole model would leave them no room.
    pub lacks_memory: bool,
}

/// How a kind that reads rows groups them. Rows that differ only along these axes, or in their sample,
/// reach one cell.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The axes that disappear, each with the parameter that names it. A column that is no axis stands for
    /// the one axis that it varies along.
    pub removes: Vec<(Name, Name)>,
    /// The axes that stay. The cell gives a row for each of their points, in order.
    pub spans: Vec<(Name, Name)>,
    /// Whether `where` sees each sample's row rather than their means, and samples stay apart unless removed.
    pub per_sample: bool,
    /// Whether it picks the values of a `search` axis that it removes.
    pub searches: bool,
    /// An axis that it removes, and cannot read if a search has picked its values for another stage.
    pub needs_range: Option<Name>,
    /// Whether one cell may read many groups, which the column `_group` then tells apart, and give what their
    /// own cells would.
    pub takes_many_groups: bool,
}

impl Shape {
    /// Whether its rows are those of single samples, if its input's are.
    pub fn keeps_samples(&self) -> bool {
        self.per_sample && self.removes.iter().all(|(_, name)| *name != crate::SAMPLE)
    }
}

/// An axis whose values are picked downstream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub low: f64,
    pub high: f64,
    pub log: bool,
    pub whole: bool,
}

/// The hashed parameters of a cell and of the models upstream.
#[derive(Clone, Debug, Default)]
pub struct Params {
    pub own: Record,
    /// What the cell's own kind declared, if it makes a model.
    pub declared: Option<Arc<Declared>>,
    pub upstream: Option<Arc<Params>>,
}

impl Params {
    /// The nearest model's description: the cell's own if its kind makes one, and else its input's.
    pub fn model(&self) -> Result<&Description, Invalid> {
        match (&self.declared, &self.upstream) {
            (Some(description), _) => Ok(description),
            (None, Some(upstream)) => upstream.model(),
            (None, None) => Err(Invalid::new(
                "input",
                "the input does not describe its model; its kind must call `declare` in `resolve`",
            )),
        }
    }

    /// Appends what is hashed of the cell's own description.
    pub fn encode_declared(&self, bytes: &mut Vec<u8>) {
        if let Some(declared) = &self.declared {
            bytes.extend_from_slice(declared.digest());
        }
    }

    /// The nearest stage's.
    #[inline]
    pub fn get(&self, name: &str) -> Option<&Value> {
        let mut chain = std::iter::successors(Some(self), |params| params.upstream.as_deref());
        chain.find_map(|params| params.own.get(name))
    }

    #[inline]
    pub fn optional(&self, name: &str) -> Option<f64> {
        self.get(name)?.number()
    }

    /// Only the cell's own, since a model upstream may have a parameter of the same name.
    #[inline]
    pub fn own_number(&self, name: &str) -> Option<f64> {
        self.own.get(name)?.number()
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.optional(name).ok_or_else(|| anyhow!("the model has no `{name}`"))
    }

    pub fn count(&self, name: &str) -> Result<usize> {
        Ok(self.number(name)? as usize)
    }

    /// Empty if there is none.
    #[inline]
    pub fn text(&self, name: &str) -> &str {
        self.get(name).and_then(Value::text).unwrap_or_default()
    }

    /// What [`Resolver::take_file`] read.
    pub fn file(&self, name: &str) -> Result<&File> {
        self.get(name).and_then(Value::file).ok_or_else(|| anyhow!("the stage has no file `{name}`"))
    }

    /// What [`Resolver::take_sample_file`] read for a sample, if the stage set that parameter.
    pub fn sample_file(&self, name: &str, sample: u64) -> Option<&File> {
        match self.own.get(name)? {
            Value::List(files) => files.get(sample as usize)?.file(),
            shared => shared.file(),
        }
    }

    /// What [`Resolver::pass`] handed over.
    pub fn passed(&self, name: &str) -> Option<&Value> {
        if let Value::Unkeyed(value) = self.get(name)? { Some(value) } else { None }
    }

    /// Empty if there is none.
    pub fn items(&self, name: &str) -> &[Value] {
        self.get(name).map_or(&[], Value::items)
    }
}

/// One stage at one point of its axes.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub params: &'a Params,
    /// 0 unless the kind called [`Resolver::use_seed`].
    pub seed: u64,
    pub sample: u64,
    pub model: Option<&'a Arc<dyn Model>>,
    /// The columns that the kind asked for, on the rows of its group.
    pub rows: Option<&'a Table>,
    /// Where the rows came from a search that this cell drives.
    pub search: Option<Search>,
    /// For kinds whose cells can take minutes.
    pub checkpoint: Option<&'a dyn Checkpoint>,
    /// For kinds whose cells can take seconds.
    pub stop: &'a Stop,
    pub run: &'a RunState,
    /// For [`Cell::once_for_all_samples`], if its point has several.
    pub memo: Option<&'a PointMemo>,
}

/// Where a cell keeps its state, so that it need not start again after a kill. Going on from that state must
/// give the same bits as never having stopped.
pub trait Checkpoint {
    fn load(&self) -> Option<Vec<u8>>;
    /// Whether it is time for the batch's cells to save. It is cheap, and should be asked often.
    fn is_due(&self) -> bool;
    fn save(&self, bytes: &[u8]);
}

impl<'a> Cell<'a> {
    /// The input, or the nearest model beneath it that has this type.
    pub fn model<T: Model>(&self) -> Result<&'a T> {
        let mut models = std::iter::successors(self.model.map(|model| &**model), |model| model.base());
        let model = models.find_map(|model| (model as &dyn Any).downcast_ref());
        model.ok_or_else(|| anyhow!("the input is not a model that this kind can read"))
    }

    /// What a function makes of the cell's parameters. The samples of a point share one call.
    pub fn once_for_all_samples<T: Any + Clone + Send + Sync>(
        &self,
        read: impl Fn(&Params) -> Result<T> + 'static,
    ) -> Result<Cow<'a, T>> {
        match self.memo {
            Some(memo) => memo.recall(self.params, read),
            None => Ok(Cow::Owned(read(self.params)?)),
        }
    }

    /// Where the cell's random streams come from.
    pub fn origin(&self) -> Origin {
        Origin { seed: self.seed, sample: self.sample }
    }

    pub fn rows(&self) -> Result<&'a Table> {
        self.rows.ok_or_else(|| anyhow!("the input is not a table"))
    }
}
