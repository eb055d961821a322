//! Hashes of source code, taken by build scripts, so that no cached result outlives the code that made it.
//!
//! A build script reads its own package, since a packaged crate cannot see its siblings. It boils the source
//! down to an [`Outline`], and hands that on through Cargo's `links` metadata. A crate with kinds then follows the
//! names from each kind through all the outlines, and hashes what it reaches. Wherever a name may mean several
//! things, all of them count. docs/architecture.md has the rules.

mod outline;
mod read;
mod trace;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use outline::Outline;
pub use read::Surroundings;
pub use trace::{ANYWHERE, Fingerprint, fingerprints};

/// For a crate that kinds call. It needs a `links` key in its manifest.
pub fn of_crate() -> io::Result<()> {
    hand_on(&watching(|surroundings| Outline::read(Path::new(""), surroundings))?)
}

/// For a crate that has kinds: fingerprints each by the code that it can reach. `hebbflow_api::code!()` reads that.
pub fn of_modules() -> io::Result<()> {
    let own = watching(|surroundings| Outline::read(Path::new(""), surroundings))?;
    hand_on(&own)?;
    let mut others = Vec::new();
    for path in outlines_of_dependencies()?.into_values() {
        others.push(postcard::from_bytes(&fs::read(path)?).map_err(io::Error::other)?);
    }
    watching(|surroundings| Outline::add_local_libraries(Path::new(""), &mut others, surroundings))?;
    let fingerprints = match fingerprints(&own, &others) {
        Ok(fingerprints) => fingerprints,
        Err(fault) => {
            // The compiler explains a syntax error better. It cannot succeed, since `code!()` finds nothing.
            println!("cargo::warning={fault}");
            return Ok(());
        }
    };
    let mut entries = String::new();
    let mut listing = String::new();
    for (place, fingerprint) in &fingerprints {
        let parts: Vec<_> = fingerprint.parts.iter().map(|(part, hash)| format!("{part}={hash}")).collect();
        entries += &format!("{place}|{};", parts.join(","));
        listing.extend(fingerprint.items.iter().map(|(item, cause)| format!("{place}\t{item}\t{cause}\n")));
    }
    println!("cargo::rustc-env=HEBBFLOW_FINGERPRINTS={entries}");
    let crates = Vec::from_iter(own.crates.iter().map(|it| &*it.name));
    println!("cargo::rustc-env=HEBBFLOW_CRATES={}", crates.join(","));
    fs::write(out_dir()?.join("hashed-items.tsv"), listing)
}

/// Has Cargo run the build script again once anything changes that `read` looked at.
fn watching<T>(read: impl FnOnce(&mut Surroundings) -> io::Result<T>) -> io::Result<T> {
    let variables =
        env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let mut surroundings = Surroundings { variables: variables.collect(), ..Default::default() };
    let result = read(&mut surroundings)?;
    for path in &surroundings.paths_read {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    for name in &surroundings.variables_read {
        println!("cargo::rerun-if-env-changed={name}");
    }
    Ok(result)
}

/// Gives the build scripts of dependents a folder with this outline, and those of all the crates beneath it. They are
/// copies, since Cargo mends only the paths into a script's own folder when a checkout is moved or copied.
fn hand_on(outline: &Outline) -> io::Result<()> {
    let folder = out_dir()?.join("outlines");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    for (name, path) in outlines_of_dependencies()? {
        fs::copy(path, folder.join(name))?;
    }
    let name = env::var("CARGO_PKG_NAME").map_err(io::Error::other)?;
    fs::write(folder.join(name), postcard::to_allocvec(outline).map_err(io::Error::other)?)?;
    println!("cargo::metadata=hebbflow_outlines={}", folder.display());
    Ok(())
}

/// By their packages' names.
fn outlines_of_dependencies() -> io::Result<BTreeMap<OsString, PathBuf>> {
    let mut paths = BTreeMap::new();
    for (name, folder) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("DEP_") && name.ends_with("_HEBBFLOW_OUTLINES") {
            for entry in fs::read_dir(folder)? {
                let entry = entry?;
                paths.insert(entry.file_name(), entry.path());
            }
        }
    }
    Ok(paths)
}

fn out_dir() -> io::Result<PathBuf> {
    env::var_os("OUT_DIR").map(PathBuf::from).ok_or_else(|| io::Error::other("call this from build.rs"))
}
