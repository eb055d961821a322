mod corpus;
mod images;
mod outline;

use std::sync::Arc;

use anyhow::ensure;
use hebbflow_api::{
    About, Array, Cell, Cost, File, Interval, Invalid, Model, Output, Param, Params, Reads, Resolver, Result,
    Stage, Type, anyhow, code, tidy,
};
use hebbflow_model::{Ability, Description, ExampleSet, PatternSet};
use hebbflow_physics::patterns::Real;

use self::corpus::Corpus;
use self::outline::{Class, Outline, about_labels};
use crate::dataset::NO_DYNAMICS;
use crate::file_keys;
use crate::made::round_bound;
use crate::sample::{self, Data};

pub struct DatasetFile;

const MEAN_SQUARES: [&str; 2] = ["R", "R_bar"];

impl Stage for DatasetFile {
    fn about(&self) -> About {
        About {
            name: "dataset-file",
            summary: "Examples from a file, with a row for each. A class's archetype is the majority of its training examples, where a tie gives +1, or with real entries their mean; without labels, each row is an archetype.",
            reads: Reads::Nothing,
            makes: Some("dataset"),
            params: [params(), file_keys::params(), params_of_other_files()].concat(),
            columns: &[("R, R_bar", "the mean square entry of a class's mean example, in each layer")],
            code: code!(),
        }
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        for param in ["path", "path_bar", "labels"] {
            cell.take_sample_file(param)?;
        }
        file_keys::take_layout(cell);
        cell.take_hidden(&["label_column"]);
        cell.take_all(&["binarize", "classes"]);
        if cell.typed.get("path_bar").is_some() {
            cell.take("binarize_bar");
            cell.take_hidden(&["header_bar", "leave_out_bar", "array_bar"]);
        }
        if cell.typed.get("labels").is_some() {
            cell.take_hidden(&["header_labels", "leave_out_labels", "array_labels"]);
        }
        let outline = cell.summary(Outline::of)?;
        let patterns = outline.patterns;
        let size = outline.sizes[0];
        cell.set("layers", outline.sizes.len());
        cell.set("N", size);
        cell.set("N_bar", outline.sizes.get(1).copied());
        cell.set("K", patterns);
        cell.show("alpha", tidy(patterns as f64 / size as f64));
        if ["labels", "label_column"].iter().any(|param| cell.typed.get(param).is_some()) {
            resolve_split(cell, &outline)?;
        } else if cell.peek("M").number().is_some_and(|examples| examples > 1.0) {
            return Err(Invalid::new("M", "without `labels` or `label_column`, each row is a class of one"));
        } else {
            cell.set("M", 1.0);
        }
        cell.use_samples();
        cell.declare(describe(&outline, &cell.params()).map_err(Invalid::at("M"))?);
        cell.outputs(MEAN_SQUARES.into_iter().take(outline.sizes.len()));
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let mut output = Output::default();
        for (name, mean_square) in MEAN_SQUARES.into_iter().zip(mean_squares(&dataset(cell)?)) {
            output.measured(name, mean_square, None);
        }
        Ok(output)
    }

    fn cost(&self, params: &Params) -> Cost {
        let [patterns, examples, holdout] =
            ["K", "M", "holdout"].map(|name| params.optional(name).unwrap_or(0.0));
        let bits =
            params.model().map_or(0, Description::spins) as f64 * patterns * (examples + holdout + 8.0);
        let are_signs =
            params.model().ok().and_then(|model| model.patterns.as_ref()).is_none_or(|it| it.are_signs);
        if are_signs {
            Cost { seconds: bits * 3e-11, bytes: bits / 8.0 }
        } else {
            Cost { seconds: bits * 1e-9, bytes: bits * 4.0 }
        }
    }

    fn seconds_to_read(&self, file: &File) -> f64 {
        hebbflow_files::seconds_to_read_array(&file.bytes)
    }

    /// The file is in memory anyway, so nothing stored could be faster.
    fn build(&self, cell: &Cell, _: Option<&[Array]>) -> Result<Arc<dyn Model>> {
        Ok(Arc::new(dataset(cell)?))
    }
}

fn params() -> Vec<Param> {
    let level = || Type::RealOrFalse(Interval::ALL);
    vec![
                Param::new("path", Type::File, "delimited text, Parquet, .npy, .npz or IDX, gzipped or not; `{sample}` in it gives each sample a file").required(),
                Param::new(
                    "path_bar",
                    Type::File,
                    "a second layer, with a row for each row of `path` and no labels",
                ),
                Param::new("labels", Type::File, "a file with each row's label"),
                Param::new(
                    "label_column",
                    Type::Label,
                    "the column of `path` that holds them: a name, an index from 0 (−1 is the last), or another array of an .npz file",
                )
                .instead_of("labels"),
                Param::new(
                    "binarize",
                    level(),
                    "an entry above this is +1, and false keeps real entries; if unset, entries must be 0 and 1, or −1 and 1",
                ),
                Param::new("binarize_bar", level(), "the same for `path_bar`"),
                Param::new(
                    "classes",
                    Type::list_of(Type::Label),
                    "the labels of patterns 0, 1, …, or rows if there are no labels; all, sorted, if unset",
                ),
                Param::new(
                    "M",
                    Type::count(1, 1e9),
                    "training examples of each class; as many as the smallest has, if unset",
                ),
                Param::new(
                    "holdout",
                    Type::count(0, 1e9),
                    "the last rows of each class, which no M trains on; `start = \"new-example\"` reads them",
                )
                .default(0.0),
                Param::new(
                    "shuffle",
                    Type::Flag,
                    "each sample draws its M rows of a class anew, instead of taking the first",
                )
                .default(true),
                Param::new("samples", Type::Axis("sample"), "such draws, or the files that `{sample}` stands for").default(1.0),
            ]
}

fn params_of_other_files() -> Vec<Param> {
    vec![
        file_keys::header("header_bar", "`header`, for `path_bar`"),
        file_keys::leave_out("leave_out_bar", "`leave_out`, for `path_bar`"),
        file_keys::array("array_bar", "`array`, for `path_bar`"),
        file_keys::header("header_labels", "`header`, for `labels`"),
        file_keys::leave_out("leave_out_labels", "`leave_out`, for `labels`"),
        file_keys::array("array_labels", "`array`, for `labels`"),
    ]
}

fn resolve_split(cell: &mut Resolver, outline: &Outline) -> Result<(), Invalid> {
    let Class { name: label, rows, sample } = &outline.smallest;
    let is_told = !cell.peek("M").is_null() || !cell.peek("classes").items().is_empty();
    if outline.has_stray_class() && !is_told {
        let message = format!(
            "the class {label} has {rows} row(s) where others have {}, and would limit M for all; mend its label, or set `classes` or `M`",
            outline.usual_rows
        );
        return Err(about_labels(&cell.params(), *sample, &message));
    }
    let holdout = cell.take("holdout").number().unwrap_or(0.0);
    let left = *rows as f64 - holdout;
    let examples = cell.peek("M").number().unwrap_or(left);
    if left < 1.0 {
        let message =
            format!("the class {label} has {rows} row(s), so none is left to train on; lower `holdout`");
        return Err(Invalid::new("holdout", message));
    } else if examples > left {
        let message = format!(
            "the class {label} has {rows} row(s) and {holdout} are held out, so M can be {left} at most"
        );
        return Err(Invalid::new("M", message));
    }
    cell.set("M", examples);
    cell.take("shuffle");
    Ok(())
}

fn holdout(params: &Params) -> usize {
    params.optional("holdout").map_or(0, |rows| rows as usize)
}

fn describe(outline: &Outline, params: &Params) -> Result<Description> {
    let examples =
        ExampleSet { count: params.count("M")?, held_out: Some(holdout(params)), are_learnt: false };
    let mut model = Description::of_spins(outline.sizes.clone());
    let mut patterns = PatternSet::of_signs(outline.patterns);
    if let Some(real) = &outline.real {
        for &largest in &real.largest {
            ensure!(
                f64::from(largest) * (examples.count as f64) < 2e9,
                "a sum of {} examples whose entries reach {largest} steps could overflow; lower `M`, or round the entries",
                examples.count
            );
            let of_mean = largest * Real::parts_of_a_step(largest, examples.count);
            patterns.largest_entry = patterns.largest_entry.max(of_mean);
        }
        if !params.items("_path").is_empty() {
            patterns.largest_entry = round_bound(patterns.largest_entry);
        }
        patterns.are_signs = false;
        patterns.has_zeros = real.has_zeros || examples.count > 1;
    }
    model.patterns = Some(PatternSet { examples: Some(examples), ..patterns });
    Ok(model.without(Ability::Dynamics, NO_DYNAMICS).without(
        Ability::Theory,
        "this theory is for random archetypes, not for a file's; simulate it instead",
    ))
}

fn dataset(cell: &Cell) -> Result<Data> {
    let corpus = Corpus::open(cell.params, cell.sample).map_err(|invalid| anyhow!(invalid.message))?;
    let shuffle = (cell.params.optional("shuffle") == Some(1.0)).then(|| cell.origin());
    let data = corpus.dataset(sample::shape(cell.params)?, holdout(cell.params), shuffle);
    let has_signal = mean_squares(&data).iter().all(|&mean_square| mean_square > 0.0);
    ensure!(has_signal, "the examples of every class cancel exactly, so R = 0; use more of them");
    Ok(data)
}

/// R, by layer.
fn mean_squares(Data(data): &Data) -> Vec<f64> {
    let layers = data.shape.layers().iter();
    layers.filter_map(|&layer| Some(data.source.examples()?.mean_square(layer))).collect()
}
