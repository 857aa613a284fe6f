//! Edits of a state machine, and of a timeline's tracks, under a running actor.

use crate::saving::edit::assert_edit;
use crate::saving::{Stage, compile, edited, listed};
use crate::support::tiers::TIERS;

/// At the edit, `Main` is in `Aim`, with a wait there, one in `Combat`, and one for a transition. It never ticks.
const GUARD: &str = r#"(version: 1, blueprints: {"Main": (
    macros: {"Say": (inputs: ["In: Exec", "What: String", "After: Float"], graph: {
        "in":   (node: "Inputs", then: "wait"),
        "wait": (node: "Delay", wires: {"Duration": "After"}, then: "say"),
        "say":  (node: "PrintString", wires: {"InString": "What + ' in ' + Brain"}),
        "out":  (node: "Outputs"),
    })},
    machines: {"Brain": (initial: "Combat", states: {
        "Idle": (graph: {"enter": (node: "Event Enter", then: "say"), "say": (node: "Say", values: {"What": "idle"})}),
        "Combat": (
            graph: {"enter": (node: "Event Enter", then: "say"), "say": (node: "Say", values: {"What": "combat", "After": 1.0})},
            states: {
                "Aim": (transitions: [(to: "Idle", after: 1.5)],
                    graph: {"enter": (node: "Event Enter", then: "say"), "say": (node: "Say", values: {"What": "aim", "After": 0.75})}),
            },
        ),
    })},
)})"#;

const UNEDITED: [&str; 3] = ["aim in Aim", "combat in Aim", "idle in Idle"];

#[test]
fn states_may_be_added_before_the_current_one() {
    let edits = [(r#""Idle": ("#, r#""New": (), "Idle": ("#), (r#""Aim": ("#, r#""Duck": (), "Aim": ("#)];
    assert_edit(GUARD, &edits, &[], &UNEDITED);
}

#[test]
fn renamed_states_keep_their_waits() {
    let edits = [
        (r#""Aim": ("#, r#""Point": (was: "Aim", "#),
        (r#""Idle": ("#, r#""Rest": (was: "Idle", "#),
        (r#"to: "Idle""#, r#"to: "Rest""#),
    ];
    assert_edit(GUARD, &edits, &[], &["aim in Point", "combat in Point", "idle in Rest"]);
}

#[test]
fn two_states_may_swap_their_names() {
    let edits = [
        (r#""Aim": (transitions: [(to: "Idle""#, r#""Idle" : (was: "Aim", transitions: [(to: "Aim""#),
        (r#""Idle": ("#, r#""Aim": (was: "Idle", "#),
    ];
    assert_edit(GUARD, &edits, &[], &["aim in Idle", "combat in Idle", "idle in Aim"]);
}

#[test]
fn a_machine_may_be_renamed() {
    let edits = [(r#"machines: {"Brain""#, r#"was: {"Mind": "Brain"}, machines: {"Mind""#), ("+ Brain", "+ Mind")];
    assert_edit(GUARD, &edits, &[], &UNEDITED);
}

#[test]
fn a_machine_whose_current_state_is_gone_starts_over() {
    let edits = [(r#""Aim": ("#, r#""Duck": ("#), (r#"initial: "Combat""#, r#"initial: "Idle""#)];
    let changes = [
        "lost: `Main.Brain`: a value is reset, because `MainBrain.Aim` is gone",
        "lost: `Main.graph/Brain/Aim/say/wait`: a wait is dropped, because the node is gone",
        "lost: `Main.graph/Brain/Aim/to:Idle`: a wait is dropped, because the node is gone",
        "kept: `Main.graph/Brain/Duck/@to:Idle`: it is newly read, and starts at its default",
    ];
    assert_edit(GUARD, &edits, &changes, &["idle in Idle"]);
}

#[test]
fn a_current_state_that_gains_states_enters_the_first() {
    let edits = [(r#""Aim": ("#, r#""Aim": (states: {"High": ()}, "#)];
    assert_edit(GUARD, &edits, &[], &["aim in High", "combat in High", "idle in Idle"]);
}

#[test]
fn a_new_transition_on_time_starts_its_wait() {
    let edits = [(r#""Combat": ("#, r#""Combat": (transitions: [(to: "Idle", after: 0.25)], "#)];
    let changes = ["kept: `Main.graph/Brain/Combat/@to:Idle`: it is newly read, and starts at its default"];
    assert_edit(GUARD, &edits, &changes, &["aim in Aim", "idle in Idle"]);
}

#[test]
fn a_machine_that_is_new_starts() {
    for tier in TIERS {
        let (mut stage, _) = Stage::with_main(r#"(version: 1, blueprints: {"Main": ()})"#, tier);
        let changes = stage.world.reload(&compile(GUARD, tier)).unwrap();
        assert!(changes.iter().all(|change| !change.is_loss), "{:?}", listed(&changes));
        assert_eq!(stage.run(9), UNEDITED);
    }
}

#[test]
fn leaving_a_state_closes_the_ticket_of_a_hosts_node() {
    let asking = edited(GUARD, &[(r#"(node: "Say", values: {"What": "aim", "After": 0.75})"#, r#"(node: "Ask")"#)]);
    for tier in TIERS {
        let (mut stage, _) = Stage::with_main(&asking, tier);
        assert_eq!(stage.run(8), UNEDITED[1..]);
        let ticket = stage.game.questions.remove(0);
        assert!(stage.world.complete(ticket, "too late".to_owned()).is_err());
    }
}

#[test]
fn a_playing_timeline_may_gain_tracks() {
    let plain = r#"(version: 1, blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "line"),
        "line":  (node: "Timeline", exec: {"Finished": "say"}),
        "say":   (node: "PrintString", wires: {"InString": "GetGameTime()"}),
    })})"#;
    let edits = [(r#"exec: {"#, r#"tracks: {"Mark": (events: [0.125, 0.625, 1.5])}, exec: {"Mark": "say", "#)];
    assert_edit(plain, &edits, &[], &["0.75", "1.5", "1.5"]);
}

#[test]
fn a_transition_whose_time_has_passed_is_not_started_again() {
    let graph = r#"(version: 1, blueprints: {"Main": (machines: {"Trap": (states: {
        "Set": (transitions: [(to: "Sprung", after: 0.0, when: "GetGameTime() > 0.6")]),
        "Sprung": (graph: {"enter": (node: "Event Enter", then: "say"), "say": (node: "PrintString")}),
    })})})"#;
    let edits = [(r#""Sprung": ("#, r#""Spare": (), "Sprung": ("#), ("> 0.6", "> 0")];
    assert_edit(graph, &edits, &[], &[]);
}
