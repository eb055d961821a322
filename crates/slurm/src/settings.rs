//! What jobs ask of the cluster, from flags and a file. None of it enters a key.

use std::fs;
use std::num::{NonZeroU16, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::units::{Memory, seconds_of};

const USUAL_FILE: &str = "slurm.toml";
/// With these, jobs could not be found again, would not be ours, or would not be submitted.
const RESERVED: [&str; 12] = [
    "array",
    "job-name",
    "output",
    "error",
    "clusters",
    "wait",
    "wrap",
    "test-only",
    "cpus-per-task",
    "help",
    "usage",
    "version",
];
/// sbatch takes only one of these.
const MEMORY_OPTIONS: [&str; 3] = ["mem", "mem-per-cpu", "mem-per-gpu"];
/// A network file system may hide another machine's new files for a minute.
const USUAL_LAG_SECONDS: u16 = 90;

#[derive(Args, Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// A TOML file of the options below, which flags override [default: slurm.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    slurm_config: Option<PathBuf>,
    /// The partition to submit to
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "text")]
    pub(crate) partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME")]
    #[serde(deserialize_with = "text")]
    pub(crate) account: Option<String>,
    /// Each job's time limit, as sbatch takes it: 30, 2:00:00, 1-12
    #[arg(long)]
    #[serde(deserialize_with = "text")]
    pub(crate) time: Option<String>,
    /// Each job's memory, as sbatch takes it: 4000, 8G [default: the cluster's, or what large cells need]
    #[arg(long, value_name = "SIZE")]
    #[serde(deserialize_with = "size")]
    pub(crate) job_memory: Option<Memory>,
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
    /// How long a file written on one machine may stay hidden from another [default: 90]
    #[arg(long, value_name = "SECONDS")]
    file_lag: Option<u16>,
    /// One more option for sbatch, as in --sbatch=--qos=long
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    pub(crate) sbatch: Vec<String>,
}

/// What would be typed after an option of sbatch, which in TOML may be a bare number.
fn text<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    match toml::Value::deserialize(value)? {
        toml::Value::String(text) => Ok(Some(text)),
        toml::Value::Integer(number) => Ok(Some(number.to_string())),
        _ => Err(D::Error::custom("write a whole number, or what sbatch takes in quotes")),
    }
}

fn size<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Memory>, D::Error> {
    text(value)?.map(|text| text.parse()).transpose().map_err(D::Error::custom)
}

fn read(path: &Path) -> Result<Settings> {
    let parse = || anyhow::Ok(toml::from_str(&fs::read_to_string(path)?)?);
    parse().with_context(|| format!("cannot read {}", path.display()))
}

fn long_name(option: &str) -> Option<&str> {
    option.strip_prefix("--")?.split('=').next().filter(|name| !name.is_empty())
}

/// Which of `names` sbatch may take an option for, since it takes any beginning of a name for the whole.
fn meaning<'a>(option: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = long_name(option)?;
    names.iter().copied().find(|name| name.starts_with(typed))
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
            file_lag: self.file_lag.or(file.file_lag),
            sbatch: [file.sbatch, self.sbatch].concat(),
        };
        ensure!(settings.job_seconds.is_none_or(|seconds| seconds > 0.0), "job-seconds must be above 0");
        for option in &settings.sbatch {
            ensure!(
                long_name(option).is_some(),
                "write the sbatch option `{option}` in its long form, as in --qos=long"
            );
            if let Some(name) = meaning(option, &RESERVED) {
                bail!("the sbatch option --{name} is hebbflow's to set; remove `{option}`");
            }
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

    pub(crate) fn file_lag(&self) -> Duration {
        Duration::from_secs(self.file_lag.unwrap_or(USUAL_LAG_SECONDS).into())
    }

    /// Whether one of the further options asks for memory.
    pub(crate) fn has_memory_option(&self) -> bool {
        self.sbatch.iter().any(|option| meaning(option, &MEMORY_OPTIONS).is_some())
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
