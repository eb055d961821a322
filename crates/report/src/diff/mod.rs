//! What differs between two folders of means.

mod sheet;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use hebbflow_api::{Name, Record, Value, round_to_digits};
use hebbflow_formats::with_error;
pub use sheet::Written;

/// Values this close are equal whatever their errors.
const RELATIVE_TOLERANCE: f64 = 1e-8;
/// Without errors to judge by, so small a change is taken for the rounding noise of a 0.
const NOISE_OF_ZERO: f64 = 1e-12;

/// What stands for the pipeline's `[numbers]` among the stages. No stage can have this name.
pub const NUMBERS: &str = "[numbers]";

/// Tables by stage.
pub type Folder = BTreeMap<String, Written>;

#[derive(Default)]
pub struct Comparison {
    /// How many values have a partner.
    pub compared: usize,
    /// Those that fail first, and then the largest moves.
    pub changes: Vec<Change>,
}

pub struct Change {
    pub stage: String,
    pub column: Option<Name>,
    pub at: Record,
    pub what: What,
    pub fails: bool,
}

pub enum What {
    Moved {
        old: Measured,
        new: Measured,
        sigmas: Option<f64>,
    },
    /// The error of a value that stayed.
    Error {
        old: Value,
        new: Value,
    },
    /// A parameter that has one value throughout each table.
    Parameter {
        old: Value,
        new: Value,
    },
    Lost(Part),
    Gained(Part),
}

pub struct Measured {
    pub value: Value,
    pub error: Option<f64>,
}

#[derive(Clone, Copy)]
pub enum Part {
    Stage,
    Column,
    Row,
    /// A row that a search asked for; with other noise it asks for others.
    Probe,
}

impl Part {
    pub fn name(self) -> &'static str {
        match self {
            Part::Stage => "stage",
            Part::Column => "column",
            Part::Row => "row",
            Part::Probe => "probe",
        }
    }
}

impl Change {
    pub fn sigmas(&self) -> Option<f64> {
        if let What::Moved { sigmas, .. } = self.what { sigmas } else { None }
    }

    pub fn describe(&self) -> String {
        let column = self.column.unwrap_or_default();
        let text = match &self.what {
            What::Moved { old, new, sigmas } => {
                let [old, new] = [old, new].map(|side| match sigmas {
                    Some(_) => with_error(&side.value, side.error),
                    None if side.value.is_null() => "null".to_owned(),
                    None => side.value.to_string(),
                });
                let size = sigmas.map(|sigmas| format!(" ({} σ)", Value::from(round_to_digits(sigmas, 3))));
                format!("{column}: {old} → {new}{}", size.unwrap_or_default())
            }
            What::Error { old, new } => {
                let [old, new] = [old, new]
                    .map(|error| if error.is_null() { "unknown".to_owned() } else { error.to_string() });
                format!("{column}_err: {old} → {new}")
            }
            What::Parameter { old, new } => format!("parameter {column}: {old} → {new}"),
            What::Lost(part) => format!("lost {} {column}", part.name()),
            What::Gained(part) => format!("new {} {column}", part.name()),
        };
        let place = if self.at.0.is_empty() { String::new() } else { format!(" at {}", self.at) };
        text.trim_end().to_owned() + &place
    }
}

/// A value fails if it moved by more than `most_sigmas` combined errors, and so does all that is lost.
pub fn compare(old: &Folder, new: &Folder, most_sigmas: f64) -> Comparison {
    let mut comparison = Comparison::default();
    let noise = if most_sigmas == 0.0 { 0.0 } else { NOISE_OF_ZERO };
    for stage in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let mut note = |column: Option<Name>, at: Record, what: What| {
            let fails = match what {
                What::Moved { sigmas, .. } => sigmas.is_none_or(|sigmas| sigmas > most_sigmas),
                What::Error { .. } => most_sigmas == 0.0,
                What::Gained(_) | What::Lost(Part::Probe) => false,
                What::Parameter { .. } | What::Lost(_) => true,
            };
            comparison.changes.push(Change { stage: stage.clone(), column, at, what, fails });
        };
        match (old.get(stage), new.get(stage)) {
            (Some(old), Some(now)) => comparison.compared += compare_tables(old, now, noise, &mut note),
            (Some(_), None) => note(None, Record::default(), What::Lost(Part::Stage)),
            (None, _) => note(None, Record::default(), What::Gained(Part::Stage)),
        }
    }
    let size = |change: &Change| change.sigmas().unwrap_or(if change.fails { f64::INFINITY } else { -1.0 });
    comparison.changes.sort_by(|a, b| size(b).total_cmp(&size(a)));
    comparison
}

/// Returns how many values it compared.
fn compare_tables(
    old: &Written,
    new: &Written,
    noise: f64,
    note: &mut impl FnMut(Option<Name>, Record, What),
) -> usize {
    for (from, to, what) in [(old, new, What::Lost as fn(Part) -> What), (new, old, What::Gained)] {
        for name in from.parameters.iter().chain(&from.outputs).filter(|name| !to.has(name)) {
            note(Some(name), Record::default(), what(Part::Column));
        }
    }
    // A changed constant is said once, rather than by losing every row.
    let mut axes = Vec::new();
    for &name in old.parameters.iter().filter(|name| new.parameters.contains(name)) {
        match [old, new].map(|table| table.constant(name).map(sheet::rounded)) {
            [Some(old), Some(new)] if old != new => {
                note(Some(name), Record::default(), What::Parameter { old, new })
            }
            [Some(_), Some(_)] => {}
            _ => axes.push(name),
        }
    }

    let mut unmatched = BTreeMap::<Record, VecDeque<usize>>::new();
    (0..new.rows).for_each(|row| unmatched.entry(new.key(&axes, row)).or_default().push_back(row));
    // A search that both tables have may ask for other probes, but must not vanish.
    let searched = if new.has_schema { &new.axes_beside_search } else { &old.axes_beside_search };
    let groups = |table: &Written| -> BTreeSet<_> {
        searched.iter().flat_map(|axes| (0..table.rows).map(|row| table.key(axes, row))).collect()
    };
    let shared_searches = &groups(old) & &groups(new);
    let part = |table: &Written, row: usize| match searched {
        Some(axes) if shared_searches.contains(&table.key(axes, row)) => Part::Probe,
        _ => Part::Row,
    };
    let shown = distinguishing([old, new], &axes);
    let mut pairs = Vec::new();
    for row in 0..old.rows {
        match unmatched.get_mut(&old.key(&axes, row)).and_then(VecDeque::pop_front) {
            Some(partner) => pairs.push([row, partner]),
            None => note(None, old.key(&shown, row), What::Lost(part(old, row))),
        }
    }
    for row in unmatched.into_values().flatten() {
        note(None, new.key(&shown, row), What::Gained(part(new, row)));
    }

    let shared: Vec<_> = new.outputs.iter().filter(|name| old.has(name)).collect();
    for &name in &shared {
        let columns = [old, new].map(|table| (table.column(name), table.errors(name)));
        for rows in &pairs {
            let [before, after] = [0, 1].map(|side| Measured {
                value: columns[side].0[rows[side]].clone(),
                error: columns[side].1.get(rows[side]).and_then(Value::number),
            });
            if let Some(what) = movement(before, after, noise) {
                note(Some(name), old.key(&shown, rows[0]), what);
            }
        }
    }
    shared.len() * pairs.len()
}

/// Enough of the axes to say which row is meant: r, without the ρ that follows from it.
fn distinguishing(tables: [&Written; 2], axes: &[Name]) -> Vec<Name> {
    let mut kept = Vec::new();
    let mut told_apart = 1;
    for &axis in axes {
        let more = [&kept[..], &[axis]].concat();
        let keys = tables.iter().flat_map(|table| (0..table.rows).map(|row| table.key(&more, row)));
        let count = keys.collect::<BTreeSet<_>>().len();
        if count > told_apart {
            (kept, told_apart) = (more, count);
        }
    }
    kept
}

fn are_equal(old: &Value, new: &Value, noise: f64) -> bool {
    // Counts are not rounded, as long as a float holds them.
    let is_count = |number: f64| number.fract() == 0.0 && number.abs() < 1e15;
    let is_close = |(a, b): (f64, f64)| {
        !(is_count(a) && is_count(b)) && (a - b).abs() <= noise + RELATIVE_TOLERANCE * a.abs()
    };
    old == new || old.number().zip(new.number()).is_some_and(is_close)
}

fn movement(old: Measured, new: Measured, noise: f64) -> Option<What> {
    let has_error = old.error.into_iter().chain(new.error).any(|error| error > 0.0);
    if are_equal(&old.value, &new.value, if has_error { 0.0 } else { noise }) {
        let [old, new] = [old.error, new.error].map(Value::from);
        return (!are_equal(&old, &new, noise)).then_some(What::Error { old, new });
    }
    let sigmas = match (old.value.number(), new.value.number(), old.error.zip(new.error)) {
        (Some(a), Some(b), Some((before, after))) => Some((a - b).abs() / libm::hypot(before, after)),
        _ => None,
    };
    Some(What::Moved { old, new, sigmas: sigmas.filter(|sigmas| sigmas.is_finite()) })
}
