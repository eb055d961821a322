//! Which of a stage's columns the rest of the pipeline asks for.

use std::collections::BTreeSet;

use hebbflow_api::Value;

use crate::{Pipeline, Problem, StageSpec, graph};

/// Their values never name a column.
const PROSE: [&str; 11] = [
    "kind", "input", "against", "claim", "refutes", "title", "caption", "label", "xlabel", "ylabel", "zlabel",
];

impl Pipeline {
    /// Every word in the stages, checks, numbers and figures that depend on a stage, or `None` if there are none. A column
    /// that is not among them is not read by name.
    pub fn words_of_readers(&self, stage: usize) -> Option<BTreeSet<String>> {
        let is_reached = graph::reached_from(stage, &self.stages);
        let below = (stage + 1..self.stages.len()).filter(|&index| is_reached[index]);
        let mut readers: Vec<_> = below.map(|index| ("stages", self.stages[index].name)).collect();
        for check in &self.checks {
            if check.stages().any(|link| is_reached[link.value]) {
                readers.push(("checks", check.name));
            }
        }
        for number in self.numbers.iter().filter(|number| is_reached[number.input.value]) {
            readers.push(("numbers", number.name));
        }
        for figure in &self.figures {
            if figure.stages().any(|link| is_reached[link.value]) {
                readers.push(("figures", figure.name));
            }
        }
        let mut words = BTreeSet::new();
        for reader in readers.iter().filter_map(|(section, name)| self.contents.field(section)?.field(name)) {
            gather_words(reader, &mut words);
        }
        (!readers.is_empty()).then_some(words)
    }

    /// Whether a name such as `a.T` stands in a stage's settings.
    pub fn mentions(&self, stage: &StageSpec, name: &str) -> bool {
        let mut words = BTreeSet::new();
        self.settings_of(stage).into_iter().for_each(|settings| gather_words(settings, &mut words));
        let ends_name = |letter: char| !letter.is_alphanumeric() && !"_.".contains(letter);
        words.iter().flat_map(|text| text.split(ends_name)).any(|own| own == name)
    }

    /// A `seed` in `[params]` seeds nothing by itself, so runs with different ones would pass for independent.
    pub(crate) fn check_seed_is_read(&self) -> Result<(), Problem> {
        let Some((_, span)) = self.globals.spans.iter().find(|(name, _)| *name == "seed") else {
            return Ok(());
        };
        let mut words = BTreeSet::new();
        gather_words(&self.contents, &mut words);
        if words.contains("seed") {
            return Ok(());
        }
        Err(span.problem(
            "nothing reads this; put `seed` above the first section, or write seed = \"seed\" in a stage",
        ))
    }
}

fn gather_words(value: &Value, words: &mut BTreeSet<String>) {
    if let Some(text) = value.text() {
        let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        words.extend(parts.chain([text]).map(str::to_owned));
    }
    let fields = value.fields().iter().filter(|(key, _)| !PROSE.contains(key)).map(|(_, field)| field);
    value.items().iter().chain(fields).for_each(|inner| gather_words(inner, words));
}
