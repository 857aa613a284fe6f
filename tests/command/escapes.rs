//! A stranger's text cannot steer the terminal through bpvm's own messages.

use bpvm::{Library, World};

use crate::command::Folder;

/// An escape, a bell, a carriage return, a C1 code and a right-to-left override.
const CODES: &str = "\u{1b}[2J\u{7}\r\u{9b}\u{202e}";

const GRAPH: &str = r#"(version: 1,
    externs: (nodes: {"Play": (inputs: ["Sound: String"])}),
    blueprints: {"A": (variables: ["S: String = '@'", "Unused: Int"], graph: {
        "test":  (node: "CustomEvent TestIt", then: "play"),
        "play": (node: "Play", wires: {"Sound": "S"}, then: "warn"),
        "warn": (node: "Set S", wires: {"Value": "S + 1 / 0"}, then: "wait"),
        "wait": (node: "Delay", then: "fail"),
        "fail": (node: "Assert", wires: {"Condition": "S == '@'", "Message": "S"}),
        "lone": (node: "PrintString"),
    })},
)"#;

fn graph() -> String {
    GRAPH.replace('@', &CODES.replace('\r', "\\r"))
}

#[track_caller]
fn assert_printable(text: &str, what: &str) {
    let is_code = |each| CODES.contains(each) && !char::is_ascii_graphic(&each);
    assert!(!text.is_empty() && !text.contains(is_code), "{what}: {text:?}");
}

#[test]
fn no_subcommand_passes_them_on() {
    let folder = Folder::new();
    let name = if cfg!(unix) { format!("g{CODES}.ron") } else { "g.ron".to_owned() };
    folder.write(&name, graph());
    folder.write("wrong.ron", graph().replace("wait", &format!("wait{CODES}")).replace("Delay", "Delai"));
    let host = r#"(version: 1, externs: (nodes: {"Play": (inputs: ["Sound: String = '@'"])}))"#;
    folder.write("host.ron", host.replace('@', CODES));
    folder.write("door.t3d", include_str!("../import/door.t3d").replace("Knock", "Knock\u{1b}\u{9b}\u{202e}"));
    for (line, status) in [
        ("run @ --stub --call TestIt --trace --profile --stats", 1),
        ("run @ --stub --call TestIt --frames 0 --save slot", 0),
        ("run @", 2),
        ("inspect slot", 0),
        ("test @ --stub --coverage --trace", 1),
        ("check @ --explain", 0),
        ("check wrong.ron", 2),
        ("check @ wrong.ron --format json", 2),
        ("view @", 0),
        ("disasm @", 0),
        ("import door.t3d", 0),
        ("nodes Play --externs host.ron", 0),
        ("inspect slot @", 2),
    ] {
        let said = folder.bpvm(&line.replace('@', &format!("'{name}'")));
        assert_eq!(said.status, status, "{line}: {said}");
        assert_printable(&(said.stdout + &said.stderr), line);
    }
    let json = folder.bpvm(&format!("check '{name}' --format json")).stdout;
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()[0]["file"], name);
}

#[test]
fn a_graphs_own_lines_stay_as_they_are() {
    let folder = Folder::new();
    folder.write("g.ron", graph().replace(r#""Play", wires: {"Sound""#, r#""PrintString", wires: {"InString""#));
    assert_eq!(folder.bpvm("run g.ron --call TestIt --frames 0").stdout, format!("{CODES}\n"));
    assert_printable(&folder.bpvm("test g.ron").stdout, "test");
}

#[test]
fn nor_does_what_a_host_would_print() {
    let library = Library::<()>::new();
    let graph = graph().replace(r#""Play", wires: {"Sound""#, r#""Set S", wires: {"Value""#);
    let mistakes = bpvm::compile_str(CODES, &graph.replace("wait", CODES), &library).unwrap_err();
    assert_printable(&mistakes.to_string(), "mistakes");

    let mut world = World::new(&bpvm::compile_str(CODES, &graph, &library).unwrap());
    assert_printable(&world.spawn(&mut (), CODES).unwrap_err().to_string(), "an error");
    let actor = world.spawn(&mut (), "A").unwrap();
    world.call_by_name(&mut (), actor, "TestIt", &[]).unwrap();
    let save = world.save();
    world.tick(&mut (), 1.0).unwrap();
    let output = world.take_output();
    assert_eq!(output.len(), 2);
    output.iter().for_each(|output| assert_printable(&output.to_string(), "output"));

    let edited = graph.replace("S: String", "S: Name").replace("S + 1 / 0", "S").replace("wait", "rest");
    let edited = bpvm::compile_str("g.ron", &edited, &library).unwrap();
    assert_printable(&World::restore(&edited, &save).unwrap_err().to_string(), "losses");
}
