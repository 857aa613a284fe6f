//! Edits of the events and dispatchers that timers, bindings, delegates and a `WaitFor` name.

use crate::saving::edit::assert_edit;

const TIMED: &str = r#"(version: 1, blueprints: {"Base": (), "Main": (parent: "Base", variables: ["Later: Delegate"], was: {}, graph: {
    "begin": (node: "Event BeginPlay", then: "keep"),
    "keep":  (node: "Set Later", wires: {"Value": "ring.Delegate"}, then: "start"),
    "start": (node: "SetTimerByEvent", wires: {"Event": "Later"}, values: {"Time": 0.5}, then: "wait"),
    "wait":  (node: "Delay", values: {"Duration": 1}, then: "show"),
    "show":  (node: "PrintString", wires: {"InString": "Later"}),
    "ring":  (node: "CustomEvent Ring", then: "say"),
    "say":   (node: "PrintString", values: {"InString": "rung"}),
})})"#;

const BOUND: &str = r#"(version: 1, blueprints: {"Main": (dispatchers: {"OnHit": ["Damage: Int"], "OnMiss": ["Damage: Int"]}, was: {}, graph: {
    "begin": (node: "Event BeginPlay", then: "bind"),
    "bind":  (node: "Bind OnHit", wires: {"Event": "hurt.Delegate"}, then: "both"),
    "both":  (node: "Sequence", exec: {"Then0": "await", "Then1": "wait"}),
    "await": (node: "WaitFor OnHit", then: "woken"),
    "woken": (node: "PrintString", wires: {"InString": "'woken by ' + await.Damage"}),
    "wait":  (node: "Delay", values: {"Duration": 1}, then: "hit"),
    "hit":   (node: "Call OnHit", values: {"Damage": 3}, then: "miss"),
    "miss":  (node: "Call OnMiss", values: {"Damage": 0}),
    "hurt":  (node: "CustomEvent Hurt", params: ["Damage: Int"], then: "cry"),
    "cry":   (node: "PrintString", wires: {"InString": "'hurt by ' + hurt.Damage"}),
})})"#;

const BOTH_HEAR: [&str; 2] = ["hurt by 3", "woken by 3"];

#[test]
fn a_timer_and_a_delegate_follow_a_renamed_event_only_with_was() {
    assert_edit(
        TIMED,
        &[("Ring", "Chime")],
        &[
            "lost: `Main`: a timer is dropped, because `Ring` is gone or has other pins",
            "lost: `Main.Later`: a delegate is reset, because `Ring` is gone or has other pins",
        ],
        &["None"],
    );
    let edits = [("Ring", "Chime"), ("was: {}", r#"was: {"Chime": "Ring"}"#)];
    assert_edit(TIMED, &edits, &[], &["rung", "Main_0.Chime"]);
}

#[test]
fn a_timer_and_a_delegate_are_dropped_if_their_event_takes_other_parameters() {
    let edits = [(r#"Ring""#, r#"Ring", params: ["Times: Int"]"#), ("ring.Delegate", "None")];
    assert_edit(
        TIMED,
        &edits,
        &[
            "lost: `Main`: a timer is dropped, because `Ring` is gone or has other pins",
            "lost: `Main.Later`: a delegate is reset, because `Ring` is gone or has other pins",
        ],
        &["None"],
    );
}

#[test]
fn an_event_may_move_to_the_parent() {
    let parent = r#""Base": (graph: {"ring": (node: "CustomEvent Ring")})"#;
    assert_edit(TIMED, &[("CustomEvent Ring", "Event Ring"), (r#""Base": ()"#, parent)], &[], &["rung", "Main_0.Ring"]);
}

#[test]
fn an_event_may_become_a_function_with_outputs() {
    let function = r#"functions: {"Ring": (outputs: ["Loud: Bool"], graph: {
        "entry": (node: "Entry", then: "say"), "say": (node: "PrintString"),
    })}"#;
    let edits = [(r#""CustomEvent Ring", then: "say""#, r#""CreateEvent Ring""#), ("was: {}", function)];
    assert_edit(TIMED, &edits, &[], &["Hello", "Main_0.Ring"]);
}

#[test]
fn bindings_follow_a_renamed_dispatcher_only_with_was() {
    assert_edit(
        BOUND,
        &[("OnHit", "OnStruck")],
        &["lost: `Main.OnHit`: its bindings are dropped, because the dispatcher is gone"],
        &[],
    );
    assert_edit(BOUND, &[("OnHit", "OnStruck"), ("was: {}", r#"was: {"OnStruck": "OnHit"}"#)], &[], &BOTH_HEAR);
}

#[test]
fn a_binding_is_dropped_with_its_event_and_the_others_stay() {
    assert_edit(
        BOUND,
        &[("Hurt", "Wound")],
        &["lost: `Main.OnHit`: a binding is dropped, because `Hurt` is gone or has other pins"],
        &["woken by 3"],
    );
}

#[test]
fn a_binding_is_dropped_if_its_event_no_longer_fits() {
    let edits = [(r#"params: ["Damage: Int"]"#, r#"params: ["Damage: String"]"#), ("hurt.Delegate", "None")];
    assert_edit(
        BOUND,
        &edits,
        &["lost: `Main.OnHit`: a binding is dropped, because `Hurt` is gone or has other pins"],
        &["woken by 3"],
    );
}

#[test]
fn bindings_stay_if_the_dispatcher_and_its_events_change_together() {
    assert_edit(BOUND, &[("Damage: Int", "Damage: Float")], &[], &["hurt by 3.0", "woken by 3.0"]);
}

#[test]
fn a_renamed_wait_for_is_followed_only_with_was() {
    assert_edit(
        BOUND,
        &[("await", "listen")],
        &[
            "lost: `Main.OnHit`: a binding is dropped, because `await` no longer waits for it",
            "lost: `Main.graph/await.@Awaited`: its value is dropped, because the node or pin is gone",
            "kept: `Main.graph/listen.@Awaited`: it is newly read, and starts at its default",
        ],
        &["hurt by 3"],
    );
    let edits = [("await", "listen"), (r#"then: "woken""#, r#"then: "woken", was: "await""#)];
    assert_edit(BOUND, &edits, &[], &BOTH_HEAR);
}

#[test]
fn a_wait_for_that_now_names_another_dispatcher_is_dropped() {
    assert_edit(
        BOUND,
        &[("WaitFor OnHit", "WaitFor OnMiss")],
        &["lost: `Main.OnHit`: a binding is dropped, because `await` no longer waits for it"],
        &["hurt by 3"],
    );
}

#[test]
fn a_wait_for_and_a_delay_do_not_take_each_other_s_place() {
    let edits = [("WaitFor OnHit", "Delay"), ("await.Damage", "0")];
    assert_edit(
        BOUND,
        &edits,
        &[
            "lost: `Main.OnHit`: a binding is dropped, because `await` no longer waits for it",
            "lost: `Main.graph/await.@Awaited`: its value is dropped, because the node or pin is gone",
        ],
        &["hurt by 3"],
    );
    assert_edit(
        BOUND,
        &[(r#""Delay", values: {"Duration": 1}"#, r#""WaitFor OnMiss""#)],
        &[
            "lost: `Main.graph/wait`: a wait is dropped, because the node is gone",
            "kept: `Main.graph/wait.@Awaited`: it is newly read, and starts at its default",
        ],
        &[],
    );
}
