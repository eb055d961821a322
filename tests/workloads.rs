//! Pipelines that several tests use, and ways to look at a cache and to disturb a run.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::project::Project;

/// Exact curves of three sizes on the axis `rho`. Those of `u` cross at 2.1.
pub const CURVES: &str = r#"
[stages.data]
kind = "dataset"
N = [100, 200, 400]
K = 1
M = 2
rho = { from = 0.5, to = 4, step = 0.25 }

[stages.curves]
kind = "derive"
input = "data"
columns = { x = "rho", z = "(x - 1.1) * (x - 3.1)", u = "tanh((x - 2.1) * N^0.5 / 20) / N^0.25", hole = "1 / (x - 1)" }
over = "sample"
"#;

/// Stored models, a simulated search, a noise-free one and a fit, in a fraction of a second.
pub const SEARCH: &str = r#"
[stages.data]
kind = "dataset"
N = 60
K = 4
r = [0.2, 0.3, 0.4]
M = { search = [1, 1000], scale = "log" }
samples = 6

[stages.weights]
kind = "coupling"
input = "data"
rule = "supervised"
store = true

[stages.recall]
kind = "one-step"
input = "weights"

[stages.needed]
kind = "threshold"
input = "recall"
along = "M"
y = "m_sigma"
level = 0.7

[stages.scaling]
kind = "fit"
input = "needed"
model = "power-law"
x = "r"
y = "M"

[stages.theory]
kind = "snr"
input = "weights"

[stages.predicted]
kind = "threshold"
input = "theory"
along = "M"
y = "m_sigma"
level = 0.7

[profiles.other]
data.K = 5
"#;

/// 4 datasets, 4 couplings and 8 chains.
pub const SCAN: &str = r#"
[stages.data]
kind = "dataset"
N = 100
K = 5
samples = 4

[stages.weights]
kind = "coupling"
input = "data"
rule = "storage"

[stages.scan]
kind = "mc"
input = "weights"
T = [0.3, 0.6]
sweeps = 20

[profiles.long]
data.samples = 4000
scan.sweeps = 10000
"#;

/// A name that a shell or Slurm would make something of.
pub const AWKWARD: &str = r#"it's a "path" $(false) `false` 100%j; é"#;

impl Project {
    /// A run on one thread, left going.
    pub fn start(&self, options: &[&str]) -> Child {
        let mut command = self.command(&[&["run", "p.toml", "--quiet", "--jobs", "1"], options].concat());
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The files of one folder of the cache that have this extension.
    pub fn cached(&self, folder: &str, extension: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.path(".hebbflow").join(folder)).into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|own| own == extension));
        paths.sort();
        paths
    }

    pub fn packs(&self) -> Vec<PathBuf> {
        self.cached("packs", "parquet")
    }

    /// Of each cell in the first pack, as any reader of Parquet finds them.
    pub fn params_in_pack(&self) -> Vec<String> {
        let reader = Project::ran(&format!(
            "[stages.pack]\nkind = 'table-file'\npath = {:?}\nleave_out = ['key', 'outputs', 'arrays', 'details']",
            self.packs()[0]
        ));
        reader.table("pack").iter().map(|row| row.text("params").to_owned()).collect()
    }

    /// The answer of a `cache` command that succeeded.
    pub fn upkeep(&self, arguments: &[&str]) -> serde_json::Value {
        self.call(&[&["cache", "--json"], arguments].concat()).ok().json()
    }

    /// Runs the binary as `"$@"` in a shell script.
    pub fn in_shell(&self, shell: &[&str], script: &str, arguments: &[&str]) -> crate::project::Finished {
        let mut command = std::process::Command::new(shell[0]);
        command.args(&shell[1..]).args(["-c", script, "sh", env!("CARGO_BIN_EXE_hebbflow")]).args(arguments);
        command.current_dir(self.path("")).env_remove("HEBBFLOW_CACHE").into()
    }
}

pub fn wait_until(condition: impl Fn() -> bool) {
    let met = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(met, "waited a minute in vain");
}

/// A fixed stream of numbers from 0 to 1, spread evenly.
pub fn fractions() -> impl Iterator<Item = f64> {
    (1..).map(|index| (f64::from(index) * 0.618_033_988_749_895).fract())
}
