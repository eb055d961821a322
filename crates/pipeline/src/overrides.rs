//! `include`, profiles and `--set`: everything that edits the tree before it is read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hebbflow_api::{Interval, Kind, Name, Type, unknown};

use crate::tree::{self, Field, Item, Node};
use crate::{Problem, Problems, Source, hints, stage};

const MOST_FILES: usize = 64;
/// The sections whose entries do not pass to a file that includes theirs.
const UNSHARED: [&str; 3] = ["checks", "numbers", "figures"];

/// A file's fields, on top of the seed, params, stages and profiles of the files that it includes. With them come
/// the paths of all those files.
pub fn read_with_includes(
    path: &Path,
    text: Option<&str>,
    kinds: &[Arc<Kind>],
) -> Result<(Vec<Field>, Vec<PathBuf>), Problems> {
    let mut seen = Vec::new();
    let fields = include(path, text, None, kinds, &mut Vec::new(), &mut seen)?;
    Ok((fields, seen))
}

fn include(
    path: &Path,
    text: Option<&str>,
    named: Option<&Node>,
    kinds: &[Arc<Kind>],
    open: &mut Vec<PathBuf>,
    seen: &mut Vec<PathBuf>,
) -> Result<Vec<Field>, Problems> {
    let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    match named {
        Some(node) if open.contains(&identity) => {
            return Err(node
                .span
                .problem("this file includes the one that includes it; remove one of the two")
                .into());
        }
        Some(node) if seen.len() >= MOST_FILES => {
            return Err(node.span.problem(format!("a pipeline may span {MOST_FILES} files")).into());
        }
        Some(_) if seen.contains(&identity) => return Ok(Vec::new()),
        _ => seen.push(identity.clone()),
    }
    let (includes, own): (Vec<_>, Vec<_>) = tree::read(path, text, named.map(|node| &node.span))?
        .into_iter()
        .partition(|field| field.name == "include");
    open.push(identity);
    let mut fields = Vec::new();
    for node in includes.iter().flat_map(|field| field.node.one_or_many()) {
        let mut theirs =
            include(&node.span.folder().join(node.text()?), None, Some(node), kinds, open, seen)?;
        UNSHARED.into_iter().for_each(|section| drop_from_profiles(&mut theirs, section, &own));
        let shared = theirs.into_iter().filter(|field| {
            !["title", "description"].contains(&field.name) && !UNSHARED.contains(&field.name)
        });
        shared.for_each(|field| overlay(&mut fields, field, kinds));
    }
    open.pop();
    own.into_iter().for_each(|field| overlay(&mut fields, field, kinds));
    Ok(fields)
}

/// Takes out of an included file's profiles what they change in its own checks or the like, since those stay behind.
fn drop_from_profiles(included: &mut [Field], section: &str, includer: &[Field]) {
    let kept = names(includer, section);
    let mut left_behind = names(included, section);
    left_behind.retain(|name| !kept.contains(name));
    for profile in fields_of(find(included, "profiles")).into_iter().flatten() {
        let changes = fields_of(Some(profile)).and_then(|changes| find(changes, section));
        if let Some(changed) = fields_of(changes) {
            changed.retain(|entry| !left_behind.contains(&entry.name));
        }
    }
}

fn fields_of(field: Option<&mut Field>) -> Option<&mut Vec<Field>> {
    if let Item::Table(fields) = &mut field?.node.item { Some(fields) } else { None }
}

fn find<'a>(fields: &'a mut [Field], name: &str) -> Option<&'a mut Field> {
    fields.iter_mut().find(|field| field.name == name)
}

/// Sections merge entry by entry, and their entries key by key. Values are replaced whole, unless a dotted key names a part.
fn overlay(root: &mut Vec<Field>, new: Field, kinds: &[Arc<Kind>]) {
    let depth = match new.name {
        "stages" | "checks" | "numbers" | "figures" => 2,
        "profiles" => 3,
        name => usize::from(name == "params"),
    };
    merge(root, new, depth, kinds);
}

fn merge(fields: &mut Vec<Field>, new: Field, depth: usize, kinds: &[Arc<Kind>]) {
    let Some(old) = find(fields, new.name) else { return fields.push(new) };
    let params = stage::kind_of(old, kinds).map_or(&[][..], |kind| &kind.about.params);
    let family = |name: &str| params.iter().find(|param| param.name == name).map(|param| param.family);
    // `T.points = 3` or `guess.a = 1` changes one key, and a table in braces replaces all.
    let is_in_braces =
        new.node.span.source.text.get(new.node.span.range.start..).is_some_and(|text| text.starts_with('{'));
    let swaps_form = |(was, becomes)| old.node.get(was).is_some() && new.node.get(becomes).is_some();
    let is_other_form = [("from", "search"), ("search", "from")].into_iter().any(swaps_form);
    let merges = depth > 0 || new.name == "params" || !(is_in_braces || is_other_form);
    match (&mut old.node.item, new.node.item) {
        (Item::Table(old), Item::Table(new)) if merges => {
            let rivals = |a: &str, b: &str| {
                a != b
                    && (family(a).is_some() && family(a) == family(b)
                        || [[a, b], [b, a]].contains(&["points", "step"]))
            };
            old.retain(|old| !new.iter().any(|new| rivals(old.name, new.name)));
            new.into_iter().for_each(|field| merge(old, field, depth.saturating_sub(1), kinds));
        }
        (_, item) => *old = Field { node: Node { item, span: new.node.span }, ..new },
    }
}

/// Of `[stages]` or the like.
fn entries<'a>(root: &'a [Field], section: &str) -> &'a [Field] {
    let section = root.iter().find(|field| field.name == section);
    section.and_then(|field| field.node.fields().ok()).unwrap_or_default()
}

fn names(root: &[Field], section: &str) -> Vec<Name> {
    entries(root, section).iter().map(|field| field.name).collect()
}

/// A change may leave out `stages.` or `params.`, and this puts it back.
fn with_section(root: &[Field], change: Field, kinds: &[Arc<Kind>]) -> Result<Field, Problem> {
    let stages = names(root, "stages");
    let params = names(root, "params");
    let is_section = match change.name {
        "seed" | "title" | "description" | "params" | "stages" | "checks" | "figures" => true,
        // A stage may be called that too.
        "numbers" => {
            names(root, "numbers").iter().any(|number| change.node.get(number).is_some())
                || !(stages.contains(&change.name) || params.contains(&change.name))
        }
        _ => false,
    };
    if is_section {
        return Ok(change);
    } else if stages.contains(&change.name) {
        return Ok(within("stages", change));
    } else if params.contains(&change.name) {
        return Ok(within("params", change));
    }
    let keys = hints::keys_for(change.name, entries(root, "stages"), kinds);
    Err(change.span.problem(match keys.is_empty() {
        true => unknown("stage or entry of [params]", change.name, [stages, params].concat()),
        false => format!("say which stage's `{}` this is: write `{}`", change.name, keys.join("` or `")),
    }))
}

/// Applies `data.samples = 4` or the like. It may change what the pipeline has, but add no stage or entry.
fn apply(root: &mut Vec<Field>, change: Field, kinds: &[Arc<Kind>]) -> Result<(), Problem> {
    let change = with_section(root, change, kinds)?;
    if let Item::Table(changed) = &change.node.item {
        let known = names(root, change.name);
        for entry in changed {
            if !known.contains(&entry.name) {
                return Err(entry.span.problem(unknown(
                    &format!("entry of [{}]", change.name),
                    entry.name,
                    known,
                )));
            } else if change.name != "params" && entry.node.fields().is_err() {
                return Err(entry
                    .span
                    .problem(format!("name the key to change, as in {}.samples = 4", entry.name)));
            }
        }
    }
    overlay(root, change, kinds);
    Ok(())
}

fn within(section: &'static str, field: Field) -> Field {
    let span = field.span.clone();
    Field { name: section, node: Node { span: span.clone(), item: Item::Table(vec![field]) }, span }
}

/// Applies one profile, and finds wrong names in all of them. Returns their names.
pub fn apply_profile(
    root: &mut Vec<Field>,
    wanted: Option<&str>,
    kinds: &[Arc<Kind>],
    problems: &mut Problems,
) -> Vec<Name> {
    let profiles = find(root, "profiles").map(|field| field.node.clone());
    let profiles = crate::section::named(profiles.as_ref(), problems);
    if let Some(wanted) = wanted.filter(|&wanted| profiles.iter().all(|profile| profile.name != wanted)) {
        problems.add(Problem::general(unknown(
            "profile",
            wanted,
            profiles.iter().map(|profile| profile.name),
        )));
    }
    let mut scratch = root.clone();
    for profile in &profiles {
        let target = if Some(profile.name) == wanted { &mut *root } else { &mut scratch };
        for change in problems.keep(profile.node.fields()).unwrap_or_default() {
            problems.keep(apply(target, change.clone(), kinds));
        }
    }
    profiles.iter().map(|profile| profile.name).collect()
}

/// A value that is not TOML is as a rule text, so that the shell needs no second pair of quotes.
pub fn apply_set(
    root: &mut Vec<Field>,
    text: &str,
    folder: &Path,
    kinds: &[Arc<Kind>],
    problems: &mut Problems,
) {
    let parse = |text: String| {
        tree::parse(&Arc::new(Source { name: "--set".to_owned(), text, folder: folder.to_owned() }))
    };
    let Some((key, value)) = text.split_once('=') else {
        return problems.add(Problem::general(format!(
            "--set {text} gives no value; write it as STAGE.PARAMETER=VALUE"
        )));
    };
    // As text, it could reach a script unnoticed.
    if let Some(sweep) = hints::as_sweep(value, &Type::Real(Interval::ALL)) {
        problems.add(Problem::general(format!(
            "--set {text} has a comma; decimals take a point, and a sweep is written --set '{key}={sweep}'"
        )));
        return;
    }
    let as_text = |errors| {
        if value.trim().starts_with(['[', '{']) {
            Err(errors)
        } else {
            parse(format!("{key}={}", loose_value(value.trim())))
        }
    };
    match parse(text.to_owned()).or_else(as_text) {
        Ok(changes) => {
            problems.0.extend(changes.into_iter().filter_map(|change| apply(root, change, kinds).err()))
        }
        Err(errors) => problems.0.extend(errors.0),
    }
}

/// TOML has no `.5`, `5.` or `False`, which are meant as what they are in Python.
fn loose_value(text: &str) -> toml::Value {
    match (text.parse::<f64>(), text.to_ascii_lowercase().parse::<bool>()) {
        (Ok(number), _) if text.contains('.') => number.into(),
        (_, Ok(flag)) => flag.into(),
        _ => text.into(),
    }
}
