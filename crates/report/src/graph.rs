//! The stage graph, laid out as a forest: each stage hangs from the deepest of those that it reads.

use hebbflow_api::Name;
use hebbflow_pipeline::Pipeline;
use maud::html;

const BOX_HEIGHT: usize = 38;
const ROW_HEIGHT: usize = 48;
const COLUMN_GAP: usize = 34;
/// Wide enough for a letter of any monospaced font at 13 pixels.
const LETTER_WIDTH: usize = 8;
const PADDING: usize = 9;

pub struct Graph {
    /// In the pipeline's order.
    pub nodes: Vec<Node>,
}

pub struct Node {
    pub name: Name,
    pub kind: Name,
    pub needs: Vec<usize>,
    parent: Option<usize>,
    depth: usize,
}

impl Graph {
    pub fn of(pipeline: &Pipeline) -> Graph {
        let mut nodes = Vec::<Node>::new();
        for stage in &pipeline.stages {
            let needs: Vec<_> = stage.needs().map(|link| link.value).collect();
            let parent = needs.iter().copied().rev().max_by_key(|&needed| nodes[needed].depth);
            let depth = parent.map_or(0, |parent| nodes[parent].depth + 1);
            nodes.push(Node { name: stage.name, kind: stage.kind.about.name, needs, parent, depth });
        }
        Graph { nodes }
    }

    fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(move |&index| self.nodes[index].parent == parent)
    }

    /// Each stage, followed by all that hang from it.
    fn walk(&self, parent: Option<usize>) -> Vec<usize> {
        self.children(parent).flat_map(|child| [child].into_iter().chain(self.walk(Some(child)))).collect()
    }

    fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.nodes.iter().enumerate().flat_map(|(to, node)| node.needs.iter().map(move |&from| (from, to)))
    }

    pub fn text(&self) -> String {
        let (mut lines, mut indents) = (Vec::new(), vec![String::new(); self.nodes.len()]);
        for index in self.walk(None) {
            let node = &self.nodes[index];
            let mut line = format!("{} ({})", node.name, node.kind);
            if let Some(parent) = node.parent {
                let is_last = self.children(node.parent).last() == Some(index);
                let (branch, indent) = if is_last { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                line = format!("{}{branch}{line}", indents[parent]);
                indents[index] = indents[parent].clone() + indent;
            }
            let others = node.needs.iter().filter(|&&needed| Some(needed) != node.parent);
            line.extend(others.map(|&needed| format!(", also reads {}", self.nodes[needed].name)));
            lines.push(line);
        }
        lines.join("\n")
    }

    pub fn dot(&self) -> String {
        let nodes = (self.nodes.iter())
            .map(|Node { name, kind, .. }| format!("  \"{name}\" [label=\"{name}\\n{kind}\"];\n"));
        let edges = (self.edges())
            .map(|(from, to)| format!("  \"{}\" -> \"{}\";\n", self.nodes[from].name, self.nodes[to].name));
        format!(
            "digraph {{\n  rankdir=LR;\n  node [shape=box];\n{}}}",
            nodes.chain(edges).collect::<String>()
        )
    }

    /// Nodes are numbered, since a name such as `end` is a keyword there.
    pub fn mermaid(&self) -> String {
        let nodes = (self.nodes.iter().enumerate())
            .map(|(index, Node { name, kind, .. })| format!("\n  s{index}[\"{name}<br>{kind}\"]"));
        let edges = self.edges().map(|(from, to)| format!("\n  s{from} --> s{to}"));
        format!("flowchart LR{}", nodes.chain(edges).collect::<String>())
    }

    pub fn svg(&self) -> String {
        let mut widths = vec![0; self.nodes.iter().map(|node| node.depth + 1).max().unwrap_or(0)];
        for node in &self.nodes {
            let letters = node.name.chars().count().max(node.kind.len());
            widths[node.depth] = widths[node.depth].max(letters * LETTER_WIDTH + 2 * PADDING);
        }
        let left = |depth: usize| 1 + widths[..depth].iter().sum::<usize>() + depth * COLUMN_GAP;
        let (mut tops, mut next) = (vec![0; self.nodes.len()], 1);
        for index in self.walk(None) {
            tops[index] = next;
            next += if self.children(Some(index)).next().is_none() { ROW_HEIGHT } else { 0 };
        }
        let arrow = |(from, to): (usize, usize)| {
            let depth = self.nodes[from].depth;
            let end = left(self.nodes[to].depth);
            let start = left(depth) + widths[depth];
            let [y0, y1] = [from, to].map(|at| tops[at] + BOX_HEIGHT / 2);
            let bend = end - COLUMN_GAP / 2 - 4;
            let straight = end - 6;
            format!("M{start} {y0}C{bend} {y0} {bend} {y1} {straight} {y1}H{end}m-5 -3l5 3l-5 3")
        };
        let width = (left(widths.len()) + 1).saturating_sub(COLUMN_GAP);
        let height = next;
        let svg = html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
                font-family="monospace" font-size="13" {
                @for edge in self.edges() { path d=(arrow(edge)) fill="none" stroke="#7b8591" {} }
                @for (node, top) in self.nodes.iter().zip(&tops) {
                    @let x = left(node.depth);
                    rect x=(x) y=(top) width=(widths[node.depth]) height=(BOX_HEIGHT) rx="5" fill="#f3f6f9" stroke="#7b8591" {}
                    text x=(x + PADDING) y=(top + 16) fill="#1c2128" { (node.name) }
                    text x=(x + PADDING) y=(top + 31) fill="#59636e" font-size="11" { (node.kind) }
                }
            }
        };
        svg.into_string()
    }
}
