//! A program of its own, since it changes the working folder.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::{env, fs};

#[test]
fn an_editor_s_lock_is_passed_over_but_an_unreadable_module_is_not() {
    let package = tempfile::tempdir().unwrap();
    env::set_current_dir(&package).unwrap();
    fs::create_dir("src").unwrap();
    fs::write("src/lib.rs", "").unwrap();
    fs::write("Cargo.toml", "").unwrap();

    symlink("user@host.1234", "src/.#lib.rs").unwrap();
    hebbflow_fingerprint::of_crate().unwrap();
    hebbflow_fingerprint::of_modules().unwrap();

    symlink("nowhere", "src/module.rs").unwrap();
    assert!(hebbflow_fingerprint::of_crate().is_err());
}
