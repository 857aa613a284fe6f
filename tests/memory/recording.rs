//! That recording costs what the run does, and not that times the number of variables.

use bpvm::{Library, Options, Recorder, World};

use crate::{FRAME, counting};

/// The allocations in recording a blueprint that sets each of so many variables once, and then ticks as many times.
fn allocations(variables: usize) -> usize {
    let declarations: String = (0..variables).map(|n| format!(r#""V{n}: Int","#)).collect();
    let set = |n| format!(r#""set{n}": (node: "Set V{n}", values: {{"Value": 1}}, then: "set{}"),"#, n + 1);
    let sets: String = (0..variables).map(set).collect();
    let graph = format!(
        r#"(version: 1, blueprints: {{"Main": (variables: [{declarations}], graph: {{
            "begin": (node: "Event BeginPlay", then: "set0"),
            {sets}
            "set{variables}": (node: "Sequence"),
            "tick":  (node: "Event Tick", then: "count"),
            "count": (node: "Increment", wires: {{"Value": "V0"}}),
        }})}})"#
    );
    let mut options = Options::default();
    options.observable = true;
    let compiled = bpvm::compile("a.ron", &mut [("a.ron", graph)].as_slice(), &Library::<()>::new(), &options);
    let mut world = World::new(&compiled.unwrap().program);
    Recorder::default().attach(&mut world);
    let before = counting::requests();
    let main = world.spawn(&mut (), "Main").unwrap();
    for frame in 0..variables {
        world.set(main, "V1", frame as i32).unwrap();
        world.tick(&mut (), FRAME).unwrap();
    }
    counting::requests() - before
}

#[test]
fn recording_grows_in_proportion_to_the_steps() {
    let few = allocations(100);
    let many = allocations(400);
    assert!(many < few * 5, "{few} allocations for 100 variables, and {many} for 400");
}
