//! What the process holds for a world stays near what the budget counts, even for a graph that is shaped to part the two.

use bpvm::{Error, Library};

use crate::counting::held;
use crate::tiers::FAST;
use crate::world_with;

const BUDGET: usize = 4 << 20;

#[test]
fn waits_that_are_scattered_over_time() {
    let delay = |index| {
        let then = format!(r#"exec: {{"Then0": "wait{index}", "Then1": "fork{}"}}"#, index + 1);
        let wait = r#"(node: "Delay", wires: {"Duration": "RandomFloat() * 100000000"}, then: "fork50")"#;
        format!(r#""fork{index}": (node: "Sequence", {then}), "wait{index}": {wait},"#)
    };
    let text = format!(
        r#"(version: 1, blueprints: {{"Main": (variables: ["N: Int"], graph: {{
            "begin": (node: "Event BeginPlay", then: "fork0"), {} "fork50": (node: "Increment", wires: {{"Value": "N"}}),
        }})}})"#,
        (0..50).map(delay).collect::<String>()
    );
    let program = FAST.compile_str(&text, &Library::new()).unwrap_or_else(|error| panic!("{error}"));
    let mut world = world_with(&program, |settings| settings.max_memory = BUDGET);
    let before = held();
    while world.spawn(&mut (), "Main").is_ok() {}
    assert!(world.stats().waits.live > BUDGET / 2);
    assert!(held() - before < 4 * BUDGET as isize, "{}", held() - before);
}

#[test]
fn classes_whose_blocks_of_lanes_are_nearly_empty() {
    let variables: String = (0..250).map(|index| format!(r#""V{index}: Int", "#)).collect();
    let tick = r#""tick": (node: "Event Tick", then: "add"), "add": (node: "Set V0", wires: {"Value": "V0 + 1"})"#;
    let class = |index| format!(r#""C{index}": (variables: [{variables}], graph: {{{tick}}}),"#);
    let text = format!("(version: 1, blueprints: {{{}}})", (0..300).map(class).collect::<String>());
    let program = FAST.compile_str(&text, &Library::new()).unwrap_or_else(|error| panic!("{error}"));
    let mut world = world_with(&program, |settings| settings.max_memory = BUDGET);
    let before = held();
    let actors: Vec<_> = (0..300).map_while(|index| world.spawn(&mut (), &format!("C{index}")).ok()).collect();
    assert!(actors.len() > 250 && held() - before < (BUDGET + (72 << 20)) as isize);
    assert_eq!(world.spawn(&mut (), "C299"), Err(Error::OutOfMemory));
    world.destroy(&mut (), actors[0]).unwrap();
    assert!(world.spawn(&mut (), "C299").is_ok(), "a class with no instances gives up its blocks");
}

#[test]
fn an_actor_that_is_switched_off_again_and_again_before_its_turn() {
    let text = r#"(version: 1, blueprints: {"Main": (variables: ["Other: Main"], graph: {
        "tick":  (node: "Event Tick", then: "check"),
        "check": (node: "Branch", wires: {"Condition": "Other != None"}, exec: {"True": "loop"}),
        "loop":  (node: "ForLoop", values: {"LastIndex": 50000}, exec: {"LoopBody": "off"}),
        "off":   (node: "SetTickEnabled", wires: {"Target": "Other", "Enabled": "false"}, then: "on"),
        "on":    (node: "SetTickEnabled", wires: {"Target": "Other", "Enabled": "true"}),
    })})"#;
    let program = FAST.compile_str(text, &Library::new()).unwrap_or_else(|error| panic!("{error}"));
    let mut world = world_with(&program, |_| ());
    let [first, second] = [(); 2].map(|()| world.spawn(&mut (), "Main").unwrap());
    world.set(first, "Other", second).unwrap();
    let before = held();
    world.tick(&mut (), 0.1).unwrap();
    assert!(world.take_output().is_empty());
    assert!(held() - before < 10_000, "{}", held() - before);
}

#[test]
fn objects_that_once_had_many_timers() {
    let set = |index: usize| {
        let wires = format!(r#"{{"Event": "e{}.Delegate", "Time": "{}"}}"#, index % 200, usize::from(index < 200));
        format!(r#""n{index}": (node: "SetTimerByEvent", wires: {wires}, then: "n{}"),"#, index + 1)
    };
    let event = |index| format!(r#""e{index}": (node: "CustomEvent E{index}"),"#);
    let text = format!(
        r#"(version: 1, blueprints: {{"Main": (variables: ["N: Int"], graph: {{
            "begin": (node: "Event BeginPlay", then: "n0"), {} "n400": (node: "Increment", wires: {{"Value": "N"}}),
        }})}})"#,
        (0..400).map(set).chain((0..200).map(event)).collect::<String>()
    );
    let program = FAST.compile_str(&text, &Library::new()).unwrap_or_else(|error| panic!("{error}"));
    let mut world = world_with(&program, |_| ());
    let before = held();
    (0..300).for_each(|_| _ = world.spawn(&mut (), "Main").unwrap());
    assert!(held() - before < 500_000, "{}", held() - before);
}
