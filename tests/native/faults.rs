//! A fault under native frames stops where it does in `fast`, with the same report and the same world behind it.

use bpvm::{Allocator, Settings, World};

use crate::support::tiers::{FAST, NATIVE, WARMING, assert_native};

/// `Down` nests `N` calls, by turns of a function, an overridden method of another object and a dispatcher, and then goes
/// wrong as `Trouble` says.
const GRAPH: &str = r#"(version: 1, blueprints: {
    "Main": (
        variables: ["Trouble: String", "Rounds: Int", "Other: Main", "Items: Array<Int>", "Zero: Int"],
        dispatchers: {"OnDown": ["N: Int"]},
        functions: {"Down": (inputs: ["N: Int"], locals: ["Held: Array<String>"], graph: {
            "entry":  (node: "Entry", then: "hold"),
            "hold":   (node: "Set Held", wires: {"Value": "['n' + N]"}, then: "way"),
            "way":    (node: "Switch", wires: {"Selection": "N > 0 ? N % 3 : 3"},
                       exec: {"0": "own", "1": "other", "2": "tell", "3": "bottom"}),
            "own":    (node: "Down", wires: {"N": "N - 1"}, then: "after"),
            "other":  (node: "Main.Down", wires: {"Target": "Other", "N": "N - 1"}, then: "after"),
            "tell":   (node: "Call OnDown", wires: {"N": "N - 1"}, then: "after"),
            "after":  (node: "Increment", wires: {"Value": "Rounds", "Amount": "Length(Held)"}),
            "bottom": (node: "Switch", wires: {"Selection": "Trouble"},
                       exec: {"loop": "outer", "recursion": "again", "memory": "grow", "divide": "divide", "index": "index", "assert": "assert"}),
            "outer":  (node: "WhileLoop", values: {"Condition": true}, exec: {"LoopBody": "inner"}),
            "inner":  (node: "ForLoop", wires: {"LastIndex": "Zero + 6"}, exec: {"LoopBody": "count"}),
            "count":  (node: "Increment", wires: {"Value": "Rounds"}),
            "again":  (node: "Down", then: "after"),
            "grow":   (node: "WhileLoop", values: {"Condition": true}, exec: {"LoopBody": "add"}),
            "add":    (node: "ArrayAdd", wires: {"Array": "Items", "Item": "Rounds"}),
            "divide": (node: "Set Rounds", wires: {"Value": "Rounds / Zero"}),
            "index":  (node: "Set Rounds", wires: {"Value": "Items[Zero - 1]"}),
            "assert": (node: "Assert", wires: {"Condition": "Zero > 0"}),
        })},
        graph: {
            "begin": (node: "Event BeginPlay", then: "bind"),
            "bind":  (node: "Bind OnDown", wires: {"Event": "heard.Delegate"}),
            "heard": (node: "CustomEvent Heard", params: ["N: Int"], then: "down"),
            "down":  (node: "Down", wires: {"N": "heard.N"}),
        },
    ),
    "Heir": (parent: "Main"),
})"#;

#[test]
fn stacks_and_runaway_reports_are_those_of_fast() {
    let programs = [FAST, NATIVE, WARMING].map(|tier| crate::native::compile(GRAPH, tier));
    let troubles = [
        ("loop", "runaway loop"),
        ("recursion", "runaway recursion"),
        ("memory", "out of memory"),
        ("divide", "division by zero"),
        ("index", "out of range"),
        ("assert", "ssert"),
    ];
    for (trouble, message) in troubles {
        // The greatest is more than the host's stack may hold. With each depth the steps run out at another jump.
        for depth in (0..9).chain([4_000]) {
            let [fast, native, warming] = programs.each_ref().map(|program| {
                let mut settings = Settings::default();
                (settings.max_steps, settings.max_depth, settings.strict) = (400_000, 10_000, true);
                (settings.max_memory, settings.allocator) = (1 << 20, Allocator::Checking);
                let mut world = World::with_settings(program, settings);
                let pair = ["Main", "Heir"]
                    .map(|class| world.spawn_with(&mut (), class, &[("Trouble", trouble.into())]).unwrap());
                (0..2).for_each(|i| world.set(pair[i], "Other", pair[1 - i]).unwrap());
                let error = world.call_by_name(&mut (), pair[0], "Down", &[depth.into()]).unwrap_err();
                assert!(error.to_string().contains(message), "{error}");
                (error, world.take_output(), world.save(), world.drop_and_count_leaked_bytes())
            });
            assert!(
                native == fast && warming == fast,
                "{trouble} at {depth}:\n{}\n{}\n{}",
                fast.0,
                native.0,
                warming.0
            );
            assert_eq!(fast.3, 0);
        }
    }
    assert_native(&programs[2]);
}
