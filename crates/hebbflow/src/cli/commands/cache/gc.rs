use std::sync::Arc;

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use hebbflow_api::Name;
use hebbflow_pipeline::Request;
use hebbflow_store::{Cache, Spared, Variant};
use serde_json::json;

use super::{describe, request_of};
use crate::cli::options::NamedPipelines;
use crate::cli::{Context, terminal};
use crate::{Error, Unobserved};

#[derive(Args)]
pub struct Gc {
    #[command(flatten)]
    named: NamedPipelines,
    /// Keep only what the named files use, in every profile that has run, and forget all else
    #[arg(long, requires = "files")]
    only: bool,
    /// Delete
    #[arg(short, long)]
    yes: bool,
    /// Only say what would be deleted, as without --yes
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
}

impl Gc {
    pub fn run(self, cache: &Arc<Cache>, context: &Context) -> Result<bool> {
        let mut claims = Vec::new();
        let mut kept = Vec::new();
        // A file's profiles are part of it, and often its costliest runs.
        let mut profiles = Vec::new();
        for request in self.named.requests() {
            let Usage { variant, cells, profile_names } = usage(request, cache, context)?;
            claims.push((cache.claim(&variant)?, cells));
            let names = profile_names.into_iter().map(|name| Some(name.to_owned())).chain([None]);
            profiles.extend(names.map(|profile| Variant { profile, sets: Vec::new(), ..variant.identity() }));
            kept.push(variant.identity());
        }
        let mut forgotten = Vec::new();
        let is_unnamed = |variant: &Variant| self.only && !kept.contains(&variant.identity());
        for variant in cache.variants()?.into_iter().filter(is_unnamed) {
            if profiles.contains(&variant.identity()) {
                claims
                    .push((cache.claim(&variant)?, usage(request_of(variant, cache), cache, context)?.cells));
            } else {
                forgotten.push(variant.to_string());
            }
        }
        let cells = claims.iter().flat_map(|(_, used)| used).copied().collect();
        let mut spared = Spared { cells, only_these: self.only };
        // An edit that is undone needs cells again that the last run did not use.
        for variant in cache.variants()?.into_iter().filter(|_| !self.only) {
            let file = variant.file.clone();
            match usage(request_of(variant, cache), cache, context) {
                Ok(usage) => spared.cells.extend(usage.cells),
                Err(Error::Mistakes(problems)) => tracing::warn!(
                    "{file} cannot be read as it stands, so only the cells that it last used are spared:\n{problems}"
                ),
                Err(error) => return Err(error.into()),
            }
        }
        let collection = cache.collect(spared, self.yes)?;
        // So that the next collection need not be told of them again.
        for (claim, used) in claims.into_iter().filter(|_| self.yes) {
            claim.settle(used, false)?;
        }
        if context.json {
            let mut all = json!(collection);
            all["forgotten"] = json!(forgotten);
            all["deleted"] = json!(self.yes);
            terminal::print_json(&all);
            return Ok(true);
        }
        let [keep, delete, rewrite, forget] = if self.yes {
            ["kept", "deleted", "rewrote", "forgot"]
        } else {
            ["would keep", "would delete", "would rewrite", "would forget"]
        };
        let unused = collection.unused_cells;
        let bytes = ByteSize(collection.unused_bytes);
        let lines = [
            (keep, format!("{} cells", collection.kept_cells)),
            (
                delete,
                format!(
                    "{unused} unused cells and {} second copies, about {bytes}",
                    collection.duplicate_cells
                ),
            ),
            (delete, format!("damaged packs: {}", describe(collection.damaged_packs))),
            (delete, format!("leftovers: {}", describe(collection.leftovers))),
            (rewrite, format!("{} pack(s)", collection.rewritten_packs)),
        ];
        let lines = lines.into_iter().chain(forgotten.into_iter().map(|variant| (forget, variant)));
        terminal::print(&terminal::columns(&Vec::from_iter(
            lines.map(|(verb, what)| vec![verb.to_owned(), what]),
        )));
        if !self.yes {
            terminal::print("nothing was changed; add --yes to do it");
        }
        Ok(true)
    }
}

struct Usage {
    /// What the cache knows the pipeline by.
    variant: Variant,
    /// The key prefixes of those that a run of it would use.
    cells: Vec<u64>,
    profile_names: Vec<Name>,
}

fn usage(request: Request, cache: &Arc<Cache>, context: &Context) -> Result<Usage, Error> {
    let snapshot = context.project(request).snapshot_on(Arc::clone(cache), &context.interrupt.cancel)?;
    let cells = snapshot.with_engine(&Unobserved, |engine| engine.session.cells_used(engine.cache))?;
    let session = &snapshot.session;
    Ok(Usage { variant: session.variant.clone(), cells, profile_names: session.pipeline.profiles.clone() })
}
