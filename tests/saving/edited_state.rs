//! Edits that leave a node with saved state that is not its own, or that no longer fits it.

use crate::saving::edit::assert_edit;
use crate::saving::edited;

/// A `MultiGate` with so many outputs, each of which prints its number. `BeginPlay` enters it `early` times, and then each
/// `Tick` does.
fn gate(outputs: usize, early: usize) -> String {
    let links: String = (0..outputs).map(|output| format!(r#""Out{output}": "say{output}", "#)).collect();
    let say = |output| format!(r#""say{output}": (node: "PrintString", values: {{"InString": "{output}"}}),"#);
    format!(
        r#"(version: 1, blueprints: {{"Main": (graph: {{
            "begin": (node: "Event BeginPlay", then: "loop"),
            "loop":  (node: "ForLoop", values: {{"FirstIndex": 1, "LastIndex": {early}}}, exec: {{"LoopBody": "gate"}}),
            "tick":  (node: "Event Tick", then: "gate"),
            "gate":  (node: "MultiGate", exec: {{{links}}}), {}
        }})}})"#,
        (0..outputs).map(say).collect::<String>()
    )
}

const ROUND_CHANGED: [&str; 1] =
    ["lost: `Main.graph/gate`: its round is changed, because the node has other outputs now"];

#[test]
fn a_multi_gate_with_more_outputs_goes_on_to_those_that_have_not_fired() {
    assert_edit(&gate(2, 0), &[(&gate(2, 0), &gate(4, 0))], &ROUND_CHANGED, &["1", "2", "3"]);
    assert_edit(&gate(2, 1), &[(&gate(2, 1), &gate(3, 1))], &ROUND_CHANGED, &["2"]);
}

#[test]
fn a_multi_gate_with_fewer_outputs_ends_its_round() {
    assert_edit(&gate(4, 2), &[(&gate(4, 2), &gate(2, 2))], &ROUND_CHANGED, &[]);
    assert_edit(&gate(4, 0), &[(&gate(4, 0), &gate(2, 0))], &ROUND_CHANGED, &["1"]);
}

#[test]
fn a_multi_gate_that_is_between_rounds_loses_nothing() {
    let reset = |outputs| edited(&gate(outputs, 1), &[(r#"Tick", then: "gate""#, r#"Tick", then: "gate.Reset""#)]);
    assert_edit(&reset(2), &[(&reset(2), &gate(3, 1))], &[], &["0", "1", "2"]);
}

const ONCE: &str = r#"(version: 1, blueprints: {"Main": (graph: {
    "tick": (node: "Event Tick", then: "node"),
    "node": (node: "DoOnce", then: "say"),
    "say":  (node: "PrintString"),
})})"#;

#[test]
fn a_standard_macro_does_not_take_the_locals_of_another() {
    assert_edit(
        ONCE,
        &[(r#""DoOnce""#, r#""Gate", values: {"StartClosed": false}"#)],
        &[
            "kept: `Main.graph/node/Closed`: it is newly read, and starts at its default",
            "lost: `Main.graph/node/Closed`: its value is dropped, because the node is of another kind now",
            "kept: `Main.graph/node/Started`: it is newly read, and starts at its default",
            "lost: `Main.graph/node/Started`: its value is dropped, because the node is of another kind now",
        ],
        &["Hello"; 8],
    );
}

/// Two macros whose waits and locals have the same names.
const ALIKE: &str = r#"(version: 1,
    macros: {
        "Up": (inputs: ["In: Exec"], locals: ["Level: Int"], graph: {
            "in":   (node: "Inputs", then: "move"),
            "move": (node: "Increment", wires: {"Value": "Level"}, then: "wait"),
            "wait": (node: "Delay", values: {"Duration": 1}, then: "say"),
            "say":  (node: "PrintString", wires: {"InString": "'up to ' + Level"}),
            "out":  (node: "Outputs"),
        }),
        "Down": (inputs: ["In: Exec"], locals: ["Level: Int"], graph: {
            "in":   (node: "Inputs", then: "move"),
            "move": (node: "Decrement", wires: {"Value": "Level"}, then: "wait"),
            "wait": (node: "Delay", values: {"Duration": 1}, then: "say"),
            "say":  (node: "PrintString", wires: {"InString": "'down to ' + Level"}),
            "out":  (node: "Outputs"),
        }),
    },
    blueprints: {"Main": (graph: {"begin": (node: "Event BeginPlay", then: "go"), "go": (node: "Up")})},
)"#;

#[test]
fn a_macro_that_replaces_another_takes_neither_its_locals_nor_its_waits() {
    assert_edit(
        ALIKE,
        &[(r#"node: "Up""#, r#"node: "Down""#)],
        &[
            "kept: `Main.graph/go/Level`: it is newly read, and starts at its default",
            "lost: `Main.graph/go/Level`: its value is dropped, because the node is of another kind now",
            "lost: `Main.graph/go/wait`: a wait is dropped, because the node is of another kind now",
        ],
        &[],
    );
}

#[test]
fn a_macro_whose_old_name_is_gone_has_been_renamed() {
    assert_edit(ALIKE, &[(r#""Up""#, r#""Rise""#)], &[], &["up to 1"]);
}

#[test]
fn a_stored_first_variant_that_is_gone_is_a_loss_though_it_is_zero() {
    let graph = r#"(version: 1, enums: {"Mood": ["Calm", "Angry"]}, blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "call"),
        "call":  (node: "Feel"),
        "feel":  (node: "CustomEvent Feel", params: ["How: Mood"], then: "wait"),
        "wait":  (node: "Delay", values: {"Duration": 1}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "feel.How"}),
    })})"#;
    let changes = ["lost: `Main.graph/feel.How`: a value is reset, because `Mood.Calm` is gone"];
    assert_edit(graph, &[(r#""Calm", "#, "")], &changes, &["Angry"]);
}
