//! Small programs that would grow huge. Each is tried at a size that must compile, and at one that no machine could hold.

use bpvm_compiler::Options;
use bpvm_picture::draw;
use bpvm_vm::catalog::Catalog;

use crate::{Text, each, mistakes, printing};

const PARTS: &str = "with this, the program has more than 8000000 pins and other parts";
const NODES: &str = "`Main.graph` expands to more than 1000000 nodes";
const INSTRUCTIONS: &str = "with `Main.graph`, the program needs more than 16000000 instructions";

#[track_caller]
fn assert_between([fits, too_large]: [usize; 2], file: impl Fn(usize) -> String, message: &str) {
    assert_eq!(mistakes(&file(fits)), [""; 0]);
    assert_eq!(mistakes(&file(too_large)), [message]);
}

/// `S12` holds 4,096 values.
fn structs(more: &str) -> String {
    let doubling = each(12, |index| format!(r#""S{}": ["A: S{index}", "B: S{index}"]"#, index + 1));
    format!(r#"structs: {{"S0": ["A: Int"], {doubling} {more}}},"#)
}

/// A blueprint that runs the node `n` of a macro with these fields 2 to the `levels` times.
fn tower(levels: usize, inputs: &str, locals: &str, node: &str) -> String {
    let define = |index: usize, inputs: &str, locals: &str, nodes: &str| {
        format!(
            r#""M{index}": (inputs: ["In: Exec", {inputs}], outputs: ["Then: Exec"], locals: [{locals}], graph: {{
                "in": (node: "Inputs", then: "n"), "out": (node: "Outputs"), {nodes}
            }})"#
        )
    };
    let twice = |index| format!(r#""n": (node: "M{index}", then: "again"), "again": (node: "M{index}", then: "out")"#);
    let first = define(0, inputs, locals, &format!(r#""n": ({node}, then: "out")"#));
    let rest = each(levels, |index| define(index + 1, "", "", &twice(index)));
    let start = format!(r#""tick": (node: "Event Tick", then: "n"), "n": (node: "M{levels}")"#);
    format!("macros: {{{first}, {rest}}}, {}", printing("1", &start))
}

#[test]
fn many_wide_structs() {
    let file = |count| structs(&each(count, |index| format!(r#""W{index}": ["A: S12"]"#)));
    assert_between([1900, 2000], file, PARTS);
}

#[test]
fn many_nodes_with_wide_pins() {
    let file = |count| structs("") + &printing("1", &each(count, |index| format!(r#""n{index}": (node: "Make S12")"#)));
    assert_between([3800, 4000], file, PARTS);
}

#[test]
fn a_long_default_at_many_nodes() {
    let function =
        format!(r#""F": (inputs: ["P: String = '{}'"], graph: {{"e": (node: "Entry")}})"#, "x".repeat(1 << 20));
    let calls = |count| printing("1", &each(count, |index| format!(r#""n{index}": (node: "F")"#)));
    assert_between([10, 100_000], |count| format!("functions: {{{function}}}, {}", calls(count)), PARTS);
}

#[test]
fn many_classes_that_implement_a_large_interface() {
    let file = |classes| {
        let (pins, name) = (each(100, |index| format!(r#""P{index}: Int""#)), "f".repeat(900));
        let functions = each(200, |index| format!(r#""{name}{index}": (inputs: [{pins}])"#));
        let blueprints = each(classes, |index| format!(r#""C{index}": (implements: ["I"])"#));
        format!(r#"interfaces: {{"I": {{{functions}}}}}, blueprints: {{{blueprints}}}"#)
    };
    assert_between([10, 10_000], file, PARTS);
}

#[test]
fn many_classes_that_inherit_wide_variables() {
    let file = |classes| {
        let variables = each(10, |index| format!(r#""V{index}: S12""#));
        let children = each(classes, |index| format!(r#""C{index}": (parent: "A")"#));
        format!(r#"{} blueprints: {{"A": (variables: [{variables}]), {children}}}"#, structs(""))
    };
    let message =
        "the code of `test.ron` was refused: its structs, signatures and classes are too large once they are flattened";
    assert_between([400, 410], file, message);
}

#[test]
fn a_macro_with_many_pins_or_locals() {
    let many = each(2000, |index| format!(r#""P{index}: Int""#));
    assert_between([4, 19], |levels| tower(levels, &many, "", r#"node: "QuitGame""#), NODES);
    assert_between([4, 19], |levels| tower(levels, "", &many, r#"node: "QuitGame""#), NODES);
}

#[test]
fn many_graphs_that_each_expand_far() {
    let many = each(2000, |index| format!(r#""P{index}: Int""#));
    let file = |count| {
        let functions =
            each(count, |index| format!(r#""F{index}": (graph: {{"e": (node: "Entry"), "n": (node: "M10")}})"#));
        format!(
            "functions: {{{functions}}}, {}",
            tower(10, "", &many, r#"node: "QuitGame""#).replace(r#"then: "n"), "n": (node: "M10")"#, ")")
        )
    };
    assert_between([3, 4], file, "with `F3`, the program expands to more than 8000000 nodes");
}

#[test]
fn a_wide_struct_that_is_named_often_in_one_text() {
    let file = |count| {
        let expression = format!("Format('{}', S12())", "{A}".repeat(count));
        structs("") + &printing(&expression, "")
    };
    assert_between([10, 500_000], file, INSTRUCTIONS);
}

#[test]
fn a_place_that_is_its_own_key_through_macro_after_macro() {
    let file = |count: usize| {
        let hops = each(count, |index| format!(r#""p{index}": (node: "Own", wires: {{"X": "p{}"}})"#, index + 1));
        let main = printing("Length(p0.M)", &format!(r#"{hops} "p{count}": (node: "Get Count")"#));
        format!(
            r#"{} macros: {{"Own": (inputs: ["X: Self_"], outputs: ["Y: Self_"], graph: {{
                "in": (node: "Inputs"), "out": (node: "Outputs", wires: {{"Y": "X.M[X]"}}),
            }})}}, {}"#,
            structs(r#""Self_": ["M: Map<String, Self_>", "Wide: S10"]"#),
            main.replace("Count: Int", "Count: Self_")
        )
        .replace("Self_", "Knot")
    };
    assert_between([4, 60], file, INSTRUCTIONS);
}

#[test]
fn a_picture_has_at_most_two_million_nodes_and_pins() {
    let function = format!(
        r#""F": (inputs: [{}], graph: {{"e": (node: "Entry")}})"#,
        each(100, |index| format!(r#""{}{index}: Int""#, "p".repeat(960)))
    );
    let drawn = |count| {
        let calls = printing("1", &each(count, |index| format!(r#""n{index}": (node: "F")"#)));
        let mut text = Text(format!("(version: 1, functions: {{{function}}}, {calls})"));
        draw::<()>("test.ron", &mut text, &Catalog::standard(), &Options::default())
            .map(drop)
            .map_err(|all| all.to_string())
    };
    assert_eq!(drawn(1200), Ok(()));
    assert!(drawn(1300).unwrap_err().contains("more than 2000000 nodes and pins to draw"));
}

#[test]
fn the_search_for_mistakes_ends_even_if_none_of_them_is_shown() {
    let file = |echoes| {
        let first = printing(&vec!["Inherited"; echoes].join(" + "), "")
            .replace("variables:", r#"parent: "Missing", variables:"#);
        first.replace("})}", r#"}), "Other": (graph: {"n": (node: "Unheard")})}"#)
    };
    assert_eq!(mistakes(&file(990)), ["there is no class named `Missing`", "there is no node named `Unheard`"]);
    assert_eq!(mistakes(&file(1010)), ["there is no class named `Missing`"]);
}
