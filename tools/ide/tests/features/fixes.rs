//! Each quick fix removes its diagnostic.

use crate::{FILE, apply, game, open};

/// The text after the first fix of its first diagnostic.
#[track_caller]
fn fixed(text: &str) -> String {
    let (mut workspace, _) = open(text);
    let found = workspace.diagnostics()[FILE][0].clone();
    let fixes = found.fixes(&workspace.document(FILE).unwrap());
    apply(text, &fixes.first().unwrap_or_else(|| panic!("{found:?} has no fix")).edits)
}

#[test]
fn a_mistake_is_put_right() {
    let right =
        game(r#""it": (node: "Set Temper", wires: {"Value": "Health > 0 ? Mood.Calm : Temper"}, then: "once"),"#);
    for (good, bad) in [
        ("Set Temper", "Set Tempr"),
        ("\"Value\"", "\"Valeu\""),
        ("Health >", "Helth >"),
        ("Mood.Calm", "Calm"),
        ("then: \"once", "then: \"onec"),
        ("wires", "wirse"),
        (", wires", " wires"),
        (", wires", ",, wires"),
        ("wires:", "wires"),
        ("Title: String", "Title: Strnig"),
        ("    version: 1,\n", ""),
    ] {
        assert_eq!(fixed(&right.replace(good, bad)), right, "for {bad}");
    }
}

#[test]
fn each_lint_can_be_allowed() {
    let begin = r#""begin": (node: "Event BeginPlay", then: "a")"#;
    let graphs = [
        r#""a": (node: "ForLoop", values: {"LastIndex": 3}, exec: {"LoopBody": "b"}), "b": (node: "Delay")"#,
        r#""a": (node: "WhileLoop", wires: {"Condition": "_Is"}, exec: {"LoopBody": "b"}), "b": (node: "PrintString")"#,
        r#""r": (node: "RandomBool"), "a": (node: "Branch", wires: {"Condition": "r"}, exec: {"True": "b"}), "b": (node: "Branch", wires: {"Condition": "r"})"#,
        r#""a": (node: "Branch", wires: {"Condition": "IsValid(_Foe) && _Foe._Is"})"#,
        r#""a": (node: "Increment", wires: {"Value": "1 + 2"})"#,
        r#""a": (node: "Delay"), "b": (node: "CustomEvent Heal", params: ["ref Health: Int"])"#,
        r#""a": (node: "PrintString", wires: {"InString": "b"}, then: "b"), "b": (node: "Spawn Actor")"#,
        r#""t": (node: "Event Tick"), "a": (node: "PrintString", wires: {"InString": "t.DeltaSeconds"})"#,
        r#""a": (node: "Construct Object", then: "b"), "b": (node: "Delay", then: "c"), "c": (node: "PrintString", wires: {"InString": "a"})"#,
        r#""a": (node: "Delay"), "s": (node: "CustomEvent Send", params: ["To: String"], then: "b"), "b": (node: "Delay", then: "c"), "c": (node: "PrintString", wires: {"InString": "s.To"})"#,
        r#""a": (node: "Delay"), "b": (node: "Delay", allow: ["lost-write"])"#,
    ];
    let mut blueprints =
        graphs.map(|graph| format!(r#"variables: ["_Is: Bool", "_Foe: B"], graph: {{{begin}, {graph}}}"#)).to_vec();
    blueprints.push(format!(r#"variables: ["Spare: Int"], graph: {{{begin}, "a": (node: "Delay")}}"#));
    blueprints.push(r#"functions: {"F": (locals: ["Spare: Int"], graph: {"e": (node: "Entry")})}"#.to_owned());
    blueprints
        .push(r#"functions: {"F": (graph: {"e": (node: "Entry", then: "a"), "a": (node: "DoOnce")})}"#.to_owned());
    blueprints.push(format!(
        r#"graph: {{{begin}, "a": (node: "Delay")}}), "C": (parent: "B", graph: {{"b": (node: "Event BeginPlay")}}"#
    ));
    for blueprint in blueprints {
        let text = format!(r#"(version: 1, blueprints: {{"B": ({blueprint})}})"#);
        assert!(open(&text).0.diagnostics()[FILE][0].lint.is_some(), "{text}");
        let allowed = fixed(&text);
        assert_eq!(open(&allowed).0.diagnostics().get(FILE), None, "{allowed}");
    }
}
