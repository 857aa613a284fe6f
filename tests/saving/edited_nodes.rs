//! Edits of the nodes of an event graph, and of its macros, under a waiting `Delay`.

use crate::saving::edit::assert_edit;
use crate::saving::edited;

const WAITING: &str = r#"(version: 1, blueprints: {"Main": (variables: ["Count: Int = 40"], graph: {
    "begin": (node: "Event BeginPlay", then: "bump"),
    "bump":  (node: "Increment", wires: {"Value": "Count"}, then: "more"),
    "more":  (node: "Increment", wires: {"Value": "Count"}, then: "wait"),
    "wait":  (node: "Delay", values: {"Duration": 1}, then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "bump + ' at ' + GetGameTime()"}),
})})"#;

/// Counts to 3, with a wait before each number, in a macro that is placed in another.
const NESTED: &str = r#"(version: 1,
    macros: {
        "Slowly": (inputs: ["In: Exec"], outputs: ["Out: Exec", "Total: Int"], locals: ["Calls: Int"], graph: {
            "in":    (node: "Inputs", then: "count"),
            "count": (node: "Increment", wires: {"Value": "Calls"}, then: "rest"),
            "rest":  (node: "Delay", values: {"Duration": 0.5}, then: "out"),
            "out":   (node: "Outputs", wires: {"Total": "Calls"}),
        }),
        "Thrice": (inputs: ["In: Exec"], graph: {
            "in":   (node: "Inputs", then: "slow"),
            "slow": (node: "Slowly", then: "say"),
            "say":  (node: "PrintString", wires: {"InString": "slow.Total"}, then: "test"),
            "test": (node: "Branch", wires: {"Condition": "slow.Total < 3"}, exec: {"True": "slow"}),
            "out":  (node: "Outputs"),
        }),
    },
    blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "both"),
        "both":  (node: "Sequence", exec: {"Then0": "left", "Then1": "right"}),
        "left":  (node: "Thrice"),
        "right": (node: "Thrice"),
    })},
)"#;

const BOTH_COUNT: [&str; 6] = ["1", "1", "2", "2", "3", "3"];

#[test]
fn a_wait_keeps_its_deadline_and_goes_on_along_the_new_links() {
    let added = r#""Duration": 9}, then: "new"), "new": (node: "PrintString", then: "say")"#;
    assert_edit(WAITING, &[(r#""Duration": 1}, then: "say")"#, added)], &[], &["Hello", "41 at 1.0"]);
}

#[test]
fn a_wait_is_dropped_with_its_node() {
    let edits = [(r#""Delay", values: {"Duration": 1}"#, r#""PrintString""#)];
    assert_edit(
        WAITING,
        &edits,
        &[
            "kept: `Main.graph/bump.Result`: it is left out, because nothing reads it later",
            "lost: `Main.graph/wait`: a wait is dropped, because the node is gone",
        ],
        &[],
    );
}

#[test]
fn a_renamed_node_is_followed_only_with_was() {
    assert_edit(
        WAITING,
        &[(r#""wait""#, r#""pause""#)],
        &["lost: `Main.graph/wait`: a wait is dropped, because the node is gone"],
        &[],
    );
    let edits = [(r#""wait""#, r#""pause""#), (r#""Delay""#, r#""Delay", was: "wait""#)];
    assert_edit(WAITING, &edits, &[], &["41 at 1.0"]);
}

#[test]
fn the_output_of_a_renamed_node_is_followed_only_with_was() {
    assert_edit(
        WAITING,
        &[("bump", "raise")],
        &[
            "lost: `Main.graph/bump.Result`: its value is dropped, because the node or pin is gone",
            "kept: `Main.graph/raise.Result`: it is newly read, and starts at its default",
        ],
        &["0 at 1.0"],
    );
    let edits = [("bump", "raise"), (r#"then: "more""#, r#"then: "more", was: "bump""#)];
    assert_edit(WAITING, &edits, &[], &["41 at 1.0"]);
}

#[test]
fn nodes_may_swap_ids() {
    let graph = edited(WAITING, &[("bump + ", "[bump, more] + ")]);
    let edits =
        [(r#"then: "more""#, r#"then: "more", was: "more""#), (r#"then: "wait""#, r#"then: "wait", was: "bump""#)];
    assert_edit(&graph, &edits, &[], &["[42, 41] at 1.0"]);
}

#[test]
fn one_kind_of_delay_may_become_another_but_no_other_latent_node() {
    assert_edit(WAITING, &[(r#""Delay""#, r#""RetriggerableDelay""#)], &[], &["41 at 1.0"]);
    assert_edit(
        WAITING,
        &[(r#""Delay", values: {"Duration": 1}"#, r#""Ask""#)],
        &["lost: `Main.graph/wait`: a wait is dropped, because the node is of another kind now"],
        &[],
    );
}

#[test]
fn an_output_that_is_newly_read_starts_at_its_default() {
    assert_edit(
        WAITING,
        &[("bump + ", "[bump, more] + ")],
        &["kept: `Main.graph/more.Result`: it is newly read, and starts at its default"],
        &["[41, 0] at 1.0"],
    );
}

#[test]
fn an_output_that_nothing_reads_any_more_is_no_loss() {
    assert_edit(
        WAITING,
        &[("bump + ", "Count + ")],
        &["kept: `Main.graph/bump.Result`: it is left out, because nothing reads it later"],
        &["42 at 1.0"],
    );
}

#[test]
fn a_stored_output_widens_with_its_pin() {
    assert_edit(WAITING, &[("Count: Int", "Count: Float")], &[], &["41.0 at 1.0"]);
}

#[test]
fn a_wait_that_moves_into_a_macro_has_another_path() {
    assert_edit(
        WAITING,
        &[(r#""Delay", values: {"Duration": 1}"#, r#""DelayUntilNextTick""#)],
        &["lost: `Main.graph/wait`: a wait is dropped, because the node is gone"],
        &[],
    );
}

#[test]
fn a_node_that_is_renamed_in_a_macro_is_followed_in_every_placing() {
    assert_edit(
        NESTED,
        &[(r#""rest""#, r#""nap""#)],
        &[
            "lost: `Main.graph/left/slow/rest`: a wait is dropped, because the node is gone",
            "lost: `Main.graph/right/slow/rest`: a wait is dropped, because the node is gone",
        ],
        &[],
    );
    let edits = [(r#""rest""#, r#""nap""#), (r#""Delay""#, r#""Delay", was: "rest""#)];
    assert_edit(NESTED, &edits, &[], &BOTH_COUNT);
}

#[test]
fn every_node_of_a_path_may_be_renamed_at_once_and_its_macro_too() {
    let edits = [
        (r#""rest""#, r#""nap""#),
        (r#""Delay""#, r#""Delay", was: "rest""#),
        ("slow", "lazy"),
        (r#"node: "Slowly""#, r#"node: "Slowly", was: "slow""#),
        ("Slowly", "Lazily"),
        (r#""left":  (node: "Thrice""#, r#""first": (node: "Thrice", was: "left""#),
        (r#""Then0": "left""#, r#""Then0": "first""#),
    ];
    assert_edit(NESTED, &edits, &[], &BOTH_COUNT);
}

#[test]
fn the_same_rename_may_be_made_in_one_graph_after_another() {
    let earlier = r#""nap": (node: "Delay", was: "rest"), "left":  ("#;
    let edits = [(r#""rest":"#, r#""nap":"#), (r#"then: "rest""#, r#"then: "nap""#), ("0.5}", r#"0.5}, was: "rest""#)];
    assert_edit(&edited(NESTED, &[(r#""left":  ("#, earlier)]), &edits, &[], &BOTH_COUNT);
}

#[test]
fn a_swap_in_a_macro_is_not_made_again_when_its_placing_is_renamed() {
    let swapped = [("0.5}", r#"0.5}, was: "count""#), (r#"then: "rest""#, r#"then: "rest", was: "rest""#)];
    let edits = [("slow", "lazy"), (r#"node: "Slowly""#, r#"node: "Slowly", was: "slow""#)];
    assert_edit(&edited(NESTED, &swapped), &edits, &[], &BOTH_COUNT);
}

#[test]
fn a_renamed_wait_takes_its_id_from_the_one_that_had_it() {
    let both = r#"then: "both"),
        "both":  (node: "Sequence", exec: {"Then0": "wait", "Then1": "slow"}),
        "slow":  (node: "Delay", values: {"Duration": 2}),"#;
    let graph = edited(WAITING, &[(r#"then: "wait"),"#, both)]);
    let edits = [(both, r#"then: "wait"),"#), ("1}", r#"1}, was: "slow""#)];
    assert_edit(
        &graph,
        &edits,
        &["lost: `Main.graph/wait`: a wait is dropped, because the node is gone"],
        &["41 at 2.0"],
    );
}

#[test]
fn a_removed_placing_takes_only_its_own_state() {
    let edits = [(r#""left":  (node: "Thrice"),"#, ""), (r#""Then0": "left", "#, "")];
    assert_edit(
        NESTED,
        &edits,
        &[
            "lost: `Main.graph/left/slow/Calls`: its value is dropped, because the node or pin is gone",
            "lost: `Main.graph/left/slow/rest`: a wait is dropped, because the node is gone",
        ],
        &["1", "2", "3"],
    );
}

#[test]
fn a_local_that_no_node_uses_any_more_is_no_loss() {
    let edits = [
        (r#""Increment", wires: {"Value": "Calls"}"#, r#""CollectGarbage""#),
        (r#""Total": "Calls""#, r#""Total": "9""#),
    ];
    assert_edit(
        NESTED,
        &edits,
        &[
            "kept: `Main.graph/left/slow/Calls`: it is left out, because nothing reads it later",
            "kept: `Main.graph/right/slow/Calls`: it is left out, because nothing reads it later",
        ],
        &["9", "9"],
    );
}

#[test]
fn a_macro_in_an_expression_keeps_its_locals_when_other_nodes_come_and_go() {
    let graph = r#"(version: 1,
        functions: {"Bump": (pure: true, inputs: ["ref Count: Int", "By: Int"], outputs: ["Result: Int"], graph: {
            "entry": (node: "Entry", then: "add"),
            "add":   (node: "Increment", wires: {"Value": "Count", "Amount": "By"}, then: "done"),
            "done":  (node: "Return", wires: {"Result": "Count"}),
        })},
        macros: {"Sum": (inputs: ["Item: Int"], outputs: ["Total: Int"], locals: ["SoFar: Int"], graph: {
            "in":  (node: "Inputs"),
            "out": (node: "Outputs", wires: {"Total": "Bump(SoFar, Item)"}),
        })},
        blueprints: {"Main": (graph: {
            "begin": (node: "Event BeginPlay", then: "say"),
            "say":   (node: "PrintString", wires: {"InString": "[Sum(1), Sum(Sum(10))]"}, then: "wait"),
            "wait":  (node: "Delay", values: {"Duration": 2}, then: "say"),
        })},
    )"#;
    let added = (r#""begin":"#, r#""new": (node: "PrintString", wires: {"InString": "Sum(2) + 3"}), "begin":"#);
    assert_edit(graph, &[added, ("Sum(1)", "Abs(0) + Sum(1)")], &[], &["[2, 30]"]);
    let renamed = [(r#""say""#, r#""tell""#), (r#"then: "wait""#, r#"then: "wait", was: "say""#)];
    assert_edit(graph, &renamed, &[], &["[2, 30]"]);
}
