//! The items, with the conditions of each `impl` and the edges that have been worked out so far.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::ambient::Ambient;
use super::edges::Edges;
use super::names::{Id, Names, ScopeId, Site, Target};
use crate::outline::{Header, Mention, Role, Text, Usage};

pub struct Graph<'a> {
    pub names: Names<'a>,
    /// Items that apply without being named, such as an `impl`. Each counts once one item of every list does.
    pub conditional: BTreeMap<Id, Vec<Vec<Id>>>,
    /// Each `impl`'s trait, if that has an outline.
    pub traits: BTreeMap<Id, Vec<Id>>,
    pub all_traits: Vec<Id>,
    members: BTreeMap<&'a str, Vec<Id>>,
    ambient: Vec<OnceCell<Ambient>>,
    code: Vec<OnceCell<Edges>>,
    messages: Vec<OnceCell<Edges>>,
}

impl<'a> Graph<'a> {
    pub fn new(names: Names<'a>) -> Graph<'a> {
        let mut graph = Graph {
            conditional: BTreeMap::new(),
            traits: BTreeMap::new(),
            all_traits: (0..names.nodes.len()).filter(|&id| matches!(names.role(id), Role::Trait)).collect(),
            members: BTreeMap::new(),
            ambient: names.scopes.iter().map(|_| OnceCell::new()).collect(),
            code: names.nodes.iter().map(|_| OnceCell::new()).collect(),
            messages: names.nodes.iter().map(|_| OnceCell::new()).collect(),
            names,
        };
        for id in 0..graph.names.nodes.len() {
            if graph.names.nodes[id].parent.is_some() {
                graph.members.entry(graph.names.name(id)).or_default().push(id);
            }
            if let Role::Impl(header) = graph.names.role(id) {
                graph.add_impl(id, header);
            }
        }
        for id in 0..graph.names.nodes.len() {
            if graph.may_expand_to_impl(id) {
                let mut types = graph.code(id).needs.clone();
                types.retain(|&other| {
                    matches!(graph.names.role(other), Role::Type { .. } | Role::Trait | Role::Alias)
                });
                let types = types.into_iter().flat_map(|other| graph.behind_aliases(other, 0)).collect();
                graph.conditional.insert(id, vec![types]);
            }
        }
        graph
    }

    fn add_impl(&mut self, id: Id, header: &Header) {
        let site = self.names.site(id);
        let anchors = header.anchors.iter().map(|path| self.types(site, path));
        self.conditional.insert(id, anchors.filter(|types| !types.is_empty()).collect());
        let mut traits = header.of_trait.as_ref().map_or(Vec::new(), |path| self.types(site, path));
        traits.retain(|&other| matches!(self.names.role(other), Role::Trait));
        if !traits.is_empty() {
            self.traits.insert(id, traits);
        }
    }

    /// The types and traits that a path may mean. It gives none if it may also mean an outside one.
    pub fn types(&self, site: Site, path: &[String]) -> Vec<Id> {
        let mut types = Vec::new();
        for target in self.names.meaning(site, path).targets {
            match target {
                Target::Item(id, rest) if rest.is_empty() => types.extend(self.behind_aliases(id, 0)),
                Target::Module(_) => {}
                Target::Item(..) | Target::Outside(_) => return Vec::new(),
            }
        }
        types
    }

    fn behind_aliases(&self, id: Id, depth: usize) -> Vec<Id> {
        match self.names.role(id) {
            Role::Type { .. } | Role::Trait | Role::Expansion { .. } => vec![id],
            // Aliases form no circle in code that compiles.
            Role::Alias if depth < 8 => {
                let mentions = self.names.nodes[id].item.code.mentions.iter();
                let named = mentions.flat_map(|mention| self.names.items(self.names.site(id), &mention.path));
                named
                    .filter(|&other| other != id)
                    .flat_map(|other| self.behind_aliases(other, depth + 1))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn may_expand_to_impl(&self, id: Id) -> bool {
        let Role::Expansion { called, has_impl } = self.names.role(id) else { return false };
        let is_known = !self.names.items(self.names.site(id), called).is_empty();
        let writes_impl = |&other: &Id| matches!(self.names.role(other), Role::Macro { has_impl: true, .. });
        *has_impl || !is_known || self.code(id).needs.iter().any(writes_impl)
    }

    /// The functions and constants of this name in any `impl` or trait.
    pub fn members_named(&self, name: &str) -> &[Id] {
        self.members.get(name).map_or(&[], Vec::as_slice)
    }

    /// The `impl` of a trait may be in any crate, as long as the trait is known.
    pub fn can_call(&self, from: ScopeId, member: Id) -> bool {
        let Some(parent) = self.names.nodes[member].parent else { return false };
        match self.names.role(parent) {
            // `Kind::new` keeps a kind's help for the engine, and leads nowhere else.
            Role::Impl(Header { of_trait: None, of_type, .. }) if self.is_registration(of_type, member) => {
                false
            }
            Role::Impl(Header { of_trait: None, .. }) => self.names.can_see(from, member),
            Role::Trait => self.names.knows_crate_of(from, parent),
            _ => self
                .traits
                .get(&parent)
                .is_none_or(|all| all.iter().any(|&it| self.names.knows_crate_of(from, it))),
        }
    }

    fn is_registration(&self, of_type: &[String], member: Id) -> bool {
        let package = self.names.package(member);
        package.title == "api" && of_type == ["Kind"] && self.names.name(member) == "new"
    }

    pub fn code(&self, id: Id) -> &Edges {
        self.code[id].get_or_init(|| self.edges(id, &self.names.nodes[id].item.code))
    }

    pub fn messages(&self, id: Id) -> &Edges {
        self.messages[id].get_or_init(|| self.edges(id, &self.names.nodes[id].item.messages))
    }

    /// The command line leads nowhere. A program that makes its kinds in `main` calls it, and no kind does.
    fn edges(&self, id: Id, text: &Text) -> Edges {
        let is_command_line = self.names.package(id).package == "hebbflow" && self.names.name(id) == "main";
        if is_command_line { Edges::default() } else { Edges::of(self, id, text) }
    }

    /// What one path leads to, where an item has it.
    pub fn edges_of_path(&self, id: Id, path: &[String]) -> Edges {
        let mentions = vec![Mention { path: path.to_vec(), usage: Usage::Plain }];
        Edges::of(self, id, &Text { mentions, ..Default::default() })
    }

    pub fn ambient(&self, scope: ScopeId) -> &Ambient {
        self.ambient[scope].get_or_init(|| Ambient::of_module(&self.names, scope))
    }
}
