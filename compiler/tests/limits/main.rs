//! Each limit of the compiler, from both sides. The graphs are generated, since they are too large to read.

mod growth;
mod lowered;
mod reading;
mod unreal;

use std::io;

use bpvm_compiler::{Loader, Options, compile};
use bpvm_vm::catalog::Catalog;

struct Text(String);

impl Loader for Text {
    fn read(&mut self, _path: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.clone().into_bytes())
    }
}

/// The messages of the mistakes in a file with these fields.
fn mistakes(fields: &str) -> Vec<String> {
    mistakes_with(fields, &Options::default())
}

fn mistakes_with(fields: &str, options: &Options) -> Vec<String> {
    let mut text = Text(format!("(version: 1, {fields})"));
    let compiled = compile::<()>("test.ron", &mut text, &Catalog::standard(), options);
    compiled.err().map_or(Vec::new(), |mistakes| mistakes.iter().map(|mistake| mistake.message.clone()).collect())
}

#[track_caller]
fn assert_limit(limit: usize, file: impl Fn(usize) -> String, message: &str) {
    assert_eq!(mistakes(&file(limit)), [""; 0]);
    assert_eq!(mistakes(&file(limit + 1)), [message]);
}

fn each(count: usize, entry: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| entry(index) + ",\n").collect()
}

/// A blueprint that prints an expression, and has other nodes too.
fn printing(expression: &str, nodes: &str) -> String {
    format!(
        r#"blueprints: {{"Main": (variables: ["Next: Main", "Count: Int"], graph: {{
            "begin": (node: "Event BeginPlay", then: "show"),
            "show": (node: "PrintString", wires: {{"InString": "{expression}"}}),
            {nodes}
        }})}}"#
    )
}

/// The pure macros `M0`, `M1` and so on, each but the first with `body` of the name of the one before it.
fn pure_macros(count: usize, body: impl Fn(&str) -> String) -> String {
    let macros = each(count, |index| {
        let result = if index == 0 { "X + 1".to_owned() } else { body(&format!("M{}", index - 1)) };
        format!(
            r#""M{index}": (inputs: ["X: Int"], outputs: ["Y: Int"], graph: {{
                "in": (node: "Inputs"), "out": (node: "Outputs", wires: {{"Y": "{result}"}}),
            }})"#
        )
    });
    format!("macros: {{{macros}}}, {}", printing(&format!("M{}(1)", count - 1), ""))
}

#[test]
fn expressions_nest_a_hundred_deep() {
    let ty = |depth: usize| {
        format!(r#"structs: {{"S": ["F: {}Int{}"]}}"#, "Array<".repeat(depth - 1), ">".repeat(depth - 1))
    };
    assert_limit(100, ty, "this nests more than 100 levels deep");
    for (open, close) in [("(", ")"), ("Abs(", ")"), ("[", "]"), ("- ", ""), ("true ? 1 : ", ""), ("Next.", "")] {
        let file = |depth: usize| printing(&format!("{}Count{}", open.repeat(depth - 1), close.repeat(depth - 1)), "");
        assert_limit(100, file, "this nests more than 100 levels deep");
    }
}

#[test]
fn a_long_sum_does_not_nest() {
    assert_eq!(mistakes(&printing(&["Count"; 5000].join(" + "), "")), [""; 0]);
}

#[test]
fn long_chains_need_no_stack() {
    let pure = each(5000, |index| format!(r#""p{index}": (node: "Add", wires: {{"A": "p{}"}})"#, index + 1));
    let impure = each(5000, |index| format!(r#""n{index}": (node: "QuitGame", then: "n{}")"#, index + 1));
    let ends = r#""p5000": (node: "Get Count"), "n5000": (node: "QuitGame"), "tick": (node: "Event Tick", then: "n0")"#;
    assert_eq!(mistakes(&printing("p0", &format!("{pure}{impure}{ends}"))), [""; 0]);
}

#[test]
fn an_inferred_type_has_at_most_128_parts() {
    let file = |parts: usize| {
        let nested = each(parts - 1, |index| {
            format!(r#""p{index}": (node: "MakeArray", wires: {{"Item0": "p{}"}})"#, index + 1)
        });
        printing("p0", &format!(r#"{nested} "p{}": (node: "Get Count")"#, parts - 1))
    };
    assert_limit(128, file, "this needs a type that is made of more than 128 others");
}

#[test]
fn a_struct_holds_at_most_4096_values() {
    let file = |width| format!(r#"structs: {{"Wide": [{}]}}"#, each(width, |index| format!(r#""F{index}: Int""#)));
    assert_limit(4096, file, "the struct `Wide` holds more than 4096 values in all");
}

#[test]
fn an_empty_struct_counts_as_a_value() {
    let file = |width| {
        format!(r#"structs: {{"Empty": [], "Wide": [{}]}}"#, each(width, |index| format!(r#""F{index}: Empty""#)))
    };
    assert_limit(4096, file, "the struct `Wide` holds more than 4096 values in all");
}

#[test]
fn a_class_lists_at_most_1024_interfaces() {
    let file = |count: usize| {
        let (declared, listed) = (
            each(count, |index| format!(r#""I{index}": {{}}"#)),
            each(count - 1, |index| format!(r#""I{}""#, index + 1)),
        );
        format!(
            r#"interfaces: {{{declared}}}, blueprints: {{"A": (implements: [{listed}]), "B": (parent: "A", implements: ["I0"])}}"#
        )
    };
    assert_limit(1024, file, "`B` and its ancestors list more than 1024 interfaces");
}

#[test]
fn a_name_has_at_most_1000_bytes() {
    for fields in [
        r#"enums: {"NAME": ["A"]}"#,
        r#"structs: {"S": ["NAME: Int"]}"#,
        &printing("1", r#""NAME": (node: "QuitGame")"#),
    ] {
        assert_limit(1000, |length| fields.replace("NAME", &"n".repeat(length)), "this name is longer than 1000 bytes");
    }
}

#[test]
fn structs_nest_200_deep() {
    let file = |depth: usize| {
        let outer = each(depth - 2, |index| format!(r#""S{}": ["Inner: S{}"]"#, index + 3, index + 2));
        format!(r#"structs: {{"S2": ["Inner: Vector"], {outer}}}"#)
    };
    assert_limit(200, file, "the struct `S201` nests more than 200 structs deep");
    assert_eq!(mistakes(&file(300)).len(), 1);
}

#[test]
fn a_class_has_at_most_256_ancestors() {
    let file = |ancestors: usize| {
        let children = each(ancestors - 2, |index| format!(r#""C{}": (parent: "C{index}")"#, index + 1));
        format!(r#"blueprints: {{"C0": (), {children}}}"#)
    };
    assert_limit(256, file, "`C255` has more than 256 ancestors");
}

#[test]
fn a_place_is_at_most_256_steps_away() {
    let file = |steps: usize| {
        let hops = each(steps, |index| {
            format!(r#""p{index}": (node: "Get Main.Next", wires: {{"Target": "p{}"}})"#, index + 1)
        });
        printing("p0", &format!(r#"{hops} "p{steps}": (node: "Get Next")"#))
    };
    assert_limit(256, file, "this names a place that is more than 256 fields, elements and objects away");
}

#[test]
fn macros_nest_256_deep() {
    let message = "`Main.graph` has macros within macros more than 256 deep";
    assert_limit(256, |depth| pure_macros(depth, |inner| format!("{inner}(X)")), message);
    let in_arguments = |inner: &str| format!("{}{inner}(X){}", "M0(".repeat(84), ")".repeat(84));
    assert_limit(4, |depth| pure_macros(depth, in_arguments), message);
}

#[test]
fn a_graph_expands_to_a_million_nodes() {
    let file = |nodes: usize| {
        let place = |count, kind: &str| each(count, |index| format!(r#""{kind}{index}": (node: "{kind}")"#));
        let body = format!(r#"{} "in": (node: "Inputs"), "out": (node: "Outputs")"#, place(1000, "QuitGame"));
        let graph = place(nodes / 1000, "Thousand") + &place(nodes % 1000, "QuitGame");
        format!(r#"macros: {{"Thousand": (graph: {{{body}}})}}, blueprints: {{"Main": (graph: {{{graph}}})}}"#)
    };
    assert_limit(1_000_000, file, "`Main.graph` expands to more than 1000000 nodes");
}

#[test]
fn macros_that_double_are_refused_before_they_are_expanded() {
    let file = pure_macros(100, |inner| format!("{inner}(X) + {inner}(X)"));
    assert_eq!(mistakes(&file), ["`Main.graph` expands to more than 1000000 nodes"]);
}

#[test]
fn at_most_200_mistakes_are_reported() {
    let file = |count| printing("1", &each(count, |index| format!(r#""n{index}": (node: "Unheard")"#)));
    assert_eq!([199, 200, 201].map(|count| mistakes(&file(count)).len()), [199, 200, 200]);
}
