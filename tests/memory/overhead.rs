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
    assert!(actors.len() > 250 && held() - before < (2 * BUDGET + (65 << 20)) as isize);
    assert_eq!(world.spawn(&mut (), "C299"), Err(Error::OutOfMemory));
    world.destroy(&mut (), actors[0]).unwrap();
    assert!(world.spawn(&mut (), "C299").is_ok(), "a class with no instances gives up its blocks");
}
