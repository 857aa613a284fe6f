//! Several of Unreal's files among a program's imports, and the notes that each command shows for them.

use crate::import::{Dialect, Folder, assert_holds, export};
use crate::support::{Transcript, with_cache};

const PARENT: &str = "BeginPlay
    > Print parent begins
    # FunctionGraphs UserConstructionScript
    Entry UserConstructionScript
    > Print parent is built";

const CHILD: &str = "#set ParentClass=@BP_Parent
    BeginPlay
    > Set Count:int=1
    > Print child begins
    > CallParentFunction BP_Parent.ReceiveBeginPlay | execute -> then
    # FunctionGraphs UserConstructionScript
    Entry UserConstructionScript
    > CallParentFunction BP_Parent.UserConstructionScript | execute -> then
    > Print child is built";

const STORY: [&str; 4] = ["parent is built", "child is built", "child begins", "parent begins"];
const NOTE: &str = "the text gives no default for `Count`";

/// `main.ron` imports the child's file, and reaches the parent's through another graph file.
fn family(blueprint: &str) -> Folder {
    let folder = Folder::new();
    folder.write("parent.t3d", export("BP_Parent", PARENT, Dialect::Ue55));
    folder.write("child.t3d", export("BP_Child", CHILD, Dialect::Ue4));
    folder.write("base.ron", r#"(version: 1, imports: ["parent.t3d"])"#);
    let imports = r#"imports: ["child.t3d", "base.ron"]"#;
    folder.write("main.ron", format!(r#"(version: 1, {imports}, blueprints: {{"Main": ({blueprint})}})"#));
    folder
}

const SPAWNER: &str =
    r#"graph: {"begin": (node: "Event BeginPlay", then: "spawn"), "spawn": (node: "Spawn BP_Child")}"#;

#[test]
fn two_files_see_each_other_also_from_a_pack() {
    let folder = family(SPAWNER);
    assert_eq!(folder.bpvm("pack main.ron -o main.bpk").status, 0);
    for line in ["run main.ron", "run main.bpk", "run main.bpk --tier plain"] {
        assert_eq!(folder.bpvm(line).lines(), STORY, "{line}");
    }
}

#[test]
fn a_native_child_is_built_before_it_begins() {
    let graph = r#""begin": (node: "Event BeginPlay", then: "say"),
        "say": (node: "PrintString", values: {"InString": "native begins"})"#;
    let folder = family(&format!(r#"parent: "BP_Child", graph: {{{graph}}}"#));
    assert_eq!(folder.bpvm("run main.ron").lines(), ["parent is built", "child is built", "native begins"]);
    assert_eq!(family(r#"parent: "BP_Child""#).bpvm("run main.ron").lines(), STORY);
}

#[test]
fn the_cache_keeps_the_notes_and_notices_an_edit_of_either_file() {
    let folder = family(SPAWNER);
    let run = || Transcript::of(with_cache(&mut folder.command("run main.ron"), &folder.0.path().join("cache")));
    let cold = run();
    assert_holds(&cold.stderr, &["note: child.t3d (as imported):", NOTE]);
    assert_eq!(run(), cold);
    folder.write("parent.t3d", export("BP_Parent", &PARENT.replace("parent is", "elder is"), Dialect::Ue55));
    assert_eq!(run().lines()[0], "elder is built");
}

#[test]
fn every_command_that_compiles_shows_the_notes_once() {
    let folder = family(r#"graph: {"test": (node: "CustomEvent TestNothing")}"#);
    for subcommand in ["run", "test", "disasm", "view", "check", "pack -o main.bpk"] {
        let said = folder.bpvm(&format!("{subcommand} main.ron"));
        let count = said.stderr.lines().filter(|line| line.ends_with(NOTE)).count();
        assert_eq!((said.status, count), (0, 1), "{subcommand}: {said}");
    }
    assert_holds(&folder.bpvm("run main.bpk").stderr, &[NOTE]);
}

#[test]
fn a_refusal_names_the_file_that_is_damaged() {
    let folder = family(SPAWNER);
    folder.write("parent.t3d", folder.read("parent.t3d").trim_end().trim_end_matches("End Object"));
    assert_holds(&folder.bpvm("check main.ron").stderr, &["has no `End Object`", "parent.t3d:1:"]);
}
