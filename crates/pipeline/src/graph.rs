use hebbflow_api::Name;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{Problem, StageSpec, Variable};

/// An order in which everything follows what it needs, or else the members of a cycle.
pub fn order(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = needs.iter().map(|_| graph.add_node(())).collect();
    for (index, needs) in needs.iter().enumerate() {
        graph.extend_with_edges(needs.iter().map(|&needed| (nodes[index], nodes[needed])));
    }
    // Components come out after those that they point to, and otherwise in the order given.
    let components = petgraph::algo::tarjan_scc(&graph);
    let indices = |nodes: &[NodeIndex]| nodes.iter().map(|node| node.index()).collect();
    match components.iter().find(|members| members.len() > 1 || graph.contains_edge(members[0], members[0])) {
        Some(cycle) => Err(indices(cycle)),
        None => Ok(indices(&components.concat())),
    }
}

/// For each of these sorted stages, whether it is `top` or reads it, directly or through others.
pub fn reached_from(top: usize, stages: &[StageSpec]) -> Vec<bool> {
    let mut is_reached = Vec::new();
    for (index, stage) in stages.iter().enumerate() {
        is_reached.push(index == top || stage.needs().any(|link| is_reached[link.value]));
    }
    is_reached
}

pub fn listed(names: impl Iterator<Item = Name>) -> String {
    let mut names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    names.sort();
    names.join(", ")
}

/// Puts each variable after those that it mentions. Its own name means one from further out.
pub fn sort_variables(variables: &mut Vec<Variable>) -> Result<(), Problem> {
    let needs = |variable: &Variable| {
        let others = variable.mentions().into_iter().filter(|&name| name != variable.name);
        others.filter_map(|name| variables.iter().position(|other| other.name == name)).collect()
    };
    let sorted = order(&variables.iter().map(needs).collect::<Vec<_>>()).map_err(|cycle| {
        let names = listed(cycle.iter().map(|&index| variables[index].name));
        variables[cycle[0]]
            .span
            .problem(format!("{names} are defined by each other; give one of them a value"))
    })?;
    *variables = sorted.into_iter().map(|index| variables[index].clone()).collect();
    Ok(())
}
