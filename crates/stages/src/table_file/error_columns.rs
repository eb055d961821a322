//! Columns of errors that are not called `NAME_err`.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{bail, ensure};
use hebbflow_api::{Name, Result, Value, unknown};
use hebbflow_files::{Flaw, Frame, FrameColumn};
use serde::{Deserialize, Serialize};

/// Beside a column's name, these can only mean its standard error.
const SURE: [&str; 15] = [
    "err",
    "errs",
    "error",
    "errors",
    "errorbar",
    "errorof",
    "errorin",
    "erroron",
    "staterr",
    "stderr",
    "stderror",
    "standarderror",
    "sem",
    "unc",
    "uncertainty",
];
/// These may also mean a spread, a difference, or something else.
const DOUBTFUL: [&str; 16] = [
    "std",
    "stdev",
    "stddev",
    "sd",
    "se",
    "standarddeviation",
    "dev",
    "sigma",
    "sig",
    "σ",
    "delta",
    "δ",
    "var",
    "variance",
    "ci",
    "pm",
];
/// And so may these in front of it, as in `dy`.
const LETTERS: [char; 3] = ['d', 'e', 's'];
/// Of one marker in a name. It keeps the work on a very long name in proportion.
const MOST_REPEATS: usize = 4;

/// A column that may or may not hold the errors of another, which has none.
#[derive(Clone, Serialize, Deserialize)]
pub struct Doubt {
    pub values: String,
    pub errors: String,
}

impl fmt::Display for Doubt {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Doubt { values, errors } = self;
        write!(
            out,
            "`{errors}` could hold the errors of `{values}`; if so, set errors = {{ {values:?} = {errors:?} }}, and if not, exact = [{values:?}]"
        )
    }
}

/// Copies to `NAME_err` each column that is typed in `errors` or clearly holds errors. Returns the unclear ones.
pub fn pair(
    table: &mut Frame,
    flaws: &mut Vec<Flaw>,
    axes: &[Name],
    errors: &[(Name, Value)],
    exact: &[Name],
) -> Result<Vec<Doubt>> {
    let numeric = table.columns.iter().filter(|column| column.values.first_text().is_none());
    let names: Vec<_> = (numeric.map(|column| column.name.clone()))
        .chain(flaws.iter().map(|flaw| flaw.column.clone()))
        .collect();
    let mut pairs = typed_pairs(&names, errors, exact)?;
    let mut doubts = Vec::new();
    let columns = Columns { names: &names, axes, exact, typed: &pairs.clone() };
    for (values, claims) in columns.claims() {
        let sure: Vec<_> = claims.iter().filter(|claim| claim.is_sure).collect();
        match sure[..] {
            [claim] => pairs.push((values.to_owned(), claim.errors.to_owned())),
            _ => doubts.push(Doubt { values: values.to_owned(), errors: claims[0].errors.to_owned() }),
        }
    }
    // The last column that lacks errors is the likeliest owner, and only the first doubt is shown.
    doubts.sort_by_key(|doubt| std::cmp::Reverse(names.iter().position(|name| *name == doubt.values)));
    for (values, errors) in pairs {
        let name = format!("{values}_err");
        if let Some(column) = table.get(&errors) {
            table.columns.push(FrameColumn { name, values: column.values.clone(), ..*column });
        } else if let Some(flaw) = flaws.iter().find(|flaw| flaw.column == errors) {
            flaws.push(Flaw { column: name, ..flaw.clone() });
        }
    }
    Ok(doubts)
}

/// Each is the name of some values, and then of their errors.
fn typed_pairs(names: &[String], errors: &[(Name, Value)], exact: &[Name]) -> Result<Vec<(String, String)>> {
    let has = |name: &str| names.iter().any(|known| known == name);
    let mut pairs =
        Vec::from_iter(errors.iter().map(|(values, errors)| (values.to_string(), errors.to_string())));
    let typed =
        pairs.iter().flat_map(|(values, errors)| [values.as_str(), errors]).chain(exact.iter().copied());
    if let Some(name) = typed.into_iter().find(|name| !has(name)) {
        bail!(unknown("column of numbers for `errors` or `exact`", name, names.iter().map(String::as_str)));
    }
    pairs.retain(|(values, errors)| *errors != format!("{values}_err"));
    for values in pairs.iter().map(|(values, _)| values.as_str()).chain(exact.iter().copied()) {
        ensure!(
            !has(&format!("{values}_err")),
            "`{values}_err` holds the errors of `{values}`; list it in `leave_out`"
        );
    }
    for (values, _) in &pairs {
        ensure!(!exact.contains(&values.as_str()), "`{values}` is in both `errors` and `exact`; keep one");
    }
    Ok(pairs)
}

struct Columns<'a> {
    names: &'a [String],
    axes: &'a [Name],
    exact: &'a [Name],
    typed: &'a [(String, String)],
}

struct Claim<'a> {
    errors: &'a str,
    is_sure: bool,
}

impl<'a> Columns<'a> {
    fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    /// It is no axis, and neither has errors nor holds them.
    fn is_free(&self, name: &str) -> bool {
        !self.axes.contains(&name)
            && !self.has(&format!("{name}_err"))
            && !name.strip_suffix("_err").is_some_and(|of| self.has(of))
            && !self.typed.iter().any(|(values, errors)| values == name || errors == name)
    }

    fn lacks_errors(&self, name: &str) -> bool {
        self.is_free(name) && !self.exact.contains(&name)
    }

    fn has_no_errors(&self, name: &str) -> bool {
        !self.has(&format!("{name}_err"))
            && !self.exact.contains(&name)
            && !self.typed.iter().any(|(values, _)| values == name)
    }

    /// For each column that lacks errors, those that could hold them.
    fn claims(&self) -> BTreeMap<&'a str, Vec<Claim<'a>>> {
        let mut by_spelling = BTreeMap::<String, Vec<&str>>::new();
        self.names.iter().for_each(|name| by_spelling.entry(plain(name)).or_default().push(name));
        let mut claims = BTreeMap::<_, Vec<_>>::new();
        for (place, errors) in self.names.iter().enumerate().filter(|(_, name)| self.is_free(name)) {
            let named = stems(&plain(errors))
                .into_iter()
                .find_map(|(stem, is_sure)| Some((by_spelling.get(&stem)?, is_sure)));
            let (owners, is_sure) = match named {
                Some((owners, is_sure)) => (same_case(owners, errors), is_sure),
                None => (self.owners_by_place(place), false),
            };
            // A grid's step is often called `dx`, so an axis gets only the errors that are surely its own.
            let is_measured_axis =
                |name: &str| is_sure && self.axes.contains(&name) && self.has_no_errors(name);
            for &values in owners.iter().filter(|name| self.lacks_errors(name) || is_measured_axis(name)) {
                claims
                    .entry(values)
                    .or_default()
                    .push(Claim { errors, is_sure: is_sure && owners.len() == 1 });
            }
        }
        claims
    }

    /// A column such as `err` or `mag_err` names no other in full, and belongs to one of those just before it.
    fn owners_by_place(&self, place: usize) -> Vec<&'a str> {
        let name = &self.names[place];
        if !speaks_of_errors(name) {
            return Vec::new();
        }
        let before =
            self.names[..place].iter().rev().map(String::as_str).skip_while(|it| speaks_of_errors(it));
        let owners = before.take_while(|it| !speaks_of_errors(it) && self.lacks_errors(it));
        let spelling = plain(name);
        if is_marker(&spelling) || spelling.starts_with("err") || spelling.ends_with("err") {
            return owners.collect();
        }
        // `test_error` is likely a value in its own right, unless it follows something like `test_mean`.
        let subject = words(name).find(|word| !is_marker(word));
        let is_related = |owner: &&str| {
            subject.as_ref().is_some_and(|it| plain(owner).starts_with(it) || plain(owner).ends_with(it))
        };
        owners.filter(is_related).collect()
    }
}

/// In lower case, without separators.
fn plain(name: &str) -> String {
    words(name).collect()
}

fn words(name: &str) -> impl Iterator<Item = String> {
    let name = name.to_lowercase().replace('±', " pm ").replace("+/-", " pm ").replace("+-", " pm ");
    let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    Vec::from_iter(words.map(str::to_owned)).into_iter()
}

fn is_marker(word: &str) -> bool {
    let word = word.trim_end_matches(|letter: char| letter.is_ascii_digit());
    // Alone, `delta` is usually a parameter.
    SURE.contains(&word) || (DOUBTFUL.contains(&word) && !["delta", "δ"].contains(&word))
}

fn speaks_of_errors(name: &str) -> bool {
    let spelling = plain(name);
    spelling.starts_with("err") || spelling.ends_with("err") || words(name).any(|word| is_marker(&word))
}

/// What is left of a name without each marker in it, and whether that marker is sure.
fn stems(spelling: &str) -> Vec<(String, bool)> {
    let markers =
        SURE.iter().map(|marker| (marker, true)).chain(DOUBTFUL.iter().map(|marker| (marker, false)));
    let mut stems = Vec::new();
    for (marker, is_sure) in markers {
        for (at, _) in spelling.match_indices(marker).take(MOST_REPEATS) {
            stems.push(([&spelling[..at], &spelling[at + marker.len()..]].concat(), is_sure));
        }
    }
    stems.extend(spelling.strip_prefix(LETTERS).map(|stem| (stem.to_owned(), false)));
    stems.retain(|(stem, _)| !stem.is_empty());
    stems
}

/// Of `m` and `M`, `M Err` belongs to the second.
fn same_case<'a>(owners: &[&'a str], errors: &str) -> Vec<&'a str> {
    let same: Vec<_> = owners.iter().copied().filter(|owner| errors.contains(owner)).collect();
    if same.is_empty() { owners.to_vec() } else { same }
}
