//! All items of all crates, and what a path means among them.

use std::collections::{BTreeMap, BTreeSet};

use crate::outline::{Import, Item, Module, NamePath, Outline, Role, Visibility};

/// A place in [`Names::nodes`].
pub type Id = usize;
/// A place in [`Names::scopes`].
pub type ScopeId = usize;

pub struct Node<'a> {
    pub item: &'a Item,
    pub scope: ScopeId,
    /// A member's `impl` or trait.
    pub parent: Option<Id>,
    pub members: Vec<Id>,
}

/// A module.
pub struct Scope<'a> {
    pub package: &'a Outline,
    pub module: &'a Module,
    /// As `module_path!()` gives it.
    pub path: String,
    pub is_in_library: bool,
    pub parent: Option<ScopeId>,
    pub root: ScopeId,
    pub items: Vec<Id>,
    defined: BTreeMap<&'a str, Vec<Target>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// With the rest of the path, such as a variant or a function of the item.
    Item(Id, NamePath),
    Module(ScopeId),
    /// In a crate that has no outline.
    Outside(NamePath),
}

/// All that a path may mean, with the attributes of the imports on the way.
#[derive(Default)]
pub struct Meaning {
    pub targets: BTreeSet<Target>,
    pub conditions: BTreeSet<String>,
}

/// Where a path is written.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub scope: ScopeId,
    /// Those inside the function.
    pub imports: &'a [Import],
    /// If the function holds a module, `super` may mean the function's own.
    pub has_module: bool,
}

impl Site<'_> {
    /// Outside any function.
    pub fn of_module(scope: ScopeId) -> Self {
        Site { scope, imports: &[], has_module: false }
    }
}

#[derive(Default)]
pub struct Names<'a> {
    pub nodes: Vec<Node<'a>>,
    pub scopes: Vec<Scope<'a>>,
    libraries: BTreeMap<&'a str, ScopeId>,
    /// For each crate's root, the roots of the crates whose types it can meet.
    beneath: BTreeMap<ScopeId, BTreeSet<ScopeId>>,
    /// A macro can be called by its bare name from other modules, and with `#[macro_use]` from other crates.
    macros: BTreeMap<&'a str, Vec<Id>>,
}

/// The imports that are being followed, since they may form a circle.
type Trail = Vec<(*const Import, String)>;

impl<'a> Names<'a> {
    pub fn new(packages: impl Iterator<Item = &'a Outline>) -> Names<'a> {
        let mut names = Names::default();
        for package in packages {
            for one in &package.crates {
                let root = names.add_module(package, &one.root, one.name.clone(), None, one.is_library);
                if one.is_library {
                    names.libraries.insert(&one.name, root);
                }
            }
        }
        for root in (0..names.scopes.len()).filter(|&scope| names.scopes[scope].parent.is_none()) {
            let mut found = BTreeSet::from([root]);
            names.add_crates_beneath(names.scopes[root].package, &mut found);
            names.beneath.insert(root, found);
        }
        names
    }

    fn add_crates_beneath(&self, package: &Outline, found: &mut BTreeSet<ScopeId>) {
        let own = package.crates.iter().map(|one| &one.name);
        for name in own.chain(package.dependencies.values()) {
            if let Some(&root) = self.libraries.get(name.as_str())
                && found.insert(root)
            {
                self.add_crates_beneath(self.scopes[root].package, found);
            }
        }
    }

    pub fn is_within(&self, inner: ScopeId, outer: ScopeId) -> bool {
        std::iter::successors(Some(inner), |&scope| self.scopes[scope].parent).any(|scope| scope == outer)
    }

    /// Whether code in a module can know of an item's crate.
    pub fn knows_crate_of(&self, from: ScopeId, id: Id) -> bool {
        self.beneath[&self.scopes[from].root].contains(&self.scopes[self.nodes[id].scope].root)
    }

    pub fn can_see(&self, from: ScopeId, id: Id) -> bool {
        let home = self.nodes[id].scope;
        match self.nodes[id].item.visibility {
            Visibility::Module => self.is_within(from, home),
            Visibility::Crate => self.is_within(from, self.scopes[home].root),
            Visibility::Public => self.knows_crate_of(from, id),
        }
    }

    fn add_module(
        &mut self,
        package: &'a Outline,
        module: &'a Module,
        path: String,
        parent: Option<ScopeId>,
        is_in_library: bool,
    ) -> ScopeId {
        let scope = self.scopes.len();
        let root = parent.map_or(scope, |parent| self.scopes[parent].root);
        let defined = BTreeMap::new();
        self.scopes.push(Scope {
            package,
            module,
            path,
            is_in_library,
            parent,
            root,
            items: Vec::new(),
            defined,
        });
        for item in &module.items {
            let id = self.add_item(item, scope, None);
            self.scopes[scope].items.push(id);
            for name in &item.names {
                self.scopes[scope].defined.entry(name).or_default().push(Target::Item(id, Vec::new()));
                if let Role::Macro { is_exported, .. } = item.role {
                    self.macros.entry(name).or_default().push(id);
                    if is_exported {
                        self.scopes[root].defined.entry(name).or_default().push(Target::Item(id, Vec::new()));
                    }
                }
            }
        }
        for (name, child) in &module.children {
            let path = format!("{}::{name}", self.scopes[scope].path);
            let child = self.add_module(package, child, path, Some(scope), is_in_library);
            self.scopes[scope].defined.entry(name).or_default().push(Target::Module(child));
        }
        scope
    }

    fn add_item(&mut self, item: &'a Item, scope: ScopeId, parent: Option<Id>) -> Id {
        let id = self.nodes.len();
        self.nodes.push(Node { item, scope, parent, members: Vec::new() });
        self.nodes[id].members =
            item.members.iter().map(|member| self.add_item(member, scope, Some(id))).collect();
        id
    }

    pub fn package(&self, id: Id) -> &'a Outline {
        self.scopes[self.nodes[id].scope].package
    }

    pub fn role(&self, id: Id) -> &'a Role {
        &self.nodes[id].item.role
    }

    /// Empty for an `impl`.
    pub fn name(&self, id: Id) -> &'a str {
        self.nodes[id].item.names.first().map_or("", String::as_str)
    }

    /// Such as `hebbflow_physics::spins::Spins::flip`.
    pub fn full_name(&self, id: Id) -> String {
        let node = &self.nodes[id];
        let outer =
            node.parent.map_or_else(|| self.scopes[node.scope].path.clone(), |parent| self.full_name(parent));
        let own = match &node.item.role {
            Role::Impl(header) => {
                let of_type = header.of_type.last().map_or("_", String::as_str);
                let of_trait = header.of_trait.as_ref().and_then(|path| path.last());
                of_trait.map_or(of_type.to_owned(), |name| format!("<{of_type} as {name}>"))
            }
            Role::Expansion { called, .. } if node.item.names.is_empty() => format!("{}!", called.join("::")),
            _ => node.item.names.join("+"),
        };
        format!("{outer}::{own}")
    }

    pub fn site(&self, id: Id) -> Site<'a> {
        let code = &self.nodes[id].item.code;
        Site { scope: self.nodes[id].scope, imports: &code.imports, has_module: code.has_module }
    }

    /// A lone name that means nothing, such as a variable's, has no targets.
    pub fn meaning(&self, site: Site, path: &[String]) -> Meaning {
        let mut meaning = Meaning::default();
        let mut search = Search { names: self, trail: Vec::new(), conditions: &mut meaning.conditions };
        meaning.targets.extend(search.path(site, path, false));
        meaning
    }

    pub fn imported(&self, site: Site, import: &Import) -> Vec<Target> {
        let mut search = Search { names: self, trail: Vec::new(), conditions: &mut BTreeSet::new() };
        search.import(site, import, "")
    }

    /// The items that a path may mean as a whole.
    pub fn items(&self, site: Site, path: &[String]) -> Vec<Id> {
        let whole = |target| match target {
            Target::Item(id, rest) if rest.is_empty() => Some(id),
            _ => None,
        };
        self.meaning(site, path).targets.into_iter().filter_map(whole).collect()
    }
}

struct Search<'s, 'a> {
    names: &'s Names<'a>,
    trail: Trail,
    conditions: &'s mut BTreeSet<String>,
}

impl Search<'_, '_> {
    fn path(&mut self, site: Site, path: &[String], is_import: bool) -> Vec<Target> {
        let Some((first, rest)) = path.split_first() else { return Vec::new() };
        let mut targets = self.first_name(site, first);
        // A function may share its name with a crate.
        let is_function = |target: &Target| matches!(target, Target::Item(id, _) if matches!(self.names.role(*id), Role::Function(_) | Role::Macro { .. }));
        if !rest.is_empty() {
            targets.retain(|target| !is_function(target));
        }
        if is_import || !rest.is_empty() {
            let package = self.names.scopes[site.scope].package;
            let name = package.dependencies.get(first).unwrap_or(first);
            match self.names.libraries.get(name.as_str()) {
                Some(&root) => targets.push(Target::Module(root)),
                None if targets.is_empty() => targets.push(Target::Outside(vec![name.clone()])),
                None => {}
            }
        }
        for name in rest {
            targets = targets.into_iter().flat_map(|target| self.within(target, name)).collect();
        }
        targets
    }

    fn first_name(&mut self, site: Site, name: &str) -> Vec<Target> {
        let scope = &self.names.scopes[site.scope];
        match name {
            "crate" => return vec![Target::Module(scope.root)],
            "self" => return vec![Target::Module(site.scope)],
            "super" => {
                let own = site.has_module.then_some(site.scope);
                return scope.parent.into_iter().chain(own).map(Target::Module).collect();
            }
            _ => {}
        }
        let mut targets = self.in_module(site.scope, name);
        targets.extend(self.among(site, site.imports, name));
        for &id in self.names.macros.get(name).into_iter().flatten() {
            let is_near = self.names.scopes[self.names.nodes[id].scope].root == scope.root;
            let is_exported = matches!(self.names.role(id), Role::Macro { is_exported: true, .. });
            targets.extend((is_near || is_exported).then_some(Target::Item(id, Vec::new())));
        }
        targets
    }

    fn within(&mut self, target: Target, name: &String) -> Vec<Target> {
        let longer = |path: NamePath| [path, vec![name.clone()]].concat();
        match target {
            Target::Item(id, rest) => vec![Target::Item(id, longer(rest))],
            Target::Outside(path) => vec![Target::Outside(longer(path))],
            Target::Module(scope) if name == "super" => {
                self.names.scopes[scope].parent.map(Target::Module).into_iter().collect()
            }
            Target::Module(scope) => {
                let found = self.in_module(scope, name);
                if found.is_empty() { self.unlisted(scope, &mut BTreeSet::new()) } else { found }
            }
        }
    }

    /// Where a name that a module does not list may come from: its macros, and its globs of outside crates.
    fn unlisted(&mut self, scope: ScopeId, seen: &mut BTreeSet<ScopeId>) -> Vec<Target> {
        let names = self.names;
        if !seen.insert(scope) {
            return Vec::new();
        }
        let expansions =
            names.scopes[scope].items.iter().filter(|&&id| matches!(names.role(id), Role::Expansion { .. }));
        let mut targets: Vec<_> = expansions.map(|&id| Target::Item(id, Vec::new())).collect();
        for glob in names.scopes[scope].module.imports.iter().filter(|import| import.name == "*") {
            for target in self.import(Site::of_module(scope), glob, "") {
                match target {
                    Target::Module(inner) => targets.extend(self.unlisted(inner, seen)),
                    other => targets.push(other),
                }
            }
        }
        targets
    }

    fn in_module(&mut self, scope: ScopeId, name: &str) -> Vec<Target> {
        let module = &self.names.scopes[scope];
        let mut targets = module.defined.get(name).cloned().unwrap_or_default();
        targets.extend(self.among(Site::of_module(scope), &module.module.imports, name));
        targets
    }

    fn among(&mut self, site: Site, imports: &[Import], name: &str) -> Vec<Target> {
        let mut targets = Vec::new();
        for import in imports.iter().filter(|import| import.name == name || import.name == "*") {
            let found = self.import(site, import, if import.name == "*" { name } else { "" });
            if !found.is_empty() && !import.condition.is_empty() {
                self.conditions.insert(format!("{} {}", import.condition, import.path.join("::")));
            }
            targets.extend(found);
        }
        targets
    }

    /// What an import names or, if a name is given, what has that name in the module of a glob.
    fn import(&mut self, site: Site, import: &Import, name: &str) -> Vec<Target> {
        let step = (std::ptr::from_ref(import), name.to_owned());
        if self.trail.contains(&step) {
            return Vec::new();
        }
        self.trail.push(step);
        let targets = if name.is_empty() {
            self.path(site, &import.path, true)
        } else {
            let mut found = Vec::new();
            for target in self.import(site, import, "") {
                if let Target::Module(scope) = target {
                    found.extend(self.in_module(scope, name));
                }
            }
            found
        };
        self.trail.pop();
        targets
    }
}
