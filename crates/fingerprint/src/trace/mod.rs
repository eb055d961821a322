//! From outlines to the fingerprint of each kind.

mod ambient;
mod edges;
mod graph;
mod kind;
mod names;
mod reach;

use std::collections::{BTreeMap, BTreeSet};

use self::graph::Graph;
use self::kind::Kind;
use self::names::{Id, Names};
use self::reach::Reach;
use crate::outline::{Digest, Outline, digest};

/// The place of a `code!()` that is in no `impl Stage`. It stands for the whole package and all that it reaches.
pub const ANYWHERE: &str = "*";

/// What a kind's cached values can depend on.
#[derive(Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// Hashes by the name of the code that they cover: `samplers`, `stages/mc`, `libm`.
    pub parts: BTreeMap<String, String>,
    /// The path of each item that is hashed, and of one that names it, if any does.
    pub items: BTreeMap<String, String>,
    /// The item because of which the messages of errors are hashed too, if they are.
    pub reason_for_messages: Option<String>,
    /// The first names of the paths that lead to no outline, such as `std`.
    pub outside: BTreeSet<String>,
}

/// By the place of each `code!()` in a package: its module or, if that has several, `module Type`.
pub fn fingerprints(
    own: &Outline,
    dependencies: &[Outline],
) -> Result<BTreeMap<String, Fingerprint>, String> {
    let packages = || dependencies.iter().chain([own]);
    if let Some((package, fault)) = packages().find_map(|package| Some((package, package.faults.first()?))) {
        return Err(format!("{} has no fingerprint: {fault}", package.title));
    }
    let graph = Graph::new(Names::new(packages()));
    let names = &graph.names;
    let own_items: Vec<_> = (0..names.nodes.len()).filter(|&id| is_of(own, names, id)).collect();
    let callers: Vec<_> =
        own_items.iter().filter(|&&id| names.nodes[id].item.code.calls_code_macro).collect();
    // A kind with no `code!()` of its own may have taken any other's.
    let (kinds, borrowers): (Vec<_>, Vec<_>) = Kind::all(&graph)
        .into_iter()
        .filter(|kind| is_of(own, names, kind.id))
        .partition(|kind| callers.iter().any(|&&caller| names.nodes[caller].parent == Some(kind.id)));

    let mut places = BTreeMap::<String, Vec<Kind>>::new();
    for kind in kinds {
        let module = module_of(names, kind.id);
        let is_alone = callers.iter().filter(|&&&caller| module_of(names, caller) == module).count() == 1;
        let place =
            if is_alone { module.to_owned() } else { format!("{module} {}", kind.header.of_type.join("::")) };
        places.entry(place).or_insert_with(|| borrowers.clone()).push(kind);
    }
    let mut fingerprints = BTreeMap::new();
    for (place, kinds) in places {
        let mut reach = Reach::new(&graph);
        let makes_model = kinds.iter().any(|kind| kind.makes_model(&graph));
        kinds.iter().for_each(|kind| kind.add_roots(&mut reach));
        kind::complete(&mut reach, makes_model);
        if let Some(id) = reach.items().find(|&id| names.nodes[id].item.code.has_unknown_file) {
            return Err(format!(
                "{} includes a file that cannot be found and hashed; name it by a string, or by `concat!` of strings \
                 and `env!`. A build script must write it before it calls `of_modules` or `of_crate`",
                names.full_name(id)
            ));
        }
        fingerprints.insert(place, fingerprint(&reach, own, makes_model));
    }
    let mut everything = Reach::new(&graph);
    own_items.iter().for_each(|&id| everything.add(id));
    kind::want_every_stage_method(&mut everything);
    everything.add_messages();
    kind::complete(&mut everything, true);
    fingerprints.insert(ANYWHERE.to_owned(), fingerprint(&everything, own, true));
    Ok(fingerprints)
}

fn is_of(package: &Outline, names: &Names, id: Id) -> bool {
    std::ptr::eq(names.package(id), package)
}

fn module_of<'n>(names: &'n Names, id: Id) -> &'n str {
    &names.scopes[names.nodes[id].scope].path
}

fn fingerprint(reach: &Reach, own: &Outline, makes_model: bool) -> Fingerprint {
    let graph = reach.graph;
    let names = &graph.names;
    let mut fingerprint = Fingerprint::default();
    let mut digests = BTreeMap::<String, Vec<Digest>>::new();
    let mut pinned = BTreeMap::<&String, BTreeSet<&str>>::new();
    for id in reach.items() {
        let name = names.full_name(id);
        let messages = if reach.has_messages { graph.messages(id).digest } else { [0; 32] };
        digests.entry(part(names, id, own)).or_default().push(digest([
            name.as_bytes(),
            &graph.code(id).digest,
            &messages,
        ]));
        for (dependency, version) in &names.package(id).pinned {
            pinned.entry(dependency).or_default().insert(version);
        }
        fingerprint.outside.extend(graph.code(id).outside.iter().cloned());
        fingerprint
            .items
            .insert(name, reach.named_by[id].map_or(String::new(), |other| names.full_name(other)));
    }
    for (dependency, versions) in pinned {
        fingerprint.parts.insert(dependency.clone(), Vec::from_iter(versions).join("+"));
    }
    for (part, mut digests) in digests {
        // The order of items means nothing.
        digests.sort_unstable();
        let hash = blake3::Hash::from_bytes(digest(digests)).to_hex();
        // A crate may be pinned as well.
        fingerprint.parts.entry(part).or_default().push_str(&hash[..32]);
    }
    fingerprint.reason_for_messages =
        kind::reason_for_messages(reach, makes_model).map(|id| names.full_name(id));
    fingerprint
}

/// A dependency is one part, and the package with the kinds has one for each of its outermost modules.
fn part(names: &Names, id: Id, own: &Outline) -> String {
    let scope = &names.scopes[names.nodes[id].scope];
    let root = if scope.is_in_library { "lib" } else { "main" };
    match scope.path.split("::").nth(1) {
        _ if !is_of(own, names, id) => scope.package.title.clone(),
        module => format!("{}/{}", own.title, module.unwrap_or(root)),
    }
}
