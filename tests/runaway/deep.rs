//! A value may nest to any depth, and nothing that handles it takes the host's stack for that.

use bpvm::{Error, Output, Value, World};

use crate::runaway::{call, programs, start, tick};

const DEPTH: usize = 30_000;

/// Nests two equal values that share nothing, through arrays and maps in turn.
const GRAPH: &str = r#"(version: 1,
    structs: {"Nest": ["List: Array<Nest>", "Map: Map<Int, Nest>", "Owner: Object"]},
    blueprints: {"Main": (variables: ["A: Nest", "B: Nest", "Inner: Nest", "Keys: Set<Nest>"], graph: {
        "grow":    (node: "CustomEvent Grow", params: ["N: Int"], then: "loop"),
        "loop":    (node: "ForLoop", wires: {"FirstIndex": "1", "LastIndex": "grow.N"}, exec: {"LoopBody": "a"}),
        "a":       (node: "MapAdd", wires: {"Map": "Inner.Map", "Key": "1", "Value": "A"}, then: "a2"),
        "a2":      (node: "Set A", wires: {"Value": "Nest([Inner])"}, then: "b"),
        "b":       (node: "MapAdd", wires: {"Map": "Inner.Map", "Key": "1", "Value": "B"}, then: "b2"),
        "b2":      (node: "Set B", wires: {"Value": "Nest([Inner])"}),
        "use":     (node: "CustomEvent Use", then: "key"),
        "key":     (node: "SetAdd", wires: {"Set": "Keys", "Item": "A"}, then: "compare"),
        "compare": (node: "PrintString", wires: {"InString": "[A == B, A == Inner, Contains(Keys, B)]"}, then: "print"),
        "print":   (node: "PrintString", wires: {"InString": "A"}, then: "collect"),
        "collect": (node: "CollectGarbage"),
    })},
)"#;

fn on_a_small_stack(test: impl FnOnce() + Send) {
    std::thread::scope(|scope| _ = std::thread::Builder::new().stack_size(1 << 20).spawn_scoped(scope, test).unwrap());
}

#[test]
fn it_is_compared_hashed_printed_marked_saved_reloaded_and_dropped() {
    for program in programs(GRAPH) {
        on_a_small_stack(|| {
            let (mut world, main) = start(&program, |_| ());
            call(&mut world, main, "Grow", &[(DEPTH as i32).into()]).unwrap();
            call(&mut world, main, "Use", &[]).unwrap();
            let [same, Output::Line { text, .. }] = &world.take_output()[..] else { panic!("two lines are printed") };
            assert_eq!(same.to_string(), "[true, false, true]");
            assert_eq!(text.matches("Owner=None").count(), 2 * DEPTH + 1);
            assert!(tick(&mut world).is_empty());

            let mut restored = World::restore(&program, &world.save()).unwrap();
            assert_eq!(restored.reload(&program), Ok(Vec::new()));
            assert_eq!(restored.state_hash(), world.state_hash());
            let too_deep = Error::Mismatch("`A`: a value is nested more than 100 deep".to_owned());
            assert_eq!(world.get::<Value>(main, "A"), Err(too_deep));
            assert_eq!([world, restored].map(World::drop_and_count_leaked_bytes), [0, 0]);
        });
    }
}

#[test]
fn structs_in_containers_in_structs_are_read_only_so_deep() {
    let structs: String = (0..90).map(|index| format!(r#""S{index}": ["In: S{}"], "#, index + 1)).collect();
    let list = format!("Next{}.List", ".In".repeat(90));
    let text = format!(
        r#"(version: 1, structs: {{{structs} "S90": ["List: Array<S0>"]}},
        blueprints: {{"Main": (variables: ["Value: S0", "Next: S0"], graph: {{
            "wrap":  (node: "CustomEvent Wrap", then: "clear"),
            "clear": (node: "Clear", wires: {{"Target": "{list}"}}, then: "add"),
            "add":   (node: "ArrayAdd", wires: {{"Array": "{list}", "Item": "Value"}}, then: "keep"),
            "keep":  (node: "Set Value", wires: {{"Value": "Next"}}),
        }})}})"#
    );
    let [program, ..] = programs(&text);
    let (mut world, main) = start(&program, |_| ());
    on_a_small_stack(move || {
        let too_deep = Error::Mismatch("`Value`: a value has structs nested more than 256 deep".to_owned());
        for outcome in [Ok(()), Err(too_deep)] {
            call(&mut world, main, "Wrap", &[]).unwrap();
            assert_eq!(world.get::<Value>(main, "Value").map(drop), outcome);
        }
    });
}
