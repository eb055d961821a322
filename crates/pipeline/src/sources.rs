//! Which parameters are worked out from which.

use hebbflow_api::Name;

use crate::{Pipeline, Variable};

impl Pipeline {
    /// All the other names that a parameter's value in this stage may be worked out from.
    pub fn sources_of(&self, stage: usize, name: Name) -> Vec<Name> {
        let mut all = Vec::new();
        let mut waiting = self.direct_sources(stage, name);
        while let Some(source) = waiting.pop() {
            if source != name && !all.contains(&source) {
                all.push(source);
                waiting.extend(self.direct_sources(stage, source));
            }
        }
        all
    }

    /// The nearest stage that has the name decides, unless it only hands it on, as `T = "T"` does.
    fn direct_sources(&self, stage: usize, name: Name) -> Vec<Name> {
        let mut sources = Vec::new();
        for stage in self.lineage(stage) {
            let mut settings = stage.all_variables().filter(|variable| variable.name == name).peekable();
            if settings.peek().is_some() {
                let mentions: Vec<_> = settings.flat_map(Variable::mentions).collect();
                sources.extend(&mentions);
                if !mentions.contains(&name) {
                    return sources;
                }
            } else if let Some(param) = stage.param(name) {
                let family = stage.params.iter().filter(|other| other.family == param.family);
                sources.extend(family.map(|other| other.name).chain(param.sources.iter().copied()));
            }
        }
        sources
            .extend(self.globals.mentions.iter().filter(|(entry, _)| *entry == name).map(|(_, other)| other));
        sources
    }
}
