//! Where the code of a kind begins: the ways in which the engine calls it, and keeps what it gives.

use std::collections::BTreeSet;

use super::graph::Graph;
use super::names::{Id, Target};
use super::reach::Reach;
use crate::outline::{Callee, Failure, Header, Role};
use crate::read::takes_message;

/// The methods of `Stage` whose results are never cached. Whatever they change in a cell is hashed by value in its
/// key. A method that is not listed counts.
const UNCACHED: [&str; 18] = [
    "about",
    "defines",
    "maker",
    "resolve",
    "cost",
    "seconds_to_read",
    "is_timed",
    "cost_of_lean",
    "takes_one_step",
    "saved_values",
    "resolve_again",
    "review",
    "shape",
    "export",
    "for_input",
    "first_probe",
    "probes",
    "most_probes",
];
/// The methods with which `resolve` gives a value that is not hashed, and with which a cell takes it.
const HANDOVERS: [(&str, &str); 2] = [("pass", "passed"), ("kept", "kept")];
/// The macros that define a `static`.
const MAKE_STATICS: [&str; 2] = ["thread_local", "lazy_static"];
/// The methods of a model that only the scheduler calls.
const ADVISORY: [&str; 1] = ["bytes_to_keep"];
/// Functions of the standard library whose errors hold no message.
const PLAIN_FAILURES: [&str; 4] = ["lock", "binary_search", "binary_search_by", "binary_search_by_key"];

/// An `impl Stage`.
#[derive(Clone, Copy)]
pub struct Kind<'a> {
    pub id: Id,
    pub header: &'a Header,
}

impl<'a> Kind<'a> {
    pub fn all(graph: &Graph<'a>) -> Vec<Kind<'a>> {
        let mut kinds = Vec::new();
        for (&id, traits) in &graph.traits {
            if let (Role::Impl(header), true) =
                (graph.names.role(id), traits.iter().any(|&it| is_stage(graph, it)))
            {
                kinds.push(Kind { id, header });
            }
        }
        kinds
    }

    fn method(&self, graph: &Graph, name: &str) -> Option<Id> {
        graph.names.nodes[self.id].members.iter().copied().find(|&member| graph.names.name(member) == name)
    }

    pub fn makes_model(&self, graph: &Graph) -> bool {
        self.method(graph, "build").is_some()
    }

    pub fn add_roots(&self, reach: &mut Reach) {
        let graph = reach.graph;
        let defaults = graph.traits[&self.id].iter().flat_map(|&stage| &graph.names.nodes[stage].members);
        let inherited = defaults.filter(|&&member| self.method(graph, graph.names.name(member)).is_none());
        reach.add(self.id);
        for &member in graph.names.nodes[self.id].members.iter().chain(inherited) {
            if !UNCACHED.contains(&graph.names.name(member)) {
                reach.add(member);
            }
        }
        self.add_constructors(reach);
        reach.close();
        self.add_side_doors(reach);
        reach.close();
        self.add_setters(reach);
    }

    /// A kind with fields depends on the code that fills them in.
    fn add_constructors(&self, reach: &mut Reach) {
        let names = &reach.graph.names;
        let mut made = reach.graph.types(names.site(self.id), &self.header.of_type);
        made.retain(|&id| !matches!(names.role(id), Role::Type { has_fields: false }));
        self.add_users(reach, made, BTreeSet::new());
    }

    /// Any code may set a `static`, such as `main`. Those of hebbflow's libraries only remember what they work out.
    fn add_setters(&self, reach: &mut Reach) {
        let names = &reach.graph.names;
        let package = |id: Id| &names.package(id).package;
        let is_users = |id: Id| package(id) == package(self.id) || !package(id).starts_with("hebbflow-");
        let statics = reach.items().filter(|&id| is_users(id) && is_static(reach.graph, id)).collect();
        self.add_users(reach, statics, reach.items().collect());
    }

    /// Adds the code that names these items, and the callers that give that its arguments, unless it has been `seen`.
    fn add_users(&self, reach: &mut Reach, mut used: Vec<Id>, mut seen: BTreeSet<Id>) {
        let graph = reach.graph;
        let names = &graph.names;
        while let Some(id) = used.pop() {
            for user in 0..names.nodes.len() {
                let node = &names.nodes[user];
                // These get the kind as it is.
                let is_bystander = matches!(node.item.role, Role::Impl(_))
                    || (node.parent == Some(self.id) && names.name(user) != "for_input");
                let edges = graph.code(user);
                if is_bystander
                    || !(edges.needs.contains(&id) || edges.wants.contains(&id))
                    || !seen.insert(user)
                {
                    continue;
                }
                reach.add(user);
                let is_complete = matches!(&node.item.role, Role::Function(it) if it.parameters == 0);
                used.extend((!is_complete).then_some(user));
            }
        }
    }

    /// The ways in which `resolve` gets past the key: a summary is cached, and what it hands over is not hashed.
    fn add_side_doors(&self, reach: &mut Reach) {
        let graph = reach.graph;
        let Some(resolve) = self.method(graph, "resolve") else { return };
        let mut resolving = Reach::new(graph);
        resolving.add(resolve);
        resolving.close();
        let computing: BTreeSet<_> = reach.items().collect();
        let is_read =
            |taking: &str| computing.iter().any(|&id| graph.names.nodes[id].item.code.calls(taking));
        let open: Vec<_> = HANDOVERS.into_iter().filter(|(_, taking)| is_read(taking)).collect();
        for id in resolving.items() {
            let code = &graph.names.nodes[id].item.code;
            let is_shared = |other: &Id| computing.contains(other) && can_be_written(graph, *other);
            if open.iter().any(|(giving, _)| code.calls(giving)) || graph.code(id).needs.iter().any(is_shared)
            {
                reach.add(id);
            }
            for path in &code.summarizers {
                let is_known = !path.is_empty() && {
                    let targets = graph.names.meaning(graph.names.site(id), path).targets;
                    targets.iter().any(|target| matches!(target, Target::Item(..)))
                };
                if is_known {
                    reach.follow(id, &graph.edges_of_path(id, path));
                } else {
                    reach.add(resolve);
                }
            }
        }
    }
}

/// For a `code!()` outside any kind. A dependency may make the kind, as with `impl<M> Stage for Wrapper<M>`.
pub fn want_every_stage_method(reach: &mut Reach) {
    let graph = reach.graph;
    for kind in Kind::all(graph) {
        // The package need never name the trait.
        graph.traits[&kind.id].iter().for_each(|&stage| reach.add(stage));
        for &id in graph.traits[&kind.id].iter().chain([&kind.id]) {
            for &member in &graph.names.nodes[id].members {
                reach.want(member);
            }
        }
    }
}

/// Whether it may be a `static` that changes.
fn can_be_written(graph: &Graph, id: Id) -> bool {
    matches!(graph.names.role(id), Role::Static | Role::Expansion { .. })
}

fn is_static(graph: &Graph, id: Id) -> bool {
    match graph.names.role(id) {
        Role::Expansion { called, .. } => called.last().is_some_and(|name| MAKE_STATICS.contains(&&**name)),
        role => matches!(role, Role::Static),
    }
}

fn is_stage(graph: &Graph, id: Id) -> bool {
    graph.names.name(id) == "Stage"
}

/// Closes a reach. A model and its reader call each other through traits, and neither sees which methods the other
/// names, so every method of an `impl` counts. For a maker, so do the defaults that its model may inherit.
pub fn complete(reach: &mut Reach, makes_model: bool) {
    let graph = reach.graph;
    let impls = graph.traits.iter().filter(|(_, traits)| !traits.iter().all(|&id| is_stage(graph, id)));
    let with_defaults = graph.all_traits.iter().filter(|&&id| makes_model && !is_stage(graph, id));
    for &id in impls.map(|(id, _)| id).chain(with_defaults) {
        for &member in &graph.names.nodes[id].members {
            if !ADVISORY.contains(&graph.names.name(member)) {
                reach.want(member);
            }
        }
    }
    reach.close();
    if reason_for_messages(reach, makes_model).is_some() {
        reach.add_messages();
        reach.close();
    }
}

/// An item because of which an error's message may end up in a cached value, such as a status.
pub fn reason_for_messages(reach: &Reach, makes_model: bool) -> Option<Id> {
    let names = &reach.graph.names;
    let has_spelling_helper = reach.items().any(|id| may_spell_errors_of_others(reach.graph, id));
    reach.items().find(|&id| {
        let errors = &names.nodes[id].item.errors;
        let catches = errors.caught.iter().any(|callee| may_fail_with_message(reach, callee));
        (catches && (errors.makes_text || has_spelling_helper))
            || takes_message(names.name(id))
            || (makes_model && may_fail_for_readers(reach.graph, id))
    })
}

fn may_fail_with_message(reach: &Reach, callee: &Callee) -> bool {
    let names = &reach.graph.names;
    let (name, may_be_member) = match callee {
        Callee::Unknown => return true,
        Callee::Free(name) => (name.as_str(), false),
        Callee::Named(name) => (name.as_str(), true),
    };
    let may_be_meant =
        |&id: &Id| names.name(id) == name && (may_be_member || names.nodes[id].parent.is_none());
    let mut failures = reach.items().filter(may_be_meant).filter_map(|id| match names.role(id) {
        Role::Function(signature) => Some(signature.failure),
        _ => None,
    });
    match failures.next() {
        Some(first) => first != Failure::Plain || failures.any(|failure| failure == Failure::MayHoldMessage),
        None => !PLAIN_FAILURES.contains(&name),
    }
}

/// A function that makes text and can be given an error, or a type that can hold one.
fn may_spell_errors_of_others(graph: &Graph, id: Id) -> bool {
    let item = graph.names.nodes[id].item;
    let is_error = |target: &Target| match target {
        Target::Item(other, _) => graph.names.name(*other) == "Invalid",
        Target::Outside(path) => {
            path.last().is_some_and(|name| ["Error", "Display", "Debug"].contains(&name.as_str()))
        }
        Target::Module(_) => false,
    };
    let may_get_error = |path: &Vec<String>| {
        path == &["ToString"] || graph.names.meaning(graph.names.site(id), path).targets.iter().any(is_error)
    };
    let holds = matches!(item.role, Role::Type { .. } | Role::Alias) && graph.names.name(id) != "Invalid";
    (item.errors.makes_text || holds) && item.errors.received.iter().any(may_get_error)
}

/// A reader may make a status of a model's error. It fails if an `export` does.
fn may_fail_for_readers(graph: &Graph, id: Id) -> bool {
    let names = &graph.names;
    let is_of_trait = names.nodes[id]
        .parent
        .is_some_and(|it| matches!(names.role(it), Role::Trait) && !is_stage(graph, it));
    let may_fail = matches!(names.role(id), Role::Function(it) if it.failure == Failure::MayHoldMessage);
    is_of_trait && may_fail && !matches!(names.name(id), "export" | "export_named")
}
