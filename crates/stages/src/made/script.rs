//! The named arrays that a program gives for one sample, as a cell's output and then as a model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, ensure};
use hebbflow_api::{
    Array, Cell, Described, Invalid, Maker, Model, Name, Output, Param, Params, Record, Resolver, Result,
    Type, anyhow, bail,
};
use hebbflow_model::{Ability, Description};
use hebbflow_physics::Dataset;
use hebbflow_physics::patterns::Real;
use hebbflow_physics::steps::{Budget, Steps};

use super::bonds::{Bonds, Form, Mends};
use super::fields::{Fields, Misfit};
use super::grid::{Grid, in_steps};
use super::outline::{Outline, OwnPatterns, round_bound};
use super::sizes::Sizes;
use crate::sample::{self, Data, Sample, stored_couplings};

const ARCHETYPES: [Name; 2] = ["archetypes", "archetypes_bar"];
/// The bits of each one's unit, as two numbers.
const UNITS: [Name; 2] = ["unit", "unit_bar"];
const BONDS: [(Name, Form); 3] = [
    ("couplings", Form::Matrix),
    ("edges", Form::Edges { first_index: None, is_directed: false }),
    ("directed_edges", Form::Edges { first_index: None, is_directed: true }),
];
const OUTLINE: Name = "_outline";
/// Of the arrays of a stage without an input, so that samples can be compared without them.
const DIGEST: Name = "_digest";

/// The sort of model that a program makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Makes {
    Dataset,
    Coupling,
}

impl Makes {
    pub fn param() -> Param {
        let doc = "it makes that model in the place of a table, once for each sample";
        Param::new("makes", Type::Choice(&["dataset", "coupling"]), doc).fixed()
    }

    /// From a stage's parameters that cannot be swept.
    pub fn of(fixed: &Record) -> Option<Makes> {
        let sort = fixed.get("makes")?.text()?;
        [Makes::Dataset, Makes::Coupling].into_iter().find(|makes| makes.sort() == sort)
    }

    pub fn sort(self) -> &'static str {
        match self {
            Makes::Dataset => "dataset",
            Makes::Coupling => "coupling",
        }
    }

    /// The arrays that a program may give.
    pub fn names(self) -> Vec<Name> {
        match self {
            Makes::Dataset => ARCHETYPES.to_vec(),
            Makes::Coupling => [&BONDS.map(|(name, _)| name)[..], &Fields::NAMES, &ARCHETYPES].concat(),
        }
    }

    /// The part of a kind's `resolve` that is about the model.
    pub fn resolve(self, cell: &mut Resolver, has_input: bool) -> Result<(), Invalid> {
        cell.take_hidden(&["makes"]);
        sample::resolve_samples(cell, has_input)
    }

    /// What a kind's `compute` gives for these arrays.
    pub fn output(self, params: &Params, mut given: BTreeMap<Name, Grid>) -> Result<Output> {
        let mut output = Output::default();
        let own = archetypes(&mut given, &mut output.arrays)?;
        let outline = match self {
            Makes::Dataset => {
                own.context("it gave no `archetypes`; save a row for each, under that name of `outputs`")?
            }
            Makes::Coupling => couplings(params, given, own, &mut output.arrays)?,
        };
        check_sizes(params, &outline)?;
        output.exact(OUTLINE, serde_json::to_string(&outline)?.as_str());
        if params.upstream.is_none() {
            let mut digest = blake3::Hasher::new();
            for array in &output.arrays {
                digest.update(bytemuck::cast_slice(&array.values));
            }
            output.exact(DIGEST, &digest.finalize().to_hex()[..16]);
        }
        Ok(output)
    }

    /// How many different models there are among some of [`Self::output`], for a stage without an input.
    pub fn count_different(outputs: &[&Output]) -> usize {
        BTreeSet::from_iter(outputs.iter().map(|output| output.text(DIGEST))).len()
    }

    /// What a kind's `build` gives for the arrays of [`Self::output`].
    pub fn build(self, cell: &Cell, stored: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        let arrays = stored.context("the model has not been made")?;
        let own = stored_archetypes(cell.params, arrays)?;
        if self == Makes::Dataset {
            return Ok(Arc::new(own.context("the stored model has no archetypes")?));
        }
        let data = match own {
            Some(Data(data)) => Some(data),
            None if cell.params.model()?.patterns.is_some() => Some(patterns_of_input(cell)?),
            None => None,
        };
        let couplings = stored_couplings(stored, || bail!("the model has not been made"))?;
        Ok(Arc::new(Sample::new(couplings, data.as_ref())))
    }
}

impl Maker for Makes {
    fn describe(&self, params: &Params, samples: &[(u32, &Output)]) -> Result<Described> {
        let mut all = None::<Outline>;
        for &(sample, output) in samples {
            let text = output.text(OUTLINE);
            let outline = serde_json::from_str(text.context("the model has no outline")?)?;
            match &mut all {
                Some(all) => all.include(sample.into(), outline)?,
                None => all = Some(outline),
            }
        }
        let outline = all.context("the model has no samples")?;
        Ok(Described { description: outline.description(input(params)), params: outline.params() })
    }

    fn described_names(&self) -> Vec<Name> {
        Outline::param_names()
    }
}

/// The tables below go on showing the sizes that the stage and its input have, so those must be true.
fn check_sizes(params: &Params, outline: &Outline) -> Result<()> {
    for (name, given) in outline.params().0.into_iter().filter(|(name, _)| *name != "layers") {
        if let Some((stated, given)) = params.optional(name).zip(given.number()) {
            ensure!(
                stated == given,
                "its arrays have {name} = {given}, but the stage has {name} = {stated}; give a row for each pattern and a column for each spin, or set `params = {{ {name} = {given} }}`"
            );
        }
    }
    Ok(())
}

/// As far as the stage's own `params` say.
fn stated_sizes(params: &Params) -> Result<Sizes> {
    let mut sizes = Sizes::unknown(params.optional("layers").map_or(1, |layers| layers as usize))?;
    for (layer, name) in ["N", "N_bar"].into_iter().enumerate().take(sizes.layers()) {
        if let Some(spins) = params.optional(name) {
            sizes.suggest(layer, spins as usize, "the stage");
        }
    }
    Ok(sizes)
}

/// The model that a program reads, if it has samples with patterns to hand on.
fn input(params: &Params) -> Option<&Description> {
    params.model().ok().filter(|input| input.patterns.is_some() && input.has(Ability::Samples))
}

fn patterns_of_input(cell: &Cell) -> Result<Arc<Dataset>> {
    let of_network = cell.model().ok().and_then(|Sample(system)| system.data.clone());
    let data = of_network.or_else(|| cell.model().ok().map(|Data(data)| Arc::clone(data)));
    data.context("the input's patterns cannot be handed on; let the program give `archetypes`")
}

/// Adds them to `arrays`, if any were given, and outlines the dataset that they make.
fn archetypes(given: &mut BTreeMap<Name, Grid>, arrays: &mut Vec<Array>) -> Result<Option<Outline>> {
    let mut sizes = Vec::new();
    let mut all = None::<OwnPatterns>;
    for (layer, name) in ARCHETYPES.into_iter().enumerate() {
        let Some(grid) = given.remove(name) else { continue };
        ensure!(
            sizes.len() == layer,
            "it gave `{name}` for a second layer, but no `archetypes` for the first"
        );
        ensure!(
            !grid.is_boolean,
            "`{name}` is of true and false; save 2*x - 1 for spins, or 1*x for 0 and 1"
        );
        let [count, size] = if grid.is_flat { [1, grid.rows()] } else { [grid.rows(), grid.width()] };
        let steps = in_steps(&grid.values, Budget::PATTERNS).with_context(|| format!("`{name}`"))?;
        let patterns =
            all.get_or_insert(OwnPatterns { count, largest_entry: 1, are_signs: true, has_zeros: false });
        ensure!(
            count == patterns.count,
            "`{name}` has {count} row(s), but `archetypes` has {}; give both a row for each pattern",
            patterns.count
        );
        patterns.largest_entry = patterns.largest_entry.max(round_bound(steps.largest()));
        patterns.are_signs &= steps.are_signs();
        patterns.has_zeros |= steps.values.contains(&0);
        sizes.push(size);
        let bits = steps.unit.to_bits();
        arrays.push(Array { name, shape: vec![count, size], values: steps.values });
        arrays.push(Array {
            name: UNITS[layer],
            shape: vec![2],
            values: vec![(bits >> 32) as i32, bits as i32],
        });
    }
    Ok(all.map(|patterns| Outline { sizes, patterns: Some(patterns), wiring: None }))
}

fn stored_archetypes(params: &Params, arrays: &[Array]) -> Result<Option<Data>> {
    let mut layers = Vec::new();
    for (name, unit) in ARCHETYPES.into_iter().zip(UNITS) {
        let Ok(entries) = sample::find(arrays, name) else { continue };
        let halves = sample::find(arrays, unit)?.values.iter();
        let bits = halves.fold(0, |bits, &half| bits << 32 | u64::from(half as u32));
        layers.push(Steps { values: entries.values.clone(), unit: f64::from_bits(bits) });
    }
    if layers.is_empty() {
        return Ok(None);
    }
    Ok(Some(Data::new(Real::new(sample::shape(params)?, layers))))
}

/// Adds the couplings and their fields to `arrays`. `own` outlines the archetypes that came with them.
fn couplings(
    params: &Params,
    mut given: BTreeMap<Name, Grid>,
    own: Option<Outline>,
    arrays: &mut Vec<Array>,
) -> Result<Outline> {
    let mut forms = BONDS.into_iter().filter_map(|(name, form)| Some((name, form, given.remove(name)?)));
    let (name, form, grid) =
        forms.next().context("it gave no `couplings` or `edges`; save them under that name of `outputs`")?;
    if let Some((other, ..)) = forms.next() {
        bail!("it gave both `{name}` and `{other}`; give one of them");
    }
    let mut fields = Fields::default();
    for (layer, name) in Fields::NAMES.into_iter().enumerate() {
        if let Some(grid) = given.get(name) {
            fields.set(layer, grid).with_context(|| format!("`{name}`"))?;
        }
    }
    let known = match (&own, input(params)) {
        (Some(own), _) => Sizes::known(&own.sizes, "`archetypes`")?,
        (None, Some(input)) => Sizes::of_input(input)?,
        (None, None) => stated_sizes(params)?,
    };
    let sizes = form.sizes(known, &fields);
    let bonds = Bonds::new(grid, form, &sizes, &Mends::OF_A_PROGRAM).with_context(|| format!("`{name}`"))?;
    let fields =
        fields.for_layers(&bonds.sizes).map_err(|Misfit { name, cause }| anyhow!("`{name}`: {cause}"))?;
    arrays.extend(Sample::new(bonds.couplings(fields), None).save());
    Ok(Outline { patterns: own.and_then(|own| own.patterns), ..bonds.outline() })
}
