//! `bpvm import`, and the other commands on a `.t3d` file.

use std::fs::{self, File};
use std::io;

use crate::import::assets::{CHEST, DOOR};
use crate::import::{Folder, assert_holds, import_all};
use crate::support::Transcript;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("door.t3d", DOOR);
    folder.write("chest.t3d", CHEST);
    folder
}

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(&folder.0).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_refused(said: &Transcript, words: &[&str]) {
    assert_eq!((said.status, said.stdout.as_str()), (2, ""), "{said}");
    assert_holds(&said.stderr, words);
}

#[test]
fn the_graph_goes_to_standard_output_and_the_report_to_standard_error() {
    let imported = import_all(&[("door.t3d", DOOR), ("chest.t3d", CHEST)]);
    let expected = Transcript { stdout: imported.graph, stderr: imported.report, status: 0 };
    assert_eq!(folder().bpvm("import door.t3d chest.t3d"), expected);
}

#[test]
fn standard_input_is_read_with_no_file_or_for_a_dash() {
    let folder = folder();
    let piped =
        |line| Transcript::of(folder.command(line).stdin(File::open(folder.0.path().join("door.t3d")).unwrap()));
    assert_holds(&piped("import").stdout, &["BP_Door"]);
    assert_holds(&piped("import chest.t3d - -o -").stdout, &["BP_Chest", "BP_Door"]);
    assert_refused(&folder.bpvm("import"), &["<stdin>"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_a_hint_and_is_not_read() {
    let terminal = File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    assert_refused(&Transcript::of(folder().command("import").stdin(terminal)), &["pipe"]);
}

#[test]
fn an_output_is_replaced_only_by_force() {
    let folder = folder();
    let said = folder.bpvm("import door.t3d -o out.ron");
    assert_eq!((said.status, said.stdout.as_str()), (0, ""));
    let first = folder.read("out.ron");
    assert_eq!(first, folder.bpvm("import door.t3d").stdout);

    assert_refused(&folder.bpvm("import chest.t3d -o out.ron"), &["out.ron", "--force"]);
    assert_refused(&folder.bpvm("import missing.t3d -o out.ron --force"), &["missing.t3d"]);
    assert_eq!(folder.read("out.ron"), first);

    assert_eq!(folder.bpvm("import chest.t3d -o out.ron --force").status, 0);
    assert_holds(&folder.read("out.ron"), &["BP_Chest"]);
    folder.write("out.ron", "(width: 3)");
    assert_refused(&folder.bpvm("import chest.t3d -o out.ron --force"), &["is not a graph file"]);
    assert_eq!(names(&folder), ["chest.t3d", "door.t3d", "out.ron"]);
}

#[test]
fn a_refusal_writes_nothing() {
    let folder = folder();
    folder.write("empty.t3d", "");
    assert_refused(&folder.bpvm("import door.t3d empty.t3d -o out.ron"), &["empty.t3d"]);
    assert_refused(&folder.bpvm("import door.t3d -o nowhere/out.ron"), &["cannot write `nowhere/out.ron`"]);
    assert_refused(&folder.bpvm("import door.t3d -o ./door.t3d --force"), &["being imported"]);
    assert_eq!(folder.read("door.t3d"), DOOR);
    assert_eq!(names(&folder), ["chest.t3d", "door.t3d", "empty.t3d"]);
}

#[cfg(unix)]
#[test]
fn a_new_output_has_the_permissions_of_any_new_file() {
    let folder = folder();
    folder.bpvm("import door.t3d -o out.ron");
    let permissions = |name| fs::metadata(folder.0.path().join(name)).unwrap().permissions();
    assert_eq!(permissions("out.ron"), permissions("door.t3d"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let said = Transcript::of(folder().command("import door.t3d").stdout(writer));
    assert_eq!(said.status, 0);
    assert!(!said.stderr.contains("error"), "{said}");
}

#[test]
fn run_check_and_view_take_the_text_directly() {
    let folder = folder();
    assert_eq!(folder.bpvm("run door.t3d --stub").lines().last(), Some(&"The door opens"));
    assert_refused(&folder.bpvm("run door.t3d"), &["SetActorEnableCollision"]);
    let checked = folder.bpvm("check door.t3d chest.t3d");
    assert_eq!(checked.status, 0, "{checked}");
    assert_holds(&checked.stderr, &["import-note", "no default for `TimesKnocked`"]);
    assert_holds(&folder.bpvm("view door.t3d").stdout, &["<svg", "Knock three times"]);
}

#[test]
fn a_graph_file_imports_the_text_and_tests_it() {
    let folder = folder();
    let graph = r#"(version: 1, imports: ["chest.t3d"], blueprints: {"Trial": (parent: "BP_Chest", graph: {
        "test":  (node: "CustomEvent TestBonus", then: "none"),
        "none":  (node: "TotalWorth", values: {"Bonus": 0}, then: "some"),
        "some":  (node: "TotalWorth", values: {"Bonus": 7}, then: "check"),
        "check": (node: "Assert", wires: {"Condition": "some.Worth == none.Worth + 7"}),
    })})"#;
    folder.write("trial.ron", graph);
    let said = folder.bpvm("test trial.ron --stub");
    assert_eq!(said.status, 0, "{said}");
    assert_holds(&said.stdout, &["TestBonus"]);
}
