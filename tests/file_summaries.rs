//! What the cache remembers of input files, so that a rerun need not parse them.

use std::fs;
use std::path::PathBuf;

use hebbflow_store::Key;

use crate::project::Project;

fn project() -> Project {
    let project = Project::new(
        "stages.t = { kind = 'table-file', path = 't.csv' }
         stages.twice = { kind = 'derive', input = 't', columns = { z = '2 * y' } }
         stages.d = { kind = 'dataset-file', path = 'd.csv', label_column = 0 }",
    );
    project.write("t.csv", "x,y\n1,2\n");
    project.write("d.csv", "a,1,0,1\nb,0,1,1\n");
    project.run(&[]).ok();
    project
}

fn summaries(project: &Project) -> PathBuf {
    let paths = fs::read_dir(project.path(".hebbflow/pipelines")).unwrap().map(|entry| entry.unwrap().path());
    paths.into_iter().find(|path| path.extension().is_some_and(|end| end == "summaries")).unwrap()
}

/// Returns the old checksum, and the edited bytes that follow it.
fn edited(project: &Project, old: &str, new: &str) -> (Vec<u8>, Vec<u8>) {
    let file = fs::read(summaries(project)).unwrap();
    let (checksum, bytes) = file.split_at(32);
    let text = std::str::from_utf8(bytes).unwrap();
    assert!(text.contains(old), "{text}");
    (checksum.to_vec(), text.replace(old, new).into_bytes())
}

/// A run that parsed the files would not be fooled by a forged summary.
#[test]
fn an_unchanged_rerun_goes_by_its_summaries() {
    for (old, new, said) in
        [(r#"\"y\""#, r#"\"w\""#, "is called `y`"), (r#"\"rows\":1"#, r#"\"rows\":0"#, "has 0 row(s)")]
    {
        let project = project();
        let (_, bytes) = edited(&project, old, new);
        fs::write(summaries(&project), [&Key::of_bytes(&bytes).0[..], &bytes].concat()).unwrap();
        project.run(&[]).exits(2, &[said]);
    }
}

#[test]
fn damaged_or_lost_summaries_are_made_again() {
    let project = project();
    let path = summaries(&project);
    let sound = fs::read(&path).unwrap();
    let (checksum, bytes) = edited(&project, r#"\"y\""#, r#"\"w\""#);
    for damaged in [[checksum, bytes].concat(), Vec::new()] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(project.run(&[]).ok().computed(), "");
        assert_eq!(fs::read(&path).unwrap(), sound);
    }
    // Nothing can be written in a folder's place.
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    assert_eq!(project.run(&[]).ok().computed(), "");
}

#[test]
fn a_summary_never_outlives_its_file_or_its_keys() {
    let project = project();
    project.run(&["--set", "t.leave_out=['y']"]).exits(2, &["is called `y`"]);
    project.write("d.csv", "a,1,0\nb,0,1\nc,1,1\n");
    project.run(&[]).ok();
    project.assert_equals_cold_run();
    project.write("t.csv", "x,w\n1,2\n");
    project.run(&[]).exits(2, &["is called `y`"]);
}
