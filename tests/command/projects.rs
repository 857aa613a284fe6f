//! What `bpvm.ron` does for the commands.

use std::fs;

use super::Folder;
use crate::support::Transcript;

fn project() -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("graphs")).unwrap();
    folder.write("bpvm.ron", r#"(main: "graphs/game.ron", externs: ["host.ron"])"#);
    folder.write("host.ron", r#"(version: 1, externs: (nodes: {"Beep": ()}))"#);
    folder.write(
        "graphs/game.ron",
        r#"(version: 1, blueprints: {"Main": (graph: {
            "begin": (node: "Event BeginPlay", then: "beep"),
            "beep":  (node: "Beep", then: "say"),
            "say":   (node: "PrintString", values: {"InString": "ran"}),
        })})"#,
    );
    folder
}

#[test]
fn commands_take_the_main_file_and_the_externs_from_anywhere_in_it() {
    let folder = project();
    for line in ["check", "check .", "check graphs/game.ron", "disasm", "view -o game.svg", "pack -o game.bpk", "fmt"] {
        let said = folder.bpvm(line);
        assert_eq!(said.status, 0, "{line}: {said}");
    }
    assert!(folder.read("graphs/game.ron").starts_with(b"(\n    version"));
    let said = Transcript::of(folder.command("run --stub").current_dir(folder.path("graphs")));
    assert_eq!((said.status, &*said.stdout), (0, "ran\n"), "{said}");
}

#[test]
fn a_flag_overrides_the_externs() {
    let folder = project();
    folder.write("other.ron", "(version: 1)");
    folder.bpvm("check --externs other.ron").assert_refused(&["Beep"]);
}

#[test]
fn a_mistake_in_it_is_reported_with_its_place() {
    let folder = project();
    folder.write("bpvm.ron", "(\n    mian: \"graphs/game.ron\",\n)");
    for line in ["check", "run graphs/game.ron"] {
        folder.bpvm(line).assert_refused(&["bpvm.ron:2:5", "main"]);
    }
}

#[test]
fn a_graph_may_have_its_name() {
    let folder = Folder::new();
    folder.write("bpvm.ron", r#"(version: 1, blueprints: {"Main": ()})"#);
    assert_eq!(folder.bpvm("run bpvm.ron").output(), "");
}
