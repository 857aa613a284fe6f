//! `run --trace` and `run --profile`.

use crate::command::{Folder, bpvm};

const GRAPH: &str = r#"(version: 1,
    macros: {"Twice": (inputs: ["N: Int"], outputs: ["Result: Int"], graph: {
        "in": (node: "Inputs"), "out": (node: "Outputs", wires: {"Result": "N * 2"}),
    })},
    blueprints: {
        "Main": (variables: ["Items: Array<Int>", "Pet: Cat"], graph: {
            "begin": (node: "Event BeginPlay", then: "loop"),
            "loop":  (node: "ForLoop", values: {"LastIndex": 1}, exec: {"LoopBody": "add", "Completed": "make"}),
            "twice": (node: "Twice", wires: {"N": "loop.Index + 1"}),
            "add":   (node: "ArrayAdd", wires: {"Array": "Items", "Item": "twice"}),
            "make":  (node: "Spawn Cat", values: {"Sound": "me\now"}, then: "keep"),
            "keep":  (node: "Set Pet", wires: {"Value": "make"}, then: "wait"),
            "wait":  (node: "Delay", values: {"Duration": 0.5}, then: "stroke"),
            "most":  (node: "Max", wires: {"A": "Items[7]", "B": "Items[1]"}),
            "stroke": (node: "Cat.Stroke", wires: {"Target": "Pet", "Times": "most"}),
        }),
        "Cat": (variables: ["Sound: String"], functions: {"Stroke": (inputs: ["Times: Int"], graph: {
            "entry": (node: "Entry", then: "purr"),
            "purr":  (node: "PrintString", wires: {"InString": "Times"}, then: "leave"),
            "leave": (node: "DestroyActor"),
        })}),
    })"#;

#[test]
fn a_trace_tells_each_step_and_warns_once() {
    let folder = Folder::new();
    folder.write("cat.ron", GRAPH);
    let transcript = folder.bpvm("run cat.ron --trace --fps 4");
    assert_eq!(folder.bpvm("run cat.ron --trace --fps 4 --round-trip"), transcript);
    insta::assert_snapshot!(transcript);
}

#[test]
fn a_profile_is_a_table_and_a_trace_and_leaves_out_the_standard_macros() {
    let folder = Folder::new();
    let graph = r#"(version: 1, blueprints: {"Main": (variables: ["X: Float"], graph: {
        "tick": (node: "Event Tick", then: "loop"),
        "loop": (node: "ForLoop", values: {"FirstIndex": 1, "LastIndex": 20000}, exec: {"LoopBody": "spin"}),
        "spin": (node: "Set X", wires: {"Value": "Sin(Cos(X))"}),
    })})"#;
    folder.write("a.ron", graph);
    for flags in ["", "--round-trip", "--reload-each-frame"] {
        let table = folder.bpvm(&format!("run a.ron --frames 20 --profile --profile-trace a.json {flags}")).stderr;
        assert!(table.contains("  Main.Tick\n") && table.contains("of Main.graph (a.ron:4:"), "{table}");
        assert!(!table.contains("`loop/"), "{table}");
        let trace = String::from_utf8(folder.read("a.json")).unwrap();
        assert!(trace.contains(r#""name":"world 1""#) && !trace.contains("world 2"), "{trace}");
    }
    let refusal = folder.bpvm("run a.ron --profile-trace a.ron").stderr;
    assert!(refusal.contains("is not a trace that bpvm wrote"), "{refusal}");
    let refusal = folder.bpvm("run a.ron --profile-trace b --save b").stderr;
    assert!(refusal.contains("--save or --record names it too"), "{refusal}");
}

#[test]
fn a_trace_tells_each_change_where_it_is_made() {
    let trace = bpvm("run graphs/demos/inventory.ron --trace").stderr;
    let lines: Vec<_> = trace.lines().collect();
    let after_writes = lines.windows(2).filter(|pair| pair[0].contains("Counts := "));
    let writers: Vec<_> = after_writes
        .map(|pair| pair[1].split([' ', '.']).filter(|word| !word.is_empty()).skip_while(|&word| word != "|").nth(1))
        .collect();
    assert_eq!(writers.iter().filter(|&&writer| writer == Some("write")).count(), 9, "{writers:?}");
    assert!(writers.iter().all(|writer| matches!(writer, Some("write" | "drop"))), "{writers:?}");
}
