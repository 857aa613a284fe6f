//! Native code goes with its program. This is the only test of its process, since it counts what the process has mapped.

#[path = "support/tiers.rs"]
mod tiers;

use bpvm::{Library, Program, World};
use tiers::{NATIVE, WARMING, assert_native};

const RELOADS: i32 = 1000;

/// Each tick adds 200 times `step` to `Sum`, through a call that looks up its method in a table.
fn program(step: i32) -> Program {
    let text = r#"(version: 1, blueprints: {
        "Main": (variables: ["Sum: Int", "Me: Main"], graph: {
            "tick": (node: "Event Tick", then: "me"),
            "me":   (node: "Set Me", wires: {"Value": "Self"}, then: "loop"),
            "loop": (node: "ForLoop", values: {"LastIndex": 199}, exec: {"LoopBody": "call"}),
            "call": (node: "Main.Add", wires: {"Target": "Me"}),
            "add":  (node: "CustomEvent Add", then: "sum"),
            "sum":  (node: "Increment", wires: {"Value": "Sum", "Amount": "STEP"}),
        }),
        "Heir": (parent: "Main", graph: {"add": (node: "Event Add")}),
    })"#;
    let tier = if step % 2 == 0 { NATIVE } else { WARMING };
    tier.compile_str(&text.replace("STEP", &step.to_string()), &Library::new()).unwrap()
}

/// The bytes of the process's executable mappings, where the system tells.
fn executable_bytes() -> Option<u64> {
    let maps = cfg!(target_os = "linux").then(|| std::fs::read_to_string("/proc/self/maps").unwrap())?;
    let size = |line: &str| {
        let mut fields = line.split(['-', ' ']).map(|field| u64::from_str_radix(field, 16).unwrap());
        let start = fields.next().unwrap();
        fields.next().unwrap() - start
    };
    Some(maps.lines().filter(|line| line.split(' ').nth(1).is_some_and(|rights| rights.contains('x'))).map(size).sum())
}

fn reload(times: i32) {
    let before = executable_bytes();
    let mut world = World::new(&program(0));
    let main = world.spawn(&mut (), "Main").unwrap();
    for step in 1..=times {
        assert!(world.reload(&program(step)).unwrap().is_empty());
        (0..4).for_each(|_| world.tick(&mut (), 0.1).unwrap());
        assert_native(world.program());
    }
    assert_eq!(world.get(main, "Sum"), Ok(4 * 200 * (1..=times).sum::<i32>()));
    if let Some((before, now)) = before.zip(executable_bytes()) {
        assert!(before < now && now < before + (1 << 20), "from {before} to {now} bytes");
    }
}

#[test]
fn a_thousand_reloads_leak_no_memory_and_no_mapping() {
    let before = executable_bytes();
    // The first makes whatever lasts as long as the process.
    reload(2);
    let counted = allocation_counter::measure(|| reload(RELOADS));
    assert_eq!((counted.bytes_current, executable_bytes()), (0, before));
    assert!(counted.bytes_max < 16 << 20, "{} bytes were held at once", counted.bytes_max);
}
