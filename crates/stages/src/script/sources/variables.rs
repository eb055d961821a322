//! The environment variables that a script names, whose values its results may follow.

use std::collections::BTreeMap;
use std::env;

/// These say where and how a program runs, and so differ between the machines and jobs that share a cache.
const STARTS_OF_MACHINE: [&str; 14] = [
    "SLURM",
    "PBS_",
    "CUDA_",
    "NVIDIA_",
    "GITHUB_",
    "RUNNER_",
    "HEBBFLOW_",
    "PYTHON",
    "LD_",
    "SSH_",
    "XDG_",
    "LC_",
    "RUST_",
    "HOST",
];
const ENDS_OF_MACHINE: [&str; 3] = ["PATH", "THREADS", "_"];
const OF_MACHINE: [&str; 10] =
    ["USER", "LOGNAME", "TERM", "LANG", "SHLVL", "DISPLAY", "COLUMNS", "LINES", "CI", "ENVIRONMENT"];

/// Those that are set and could be settings. An absolute path is a place, like one that a script spells out.
pub fn settings() -> BTreeMap<String, String> {
    let is_of_machine = |name: &str| {
        OF_MACHINE.contains(&name)
            || STARTS_OF_MACHINE.iter().any(|start| name.starts_with(start))
            || ENDS_OF_MACHINE.iter().any(|end| name.ends_with(end))
    };
    let texts = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    texts.filter(|(name, value)| !is_of_machine(name) && !value.starts_with('/')).collect()
}

/// The words that stand as in `$T`, `${T}`, `"T"`, or a compiled program's string.
pub fn words_in(code: &[u8]) -> impl Iterator<Item = &str> {
    code.split(|byte| b"${\"'\0".contains(byte)).skip(1).map(first_word).filter(|word| !word.is_empty())
}

pub fn first_word(text: &[u8]) -> &str {
    let length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    str::from_utf8(&text[..length]).unwrap_or_default()
}
