//! Models and states as arrays for other programs.

use hebbflow_api::{Name, Numbers, Result, Tensor, intern};
use hebbflow_model::{Direction, Examples, Layer, Origin, Patterns, Spins, by_layer_suffix};
use hebbflow_physics::boltzmann::HiddenLayers;
use hebbflow_physics::pairwise::{Blocks, Form, Sparse};
use hebbflow_physics::{Couplings, Dataset};

const ARCHETYPES: [Name; 6] = by_layer_suffix!("archetypes");
const FEATURES: [Name; 6] = by_layer_suffix!("features");
const EXAMPLES: [Name; 6] = by_layer_suffix!("examples");
const HELD_OUT: [Name; 6] = by_layer_suffix!("held_out");
const FIELDS: [Name; 6] = by_layer_suffix!("fields");

/// `outer` are the axes before `site`, and `states` must give a state for each of their points.
pub fn of_spins(
    name: Name,
    outer: &[(Name, usize)],
    size: usize,
    states: impl Iterator<Item = Spins>,
) -> Result<Tensor> {
    of_directions(name, outer, size, states.map(Direction::Signs))
}

/// Bytes if the entries are signs, and else reals.
fn of_directions(
    name: Name,
    outer: &[(Name, usize)],
    size: usize,
    directions: impl Iterator<Item = Direction>,
) -> Result<Tensor> {
    let mut directions = directions.peekable();
    let entries = || outer.iter().map(|(_, length)| length).product::<usize>() * size;
    Tensor::new(name, &[outer, &[("site", size)]].concat(), || match directions.peek() {
        Some(Direction::Graded(_)) => {
            let mut reals = Vec::with_capacity(entries());
            directions.for_each(|row| reals.extend((0..size).map(|site| row.entry(site))));
            Numbers::Reals(reals)
        }
        _ => {
            let mut signs = Vec::with_capacity(entries());
            for row in directions {
                signs.extend(row.into_signs().masks().into_iter().map(|mask| (mask & 2) as i8 - 1));
            }
            Numbers::Spins(signs)
        }
    })
}

fn of_patterns(names: [Name; 6], axis: Name, patterns: &dyn Patterns, data: &Dataset) -> Result<Vec<Tensor>> {
    let mut tensors = Vec::new();
    for &layer in data.shape.layers() {
        let rows = (0..patterns.count()).map(|pattern| patterns.archetype(layer, pattern));
        tensors.push(of_directions(
            names[layer.index()],
            &[(axis, patterns.count())],
            data.size(layer),
            rows,
        )?);
    }
    Ok(tensors)
}

pub fn archetypes(data: &Dataset) -> Result<Vec<Tensor>> {
    of_patterns(ARCHETYPES, "pattern", &*data.source, data)
}

pub fn of_dataset(data: &Dataset) -> Result<Vec<Tensor>> {
    let mut tensors = archetypes(data)?;
    if let Some(features) = data.source.features() {
        tensors.extend(of_patterns(FEATURES, "feature", features, data)?);
    }
    if let Some(examples) = data.source.examples() {
        for &layer in data.shape.layers() {
            tensors.extend(of_examples(examples, layer, data)?);
        }
    }
    Ok(tensors)
}

/// The array of this name among those of a sample, without the larger ones that it does not need.
pub fn named(name: &str, data: Option<&Dataset>, couplings: Option<&Couplings>) -> Result<Option<Tensor>> {
    let is_of_examples = [FEATURES, EXAMPLES, HELD_OUT].as_flattened().contains(&name);
    let is_of_couplings = name.starts_with("couplings") || name.contains("edges") || FIELDS.contains(&name);
    let tensors = match (data, couplings) {
        (Some(data), _) if ARCHETYPES.contains(&name) => archetypes(data)?,
        (Some(data), None) if is_of_examples => of_dataset(data)?,
        (_, Some(couplings)) if is_of_couplings => of_couplings(couplings)?,
        _ => Vec::new(),
    };
    Ok(tensors.into_iter().find(|tensor| tensor.name == name))
}

fn of_examples(examples: &dyn Examples, layer: Layer, data: &Dataset) -> Result<Vec<Tensor>> {
    let patterns = data.shape.patterns;
    let size = data.size(layer);
    let trained = (0..patterns).flat_map(|pattern| examples.trained(layer, pattern));
    let outer = [("pattern", patterns), ("example", examples.per_pattern())];
    let mut tensors = vec![of_directions(EXAMPLES[layer.index()], &outer, size, trained)?];
    if let Some(count @ 1..) = examples.held_out() {
        // Given examples draw nothing.
        let origin = Origin { seed: 0, sample: 0 };
        let places = (0..patterns).flat_map(|pattern| (0..count as u64).map(move |trial| (pattern, trial)));
        let rest = places.map(|(pattern, trial)| examples.new_example(layer, pattern, origin, trial));
        let outer = [("pattern", patterns), ("example", count)];
        tensors.push(of_directions(HELD_OUT[layer.index()], &outer, size, rest)?);
    }
    Ok(tensors)
}

/// Matrices however they are held, or a list of edges; and the fields, if there are any.
pub fn of_couplings(couplings: &Couplings) -> Result<Vec<Tensor>> {
    let mut tensors = match &couplings.form {
        Form::Blocks(blocks) => of_blocks(couplings, blocks)?,
        Form::Sparse(sparse) => of_edges(couplings, sparse)?,
    };
    for &layer in couplings.layers().iter().filter(|_| couplings.has_fields()) {
        let size = couplings.size(layer);
        let fields = layer.sites(size).map(|site| couplings.bias(site));
        tensors.push(Tensor::new(FIELDS[layer.index()], &[("site", size)], || {
            Numbers::Reals(fields.collect())
        })?);
    }
    Ok(tensors)
}

/// `couplings` is J of a lone layer, or what τ adds to the fields of σ. Any other pair is named, as in
/// `couplings_tau_phi`; the way back is too, where it is not the transpose.
fn of_blocks(couplings: &Couplings, blocks: &Blocks) -> Result<Vec<Tensor>> {
    let first = (Layer::Sigma, couplings.source(Layer::Sigma));
    let mut tensors = vec![of_block("couplings", blocks, first)?];
    for (to, from) in Layer::pairs(couplings.sizes.len()) {
        if (to, from) != first && blocks.block(from, to).is_some() {
            tensors.push(of_block(pair_name("couplings", to, from), blocks, (to, from))?);
        }
        if to != from && !blocks.acts_both_ways(to, from) {
            tensors.push(of_block(pair_name("couplings", from, to), blocks, (from, to))?);
        }
    }
    Ok(tensors)
}

fn pair_name(stem: &str, to: Layer, from: Layer) -> Name {
    intern(&format!("{stem}_{}_{}", to.name(), from.name()))
}

fn of_block(name: Name, blocks: &Blocks, (to, from): (Layer, Layer)) -> Result<Tensor> {
    of_matrix(name, [blocks.size(to), blocks.size(from)], || blocks.matrix(to, from))
}

/// Row after row, where entry (i, k) is what spin k adds to the field of spin i.
pub fn of_matrix(
    name: Name,
    [rows, columns]: [usize; 2],
    entries: impl FnOnce() -> Vec<f64>,
) -> Result<Tensor> {
    Tensor::new(name, &[("site", rows), ("other_site", columns)], || Numbers::Reals(entries()))
}

/// Rows (i, k, J), where spin k adds J to the field of spin i, and each counts within its layer. The pairs of layers
/// are named as those of matrices. In `edges` a bond acts both ways and has one row.
fn of_edges(couplings: &Couplings, sparse: &Sparse) -> Result<Vec<Tensor>> {
    let is_symmetric = sparse.is_symmetric();
    let layers = couplings.layers();
    let first = (Layer::Sigma, couplings.source(Layer::Sigma));
    let mut by_pair = vec![vec![Vec::new(); layers.len()]; layers.len()];
    by_pair[first.0.index()][first.1.index()].reserve(sparse.edge_count() / if is_symmetric { 2 } else { 1 });
    sparse.edges().filter(|edge| !is_symmetric || edge.to < edge.from).for_each(|edge| {
        let [to, from] = [edge.to, edge.from].map(|number| sparse.site(number));
        let row = [to.index as f64, from.index as f64, f64::from(edge.steps) * sparse.unit];
        by_pair[to.layer.index()][from.layer.index()].push(row);
    });
    let stem = if is_symmetric { "edges" } else { "directed_edges" };
    let mut tensors = Vec::new();
    for (&to, lists) in layers.iter().zip(by_pair) {
        for (&from, rows) in layers.iter().zip(lists) {
            let name = if (to, from) == first { stem } else { pair_name(stem, to, from) };
            if name == stem || !rows.is_empty() {
                let axes = [("edge", rows.len()), ("column", 3)];
                tensors.push(Tensor::new(name, &axes, || Numbers::Reals(rows.into_flattened()))?);
            }
        }
    }
    Ok(tensors)
}

/// What a Boltzmann machine has beyond Hopfield's couplings, if it has any: y₀, and εζ.
pub fn of_hidden_layers(hidden: &HiddenLayers) -> Result<Vec<Tensor>> {
    let [first, second] = hidden.sizes;
    let mut tensors = Vec::new();
    if hidden.prior().any(|mean| mean != 0.0) {
        let priors = || Numbers::Reals(hidden.prior().collect());
        tensors.push(Tensor::new("hidden_priors", &[("unit", first + second)], priors)?);
    }
    if !hidden.links.is_empty() {
        let links =
            || Numbers::Reals(hidden.links.iter().flatten().map(|link| hidden.epsilon * link).collect());
        tensors.push(Tensor::new("hidden_links", &[("unit", first), ("other_unit", second)], links)?);
    }
    Ok(tensors)
}
