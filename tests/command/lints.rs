//! `check --deny` and `--format json`, and that the project's own graphs have no lints. Each lint's cases are in
//! `tests/graphs/lints`.

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use super::{Folder, bpvm};

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn files_in(folder: &str) -> Vec<String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path().display().to_string());
    let files: Vec<_> = paths.filter(|path| path.ends_with(".ron")).map(|path| path.replace('\\', "/")).collect();
    assert!(!files.is_empty(), "{folder} has no graphs");
    files
}

#[test]
fn deny_fails_on_a_warning_that_is_not_allowed() {
    let denied = bpvm("check --deny tests/command/advised.ron graphs/demos/door.ron");
    assert_eq!(denied.status, 2);
    assert!(denied.stderr.starts_with("warning[event-ref]") && denied.stderr.contains("refuses 1 warning"), "{denied}");
    assert_eq!(bpvm("check --deny tests/graphs/lints/allow.ron").output(), "");
}

#[test]
fn json_is_as_the_manual_shows() {
    let manual = fs::read_to_string("docs/lints.md").unwrap();
    let shown = parse(manual.split("```json").nth(1).unwrap().split("```").next().unwrap());
    assert_eq!(parse(&bpvm("check --format json tests/command/advised.ron").output()), shown);
    let denied = bpvm("check --format json --deny tests/command/advised.ron");
    assert_eq!((denied.status, parse(&denied.stdout), denied.stderr.as_str()), (2, shown, ""));
    assert_eq!(bpvm("check --format json --deny graphs/demos/door.ron").output(), "[]\n");
    bpvm("check --format json --explain graphs/demos/door.ron").assert_refused(&["--explain"]);
}

#[test]
fn json_has_the_mistakes_of_every_file() {
    let folder = Folder::new();
    folder.write("twice.ron", "(version: 1, enums: {\"É\": [\"Né\",\n\"Né\"]})");
    let checked = folder.bpvm("check --format json nowhere.ron twice.ron");
    assert_eq!((checked.status, checked.stderr.as_str()), (2, ""));
    let found = parse(&checked.stdout);
    let fields = |of: &Value| json!(["file", "line", "column", "end_line", "end_column"].map(|field| &of[field]));
    assert_eq!((&found[0]["severity"], &found[0]["name"]), (&json!("error"), &Value::Null));
    assert_eq!(fields(&found[0]), json!(["nowhere.ron", null, null, null, null]));
    assert_eq!(fields(&found[1]), json!(["twice.ron", 2, 2, 2, 4]));
    assert_eq!(fields(&found[1]["related"][0]), json!(["twice.ron", 1, 29, 1, 31]));
}

#[test]
fn each_lint_of_the_manual_fires_alone_and_has_a_near_miss() {
    let manual = fs::read_to_string("docs/lints.md").unwrap();
    let names: Vec<_> = manual.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert!(!names.is_empty());
    for name in names {
        let case = format!("tests/graphs/lints/{}", name.replace('-', "_"));
        let found = parse(&bpvm(&format!("check --format json {case}.ron")).output());
        assert!(found[0].is_object() && found.as_array().unwrap().iter().all(|each| each["name"] == name), "{found}");
        assert_eq!(bpvm(&format!("check {case}_near_miss.ron")).output(), "");
    }
}

#[test]
fn a_host_gets_lints_only_if_it_asks() {
    let lints = |wanted| {
        let mut options = bpvm::Options::default();
        options.lints = wanted;
        let compiled =
            bpvm::compile("tests/command/advised.ron", &mut bpvm::Files, &bpvm::Library::<()>::new(), &options);
        compiled.unwrap().advice.iter().map(|each| each.lint).collect::<Vec<_>>()
    };
    assert_eq!((lints(false), lints(true)), (vec![], vec![Some("event-ref")]));
}

#[test]
fn the_demos_have_no_lints() {
    for file in ["graphs/demos", "graphs/bench", "graphs/bench/gameplay"].into_iter().flat_map(files_in) {
        assert_eq!(bpvm(&format!("check --deny {file}")).output(), "");
    }
}

#[test]
fn the_examples_have_no_lints() {
    for (folder, host) in
        [("examples", "guard"), ("examples/dungeon/graphs", "dungeon"), ("examples/ecs/graphs", "meadow")]
    {
        for file in files_in(folder) {
            assert_eq!(bpvm(&format!("check --deny {file} --externs tests/command/hosts/{host}.ron")).output(), "");
        }
    }
}

/// Lints are not reported inside the library, so its macros are checked as a program's own.
#[test]
fn the_standard_macros_have_no_lints() {
    let mut macros = String::new();
    for (index, file) in files_in("compiler/std").iter().enumerate() {
        writeln!(macros, "\"Copy{index}\": {},", fs::read_to_string(file).unwrap()).unwrap();
    }
    let folder = Folder::new();
    // Only the library has a second type parameter, so an enum stands in for it.
    folder.write("std.ron", format!(r#"(version: 1, enums: {{"Other": ["One"]}}, macros: {{{macros}}})"#));
    assert_eq!(folder.bpvm("check --deny std.ron").output(), "");
}

#[test]
fn a_trap_at_the_end_of_ten_thousand_nodes_is_found() {
    let mut nodes = String::new();
    for index in 0..5000 {
        let next = index + 1;
        writeln!(nodes, r#""p{next}": (node: "Add", wires: {{"A": "p{index}", "B": "1"}}),"#).unwrap();
        writeln!(nodes, r#""n{index}": (node: "PrintString", wires: {{"InString": "each"}}, then: "n{next}"),"#)
            .unwrap();
    }
    let graph = format!(
        r#"(version: 1, blueprints: {{"Main": (graph: {{
            "begin": (node: "Event BeginPlay", then: "each"),
            "p0": (node: "RandomInteger"),
            "each": (node: "ForLoop", wires: {{"LastIndex": "p5000"}}, exec: {{"LoopBody": "n0"}}),
            {nodes}
            "n5000": (node: "Delay"),
        }})}})"#
    );
    let folder = Folder::new();
    folder.write("large.ron", graph);
    let found = parse(&folder.bpvm("check --format json large.ron").output());
    let names: Vec<_> = found.as_array().unwrap().iter().map(|each| &each["name"]).collect();
    assert_eq!(names, ["repeated-pure", "latent-in-loop"]);
}

const ITEM: &str = r#"(version: 1, blueprints: {"Item": (variables: ["Title: String", "Spare: Int"], graph: {
    "begin": (node: "Event BeginPlay"), "lost": (node: "PrintString")})})"#;

const GAME: &str = r#"(version: 1, imports: ["item.ron", "part.ron"], blueprints: {"Game": (graph: {
    "begin": (node: "Event BeginPlay", then: "make"), "make": (node: "Spawn Item", values: {"Title": "Axe"})})})"#;

fn empty_folder() -> Folder {
    Folder(tempfile::tempdir().unwrap())
}

/// `part.ron` names `Item` and does not import it, so it compiles only as a part of the game.
fn project() -> Folder {
    let folder = empty_folder();
    folder.write("item.ron", ITEM);
    folder.write("game.ron", GAME);
    folder.write("part.ron", r#"(version: 1, structs: {"Slot": ["Held: Item"]})"#);
    folder.write("settings.ron", "(version: 3, volume: 0.5)");
    folder.write(".draft.ron", "(version: 1, blueprints: 7)");
    folder
}

fn messages(folder: &Folder, paths: &str) -> Vec<String> {
    let found = parse(&folder.bpvm(&format!("check --format json {paths}")).stdout);
    let mut all: Vec<_> =
        found.as_array().unwrap().iter().map(|each| each["message"].as_str().unwrap().to_owned()).collect();
    all.sort();
    all
}

#[test]
fn files_that_are_checked_together_give_each_finding_once_and_count_each_others_uses() {
    let folder = project();
    for paths in [".", "item.ron game.ron", "game.ron ./item.ron . item.ron"] {
        assert_eq!(
            messages(&folder, paths),
            ["no chain reaches `lost`", "the variable `Spare` is never used"],
            "{paths}"
        );
    }
    assert!(messages(&folder, "item.ron").contains(&"the variable `Title` is never used".to_owned()));
    assert!(folder.bpvm("check --deny .").stderr.contains("refuses 2 warnings"));
    assert!(messages(&folder, "part.ron game.ron").contains(&"there is no type named `Item`".to_owned()));
}

#[test]
fn a_program_with_mistakes_reports_them_once_and_may_use_any_variable() {
    let folder = project();
    folder.write("part.ron", r#"(version: 1, structs: {"Slot": ["Held: Item", "Count: Nothing"]})"#);
    assert_eq!(messages(&folder, "."), ["no chain reaches `lost`", "there is no type named `Nothing`"]);
}

#[test]
fn a_folder_with_no_graphs_is_refused() {
    empty_folder().bpvm("check .").assert_refused(&["there is no graph file in `.`"]);
}
