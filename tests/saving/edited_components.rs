//! Edits of the components that live actors list.

use bpvm::Object;

use crate::saving::{Stage, compile, edited, listed};
use crate::support::tiers::TIERS;

const GAME: &str = r#"(version: 1, blueprints: {
    "Main": (components: {"Body": (class: "Part", defaults: {"Size": "5"})}, graph: {
        "grow": (node: "CustomEvent Grow", then: "add"),
        "add":  (node: "AddComponent Part"),
    }),
    "Part": (parent: "Component", variables: ["Size: Int = 1"], graph: {
        "begin": (node: "Event BeginPlay", then: "hello"),
        "hello": (node: "PrintString", wires: {"InString": "Self + ' begins'"}),
        "tick":  (node: "Event Tick", then: "size"),
        "size":  (node: "PrintString", wires: {"InString": "Size"}),
        "end":   (node: "Event EndPlay", then: "bye"),
        "bye":   (node: "PrintString", wires: {"InString": "Self + ' ends'"}),
    }),
})"#;

const BODY: &str = r#""Body": (class: "Part", defaults: {"Size": "5"})"#;

/// Reloads a world of `before` with these edits, and gives its losses and then the output of one frame, by way of a save.
fn after_edit(before: &str, prepare: impl Fn(&mut Stage, Object), edits: &[(&str, &str)]) -> Vec<String> {
    let outputs = TIERS.iter().map(|&tier| {
        let (mut stage, main) = Stage::with_main(before, tier);
        prepare(&mut stage, main);
        stage.run(0);
        let changes = stage.world.reload(&compile(&edited(before, edits), tier)).unwrap();
        assert_eq!(stage.run(0), [""; 0], "a reload runs no event");
        let losses = listed(&changes).into_iter().filter(|change| change.starts_with("lost"));
        losses.chain(stage.restored().run(1)).collect::<Vec<_>>()
    });
    outputs.reduce(|first, other| if first == other { first } else { panic!("{first:?} is not {other:?}") }).unwrap()
}

#[test]
fn a_newly_listed_component_begins_with_the_next_frame() {
    let both = format!(r#"{BODY}, "Hat": (class: "Part")"#);
    assert_eq!(after_edit(GAME, |_, _| (), &[(BODY, &both)]), ["Main.Hat_0 begins", "5", "1"]);

    let bare = r#"(version: 1, blueprints: {"Main": ()})"#;
    assert_eq!(after_edit(bare, |_, _| (), &[(bare, GAME)]), ["Main.Body_0 begins", "5"]);
}

#[test]
fn a_listed_component_takes_its_new_defaults() {
    assert_eq!(after_edit(GAME, |_, _| (), &[(r#""5""#, r#""7""#)]), ["7"]);
}

#[test]
fn one_that_is_no_longer_listed_is_dropped() {
    let output = after_edit(GAME, |_, _| (), &[(BODY, "")]);
    assert!(output.iter().all(|line| line.starts_with("lost: `Main.Body`")) && !output.is_empty(), "{output:?}");
}

#[test]
fn it_follows_the_renaming_of_its_owner_and_its_variable() {
    let edits =
        [(r#""Main": ("#, r#""Hero": (was: {"Hero": "Main", "Trunk": "Body"}, "#), (r#""Body": ("#, r#""Trunk": ("#)];
    assert_eq!(after_edit(GAME, |_, _| (), &edits), ["5"]);
}

#[test]
fn a_destroyed_one_is_not_made_again() {
    let destroy = |stage: &mut Stage, main| {
        let body = stage.world.components(main).unwrap()[0];
        stage.world.destroy(&mut stage.game, body).unwrap();
    };
    assert_eq!(after_edit(GAME, destroy, &[]), [""; 0]);
}

#[test]
fn an_added_one_ends_when_its_owner_is_dropped() {
    let output = after_edit(GAME, |stage, main| _ = stage.call(main, "Grow"), &[(r#""Main""#, r#""Other""#)]);
    assert_eq!(output.into_iter().filter(|line| !line.starts_with("lost")).collect::<Vec<_>>(), ["Part_0 ends"]);
}

#[test]
fn a_program_saves_only_the_standard_variables_that_it_uses() {
    let text = r#"(version: 1, blueprints: {"Main": (defaults: {"Location": "Vector(1, 2, 3)"})})"#;
    let save = Stage::with_main(text, TIERS[0]).0.world.save();
    let has = |name: &str| save.windows(name.len()).any(|bytes| bytes == name.as_bytes());
    assert_eq!(["Actor.Location", "Actor.Rotation", "Component"].map(has), [true, false, false]);
}

#[test]
fn the_last_use_of_a_standard_variable_may_go() {
    let graph = r#"(version: 1, blueprints: {"Main": (graph: {
        "begin": (node: "Event BeginPlay", then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "GetActorScale3D()"}),
    })})"#;
    let (mut stage, _) = Stage::with_main(graph, TIERS[0]);
    let changes = stage.world.reload(&compile(&edited(graph, &[("GetActorScale3D()", "1")]), TIERS[0])).unwrap();
    assert_eq!(listed(&changes), ["kept: `Main.Actor.Scale`: it is left out, because no graph uses it"]);
}
