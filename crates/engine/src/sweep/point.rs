//! A point is one stage at one place on its axes, and has a cell for each sample.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hebbflow_api::errors::Source;
use hebbflow_api::{
    Cell, Escalation, Facts, Model, Name, Params, PointMemo, Reads, Record, Role, RunState, SAMPLE, Search,
    Stop, Table, Value, Values,
};
use hebbflow_store::Key;

use crate::sweep::block::Block;

/// One stage at one point of every axis but `sample`: as many cells as it has samples.
#[derive(Clone, Default)]
pub struct Point {
    pub stage: usize,
    /// The model upstream, or a stand-in with the parameters of a group of rows.
    pub parent: Option<Arc<Point>>,
    pub params: Arc<Params>,
    pub shown: Record,
    /// Where it is on the axes that its stage adds.
    pub axes: Record,
    pub key: Key,
    /// What it and the stages below draw from, if they draw.
    pub seed: u64,
    pub uses_seed: bool,
    pub samples: Option<Range<u32>>,
    pub of_samples: OnceLock<Box<OfSamples>>,
    /// Points that depend on each other have the same one, and are best computed together.
    pub bundle: Option<Key>,
    pub group: Option<Arc<Group>>,
    pub escalation: Option<Box<Escalation>>,
    /// Why its values are null, whatever its cells say.
    pub null_cause: Option<Arc<str>>,
    pub by_sample: Option<Box<BySample>>,
    /// If it is the first point of a block, and stands for them all.
    pub head: Option<Arc<Head>>,
}

/// What a point's samples are asked for again and again. It is made on first use.
#[derive(Clone)]
pub struct OfSamples {
    keys: Vec<Key>,
    /// How their parameters begin in a pack.
    pub json: OnceLock<Arc<str>>,
    /// If there are several, once one is computed.
    memo: OnceLock<Arc<PointMemo>>,
}

pub struct Head {
    pub block: Arc<Block>,
    /// Written out on first use.
    pub members: OnceLock<Vec<Arc<Point>>>,
}

impl Head {
    pub fn of(block: Arc<Block>) -> Arc<Head> {
        Arc::new(Head { block, members: OnceLock::new() })
    }
}

/// For a point whose samples each have a content of their own, a file or a script's model, and for the points that
/// read it. A cell's key then leaves out the other samples' contents.
#[derive(Clone, Default)]
pub struct BySample {
    /// Its own parameters that list a value for each sample.
    pub params: Vec<Name>,
    /// Its key without those, and without its input.
    pub stem: Key,
    /// If it stands for the models that cells have made: the point of those cells.
    pub made_by: Option<Arc<Point>>,
}

/// The hash of a made model's arrays, in its cell's output and among the parameters of the point that stands for it.
pub const CONTENT: Name = "_content";

pub fn content_key(content: &Value) -> Option<Key> {
    content.text()?.to_owned().try_into().ok()
}

/// The axes whose members differ by chance, as the language names them.
pub fn member_role(axis: &str) -> Option<Role> {
    match axis {
        SAMPLE => Some(Role::Member(Source::Sample)),
        "seed" => Some(Role::Member(Source::Seed)),
        "trial" => Some(Role::Member(Source::Trial)),
        _ => None,
    }
}

/// The same for results from outside. Nothing says whether their trials are the same in every sample, so what they
/// share is measured.
pub fn role_of_given_axis(axis: &str) -> Option<Role> {
    member_role(axis).map(|role| {
        if role == Role::Member(Source::Trial) { Role::Member(Source::SharedTrial) } else { role }
    })
}

/// The columns of its input that a point asks for.
pub struct Asked {
    pub columns: Vec<Name>,
    /// Whether it also reads those that say how they are to be understood.
    pub reads_context: bool,
}

/// The rows that a point reads.
pub struct Group {
    /// Only what is hashed.
    pub rows: Table,
    /// For each row that the point will give, a row of `source` with its parameters.
    pub heads: Vec<usize>,
    /// The places among `heads` of the rows that a filter has emptied.
    pub emptied: Vec<usize>,
    /// The same for the rows that would be made from rows that failed.
    pub spoiled: Vec<usize>,
    pub source: Arc<Table>,
    pub search: Option<Search>,
    /// Some rows are not computed yet, so the key is not the real one.
    pub is_provisional: bool,
}

impl Point {
    /// The nearest stage's value of a parameter or an axis.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.lineage().find_map(|point| point.own_value(name))
    }

    /// Itself, and then the points upstream.
    pub fn lineage(&self) -> impl Iterator<Item = &Point> {
        std::iter::successors(Some(self), |point| point.parent.as_deref())
    }

    /// Its own axes and parameters. Where two have a name, the first counts.
    pub fn records(&self) -> [&Record; 3] {
        [&self.axes, &self.shown, &self.params.own]
    }

    pub fn own_value(&self, name: &str) -> Option<&Value> {
        self.records().into_iter().find_map(|record| record.get(name))
    }

    pub fn block(&self) -> Option<&Block> {
        self.head.as_ref().map(|head| &*head.block)
    }

    /// How many points it stands for, and so how many cells each of its keys does.
    #[inline]
    pub fn count(&self) -> usize {
        self.block().map_or(1, |block| block.len)
    }

    /// [`Self::value`] at each point of its block, where those differ.
    pub fn varying(&self, name: &str) -> Option<Values> {
        let block = self.block()?;
        let owner = self.lineage().find(|point| point.own_value(name).is_some())?;
        block.column(name, owner.records()).filter(|_| owner.parent.is_none())
    }

    pub fn values(&self, names: &[Name]) -> Vec<Value> {
        names.iter().map(|name| self.value(name).cloned().unwrap_or_default()).collect()
    }

    /// With the keys that follow from its kind's, and from its parent's if it reads a model.
    pub fn keyed(mut self, kind: Key, reads: Reads) -> Point {
        self.key = self.key_from(kind, reads, &self.params.own, self.parent_key());
        self.of_samples = OnceLock::new();
        let model = self.parent.as_ref().filter(|_| matches!(reads, Reads::Model(_)));
        let inherited = model.filter(|model| model.by_sample.is_some()).map(|_| Box::default());
        if let Some(mut by_sample) = self.by_sample.take().or(inherited) {
            let shared = self.params.own.0.iter().filter(|(name, _)| !by_sample.params.contains(name));
            by_sample.stem = self.key_from(kind, reads, &shared.cloned().collect(), Key::default());
            self.by_sample = Some(by_sample);
        }
        self
    }

    pub fn parent_key(&self) -> Key {
        self.parent.as_ref().map(|parent| parent.key).unwrap_or_default()
    }

    fn key_from(&self, kind: Key, reads: Reads, own: &Record, parent_key: Key) -> Key {
        let mut bytes = Vec::new();
        let input = match (&self.group, reads) {
            (Some(group), _) => {
                group.rows.encode(&mut bytes);
                group.search.iter().for_each(|search| bytes.extend(format!("{search:?}").bytes()));
                Key::of_bytes(&bytes)
            }
            (_, Reads::Parameters(_)) => {
                bytes.reserve(256);
                for params in self.params_chain().skip(1) {
                    params.own.encode(&mut bytes);
                    params.encode_declared(&mut bytes);
                }
                Key::of_bytes(&bytes)
            }
            _ => parent_key,
        };
        // What a model declares of itself decides results as its parameters do.
        bytes.clear();
        self.encode_declared(&mut bytes);
        kind.cell_declaring(own, &bytes, if self.uses_seed { self.seed } else { 0 }, input)
    }

    /// Its own, and then those upstream.
    pub fn params_chain(&self) -> impl Iterator<Item = &Params> {
        std::iter::successors(Some(&*self.params), |params| params.upstream.as_deref())
    }

    #[inline]
    pub fn cell_key(&self, sample: u32) -> Key {
        let Some(samples) = &self.samples else { return self.key };
        self.of_samples().keys[(sample - samples.start) as usize]
    }

    #[inline]
    pub fn of_samples(&self) -> &OfSamples {
        self.of_samples.get_or_init(|| {
            let keys = match self.by_sample {
                Some(_) => self.sample_numbers().map(|sample| self.sample_key(sample)).collect(),
                None => self.key.samples(self.sample_numbers()),
            };
            Box::new(OfSamples { keys, json: OnceLock::new(), memo: OnceLock::new() })
        })
    }

    fn memo(&self) -> &PointMemo {
        self.of_samples().memo.get_or_init(|| Arc::new(PointMemo::new(Arc::clone(&self.params))))
    }

    fn sample_key(&self, sample: u32) -> Key {
        let Some(by_sample) = &self.by_sample else { return self.key.sample(sample) };
        let contents = by_sample.params.iter().map(|&name| (name, self.of_sample(name, sample))).collect();
        let input = self.parent.as_ref().map(|parent| parent.sample_key(sample)).unwrap_or_default();
        by_sample.stem.cell(&contents, sample.into(), input)
    }

    /// One sample's value of a parameter that lists them all.
    pub fn of_sample(&self, name: &str, sample: u32) -> Value {
        self.params.items(name).get(sample as usize).cloned().unwrap_or_default()
    }

    /// The parameters that list a value for each sample, here and upstream.
    pub fn listed_by_sample(&self) -> Vec<Name> {
        let Some(by_sample) = &self.by_sample else { return Vec::new() };
        let above = self.parent.iter().flat_map(|parent| parent.listed_by_sample());
        above.chain(by_sample.params.iter().copied()).collect()
    }

    pub fn sample_numbers(&self) -> Range<u32> {
        self.samples.clone().unwrap_or(0..1)
    }

    /// Whether a filter has left it nothing to read, so that it has no cell.
    pub fn is_emptied(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.emptied.len() == group.heads.len())
    }

    /// Whether all that it gives would be made from rows that failed, so that it has no cell either.
    pub fn is_spoiled(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.spoiled.len() == group.heads.len())
    }

    pub fn is_provisional(&self) -> bool {
        self.group.as_ref().is_some_and(|group| group.is_provisional)
    }

    /// Where one of its cells is on these axes, and on `sample`.
    pub fn place(&self, axes: &[Name], sample: u32) -> Record {
        let sample = self.samples.as_ref().map(|_| (SAMPLE, f64::from(sample).into()));
        axes.iter().copied().zip(self.values(axes)).chain(sample).collect()
    }

    /// Each sample and its key.
    pub fn cells(&self) -> impl Iterator<Item = (u32, Key)> {
        let has_cells = !self.is_emptied() && !self.is_spoiled();
        self.sample_numbers().filter(move |_| has_cells).map(|sample| (sample, self.cell_key(sample)))
    }

    pub fn cell<'a>(
        &'a self,
        sample: u32,
        model: Option<&'a Arc<dyn Model>>,
        run: &'a RunState,
        stop: &'a Stop,
    ) -> Cell<'a> {
        let (rows, search) =
            self.group.as_ref().map_or((None, None), |group| (Some(&group.rows), group.search));
        Cell {
            checkpoint: None,
            stop,
            run,
            memo: (self.sample_numbers().len() > 1).then(|| self.memo()),
            params: &self.params,
            seed: if self.uses_seed { self.seed } else { 0 },
            sample: sample.into(),
            model,
            rows,
            search,
        }
    }

    /// What its kind declares of a model, and for a block what differs between its points.
    pub fn encode_declared(&self, bytes: &mut Vec<u8>) {
        self.params.encode_declared(bytes);
        bytes.extend(self.block().iter().flat_map(|block| block.digest.0));
    }

    /// One cell's hashed parameters and those upstream, the furthest first.
    pub fn hashed(&self, sample: u32) -> Record {
        let mut all = Record::default();
        self.add_hashed(sample, &mut all);
        all
    }

    /// Sets what [`Self::hashed`] gives in a record.
    pub fn add_hashed(&self, sample: u32, all: &mut Record) {
        set_from_furthest(&self.params, all);
        for name in self.listed_by_sample() {
            all.set(name, self.of_sample(name, sample));
        }
    }
}

fn set_from_furthest(params: &Params, all: &mut Record) {
    params.upstream.iter().for_each(|upstream| set_from_furthest(upstream, all));
    params.own.0.iter().for_each(|(name, value)| all.set(name, value.clone()));
}

/// A stage's points, and the form of the table that they make.
#[derive(Clone, Default)]
pub struct Points {
    pub list: Vec<Arc<Point>>,
    /// Each is the names that move together.
    pub axes: Vec<Vec<Name>>,
    /// The parameters, in the table's order.
    pub columns: Vec<(Name, Role)>,
    pub facts: Facts,
    /// The parameters that the user set, here and upstream.
    pub typed: Vec<Name>,
}

impl Points {
    pub fn axis_names(&self) -> Vec<Name> {
        self.axes.concat()
    }

    pub fn column_names(&self) -> Vec<Name> {
        self.columns.iter().map(|(name, _)| *name).collect()
    }

    pub fn cells(&self) -> usize {
        self.list.iter().map(|point| point.count() * point.sample_numbers().len()).sum()
    }

    /// With those of blocks.
    pub fn count(&self) -> usize {
        self.list.iter().map(|point| point.count()).sum()
    }

    /// Adds an axis. Axes that share a name move together, so they become one.
    pub fn add_axis(&mut self, mut names: Vec<Name>) {
        for joined in
            self.axes.extract_if(.., |axis| axis.iter().any(|name| names.contains(name))).collect::<Vec<_>>()
        {
            names.extend(joined);
        }
        names.sort();
        names.dedup();
        self.axes.extend((!names.is_empty()).then_some(names));
    }

    /// Every point of these once. They are the same stage under different demands.
    pub fn union<'a>(parts: impl IntoIterator<Item = &'a Arc<Points>>) -> Points {
        let mut all = None::<Points>;
        let mut seen = rustc_hash::FxHashSet::default();
        for part in parts.into_iter().filter(|part| !part.list.is_empty()) {
            let all = all.get_or_insert_with(|| Points { list: Vec::new(), ..Points::clone(part) });
            let names = part.axis_names();
            all.list.extend(
                part.list.iter().filter(|point| seen.insert((point.key, point.values(&names)))).cloned(),
            );
            all.columns.extend(
                part.columns.iter().filter(|column| !all.columns.contains(column)).collect::<Vec<_>>(),
            );
            all.facts.outputs.extend(
                part.facts
                    .outputs
                    .iter()
                    .filter(|name| !all.facts.outputs.contains(name))
                    .collect::<Vec<_>>(),
            );
            part.facts.roles.iter().for_each(|&(name, role)| all.facts.give_role(name, role));
        }
        all.unwrap_or_default()
    }
}
