use std::process::Command;

#[test]
fn the_new_kind_is_swept_cached_checked_and_drawn() {
    let folder = tempfile::tempdir().unwrap();
    let run = |options: &[&str]| -> serde_json::Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_own-kind"));
        command.args(["run", concat!(env!("CARGO_MANIFEST_DIR"), "/stability.toml"), "--json"]).args(options);
        let output = command.current_dir(&folder).env_remove("HEBBFLOW_CACHE").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let first = run(&[]);
    assert_eq!(first["stages"]["held"]["computed"], 2 * 16 * 4);
    assert_eq!(first["checks"]["fields-are-gaussian"]["passed"], true);
    assert!(folder.path().join("results/stability/stability.svg").is_file());

    let second = run(&["--set", "held.margin=[0.501, 0.751]"]);
    assert_eq!(second["stages"]["held"]["computed"], 2 * 16);
    assert_eq!(second["stages"]["held"]["cached"], 2 * 16);
}

#[test]
fn its_key_covers_the_code_of_hebbflow_that_it_calls() {
    let output =
        Command::new(env!("CARGO_BIN_EXE_own-kind")).args(["kinds", "stability", "--json"]).output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    for part in ["own-kind/main", "api", "errors", "physics", "kernels", "stages"] {
        assert!(listing.contains(&format!("\"{part}\"")), "no {part} in {listing}");
    }
    assert!(!listing.contains("\"solvers\""));
}

#[test]
fn a_kind_in_a_test_has_the_hash_of_its_program() {
    let parts = hebbflow::api::code!().0;
    assert!(matches!(parts[..], [("program", hash)] if hash.len() == 64), "{parts:?}");
}
