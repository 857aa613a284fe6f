//! Graphs so large that the back end gives up its exact analyses for cheaper ones. They must still mean the same.

use crate::support::tiers::TIERS;
use bpvm::{Library, World};

/// Checks what an actor with an `Int` called `N` and these nodes prints as it begins, in each tier.
#[track_caller]
fn assert_prints(fields: &str, nodes: &str, expected: &[String]) {
    let text = format!(
        r#"(version: 1, interfaces: {{"Sink": {{"Take": (inputs: ["Items: Array<Int>"])}}}}, blueprints: {{"Main": (
            variables: ["N: Int"], {fields}
            graph: {{"begin": (node: "Event BeginPlay", then: "n0"), {nodes}}},
        )}})"#
    );
    for tier in TIERS {
        let mut world = World::new(&tier.compile_str(&text, &Library::<()>::new()).expect("the graph is sound"));
        world.spawn(&mut (), "Main").expect("nothing faults");
        let output: Vec<String> = world.take_output().iter().map(ToString::to_string).collect();
        assert_eq!(output, expected, "with {tier}");
    }
}

fn each(count: usize, nodes: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|index| nodes(index, index + 1) + ",\n").collect()
}

fn print(id: &str, expression: &str) -> String {
    format!(r#""{id}": (node: "PrintString", wires: {{"InString": "{expression}"}}),"#)
}

#[test]
fn events_that_lead_into_one_long_chain_share_it() {
    let events =
        each(100, |i, _| format!(r#""e{i}": (node: "CustomEvent E{i}", params: ["S: String"], then: "c{i}")"#));
    let chain =
        each(200, |i, next| format!(r#""c{i}": (node: "Increment", wires: {{"Value": "N"}}, then: "c{next}")"#));
    let calls = r#"
        "take": (node: "Event Take", then: "c0"),
        "n0": (node: "E98", values: {"S": "a"}, then: "n1"),
        "n1": (node: "E99", values: {"S": "b"}, then: "n2"),
        "n2": (node: "Take", wires: {"Items": "[7]"}),"#;
    let nodes = events + &chain + calls + &print("c200", "N + ' ' + e98.S + e99.S + take.Items");
    assert_prints(r#"implements: ["Sink"],"#, &nodes, &["102 a[]", "203 ab[]", "403 ab[7]"].map(String::from));
}

#[test]
fn a_function_with_a_huge_switch_keeps_its_outputs() {
    let cases = each(5_000, |case, _| format!(r#""{case}": "done""#));
    let function = format!(
        r#"functions: {{"Pick": (pure: true, inputs: ["X: Int"], outputs: ["Y: Int"], graph: {{
            "entry": (node: "Entry", then: "which"),
            "which": (node: "Switch", wires: {{"Selection": "X"}}, exec: {{{cases}}}),
            "done": (node: "Return", wires: {{"Y": "X"}}),
        }})}},"#
    );
    assert_prints(&function, &print("n0", "Pick(4999) + ' ' + Pick(5000)"), &["4999 0".to_owned()]);
}

#[test]
fn one_chain_can_end_in_any_of_many_sequences() {
    let callers = each(40, |i, next| {
        format!(
            r#""n{i}": (node: "Sequence", exec: {{"Then0": "inner", "Then1": "s{i}"}}),
            "s{i}": (node: "Set N", values: {{"Value": {next}}}, then: "n{next}")"#
        )
    });
    let inner = r#""inner": (node: "Sequence", exec: {"Then0": "first", "Then1": "second"}),"#;
    let nodes = callers + inner + &print("first", "N") + &print("second", "-N") + &print("n40", "'end'");
    let rounds = (0..40).flat_map(|round: i32| [round.to_string(), (-round).to_string()]);
    assert_prints("", &nodes, &rounds.chain(["end".to_owned()]).collect::<Vec<_>>());
}

#[test]
fn many_outputs_can_be_read_far_from_where_they_were_stored() {
    const COUNT: usize = 1_000;
    // Every third `Increment` is skipped. The others store 1, since `N` goes back to 0 after each.
    let stores = each(COUNT, |i, next| {
        let runs = i % 3;
        format!(
            r#""n{i}": (node: "Branch", wires: {{"Condition": "N < {runs}"}}, exec: {{"True": "i{i}", "False": "n{next}"}}),
            "i{i}": (node: "Increment", wires: {{"Value": "N"}}, then: "z{i}"),
            "z{i}": (node: "Set N", then: "n{next}")"#
        )
    });
    let sum = (0..COUNT).map(|i| format!("i{i}.Result")).collect::<Vec<_>>().join(" + ");
    assert_prints("", &(stores + &print(&format!("n{COUNT}"), &sum)), &["666".to_owned()]);
}

#[test]
fn loops_nest_deeply() {
    let loops = each(1_000, |i, next| {
        format!(
            r#""n{i}": (node: "ForLoop", wires: {{"LastIndex": "N + {}"}}, exec: {{"LoopBody": "n{next}"}})"#,
            usize::from(i == 0)
        )
    });
    assert_prints("", &(loops + &print("n1000", "n0.Index + n999.Index")), &["0", "1"].map(String::from));
}
