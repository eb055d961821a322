mod cache;
mod diff;
mod graph;
mod kinds;
mod plan;
mod run;
mod show;

use anyhow::Result;
use clap::Subcommand;

use crate::Context;

#[derive(Subcommand)]
pub enum Command {
    /// Compute what is missing, write the results and print the checks
    Run(run::Run),
    /// Say what `run` would compute, and why
    Plan(plan::Plan),
    /// Print one stage's table
    Show(show::Show),
    /// Inspect, verify and tidy the cache
    Cache(cache::Upkeep),
    /// Compare two results folders: what moved, in units of its error
    Diff(diff::Diff),
    /// Print the graph of stages
    Graph(graph::Graph),
    /// List the kinds of stage, or describe one
    Kinds(kinds::Kinds),
}

impl Command {
    /// Returns whether all is well.
    pub fn run(self, context: &Context) -> Result<bool> {
        match self {
            Command::Run(command) => command.run(context),
            Command::Plan(command) => command.run(context),
            Command::Show(command) => command.run(context),
            Command::Cache(command) => command.run(context),
            Command::Diff(command) => command.run(context),
            Command::Graph(command) => command.run(context),
            Command::Kinds(command) => command.run(context),
        }
    }
}
