//! hebbflow's command line, for its own binary and for programs that add kinds of their own.

mod commands;
mod machine;
mod options;
mod outputs;
mod progress;
mod results;
mod terminal;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
pub use hebbflow_api as api;
use hebbflow_api::Kind;
use hebbflow_pipeline::{Problem, Problems};

/// Cached pipelines for associative memories and spin glasses.
#[derive(Parser)]
#[command(
    name = "hebbflow", version = version(),
    after_help = "Exit status: 0; 1 when a check or a cell failed; 2 when the pipeline or the call is wrong."
)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Print one JSON object to standard output
    #[arg(long, global = true)]
    json: bool,
    /// Print no progress
    #[arg(short, long, global = true)]
    quiet: bool,
}

fn version() -> &'static str {
    let sets: Vec<_> = hebbflow_kernels::Isa::supported().into_iter().map(|isa| isa.name()).collect();
    format!("{}\ninstruction sets: {}", env!("CARGO_PKG_VERSION"), sets.join(", ")).leak()
}

/// What every command may use.
struct Context {
    kinds: Vec<Arc<Kind>>,
    json: bool,
    quiet: bool,
}

/// Runs the command line with the built-in kinds and these, which replace any of the same name.
pub fn main(extra_kinds: Vec<Kind>) -> ExitCode {
    let Cli { command, json, quiet } = Cli::parse();
    terminal::start_logging(quiet);
    let mut kinds = hebbflow_stages::all();
    kinds.retain(|kind| extra_kinds.iter().all(|extra| extra.about.name != kind.about.name));
    let context =
        Context { kinds: kinds.into_iter().chain(extra_kinds).map(Arc::new).collect(), json, quiet };
    match command.run(&context) {
        Ok(all_well) => ExitCode::from(u8::from(!all_well)),
        Err(error) => {
            let text = if error.is::<Problem>() || error.is::<Problems>() {
                error.to_string()
            } else {
                format!("error: {error:#}")
            };
            terminal::note(&text);
            if json {
                terminal::print_json(&serde_json::json!({ "error": text }));
            }
            ExitCode::from(2)
        }
    }
}
