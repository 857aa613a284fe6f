//! Edits under a later call, a wait in real time, and tick settings.

use crate::saving::edit::assert_edit;

const LATER: &str = r#"(version: 1, blueprints: {"Main": (was: {}, graph: {
    "begin": (node: "Event BeginPlay", then: "later"),
    "later": (node: "CallLater Ring", values: {"Times": 3, "Who": "me", "Delay": 1}),
    "ring":  (node: "CustomEvent Ring", params: ["Times: Int", "Who: String"], then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "ring.Times + ' by ' + ring.Who"}),
})})"#;

#[test]
fn a_later_call_follows_a_renamed_event_only_with_was() {
    let lost = "lost: `Main.Ring`: a later call is dropped, because `Ring` is gone";
    assert_edit(LATER, &[("Ring", "Chime")], &[lost], &[]);
    assert_edit(LATER, &[("Ring", "Chime"), ("was: {}", r#"was: {"Chime": "Ring"}"#)], &[], &["3 by me"]);
}

#[test]
fn the_arguments_of_a_later_call_go_to_the_parameters_of_their_names() {
    let reordered = (r#""Times: Int", "Who: String""#, r#""Who: String", "Loud: Bool", "Times: Float""#);
    assert_edit(LATER, &[reordered], &[], &["3.0 by me"]);
    let lost = "lost: `Main.Ring`: a value is dropped, because the parameter `Who` is gone";
    assert_edit(LATER, &[("Who", "Whom")], &[lost], &["3 by "]);
}

#[test]
fn a_delay_that_changes_its_clock_keeps_the_time_that_it_had_left() {
    let graph = r#"(version: 1, blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "fast"),
        "fast":  (node: "SetGlobalTimeDilation", values: {"TimeDilation": 4}, then: "wait"),
        "wait":  (node: "Delay", values: {"Duration": 2}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "GetRealTimeSeconds()"}),
    })})"#;
    assert_edit(graph, &[(r#""Delay""#, r#""RealTimeDelay""#)], &[], &["1.25"]);
}

#[test]
fn an_actor_takes_new_tick_settings_except_those_that_were_set_on_it() {
    let graph = r#"(version: 1, blueprints: {"Main": (tick: (interval: 1, time_dilation: 2), graph: {
        "begin": (node: "Event BeginPlay", then: "own"),
        "own":   (node: "SetCustomTimeDilation", values: {"Value": 3}, then: "wait"),
        "wait":  (node: "Delay", values: {"Duration": 1}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "[GetActorTickInterval(), GetCustomTimeDilation()]"}),
    })})"#;
    assert_edit(graph, &[("interval: 1, time_dilation: 2", "interval: 5, time_dilation: 6")], &[], &["[5.0, 3.0]"]);
}
