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
fn a_profile_counts_runs_and_leaves_out_the_standard_macros() {
    let transcript = bpvm("run graphs/demos/door.ron --profile --set Knocks=7");
    assert_eq!(transcript.stdout.lines().count(), 8);
    let rows = transcript.stderr.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>());
    let mut runs: Vec<String> = rows.clone().map(|row| format!("{} {}", row[3], row[2])).collect();
    runs.sort();
    assert_eq!(runs, ["`answer` 1", "`begin` 1", "`knock` 7", "`loop` 1", "`wait` 1"]);
    let shares: Vec<f64> = rows.map(|row| row[0].trim_end_matches('%').parse().unwrap()).collect();
    assert!(shares.is_sorted_by(|a, b| a >= b) && (shares.iter().sum::<f64>() - 100.0).abs() < 1.0, "{shares:?}");
}

#[test]
fn a_profile_counts_each_wait_once() {
    let folder = Folder::new();
    let graph = r#"(version: 1, blueprints: {"Main": (dispatchers: {"OnRing": []}, graph: {
        "begin":  (node: "Event BeginPlay", then: "both"),
        "both":   (node: "Sequence", exec: {"Then0": "listen", "Then1": "wait"}),
        "listen": (node: "WaitFor OnRing"),
        "wait":   (node: "RetriggerableDelay", then: "ring"),
        "ring":   (node: "Call OnRing"),
    })})"#;
    folder.write("a.ron", graph);
    let profile = folder.bpvm("run a.ron --profile").stderr;
    let runs: Vec<_> = profile.lines().skip(1).map(|row| row.split_whitespace().nth(2).unwrap()).collect();
    assert_eq!(runs, ["1"; 5], "{profile}");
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
