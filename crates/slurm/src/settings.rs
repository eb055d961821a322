//! What jobs ask of the cluster, from flags and a file. None of it enters a key.

use std::fs;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::Args;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const USUAL_FILE: &str = "slurm.toml";
/// With these, jobs could not be found again, or would not be ours.
const RESERVED: [&str; 9] =
    ["array", "job-name", "output", "error", "clusters", "wait", "wrap", "test-only", "cpus-per-task"];

#[derive(Args, Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// A TOML file of the options below, which flags override [default: slurm.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    slurm_config: Option<PathBuf>,
    /// The partition to submit to
    #[arg(long, value_name = "NAME")]
    pub(crate) partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    pub(crate) account: Option<String>,
    /// Each job's time limit, as sbatch takes it: 30, 2:00:00, 1-12
    #[arg(long)]
    pub(crate) time: Option<String>,
    /// Each job's memory, as in 8GiB [default: the cluster's, or what large cells need]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "size")]
    pub(crate) job_memory: Option<ByteSize>,
    /// Each job's cores [default: 1]
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroU16>,
    /// The estimated length that a job is filled to [default: 120]
    #[arg(long, value_name = "SECONDS")]
    job_seconds: Option<f64>,
    /// The most jobs in the queue at once, within the cluster's array size [default: 500]
    #[arg(long, value_name = "N")]
    max_jobs: Option<NonZeroUsize>,
    /// How often in a row a job may end with no progress [default: 3]
    #[arg(long, value_name = "N")]
    attempts: Option<NonZeroUsize>,
    /// One more option for sbatch, as in --sbatch=--qos=long
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    pub(crate) sbatch: Vec<String>,
}

fn size<'de, D: Deserializer<'de>>(text: D) -> Result<Option<ByteSize>, D::Error> {
    String::deserialize(text)?.parse().map(Some).map_err(D::Error::custom)
}

fn read(path: &Path) -> Result<Settings> {
    let parse = || anyhow::Ok(toml::from_str(&fs::read_to_string(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// In any of sbatch's forms; `None` for its words for no limit, and for what it will refuse.
fn seconds_of(time: &str) -> Option<f64> {
    let (days, clock) = time.split_once('-').map_or((None, time), |(days, clock)| (Some(days), clock));
    let parts = clock.split(':').map(|part| part.parse().ok()).collect::<Option<Vec<u32>>>()?;
    let units = if days.is_some() || parts.len() == 3 { &[3600.0, 60.0, 1.0][..] } else { &[60.0, 1.0] };
    let days: u32 = days.unwrap_or("0").parse().ok()?;
    let within_day: f64 = parts.iter().zip(units).map(|(&part, unit)| f64::from(part) * unit).sum();
    Some(f64::from(days) * 86_400.0 + within_day).filter(|&seconds| seconds > 0.0)
}

impl Settings {
    /// With what the flags leave open taken from the file.
    pub fn completed(self) -> Result<Settings> {
        let path = self.slurm_config.as_deref().or(Some(Path::new(USUAL_FILE)).filter(|path| path.exists()));
        let file = path.map(read).transpose()?.unwrap_or_default();
        let settings = Settings {
            slurm_config: None,
            partition: self.partition.or(file.partition),
            account: self.account.or(file.account),
            time: self.time.or(file.time),
            job_memory: self.job_memory.or(file.job_memory),
            cores: self.cores.or(file.cores),
            job_seconds: self.job_seconds.or(file.job_seconds),
            max_jobs: self.max_jobs.or(file.max_jobs),
            attempts: self.attempts.or(file.attempts),
            sbatch: [file.sbatch, self.sbatch].concat(),
        };
        ensure!(settings.job_seconds.is_none_or(|seconds| seconds > 0.0), "job-seconds must be above 0");
        for option in &settings.sbatch {
            let name = option
                .strip_prefix("--")
                .and_then(|rest| rest.split('=').next())
                .filter(|name| !name.is_empty());
            let name = name.with_context(|| {
                format!("write the sbatch option `{option}` in its long form, as in --qos=long")
            })?;
            ensure!(!RESERVED.contains(&name), "the sbatch option --{name} is hebbflow's to set");
        }
        Ok(settings)
    }

    pub(crate) fn cores(&self) -> u16 {
        self.cores.map_or(1, NonZeroU16::get)
    }

    pub(crate) fn max_jobs(&self) -> usize {
        self.max_jobs.map_or(500, NonZeroUsize::get)
    }

    pub(crate) fn attempts(&self) -> usize {
        self.attempts.map_or(3, NonZeroUsize::get)
    }

    /// In seconds.
    pub(crate) fn time_limit(&self) -> f64 {
        self.time.as_deref().and_then(seconds_of).unwrap_or(f64::INFINITY)
    }

    /// Costs are estimates, so half the time limit is kept in hand.
    pub(crate) fn job_seconds(&self) -> f64 {
        self.job_seconds.unwrap_or(120.0).min(self.time_limit() / 2.0)
    }
}
