//! Text that is cut, reordered, joined, oddly named or very large.

use crate::import::script::{Dialect, export, paste};
use crate::import::{assert_holds, import, prints, run, run_text};

const DOOR: &str = include_str!("door.t3d");

/// The text of each node of a paste.
fn nodes(paste: &str) -> Vec<&str> {
    paste.trim_end().split_inclusive("\nEnd Object").map(str::trim).collect()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

#[test]
fn a_paste_runs_without_any_one_of_its_nodes() {
    let all = nodes(DOOR);
    assert!(all.len() > 5);
    for left_out in 0..all.len() {
        let mut some = all.clone();
        some.remove(left_out);
        run_text(some.join("\n"), "--frames 1");
    }
}

#[test]
fn the_order_of_nodes_changes_nothing_that_runs() {
    let mut reversed = nodes(DOOR);
    reversed.reverse();
    let (usual, said) = (run_text(DOOR, ""), run_text(reversed.join("\n"), ""));
    assert!(!usual.lines().is_empty());
    assert_eq!(said.lines(), usual.lines());
}

#[test]
fn text_that_is_cut_inside_a_node_is_refused() {
    let first = nodes(DOOR)[0];
    for end in (20..first.len()).step_by(97) {
        let mistakes = bpvm::import(&[("cut.t3d", &first[..end])]).unwrap_err();
        assert_holds(&mistakes.to_string(), &["cut.t3d:", "copy"]);
    }
}

#[test]
fn a_function_may_have_the_name_of_a_keyword() {
    for name in ["Return", "Entry", "Comment", "Inputs", "Outputs"] {
        let script = format!(
            "BeginPlay
            > Call Outer | execute -> then
            # FunctionGraphs Outer
            Entry Outer
            > Call {name} | execute -> then
            > Print after
            # FunctionGraphs {name}
            Entry {name}
            > Print inside"
        );
        prints(&script, &["inside", "after"]);
    }
}

#[test]
fn an_event_that_is_both_declared_and_overridden_keeps_both_bodies() {
    let script = "Custom Open
        > Print declared
        Event BP_Base.Open
        > Print overridden";
    assert_eq!(run(script, "--call Open() --call Open2()").lines(), ["declared", "overridden"]);
}

#[test]
fn long_chains_fit_a_small_stack() {
    let script = [
        "v0: Math Add_IntInt | A:int=0; B:int=0 -> ReturnValue:int\n".to_owned(),
        lines(600, |at| format!("v{}: Math Add_IntInt | A:int<v{at}; B:int=1 -> ReturnValue:int", at + 1)),
        lines(600, |at| format!("v{}: Knot int<v{}", at + 601, at + 600)),
        "BeginPlay\n".to_owned(),
        "> Sequence 1\n".repeat(600),
        "> Print <v1200".to_owned(),
    ];
    let text = paste(&script.concat(), Dialect::ALL[0]);
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(move || import(text)).unwrap();
    assert_eq!(crate::import::run_graph(&thread.join().unwrap().graph, "").lines(), ["600"]);
}

#[test]
fn a_read_through_very_many_fields_goes_on_from_a_copy() {
    let breaks = lines(100, |at| format!("s{}: BreakStruct | Whole:S_{at}<s{at} -> Part:S_{}", at + 1, at + 1));
    let script = format!(
        "s0: Get Outer:S_0\n{breaks}last: BreakStruct | Whole:S_100<s100 -> Count:int\nBeginPlay\n> Print <last"
    );
    let imported = import(paste(&script, Dialect::ALL[0]));
    assert_holds(&imported.graph, &["\"AsS_63\""]);
    assert_eq!(crate::import::run_graph(&imported.graph, "").lines(), ["0"]);
}

#[test]
fn one_extern_does_not_gather_the_pins_of_very_many_calls() {
    let calls = lines(40, |at| format!("> Gameplay Report | execute; Value{at}:int=1 -> then"));
    let said = run_text(paste(&format!("BeginPlay\n{calls}"), Dialect::ALL[0]), "");
    let stubs = said.stubs();
    assert_eq!(stubs.len(), 40);
    assert!(stubs[39].contains("Value39") && !stubs[39].contains("Value0"), "{said}");
}

#[test]
fn each_page_of_events_lies_below_the_last() {
    let script = lines(3, |at| format!("# UbergraphPages Page{at}\nCustom Event{at}"));
    let graph = import(export("BP_Test", &script, Dialect::ALL[0])).graph;
    let y = |rest: &str| rest.split([',', ')']).nth(1).unwrap().trim().parse().unwrap();
    let heights: Vec<i64> = graph.split("at: (").skip(1).map(y).collect();
    assert_eq!(heights, [heights[0], heights[0] + 400, heights[0] + 800]);
}

#[test]
fn a_pure_function_may_have_the_name_of_a_literal() {
    let script = "BeginPlay
        answer: Call true | -> Answer:int
        > Print <answer
        # FunctionGraphs true
        Entry true
        > Return true | Answer:int=7 ->";
    prints(script, &["7"]);
}

#[test]
fn a_struct_may_have_the_name_of_a_standard_node() {
    let script = "BeginPlay
        low: Math Min | A:int=3; B:int=2 -> ReturnValue:int
        made: MakeStruct | Count:int<low -> S_Own:S_Own
        parts: BreakStruct | S_Own:S_Own<made -> Count:int
        > Print <parts";
    for name in ["Min", "Tick"] {
        assert_eq!(run_text(paste(script, Dialect::ALL[0]).replace("S_Own", name), "").lines(), ["2"]);
    }
}

#[test]
fn a_struct_and_a_function_that_are_both_renamed_stay_apart() {
    let script = "BeginPlay
        > Call Set | execute -> then
        made: MakeStruct | Count:int=2 -> S_Own:S_Own
        parts: BreakStruct | S_Own:S_Own<made -> Count:int
        > Print <parts
        # FunctionGraphs Set
        Entry Set
        > Print inside";
    let text = export("BP_Test", script, Dialect::ALL[0]).replace("S_Own", "Set");
    assert_eq!(run_text(text, "").lines(), ["inside", "2"]);
}
