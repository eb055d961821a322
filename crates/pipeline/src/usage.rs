//! Which of a stage's columns the rest of the pipeline asks for.

use std::collections::BTreeSet;

use crate::Pipeline;
use crate::tree::{Item, Node};

/// Their values never name a column.
const PROSE: [&str; 9] =
    ["kind", "input", "against", "title", "caption", "label", "xlabel", "ylabel", "zlabel"];

impl Pipeline {
    /// Every word in the stages, checks and figures that depend on a stage, or `None` if there are none. A column
    /// that is not among them is not read by name.
    pub fn words_of_readers(&self, stage: usize) -> Option<BTreeSet<String>> {
        let mut is_reached = vec![false; self.stages.len()];
        is_reached[stage] = true;
        let mut readers = Vec::new();
        for (index, later) in self.stages.iter().enumerate().skip(stage + 1) {
            if later.needs().any(|link| is_reached[link.value]) {
                is_reached[index] = true;
                readers.push(("stages", later.name));
            }
        }
        for check in &self.checks {
            if check.stages().any(|link| is_reached[link.value]) {
                readers.push(("checks", check.name));
            }
        }
        for figure in &self.figures {
            let mut series = figure.charts.iter().flat_map(|chart| &chart.series);
            if series.any(|series| is_reached[series.input.value]) {
                readers.push(("figures", figure.name));
            }
        }
        let mut words = BTreeSet::new();
        for node in readers.iter().filter_map(|(section, name)| self.root.get(section)?.get(name)) {
            gather_words(node, &mut words);
        }
        (!readers.is_empty()).then_some(words)
    }
}

fn gather_words(node: &Node, words: &mut BTreeSet<String>) {
    match &node.item {
        Item::Value(value) => {
            let Some(text) = value.text() else { return };
            let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words.extend(parts.chain([text]).map(str::to_owned));
        }
        Item::List(items) => items.iter().for_each(|item| gather_words(item, words)),
        Item::Table(fields) => {
            for field in fields.iter().filter(|field| !PROSE.contains(&field.name)) {
                gather_words(&field.node, words);
            }
        }
    }
}
