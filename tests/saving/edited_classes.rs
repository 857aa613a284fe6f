//! Edits of the classes themselves, while their instances wait.

use crate::saving::edit::assert_edit;
use crate::saving::edited;

const CAT: &str = r#""Cat": (parent: "Animal", variables: ["Lives: Int = 9"], graph: {
    "born": (node: "Event BeginPlay", then: "fall"),
    "fall": (node: "Decrement", wires: {"Value": "Lives"}, then: "nap"),
    "nap":  (node: "Delay", values: {"Duration": 0.5}, then: "wake"),
    "wake": (node: "PrintString", wires: {"InString": "Self + ' wakes with ' + Lives"}),
    "gone": (node: "Event EndPlay", then: "wake"),
}),"#;

fn household() -> String {
    let text = r#"(version: 1, blueprints: {
        "Main": (variables: ["Pet: Animal", "Kind: Class<Actor>"], graph: {
            "begin": (node: "Event BeginPlay", then: "buy"),
            "buy":   (node: "Spawn Cat", values: {"Age": 3}, then: "keep"),
            "keep":  (node: "Set Pet", wires: {"Value": "buy"}, then: "kind"),
            "kind":  (node: "Set Kind", wires: {"Value": "Class(Cat)"}, then: "wait"),
            "wait":  (node: "Delay", values: {"Duration": 1}, then: "all"),
            "all":   (node: "GetAllActorsOfClass", values: {"ActorClass": "Actor"}, then: "say"),
            "say":   (node: "PrintString", wires: {"InString": "Pet + ' ' + Kind + ' ' + all"}),
        }),
        "Animal": (variables: ["Age: Int"]),
        CAT
    })"#;
    edited(text, &[("CAT", CAT)])
}

const CLOCKS: &str = r#"(version: 1, blueprints: {
    "Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "first"),
        "first": (node: "Spawn Clock", then: "off"),
        "off":   (node: "Spawn Clock", then: "stop"),
        "stop":  (node: "SetTickEnabled", wires: {"Target": "off"}, then: "wait"),
        "wait":  (node: "Delay", values: {"Duration": 1}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "[first.Ticks, off.Ticks]"}),
    }),
    "Clock": (variables: ["Ticks: Int"], graph: {
        "tick":  (node: "Event Tick", then: "count"),
        "count": (node: "Increment", wires: {"Value": "Ticks"}),
    }),
})"#;

const AS_BEFORE: [&str; 2] = ["Cat_0 wakes with 8", "Cat_0 Cat [Main_0, Cat_0]"];

#[test]
fn classes_may_be_added_and_reordered() {
    let first = format!(r#"blueprints: {{ "Dog": (parent: "Animal"), {CAT}"#);
    assert_edit(&household(), &[(CAT, ""), ("blueprints: {", &first)], &[], &AS_BEFORE);
}

#[test]
fn the_instances_of_a_removed_class_go_with_no_end_play() {
    let edits = [(CAT, ""), ("Cat", "Animal")];
    assert_edit(
        &household(),
        &edits,
        &[
            "lost: `Cat`: its one object is dropped, because the class is gone",
            "lost: `Main.Kind`: a value is reset, because `Cat` is gone",
        ],
        &["None None [Main_0]"],
    );
}

#[test]
fn a_renamed_class_is_followed_only_with_was() {
    assert_edit(
        &household(),
        &[("Cat", "Lion")],
        &[
            "lost: `Cat`: its one object is dropped, because the class is gone",
            "lost: `Main.Kind`: a value is reset, because `Cat` is gone",
        ],
        &["None None [Main_0]"],
    );
    let edits = [("Cat", "Lion"), (r#"parent: "Animal""#, r#"parent: "Animal", was: {"Lion": "Cat"}"#)];
    assert_edit(&household(), &edits, &[], &["Lion_0 wakes with 8", "Lion_0 Lion [Main_0, Lion_0]"]);
}

#[test]
fn a_class_and_its_variable_and_node_may_be_renamed_at_once() {
    let edits = [
        ("Cat", "Lion"),
        ("Lives", "Chances"),
        (r#"parent: "Animal""#, r#"parent: "Animal", was: {"Lion": "Cat", "Chances": "Lives"}"#),
        (r#""nap""#, r#""doze""#),
        ("0.5}", r#"0.5}, was: "nap""#),
    ];
    assert_edit(&household(), &edits, &[], &["Lion_0 wakes with 8", "Lion_0 Lion [Main_0, Lion_0]"]);
}

#[test]
fn a_rename_in_a_class_that_is_renamed_later_is_not_applied_again() {
    let swap = r#"parent: "Animal", was: {"Lives": "Naps", "Naps": "Lives"}"#;
    let graph = edited(&household(), &[(r#"= 9""#, r#"= 9", "Naps: Int""#), (r#"parent: "Animal""#, swap)]);
    let edits = [("Cat", "Lion"), ("was: {", r#"was: {"Lion": "Cat", "#)];
    assert_edit(&graph, &edits, &[], &["Lion_0 wakes with 8", "Lion_0 Lion [Main_0, Lion_0]"]);
}

#[test]
fn a_renamed_class_takes_its_name_from_the_one_that_had_it() {
    let stray = r#"then: "stray"), "stray": (node: "Spawn Lion", then: "wait")"#;
    let graph = edited(&household(), &[(r#"then: "wait")"#, stray), (r#""Animal": ("#, r#""Lion": (), "Animal": ("#)]);
    let edits = [
        (r#""Lion": (), "#, ""),
        ("Cat", "Lion"),
        (r#"parent: "Animal""#, r#"parent: "Animal", was: {"Lion": "Cat"}"#),
    ];
    let changes = ["lost: `Lion`: its one object is dropped, because the class is gone"];
    assert_edit(&graph, &edits, &changes, &["Lion_0 wakes with 8", "Lion_0 Lion [Main_0, Lion_0]"]);
}

#[test]
fn a_parent_may_be_put_in_between() {
    let edits = [(r#""Cat": (parent: "Animal""#, r#""Furry": (parent: "Animal"), "Cat": (parent: "Furry""#)];
    assert_edit(&household(), &edits, &[], &AS_BEFORE);
}

#[test]
fn a_class_with_another_parent_loses_what_it_inherited_and_the_pins_that_it_no_longer_fits() {
    let edits = [(r#"parent: "Animal""#, r#"parent: "Actor""#), ("Spawn Cat", "Spawn Animal")];
    assert_edit(
        &household(),
        &edits,
        &[
            "lost: `Cat.Age`: its value is dropped, because the variable is gone",
            "lost: `Main.Pet`: a value is reset, because `Cat` is no `Animal`",
        ],
        &["Cat_0 wakes with 8", "None Cat [Main_0, Cat_0]"],
    );
}

#[test]
fn an_actor_whose_class_is_no_longer_an_actor_is_no_longer_among_the_actors() {
    let edits = [
        (r#""Animal": ("#, r#""Animal": (parent: "Object", "#),
        ("Spawn Cat", "Construct Cat"),
        ("Class<Actor>", "Class<Object>"),
        (r#""born": (node: "Event BeginPlay""#, r#""born": (node: "CustomEvent Born""#),
        ("Event EndPlay", "CustomEvent Gone"),
    ];
    let changes = ["lost: `Cat`: its actors become objects, which are collected unless something holds them"];
    assert_edit(&household(), &edits, &changes, &["Cat_0 wakes with 8", "Cat_0 Cat [Main_0]"]);
}

#[test]
fn a_new_tick_runs_for_the_actors_that_have_it_enabled() {
    let idle = edited(CLOCKS, &[("Event Tick", "CustomEvent Idle")]);
    assert_edit(&idle, &[("CustomEvent Idle", "Event Tick")], &[], &["[3, 0]"]);
}

#[test]
fn a_removed_tick_stops() {
    assert_edit(CLOCKS, &[("Event Tick", "CustomEvent Idle")], &[], &["[1, 0]"]);
}
